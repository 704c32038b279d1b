"""A pair network small enough to score every pair of a batch at once.

It keeps the paper's direction-aware masking, but averages the features under each mask and gives
the boxes' geometry as numbers, where the paper convolves whole masked maps.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsgg_core.models.hiermotif.geometry import GEOMETRY_FEATURES, geometry_features
from lfsgg_core.models.hiermotif.pair_network import PairInputs, PairNetwork
from lfsgg_core.models.hiermotif.settings import HierMotifSettings
from lfsgg_core.models.regions import coverage, mean_inside, scaled
from lfsgg_core.vocabulary import Vocabulary

_LABEL_DROPOUT = 0.2  # so that a class pair that training lacks is still judged by its boxes


class CompactNetwork(PairNetwork):
    def __init__(self, settings: HierMotifSettings, vocabulary: Vocabulary, channels: int) -> None:
        super().__init__(settings, vocabulary)
        self.settings, width = settings, settings.width
        self.visual = nn.Linear(channels, settings.visual_width)
        self.classes = nn.Embedding(2 * len(vocabulary.classes), width)
        nn.init.normal_(self.classes.weight, std=0.02)
        inputs = GEOMETRY_FEATURES + 2 * settings.visual_width + 3 * self.class_groups.shape[1] + 1
        inputs += 6 * (settings.depth != "off") + len(vocabulary.predicates) * settings.prior
        self.first, self.second = nn.Linear(inputs, width), nn.Linear(width, width)
        self.dropout = nn.Dropout(settings.dropout)

    def masks(self, boxes: Tensor, side: int) -> Tensor:
        return coverage(boxes, side)

    def forward(self, inputs: PairInputs) -> Tensor:
        (scene, boxes), ends, labels = inputs.regions, inputs.ends, inputs.labels
        means = mean_inside(inputs.maps, scene, boxes[:, None])[:, 0]
        visual = self.visual(F.layer_norm(means, means.shape[1:]))
        geometry = geometry_features(boxes[ends])
        if self.training:
            share = self.settings.visual_dropout
            visual = self._sometimes_hidden(F.dropout(visual, share), share)
            geometry = geometry + self.settings.geometry_noise * torch.randn_like(geometry)
        features = [
            geometry,
            visual[ends].flatten(1),
            self.class_groups[labels].flatten(1),
            (inputs.census @ self.class_groups).clamp(max=1)[inputs.scene] / 2,
            inputs.census.sum(1, keepdim=True)[inputs.scene].log() - 2,
        ]
        if inputs.depth is not None:
            # A small box's centre shows its own depth, and the whole box what lies around it.
            nested = torch.stack([scaled(boxes, 0.4), boxes], 1)
            depths = mean_inside(inputs.depth, scene, nested)[ends, :, 0]
            features += [4 * depths.flatten(1) - 2, (30 * depths.diff(dim=1)[:, 0]).asinh()]
        if inputs.prior is not None:
            features.append(3 * inputs.prior.sqrt())
        roles = len(self.class_groups) * torch.arange(2, device=labels.device)
        classes = self._sometimes_hidden(self.classes(labels + roles), _LABEL_DROPOUT).sum(1)
        hidden = self.dropout(F.gelu(self.first(torch.cat(features, 1)) + classes))
        return self.dropout(F.gelu(self.second(hidden)))

    def _sometimes_hidden(self, vectors: Tensor, share: float) -> Tensor:
        """Dropout of whole vectors [..., C]."""
        if not self.training:
            return vectors
        return vectors * F.dropout(torch.ones_like(vectors[..., :1]), share)
