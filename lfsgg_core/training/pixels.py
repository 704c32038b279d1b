"""A scene's photos as tensors, and the changes to them that keep every label true."""

import re
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from lfsgg_core.datasets.images import load_image
from lfsgg_core.graph import PREDICATE, SceneGraph
from lfsgg_core.vocabulary import Vocabulary

_SIDE = re.compile("left|right", re.IGNORECASE)
_LUMA = torch.tensor([0.299, 0.587, 0.114]).view(3, 1, 1)


def load_pixels(graph: SceneGraph, view: int, size: int) -> Tensor:
    """[3, size, size] uint8. The photo is squashed, since a crop would lose labelled objects."""
    image = load_image(graph, view, at_least=2 * size).resize(
        (size, size), Image.Resampling.BICUBIC
    )
    return torch.from_numpy(np.array(image)).permute(2, 0, 1)


def recolour(pixels: Tensor, rng: np.random.Generator) -> Tensor:
    """Change the brightness, saturation or colour depth of [V, 3, S, S] uint8."""
    change, factor = rng.integers(3), rng.uniform(0.4, 1.6)
    if change == 0:
        return pixels & (0xFF << int(rng.integers(5)) & 0xFF)
    anchor = 0 if change == 1 else (pixels * _LUMA).sum(1, keepdim=True)
    return (anchor + factor * (pixels - anchor)).clamp(0, 255).to(torch.uint8)


class Mirror:
    """Flips a graph left to right. It is `possible` only if each sided label has its opposite."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.classes = vocabulary.class_ids(map(_opposite, vocabulary.classes))
        self.predicates = vocabulary.predicate_ids(map(_opposite, vocabulary.predicates))
        self.possible = bool((self.classes >= 0).all() and (self.predicates >= 0).all())

    def __call__(self, graph: SceneGraph) -> SceneGraph:
        """`graph` has fractional boxes, or none."""
        relations = graph.relations.copy()
        relations[:, PREDICATE] = self.predicates[relations[:, PREDICATE]]
        boxes = None if graph.boxes is None else _mirrored(graph.boxes)
        return replace(graph, labels=self.classes[graph.labels], relations=relations, boxes=boxes)


def _opposite(name: str) -> str:
    return _SIDE.sub(lambda side: "right" if side[0].lower() == "left" else "left", name)


def _mirrored(boxes: NDArray[np.float64]) -> NDArray[np.float64]:
    x1, y1, x2, y2 = boxes.T
    return np.stack([1 - x2, y1, 1 - x1, y2], axis=1)
