"""Boxes on a feature map: their masks, their mean features and their geometry.

Boxes are [N, 4] x1, y1, x2, y2 as shares of the image.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lfsgg_core.graph import SceneGraph

_THINNEST = 1e-3
SHAPE_FEATURES = 11


class Regions(NamedTuple):
    """The boxes of a batch, scene after scene."""

    scene: Tensor  # [N] the position in the batch, ascending
    boxes: Tensor  # [N, 4]

    @classmethod
    def of(cls, graphs: Sequence[SceneGraph], device: torch.device) -> "Regions":
        scene = np.arange(len(graphs)).repeat([len(graph.labels) for graph in graphs])
        boxes = np.concatenate(
            [np.empty((0, 4)), *(g.boxes for g in graphs if g.boxes is not None)]
        )
        return cls(
            torch.from_numpy(scene).to(device), inside(torch.from_numpy(boxes).float()).to(device)
        )


def labels_of(graphs: Sequence[SceneGraph], device: torch.device) -> Tensor:
    """[N] the class of each of `Regions.of(graphs)`."""
    return torch.from_numpy(np.concatenate([graph.labels for graph in graphs])).long().to(device)


def inside(boxes: Tensor) -> Tensor:
    """The boxes clipped to the image. Each keeps some area, so that no mask is empty."""
    low = boxes[..., :2].clamp(0, 1 - _THINNEST)
    return torch.cat([low, torch.maximum(boxes[..., 2:].clamp(max=1), low + _THINNEST)], -1)


def coverage(boxes: Tensor, side: int) -> Tensor:
    """[N, side, side] the share of each cell that each box covers."""
    starts = torch.arange(side, device=boxes.device)
    cut = (boxes[:, :, None] * side - starts).clamp(0, 1)
    across, down = (cut[:, 2:] - cut[:, :2]).unbind(1)
    return down[:, :, None] * across[:, None, :]


def mean_inside(maps: Tensor, scene: Tensor, boxes: Tensor) -> Tensor:
    """[N, K, C] the mean of `maps` [B, C, S, S] in each of the K boxes [N, K, 4] of N regions."""
    masks = coverage(boxes.flatten(0, 1), maps.shape[-1]).flatten(1)
    masks = (masks / masks.sum(1, keepdim=True)).unflatten(0, boxes.shape[:2])
    padded, slot = padded_by_scene(masks, scene, len(maps))
    means = padded.flatten(1, 2) @ maps.flatten(2).transpose(1, 2)
    return means.unflatten(1, padded.shape[1:3])[scene, slot]


def padded_by_scene(rows: Tensor, scene: Tensor, scenes: int) -> tuple[Tensor, Tensor]:
    """`rows` [N, ...] as [B, most in a scene, ...] with zeros after them, and [N] their slots."""
    slot = torch.arange(len(scene), device=scene.device) - torch.searchsorted(scene, scene)
    padded = rows.new_zeros(scenes, int(slot.max()) + 1 if len(slot) else 1, *rows.shape[1:])
    padded[scene, slot] = rows
    return padded, slot


def scaled(boxes: Tensor, factor: float) -> Tensor:
    """Each box grown or shrunk about its centre."""
    centre, size = centre_and_size(boxes)
    return inside(torch.cat([centre - factor * size / 2, centre + factor * size / 2], -1))


def enclosing(first: Tensor, second: Tensor) -> Tensor:
    return torch.cat([first.minimum(second)[..., :2], first.maximum(second)[..., 2:]], -1)


def centre_and_size(boxes: Tensor) -> tuple[Tensor, Tensor]:
    low, high = boxes[..., :2], boxes[..., 2:]
    return (low + high) / 2, high - low


def shape_features(boxes: Tensor) -> Tensor:
    """[N, SHAPE_FEATURES] where each box is and how large, each of about unit spread."""
    centre, size = centre_and_size(boxes)
    logs = size.clamp(min=0.01).log()
    aspect = 2 * (logs[:, :1] - logs[:, 1:])
    return torch.cat([4 * torch.cat([boxes, centre, size], 1) - 2, logs + 1.5, aspect], 1)
