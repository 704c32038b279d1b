"""What the training loop and prediction need from any model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import torch
from torch import Tensor, nn

from lfsgg_core.collection import Graphs
from lfsgg_core.graph import SceneGraph
from lfsgg_core.models.backbone import Backbone
from lfsgg_core.vocabulary import Vocabulary

Mode = Literal["predcls", "sgcls", "sgdet"]


@dataclass(frozen=True)
class Batch:
    """B scenes of V views each, as pixels or, from a frozen backbone, as its cached features."""

    graphs: Sequence[SceneGraph]  # with fractional boxes, mirrored where the image is
    pixels: Tensor | None = None  # [B, V, 3, S, S] uint8
    features: Tensor | None = None  # [B, V, C, h, w]
    depth: Tensor | None = None  # [B, 1, D, D] in 0..1, larger where nearer

    def to(self, device: torch.device) -> "Batch":
        tensors = {"pixels": self.pixels, "features": self.features, "depth": self.depth}
        moved: dict[str, Any] = {
            name: tensor.to(device, non_blocking=True)
            for name, tensor in tensors.items()
            if tensor is not None
        }
        return replace(self, **moved)


class SceneGraphModel(nn.Module):
    """Built as `Model(settings, vocabulary, pretrained)`; only `pretrained` downloads."""

    name: ClassVar[str]
    settings: Any
    vocabulary: Vocabulary
    backbone: Backbone

    # The side of the depth map that batches must carry; 0 for none.
    depth_size: int = 0
    # How many views of a scene the model looks at.
    views: int = 1

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def feature_maps(self, batch: Batch) -> Tensor:
        """[B, V, C, h, w]"""
        if batch.features is not None:
            return batch.features.float()
        assert batch.pixels is not None
        return self.backbone(batch.pixels.flatten(0, 1)).unflatten(0, batch.pixels.shape[:2])

    def depth_maps(self, graphs: Sequence[SceneGraph]) -> Tensor:
        """[B, 1, D, D] with D = `depth_size`. It is asked once a scene, and only if D > 0."""
        raise NotImplementedError

    def prepare(self, scenes: Graphs) -> Graphs:
        """Take what statistics are needed from the training scenes, and return those to learn from.

        Scenes that the model cannot use at all are an `InputError`.
        """
        raise NotImplementedError

    def updates(self, batch: Batch) -> Sequence[Any]:
        """What `forward` is given for each optimiser step that this batch makes."""
        return [batch]

    def forward(self, update: Any) -> Mapping[str, Tensor]:
        """Named, weighted loss terms, which the loop adds up."""
        raise NotImplementedError

    def predict(self, batch: Batch, mode: Mode | None = None) -> list[SceneGraph]:
        """One graph a scene, in the model's vocabulary, with fractional boxes if any."""
        raise NotImplementedError

    def validate(self, truths: Graphs, predictions: Graphs) -> dict[str, float]:
        """Figures for the training curve, among them the one that picks the best weights."""
        raise NotImplementedError
