"""A scene's photos as arrays, and the changes to them that keep every label true."""

import re
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from PIL import Image, ImageEnhance, ImageOps, ImageStat
from torch import Tensor

from lfsgg_core.datasets.images import load_depth, load_image
from lfsgg_core.graph import PREDICATE, SceneGraph
from lfsgg_core.vocabulary import Vocabulary

_SIDE = re.compile("left|right", re.IGNORECASE)
_FLAT_LEVELS = 4  # of 255


def load_photo(graph: SceneGraph, view: int, size: int) -> Image.Image:
    """Squashed to a square, since a crop would lose labelled objects."""
    return load_image(graph, view, at_least=2 * size).resize((size, size), Image.Resampling.BICUBIC)


def load_depth_map(graph: SceneGraph, side: int) -> NDArray[np.float16]:
    """[1, side, side], all NaN for a scene that has none."""
    if graph.depth is None:
        return np.full((1, side, side), np.nan, np.float16)
    return F.adaptive_avg_pool2d(torch.tensor(load_depth(graph))[None], side).half().numpy()


def is_blank(photo: Image.Image) -> bool:
    """Whether it is one flat colour, give or take what compression does."""
    return all(high - low <= _FLAT_LEVELS for low, high in ImageStat.Stat(photo).extrema)


def as_array(photo: Image.Image, mirrored: bool) -> NDArray[np.uint8]:
    """[S, S, 3]"""
    return np.array(ImageOps.mirror(photo) if mirrored else photo)


def channels_first(photos: Tensor) -> Tensor:
    """[..., S, S, 3] -> [..., 3, S, S], left in memory as convolutions like it."""
    return photos.movedim(-1, -3)


def recolour(photo: Image.Image, seed: int) -> Image.Image:
    """Change the colour depth, the brightness or the saturation at random."""
    rng = np.random.default_rng(seed)
    enhancer = (None, ImageEnhance.Brightness, ImageEnhance.Color)[rng.integers(3)]
    if enhancer is None:
        return ImageOps.posterize(photo, int(rng.integers(4, 9)))
    return enhancer(photo).enhance(rng.uniform(0.4, 1.6))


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
