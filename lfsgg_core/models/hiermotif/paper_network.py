"""The paper's pair network, computed exactly but with little left to do for each pair.

As the paper has it, each ordered pair takes one pass (`one_pass_per_pair`). `forward` gives the
same numbers from three facts:

- The 1x1 convolutions see either a cell's own features or zeros, so they run once an image.
- The first 3x3 convolution is a sum of a subject's half and an object's, so it runs once an object.
- Where only one of two boxes reaches, the second 3x3 convolution sees what it would if the other
  box were absent. So it too runs once an object, and a pair adds only the cells that both reach.
"""

from itertools import product
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsgg_core.models.hiermotif.pair_network import PairInputs, PairNetwork
from lfsgg_core.models.hiermotif.settings import HierMotifSettings
from lfsgg_core.models.regions import coverage
from lfsgg_core.vocabulary import Vocabulary


class _Pieces(NamedTuple):
    """How much is done at once. It bounds the memory, whatever the number of objects."""

    objects: int  # in each role
    pairs: int
    maps: int  # of one convolution
    cells: int  # that both boxes of a pair reach


def _pieces(tensor: Tensor) -> _Pieces:
    """A CPU wants pieces that fit its cache, and a GPU few of them, since each makes it wait."""
    return _Pieces(28, 144, 7, 1024) if tensor.is_cpu else _Pieces(224, 1152, 56, 16384)


class _Alone(NamedTuple):
    """What N boxes in one role add to the empty image's activations. H is half of the grid."""

    reach: Tensor  # [N, H, H] bool, the pooled cells that a box has any effect on
    first: Tensor  # [N, H, H, 4, C1] at the first 3x3 convolution, by 2x2 pooling window
    second: Tensor  # [N, H, H, C2] at the second


class PaperNetwork(PairNetwork):
    def __init__(self, settings: HierMotifSettings, vocabulary: Vocabulary, channels: int) -> None:
        super().__init__(settings, vocabulary)
        width, self.grid = settings.width, settings.grid
        inputs = channels + (settings.depth != "off")
        self.roles = nn.ModuleList(nn.Conv2d(inputs, width // 4, 1) for _ in range(2))
        self.first = nn.Conv2d(width // 2, width, 3, padding=1)
        self.second = nn.Conv2d(width, 2 * width, 3, padding=1)
        self.wide = nn.Linear(2 * width * (self.grid // 4) ** 2, 8 * width)
        self.narrow = nn.Linear(8 * width + 2 * self.label_width, width)
        self.dropout = nn.Dropout(settings.dropout)

    def masks(self, boxes: Tensor, side: int) -> Tensor:
        return (coverage(boxes, self.grid) > 0).float()

    def one_pass_per_pair(self, inputs: PairInputs) -> Tensor:
        """[P, width], plainly. It is here to be read, and for `forward` to be checked against."""
        maps, masks = self._maps(inputs), self.masks(inputs.regions.boxes, self.grid)
        halves = [
            role(maps[inputs.regions.scene[end]] * masks[end, None]).tanh()
            for role, end in zip(self.roles, inputs.ends.T, strict=True)
        ]
        first = F.max_pool2d(self.first(torch.cat(halves, 1)).relu(), 2)
        return self._hidden(self.second(first), inputs.labels)

    def forward(self, inputs: PairInputs) -> Tensor:
        maps, ends = self._maps(inputs), inputs.ends
        # Outside a box the features are zero, which leaves the 1x1 convolution's bias.
        outside = [role.get_parameter("bias").tanh()[:, None, None] for role in self.roles]
        inside = [role(maps).tanh() - bias for role, bias in zip(self.roles, outside, strict=True)]
        empty = self.first(torch.cat(outside).expand(1, -1, self.grid, self.grid))
        empty_second = self.second(F.max_pool2d(empty, 2).relu()).permute(0, 2, 3, 1)
        kernel = self.second.weight.permute(2, 3, 1, 0).contiguous()

        hidden = maps.new_zeros(len(ends), self.narrow.out_features)
        _, blocks = (ends // _pieces(ends).objects).unique(dim=0, return_inverse=True)
        for block in blocks.unique():
            rows = (blocks == block).nonzero()[:, 0]
            (subjects, s), (objects, o) = (end.unique(return_inverse=True) for end in ends[rows].T)
            sides = [
                self._alone(inputs, members, role, inside[role], empty)
                for role, members in enumerate((subjects, objects))
            ]
            for chunk in torch.arange(len(rows), device=ends.device).split(_pieces(ends).pairs):
                second = sides[0].second[s[chunk]]
                second += sides[1].second[o[chunk]]
                second += empty_second
                _add_interplay(second, sides, (s[chunk], o[chunk]), _windows(empty)[0], kernel)
                own = self._hidden(second.permute(0, 3, 1, 2), inputs.labels[rows[chunk]])
                hidden[rows[chunk]] = own.to(hidden.dtype)
        return hidden

    def _maps(self, inputs: PairInputs) -> Tensor:
        """[B, channels (+ 1), grid, grid]"""
        maps = F.interpolate(inputs.maps, self.grid, mode="bilinear")
        return maps if inputs.depth is None else torch.cat([maps, inputs.depth], 1)

    def _alone(
        self, inputs: PairInputs, members: Tensor, role: int, inside: Tensor, empty: Tensor
    ) -> _Alone:
        half, parts = self.first.weight.chunk(2, 1)[role], []
        for own in members.split(_pieces(members).maps):
            masks = self.masks(inputs.regions.boxes[own], self.grid)[:, None]
            masked = inside[inputs.regions.scene[own]] * masks
            first = F.conv2d(masked.contiguous(memory_format=torch.channels_last), half, padding=1)
            change = F.max_pool2d(first + empty, 2).relu() - F.max_pool2d(empty, 2).relu()
            second = F.conv2d(change, self.second.weight, padding=1)
            reach = F.max_pool2d(masks, 4, stride=2, padding=1)[:, 0] > 0
            parts.append((reach, _windows(first), second.permute(0, 2, 3, 1)))
        return _Alone(*map(torch.cat, zip(*parts, strict=True)))

    def _hidden(self, second: Tensor, labels: Tensor) -> Tensor:
        """[P, width] from the second 3x3 convolution's output [P, C2, H, H]."""
        wide = self.dropout(self.wide(F.max_pool2d(second, 2).relu().flatten(1)).relu())
        joined = torch.cat([wide, self.label_codes(labels).flatten(1)], 1)
        return self.dropout(self.narrow(joined).relu())


def _windows(maps: Tensor) -> Tensor:
    """[N, C, 2H, 2H] -> [N, H, H, 4, C]"""
    return maps.unfold(2, 2, 2).unfold(3, 2, 2).permute(0, 2, 3, 4, 5, 1).flatten(3, 4)


def _add_interplay(
    second: Tensor, sides: list[_Alone], ends: tuple[Tensor, Tensor], empty: Tensor, kernel: Tensor
) -> None:
    """Add to `second` [P, H, H, C2] what two boxes do together beyond the sum of their own effects.

    `empty` is [H, H, 4, C1] and `kernel` is [3, 3, C1, C2].
    """
    side = second.shape[1]
    cells = (sides[0].reach[ends[0]] & sides[1].reach[ends[1]]).nonzero()
    for pair, y, x in (part.T for part in cells.split(_pieces(cells).cells)):
        subject, object_ = (
            own.first[end[pair], y, x] for own, end in zip(sides, ends, strict=True)
        )
        base = empty[y, x]
        both, without_object = base + subject + object_, base + subject
        pooled = [own.amax(1).relu() for own in (both, without_object, base + object_, base)]
        extra = pooled[0] - pooled[1] - pooled[2] + pooled[3]
        for row, column in product(range(3), repeat=2):
            down, across = y + 1 - row, x + 1 - column
            inside = down.clamp(0, side - 1), across.clamp(0, side - 1)
            # What would land off the map becomes zeros. Leaving it out would make a GPU wait.
            lands = (down == inside[0]) & (across == inside[1])
            places = (pair * side + inside[0]) * side + inside[1]
            added = (extra * lands[:, None]) @ kernel[row, column]
            second.view(-1, second.shape[3]).index_add_(0, places, added)
