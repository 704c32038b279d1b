"""What any detector gives, and how that becomes a scene's objects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor, nn
from torchvision.ops import batched_nms

from lfsgg_core.graph import SceneGraph
from lfsgg_core.models.detector.settings import DetectorSettings
from lfsgg_core.models.regions import Regions
from lfsgg_core.vocabulary import Vocabulary


class Proposals(NamedTuple):
    """One scene's boxes, on the CPU: sorting them out on a GPU would wait for it at each step."""

    boxes: Tensor  # [Q, 4] x1, y1, x2, y2 as shares of the image
    chances: Tensor  # [Q, classes] that the box holds an object of that class; 0 rules it out


class Detector(nn.Module):
    """Feature maps are [B, C, S, S], and graphs have fractional boxes."""

    def __init__(self, settings: DetectorSettings, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.settings, self.vocabulary = settings, vocabulary

    def prepare(self) -> None:
        """Load whatever training starts from."""

    def losses(self, maps: Tensor, graphs: Sequence[SceneGraph]) -> dict[str, Tensor]:
        raise NotImplementedError

    def propose(self, maps: Tensor) -> list[Proposals]:
        raise NotImplementedError

    def classify(self, maps: Tensor, regions: Regions) -> Tensor:
        """[N, classes] the chance of each class in each given box."""
        raise NotImplementedError

    def detect(self, maps: Tensor) -> list[SceneGraph]:
        """SGDet: each scene's objects, likeliest first."""
        graphs = []
        for boxes, chances in self.propose(maps):
            box, labels, scores = self._likeliest(chances)
            kept = batched_nms(boxes[box], scores, labels, self.settings.nms)
            kept = kept[: self.settings.max_objects]
            found = boxes[box[kept]].double().numpy()
            graphs.append(self._graph("", found, labels[kept], scores[kept]))
        return graphs

    def name(self, maps: Tensor, graphs: Sequence[SceneGraph]) -> list[SceneGraph]:
        """SGCls: the given boxes, in their order, under the detector's labels."""
        chances = self.classify(maps, Regions.of(graphs, maps.device)).cpu()
        named = []
        for graph, own in zip(graphs, chances.split([len(g.labels) for g in graphs]), strict=True):
            box, labels, scores = self._likeliest(own.clamp(min=1e-6))
            boxes = np.empty((0, 4)) if graph.boxes is None else graph.boxes
            named.append(self._graph(graph.id, boxes[box.numpy()], labels, scores))
        return named

    def _likeliest(self, chances: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """[N] box, label and score for each box's best labels."""
        scores, labels = chances.float().topk(min(self.settings.labels_per_box, chances.shape[1]))
        box, rank = scores.nonzero(as_tuple=True)
        return box, labels[box, rank], scores[box, rank]

    def _graph(self, id: str, boxes: np.ndarray, labels: Tensor, scores: Tensor) -> SceneGraph:
        return SceneGraph(
            self.vocabulary,
            labels=labels.int().numpy(),
            relations=np.empty((0, 3), np.int32),
            id=id,
            boxes=boxes,
            object_scores=scores.double().numpy(),
            fractional_boxes=True,
        )
