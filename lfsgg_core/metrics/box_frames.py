"""Bringing true and predicted boxes into one frame, or saying why that cannot be done."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph
from lfsgg_core.metrics.stack import Stack

Boxes = NDArray[np.float32]  # [..., 4] x1, y1, x2, y2
Size = tuple[float, float]

_LARGEST_FRACTION = 2  # above 1, since a detector's boxes may overhang the image
_LARGEST_COORDINATE = 1e9  # areas are float32
_UNSCALED = (1.0, 1.0)
_UNBOUNDED = (np.inf, np.inf)


class SharedFrame(NamedTuple):
    true: Boxes  # [true objects, 4] as annotated
    clipped: Boxes  # [true objects, 4] cut to the image, where its size is known
    predicted: Boxes  # [predicted objects, 4]
    pixel: NDArray[np.float32]  # [S] 1, or 0 in a scene that has only fractions of an unknown size


def shared_frame(truth: Stack, prediction: Stack, sources: tuple[str, str]) -> SharedFrame:
    """Both sides' boxes in the true image's pixels. `sources` names the sides in messages."""
    true, predicted = _boxes(truth, sources[0]), _boxes(prediction, sources[1])
    pairs = zip(truth.graphs, prediction.graphs, strict=True)
    scalings = np.array([_scaling(*pair, sources[1]) for pair in pairs])  # [S, 3, 2]
    true_scale, predicted_scale, size = np.tile(scalings, 2).transpose(1, 0, 2)  # [S, 4] each
    true_counts = np.diff(truth.object_starts)
    true *= true_scale.repeat(true_counts, axis=0)
    predicted *= predicted_scale.repeat(np.diff(prediction.object_starts), axis=0)
    last_pixel = size.repeat(true_counts, axis=0) - 1
    clipped = np.where(np.isinf(last_pixel), true, true.clip(0, last_pixel))
    is_fractional = np.array([graph.fractional_boxes for graph in truth.graphs])
    pixel = ~(is_fractional & np.isinf(size[:, 0]))
    return SharedFrame(*(array.astype(np.float32) for array in (true, clipped, predicted, pixel)))


def _scaling(truth: SceneGraph, prediction: SceneGraph, source: str) -> tuple[Size, Size, Size]:
    """What multiplies the true boxes, what multiplies the predicted ones, and the image size."""
    true_size, predicted_size = truth.size, prediction.size
    mixed = truth.fractional_boxes != prediction.fractional_boxes and len(prediction.relations)
    size = true_size or (predicted_size if mixed else None)
    if size is None:
        if mixed:
            cause = "one side's boxes are fractions, the other's are pixels, and neither has a size"
            raise InputError.at(source, f"scene {truth.id!r}", cause)
        return _UNSCALED, _UNSCALED, _UNBOUNDED
    if predicted_size == size[::-1] and predicted_size != size:
        cause = f"its size is {predicted_size} and the truth's is {size}; is one of them rotated?"
        raise InputError.at(source, f"scene {truth.id!r}", cause)
    frame = _UNSCALED if prediction.fractional_boxes else predicted_size or size
    predicted_scale = size[0] / frame[0], size[1] / frame[1]
    return size if truth.fractional_boxes else _UNSCALED, predicted_scale, size


def _boxes(stack: Stack, source: str) -> NDArray[np.float64]:
    """[N, 4], once it is sure that every related object has one, in the unit that it claims."""
    boxes = np.concatenate(
        [
            np.full((len(graph.labels), 4), np.nan) if graph.boxes is None else graph.boxes
            for graph in stack.graphs
        ],
        dtype=np.float64,
    )
    owner = np.arange(len(stack)).repeat(np.diff(stack.object_starts))

    def refusal(scene: int, cause: str) -> InputError:
        return InputError.at(source, f"scene {stack.graphs[scene].id!r}", cause)

    boxless = np.flatnonzero(np.isnan(boxes).any(axis=1))
    if len(boxless) and len(lacking := np.intersect1d(boxless, [stack.subjects, stack.objects])):
        scene = owner[lacking[0]]
        name = stack.graphs[scene].object_names()[lacking[0] - stack.object_starts[scene]]
        raise refusal(scene, f"{name!r} has no box; the location-free protocol needs none")

    def scenes_with(marks: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.bincount(owner, marks.any(axis=1), len(stack)) > 0

    if (vast := scenes_with(np.abs(boxes) > _LARGEST_COORDINATE)).any():
        cause = f"a box has a coordinate over the limit of {_LARGEST_COORDINATE:,.0f}"
        raise refusal(int(vast.argmax()), cause)
    # Read as pixels, unmarked fractions would all overlap each other and never a real box.
    marked = np.array([graph.fractional_boxes for graph in stack.graphs])
    large = scenes_with(boxes >= _LARGEST_FRACTION)
    if (unmarked := ~marked & ~large & scenes_with(boxes > np.floor(boxes))).any():
        cause = "its boxes look like fractions of the image; give pixels or set fractional_boxes"
        raise refusal(int(unmarked.argmax()), cause)
    if (mismarked := marked & large).any():
        cause = "fractional_boxes is set, but its boxes look like pixels"
        raise refusal(int(mismarked.argmax()), cause)
    return boxes
