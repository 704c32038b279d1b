"""What both pair networks take and give."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsgg_core.models.hiermotif.settings import HierMotifSettings
from lfsgg_core.models.regions import Regions
from lfsgg_core.vocabulary import Vocabulary


class PairInputs(NamedTuple):
    """P ordered pairs from B scenes."""

    maps: Tensor  # [B, C, S, S]
    depth: Tensor | None  # [B, 1, grid, grid]
    regions: Regions
    ends: Tensor  # [P, 2] the subject's and the object's region
    labels: Tensor  # [P, 2] their classes
    census: Tensor  # [B, classes] how many objects of each class a scene has
    prior: Tensor | None = None  # [P, predicates] what training counts say of those classes

    @property
    def scene(self) -> Tensor:
        """[P] each pair's position in the batch, ascending."""
        return self.regions.scene[self.ends[:, 0]]


class PairNetwork(nn.Module):
    """`forward(PairInputs)` gives each pair's hidden state, [P, width]."""

    class_groups: Tensor  # [classes, object super-categories] 1 for a member

    def __init__(self, settings: HierMotifSettings, vocabulary: Vocabulary) -> None:
        super().__init__()
        hierarchy = vocabulary.hierarchy
        named = hierarchy.classes if hierarchy and settings.class_groups else {}
        groups = sorted({group for own in named.values() for group in own})
        members = [
            [group in named.get(name, ()) for group in groups] for name in vocabulary.classes
        ]
        self.register_buffer("class_groups", torch.tensor(members).float(), persistent=False)
        self.label_width = len(vocabulary.classes) + len(groups)

    def masks(self, boxes: Tensor, side: int) -> Tensor:
        """[N, M, M] what this network multiplies a feature map of that `side` by, for [N, 4]."""
        raise NotImplementedError

    def label_codes(self, labels: Tensor) -> Tensor:
        """[..., label_width] each class as one-hot, then its super-categories as multi-hot."""
        return torch.cat([F.one_hot(labels, len(self.class_groups)), self.class_groups[labels]], -1)
