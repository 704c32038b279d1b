"""Where the decoder looked for each part of a relation, and where that puts each entity."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lfsgg_core.graph import OBJECT, SUBJECT, SceneGraph
from lfsgg_core.models.base import Batch
from lfsgg_core.models.pix2sg.model import Pix2SG
from lfsgg_core.models.pix2sg.network import Encoded
from lfsgg_core.models.pix2sg.tokens import (
    OBJECT_CLASS,
    OBJECT_ID,
    PREDICATE_SLOT,
    SLOTS,
    SUBJECT_CLASS,
    SUBJECT_ID,
    to_quintuples,
)

PARTS = ("subject", "object", "predicate")


@dataclass(frozen=True)
class Attention:
    """Maps over V views of h x w cells, each summing to one."""

    tokens: NDArray[np.float32]  # [R, 5, V, h, w] while each token of a relation was written
    parts: NDArray[np.float32]  # [R, 3, V, h, w] for the `PARTS` of each relation
    entities: NDArray[np.float32]  # [N, V, h, w] for each object; NaN if it is in no relation

    def points(self) -> NDArray[np.float64]:
        """[N, 3] the view, x and y of each entity's peak, as shares of the photo's size."""
        count, views, height, width = self.entities.shape
        peaks = self.entities.reshape(count, views * height * width).argmax(1)
        view, row, column = np.unravel_index(peaks, (views, height, width))
        points = np.stack([view, (column + 0.5) / width, (row + 0.5) / height], axis=1)
        points[np.isnan(self.entities[:, 0, 0, 0])] = np.nan
        return points


@torch.inference_mode()
def attention(model: Pix2SG, batch: Batch, graph: SceneGraph) -> Attention:
    """Read `graph`, true or predicted, as the sequence for the one scene of `batch`."""
    graph = graph.in_vocabulary(model.vocabulary)
    encoded = model.encode(batch)
    # The decoder knows only sequences as long as those that it was trained on.
    length = min(model.settings.train_quintuples, model.settings.max_instances // 2)
    rows = np.arange(len(graph.relations))
    pieces = [rows[start : start + length] for start in rows[::length]]
    maps = [token_attention(model, encoded, to_quintuples(graph, piece)) for piece in pieces]
    tokens = torch.cat([torch.empty(0, SLOTS, int(np.prod(encoded.grid))), *maps])  # [R, 5, cells]

    ends = torch.from_numpy(graph.relations[:, [SUBJECT, OBJECT]]).long()  # [R, 2]
    looks = torch.stack(
        [
            tokens[:, [SUBJECT_CLASS, SUBJECT_ID]].mean(1),
            tokens[:, [OBJECT_CLASS, OBJECT_ID]].mean(1),
        ],
        1,
    )
    if encoded.evidence is not None:
        # Attention also visits an entity's partner and rivals; its class evidence tells them apart.
        evidence = encoded.evidence[0].T.softmax(1).cpu()
        looks = looks * evidence[torch.from_numpy(graph.labels).long()[ends]]
    looks = _normalised(looks)
    entities = torch.zeros(len(graph.labels), tokens.shape[-1])
    entities.index_add_(0, ends.flatten(), looks.flatten(0, 1))
    parts = torch.cat([looks, tokens[:, PREDICATE_SLOT, None]], dim=1)
    return Attention(
        *(x.unflatten(-1, encoded.grid).numpy() for x in (tokens, parts, _normalised(entities)))
    )


def token_attention(model: Pix2SG, encoded: Encoded, quintuples: NDArray[np.int64]) -> Tensor:
    """[n, 5] -> [n, 5, cells] cross-attention, as the mean over layers and heads."""
    body = (quintuples + model.tokens.offsets).ravel()
    inputs = torch.tensor([[model.tokens.start, *body[:-1]]], device=model.device)
    weights: list[Tensor] = []
    model.network.decoder(inputs, encoded.memory.recording(weights))
    return torch.cat(weights).mean((0, 1)).unflatten(0, (-1, SLOTS)).cpu()


def _normalised(maps: Tensor) -> Tensor:
    return maps / maps.sum(-1, keepdim=True)
