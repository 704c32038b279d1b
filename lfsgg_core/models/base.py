"""What the training loop and prediction need from any model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import torch
from torch import Tensor, nn

from lfsgg_core.collection import Graphs
from lfsgg_core.graph import SceneGraph
from lfsgg_core.models.backbone import Backbone
from lfsgg_core.vocabulary import Vocabulary

Mode = Literal["predcls", "sgcls", "sgdet"]
Gather = Callable[[list[Any]], list[Any]]  # each process's list, to all of them joined


@dataclass(frozen=True)
class Batch:
    """B scenes of V views each, as pixels or, from a frozen backbone, as its cached features."""

    graphs: Sequence[SceneGraph]  # with fractional boxes, mirrored where the image is
    pixels: Tensor | None = None  # [B, V, 3, S, S] uint8
    features: Tensor | None = None  # [B, V, C, h, w]
    depth: Tensor | None = None  # [B, 1, D, D] in 0..1, larger where nearer
    depth_pixels: Tensor | None = None  # [B, 3, S', S'] uint8, where depth is yet to be estimated
    blank: Tensor | None = None  # [B] bool: no object is given, and each view is one flat colour

    def to(self, device: torch.device) -> "Batch":
        moved: dict[str, Any] = {
            name: tensor.to(device, non_blocking=device.type == "cuda")
            for name, tensor in vars(self).items()
            if isinstance(tensor, Tensor)
        }
        return replace(self, **moved)


class SceneGraphModel(nn.Module):
    """Built as `Model(settings, vocabulary, pretrained)`; only `pretrained` downloads."""

    name: ClassVar[str]
    figures: ClassVar[tuple[str, ...]]  # what `validate` gives
    settings: Any
    vocabulary: Vocabulary
    backbone: Backbone

    # The side at which batches must carry the scenes' own depth maps; 0 for none.
    depth_size: int = 0
    # How many views of a scene the model looks at.
    views: int = 1
    # How many scenes a GPU predicts at once.
    gpu_batch: int = 64
    # Predict in float32 even on a GPU.
    full_precision: bool = False

    @property
    def depth_network(self) -> Backbone | None:
        """A frozen network whose one channel is the depth that batches must carry."""
        return None

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def feature_maps(self, batch: Batch) -> Tensor:
        """[B, V, C, h, w]"""
        if batch.features is not None:
            return batch.features.float()
        assert batch.pixels is not None
        return self.backbone(batch.pixels.flatten(0, 1)).unflatten(0, batch.pixels.shape[:2])

    def check(self, scenes: Graphs) -> None:
        """Raise an `InputError` for a scene that could not be learned from or validated on."""

    def prepare(self, scenes: Graphs) -> Graphs:
        """Take what statistics are needed from the training scenes, and return those to use."""
        raise NotImplementedError

    def updates(self, parts: Sequence[Batch], gather: Gather = list) -> Sequence[Sequence[Any]]:
        """For each optimiser step that a batch makes, what `forward` is given for each part.

        `parts` are this process's share of the batch. Every process must make as many steps.
        """
        return [parts]

    def forward(self, update: Any) -> Mapping[str, Tensor]:
        """Named, weighted loss terms, which the loop adds up."""
        raise NotImplementedError

    def predict(self, batch: Batch, mode: Mode | None = None) -> list[SceneGraph]:
        """One graph a scene, in the model's vocabulary, with fractional boxes if any."""
        raise NotImplementedError

    def validate(self, truths: Graphs, predictions: Graphs) -> dict[str, float]:
        """Figures for the training curve, among them the one that picks the best weights."""
        raise NotImplementedError
