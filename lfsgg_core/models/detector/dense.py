"""A detector that trains in a minute: one box from each cell, named by its mean features.

The box stage follows FCOS (Tian et al., 2019), with the IoU-aware score of Generalized Focal Loss
(Li et al., 2020).
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchvision.ops import generalized_box_iou_loss, nms

from lfsgg_core.graph import SceneGraph
from lfsgg_core.models.detector.base import Detector, Proposals
from lfsgg_core.models.detector.settings import DetectorSettings
from lfsgg_core.models.regions import (
    SHAPE_FEATURES,
    Regions,
    centre_and_size,
    inside,
    labels_of,
    mean_inside,
    padded_by_scene,
    scaled,
    shape_features,
)
from lfsgg_core.vocabulary import Vocabulary

_SAME_BOX = 0.6  # neighbouring cells propose one object; boxes above this IoU are taken as that
_CENTRE = 0.2  # the cells that answer for a box lie within this share of its size of its centre
_JITTER = 0.07  # of a box's size; the classifier must cope with the box stage's errors
_SCALES = (0.5, 1.0, 1.5)  # a shirt differs from its wearer at the centre and around it


class DenseDetector(Detector):
    def __init__(self, settings: DetectorSettings, vocabulary: Vocabulary, channels: int) -> None:
        super().__init__(settings, vocabulary)
        width = settings.width
        self.stem = nn.Sequential(nn.Dropout2d(settings.dropout), nn.Conv2d(channels, width, 1))
        self.blocks = nn.ModuleList(_block(width, dilation) for dilation in (1, 2, 4))
        self.out = nn.Conv2d(width, 5, 1)
        self.out.weight.data.mul_(0.1)
        self.out.bias = nn.Parameter(torch.tensor([-3.0, 0, 0, -1.5, -1.5]))  # few, small objects
        self.classifier = nn.Sequential(
            nn.Dropout(settings.dropout),
            nn.Linear(len(_SCALES) * channels + SHAPE_FEATURES, 3 * width),
            nn.GELU(),
            nn.Dropout(settings.dropout),
            nn.Linear(3 * width, len(vocabulary.classes)),
        )

    def losses(self, maps: Tensor, graphs: Sequence[SceneGraph]) -> dict[str, Tensor]:
        logits, boxes = self._cells(maps)
        truth = Regions.of(graphs, maps.device)
        targets, weights = _assign(truth, len(maps), maps.shape[-1])
        answering = weights > 0
        misfit = generalized_box_iou_loss(boxes[answering], targets[answering])
        quality = torch.zeros_like(logits).masked_scatter(answering, (1 - misfit.detach()).relu())
        surprise = F.binary_cross_entropy_with_logits(logits, quality, reduction="none")
        focus = (logits.sigmoid() - quality).square()

        shake = (
            _JITTER * torch.randn_like(truth.boxes) * centre_and_size(truth.boxes)[1].repeat(1, 2)
        )
        names = self._class_logits(maps, Regions(truth.scene, inside(truth.boxes + shake)))
        return {
            "objectness": (focus * surprise).sum() / answering.sum(),
            "boxes": 2 * (weights[answering] * misfit).sum() / weights.sum(),
            "classes": F.cross_entropy(names, labels_of(graphs, maps.device)),
        }

    def propose(self, maps: Tensor) -> list[Proposals]:
        logits, cells = self._cells(maps)
        boxes, scores = [], []
        for own, score in zip(inside(cells).cpu(), logits.sigmoid().cpu(), strict=True):
            kept = nms(own, score, _SAME_BOX)[: 3 * self.settings.max_objects]
            kept = kept[score[kept] >= self.settings.min_score]
            boxes.append(own[kept])
            scores.append(score[kept])
        counts = [len(score) for score in scores]
        scene = torch.repeat_interleave(torch.tensor(counts))
        regions = Regions(scene.to(maps.device), torch.cat(boxes).to(maps.device))
        chances = self.classify(maps, regions).cpu() * torch.cat(scores)[:, None]
        return list(map(Proposals, boxes, chances.split(counts)))

    def classify(self, maps: Tensor, regions: Regions) -> Tensor:
        return self._class_logits(maps, regions).softmax(1)

    def _cells(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """[B, S * S] the logit of each cell's box being an object's, and [B, S * S, 4] that box."""
        hidden = self.stem(maps.contiguous(memory_format=torch.channels_last))
        for block in self.blocks:
            hidden = hidden + block(hidden)
        logits, shift, logs = self.out(hidden).float().flatten(2).mT.split([1, 2, 2], 2)
        size = logs.clamp(max=0.5).exp()
        centre = _cell_centres(maps.shape[-1], maps.device) + shift * size / 2
        return logits[..., 0], torch.cat([centre - size / 2, centre + size / 2], 2)

    def _class_logits(self, maps: Tensor, regions: Regions) -> Tensor:
        nested = torch.stack([scaled(regions.boxes, factor) for factor in _SCALES], 1)
        means = F.layer_norm(mean_inside(maps, regions.scene, nested), maps.shape[1:2])
        features = torch.cat([means.flatten(1), shape_features(regions.boxes)], 1)
        return self.classifier(features).float()


def _block(width: int, dilation: int) -> nn.Module:
    convolution = nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(width), nn.ReLU())


def _cell_centres(side: int, device: torch.device) -> Tensor:
    """[side * side, 2] x, y, row after row."""
    steps = (torch.arange(side, device=device) + 0.5) / side
    return torch.cartesian_prod(steps, steps).flip(1)


def _assign(truth: Regions, scenes: int, side: int) -> tuple[Tensor, Tensor]:
    """[B, S * S, 4] the box that each cell answers for, and [B, S * S] its weight; 0 for none.

    Each box claims the cells near its centre, and the nearer claim wins. Its weights add up to one,
    so that small objects count as much as large ones.
    """
    centre, size = centre_and_size(truth.boxes)
    reach = (_CENTRE * size).clamp(min=0.75 / side)
    offsets = _cell_centres(side, centre.device) - centre[:, None]
    near = (offsets.abs() <= reach[:, None]).all(2)
    claims, _ = padded_by_scene(near / (1e-3 + offsets.norm(dim=2)), truth.scene, scenes)
    strongest, owner = claims.max(1)
    claimed = (strongest > 0).float()
    shares = torch.zeros_like(claims[..., 0]).scatter_add(1, owner, claimed).gather(1, owner)
    boxes, _ = padded_by_scene(truth.boxes, truth.scene, scenes)
    return boxes.take_along_dim(owner[..., None], 1), claimed / shares.clamp(min=1)
