"""Where the decoder looked for each part of a relation, and where that puts each entity.

Raw attention is a poor pointer: before it names a subject, the decoder looks at everything that
could be one. So each weight is multiplied by its gradient for the token that was written, which
keeps the looks that were evidence for that token. Those still light up every object of the class;
the one that is meant lies near the evidence for the relation's other two tokens.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import center_of_mass, gaussian_filter
from torch import Tensor

from lfsgg_core.graph import OBJECT, SUBJECT, SceneGraph
from lfsgg_core.models.base import Batch
from lfsgg_core.models.pix2sg.model import Pix2SG
from lfsgg_core.models.pix2sg.network import Encoded
from lfsgg_core.models.pix2sg.tokens import (
    OBJECT_CLASS,
    PREDICATE_SLOT,
    SLOTS,
    SUBJECT_CLASS,
    Quintuples,
    to_quintuples,
)
from lfsgg_core.models.pix2sg.transformer import Memory

PARTS = ("subject", "object", "predicate")
_PART_SLOTS = (SUBJECT_CLASS, OBJECT_CLASS, PREDICATE_SLOT)

# Blurs, as shares of the photo's side.
_SMOOTHING, _NEARNESS = 0.06, 0.15

Maps = NDArray[np.float32]


@dataclass(frozen=True)
class Attention:
    """Maps over V views of h x w cells, each summing to one."""

    raw: Maps  # [R, 3, V, h, w] while each of a relation's `PARTS` was written
    parts: Maps  # [R, 3, V, h, w] the share of that which was evidence for the part
    entities: Maps  # [N, V, h, w] for each object; NaN if it is in no relation

    def points(self) -> NDArray[np.float64]:
        """[N, 3] each entity's view, x and y."""
        return peaks(self.entities)


def peaks(maps: Maps) -> NDArray[np.float64]:
    """[N, V, h, w] -> [N, 3] the view, and x and y as shares of the photo's size.

    A small object is no larger than a cell, so the best cell's neighbours pull the point off its
    centre.
    """
    points = np.full((len(maps), 3), np.nan)
    for point, own in zip(points, maps, strict=True):
        if not np.isnan(own).any():
            view, row, column = np.unravel_index(own.argmax(), own.shape)
            around = np.pad(own[view], 1)[row : row + 3, column : column + 3] ** 2
            y, x = np.add(center_of_mass(around), (row - 0.5, column - 0.5)) / own.shape[1:]
            point[:] = view, x, y
    return points


def attention(model: Pix2SG, batch: Batch, graph: SceneGraph) -> Attention:
    """Read each relation of `graph`, true or predicted, as the opening of `batch`'s one scene."""
    graph = graph.in_vocabulary(model.vocabulary)
    rows = np.arange(len(graph.relations))
    with torch.inference_mode(False), torch.no_grad():
        encoded = model.encode(batch)
        raw = looks = np.empty((0, len(PARTS), *encoded.grid), np.float32)
        if len(rows):
            openings = np.concatenate([to_quintuples(graph, row) for row in rows[:, None]])
            raw, looks = _looks(model, encoded, openings)
    ends = graph.relations[:, [SUBJECT, OBJECT]]
    if encoded.evidence is not None:  # with steering, classes are read from these and not looked up
        evidence = encoded.evidence[0].T.softmax(1).unflatten(1, encoded.grid)
        looks[:, :2] = evidence.cpu().numpy()[graph.labels[ends]]

    partners = looks[:, [1, 0]] + 2 * looks[:, [2]]
    # The root lets an object's many faint cells outweigh one bright one.
    own = _blurred(np.sqrt(looks[:, :2]), _SMOOTHING)
    located = _normalised(own * _blurred(partners, _NEARNESS))
    entities = np.zeros((len(graph.labels), *encoded.grid), np.float32)
    np.add.at(entities, ends, located)
    entities = _normalised(entities)
    entities[np.setdiff1d(np.arange(len(entities)), ends)] = np.nan
    predicates = _normalised(_blurred(looks[:, [2]], _SMOOTHING))
    return Attention(raw, np.concatenate([located, predicates], axis=1), entities)


def token_attention(model: Pix2SG, encoded: Encoded, quintuples: Quintuples) -> Tensor:
    """[n, 5] as one sequence -> [n, 5, cells] raw attention, the mean over layers and heads."""
    body = (quintuples + model.tokens.offsets).ravel()
    inputs = torch.tensor([[model.tokens.start, *body[:-1]]], device=model.device)
    weights: list[Tensor] = []
    model.network.decoder(inputs, encoded.memory, weights)
    return torch.cat(weights).mean((0, 1)).unflatten(0, (-1, SLOTS)).cpu()


@torch.enable_grad()
def _looks(model: Pix2SG, encoded: Encoded, openings: Quintuples) -> tuple[Maps, Maps]:
    """Raw and gradient-weighted attention, each [R, 3, V, h, w]."""
    tokens = torch.from_numpy(openings + model.tokens.offsets).to(model.device)
    inputs = tokens.roll(1, dims=1)
    inputs[:, 0] = model.tokens.start
    # So that the weights have gradients even if the model has none.
    keys = [key.clone().requires_grad_() for key in encoded.memory.keys]
    weights: list[Tensor] = []  # a layer's are [1, H, R x 5, cells]
    logits = model.network.decoder(inputs, Memory(keys, encoded.memory.values), weights)
    raw, weighted = [], []
    for slot in _PART_SLOTS:
        rivals = logits[:, slot, model.tokens.slots[slot]].mean(1, keepdim=True)
        margin = logits[:, slot].gather(1, tokens[:, slot, None]) - rivals
        gradients = torch.autograd.grad(margin.sum(), weights, retain_graph=True)
        own, slopes = (torch.cat(list(x)).detach()[:, :, slot::SLOTS] for x in (weights, gradients))
        raw.append(own.mean((0, 1)))
        weighted.append((own * slopes).sum((0, 1)).relu())

    def on_grid(maps: list[Tensor]) -> Maps:
        return _normalised(torch.stack(maps, 1).unflatten(2, encoded.grid).cpu().numpy())

    return on_grid(raw), on_grid(weighted)


def _blurred(maps: Maps, share: float) -> Maps:
    return gaussian_filter(maps, share * maps.shape[-1], mode="constant", axes=(-2, -1))


def _normalised(maps: Maps) -> Maps:
    """A map of no evidence comes out even."""
    maps = maps + np.float32(1e-20)
    return maps / maps.sum(axis=(-3, -2, -1), keepdims=True)
