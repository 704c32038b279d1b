"""When a predicted relation with boxes hits a true one."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lfsgg_core.errors import InputError
from lfsgg_core.metrics.box_frames import Boxes, shared_frame
from lfsgg_core.metrics.stack import Stack

MIN_IOU = 0.5
NEVER = np.iinfo(np.intp).max  # the rank of a true row that nothing hits
MAX_COMPARISONS = 50_000_000  # in one scene, of a true and a ranked relation with one predicate
_PAIRS_A_BLOCK = 250_000

Rows = NDArray[np.intp]
SameClass = Callable[[NDArray[np.int32], NDArray[np.int32]], NDArray[np.bool_]]


def box_iou(first: ArrayLike, second: ArrayLike, *, pixel: ArrayLike = 1) -> NDArray[np.float32]:
    """The IoU of boxes [..., 4], which broadcast: `box_iou(a[:, None], b)` compares all pairs.

    As in Scene-Graph-Benchmark, a box from x1 to x2 is x2 - x1 + 1 pixels wide, and the arithmetic
    is float32. Pass `pixel=0` for continuous coordinates, such as fractions.
    """
    first, second, pixel = (np.asarray(array, np.float32) for array in (first, second, pixel))

    def area(low: Boxes, high: Boxes) -> NDArray[np.float32]:
        sides = np.maximum(high - low + pixel[..., None], 0)
        return sides[..., 0] * sides[..., 1]

    lows, highs = (first[..., :2], second[..., :2]), (first[..., 2:], second[..., 2:])
    shared = area(np.maximum(*lows), np.minimum(*highs))
    union = area(lows[0], highs[0]) + area(lows[1], highs[1]) - shared
    return np.divide(shared, np.where(union > 0, union, 1), dtype=np.float32)


class BoxMatcher:
    """Compares a chunk's true rows with any selection of its predicted relations."""

    def __init__(
        self,
        truth: Stack,
        prediction: Stack,
        sources: tuple[str, str] = ("truth", "prediction"),
        same_class: SameClass = np.equal,
    ) -> None:
        self._truth, self._same_class, self._source = truth, same_class, sources[1]
        self._frame = shared_frame(truth, prediction, sources)
        keys = _scene_and_predicate(truth)
        self._order = np.argsort(keys, kind="stable")
        self._sorted_keys = keys[self._order]

    def first_hits(self, ranked: Stack, ranks: Rows | None = None) -> Rows:
        """[true rows] the best rank that hits each, or NEVER. One prediction may hit several."""
        ranks = ranked.ranks if ranks is None else ranks
        first = np.full(len(self._truth.scene), NEVER)
        for true, predicted in self.hits(ranked):
            np.minimum.at(first, true, ranks[predicted])
        return first

    def hits(self, ranked: Stack) -> Iterator[tuple[Rows, Rows]]:
        """The namesakes whose subjects and objects both overlap enough."""
        for true, predicted in self.namesakes(ranked):
            hit = self.relation_iou(true, ranked, predicted) >= MIN_IOU
            yield true[hit], predicted[hit]

    def namesakes(self, ranked: Stack) -> Iterator[tuple[Rows, Rows]]:
        """Each (true row, predicted row) that shares a scene and a class triplet.

        They come in blocks of bounded size, ordered by predicted row and then by true row.
        """
        truth, keys = self._truth, _scene_and_predicate(ranked)
        starts = np.searchsorted(self._sorted_keys, keys)
        counts = np.searchsorted(self._sorted_keys, keys, side="right") - starts
        if (crowded := np.bincount(ranked.scene, counts) > MAX_COMPARISONS).any():
            cause = f"its relations need over the limit of {MAX_COMPARISONS:,} comparisons; lower k"
            scene = truth.graphs[int(crowded.argmax())]
            raise InputError.at(self._source, f"scene {scene.id!r}", cause)
        block_starts = np.flatnonzero(np.diff(counts.cumsum() // _PAIRS_A_BLOCK)) + 1
        for block in np.split(np.arange(len(keys)), block_starts):
            sizes = counts[block]
            predicted = block.repeat(sizes)
            offsets = (starts[block] - (sizes.cumsum() - sizes)).repeat(sizes)
            true = self._order[offsets + np.arange(len(predicted))]
            for true_ends, ends in _ends(truth, ranked):
                same = self._same_class(
                    truth.labels[true_ends[true]], ranked.labels[ends[predicted]]
                )
                true, predicted = true[same], predicted[same]
            yield true, predicted

    def relation_iou(self, true: Rows, ranked: Stack, predicted: Rows) -> NDArray[np.float32]:
        """The smaller of the subjects' IoU and the objects'."""
        return np.minimum(
            *(
                self._iou(true, true_ends[true, None], ends[predicted, None])
                for true_ends, ends in _ends(self._truth, ranked)
            )
        )

    def phrase_iou(self, true: Rows, ranked: Stack, predicted: Rows) -> NDArray[np.float32]:
        """The IoU of the boxes that enclose each subject and its object."""
        true_ends = np.column_stack([self._truth.subjects[true], self._truth.objects[true]])
        ends = np.column_stack([ranked.subjects[predicted], ranked.objects[predicted]])
        return self._iou(true, true_ends, ends)

    def _iou(self, true: Rows, true_objects: Rows, objects: Rows) -> NDArray[np.float32]:
        """[M] for the boxes that enclose the objects [M, 1 or 2] of each side."""
        frame = self._frame
        boxes = _enclose(frame.predicted, objects)
        pixel = frame.pixel[self._truth.scene[true]]
        iou = box_iou(_enclose(frame.clipped, true_objects), boxes, pixel=pixel)
        # A box that the model was given matches itself, however little of it clipping leaves.
        iou[(_enclose(frame.true, true_objects) == boxes).all(axis=1)] = 1
        return iou


def _enclose(boxes: Boxes, members: Rows) -> Boxes:
    first, last = boxes.take(members[:, 0], axis=0), boxes.take(members[:, -1], axis=0)
    return np.hstack([np.minimum(first, last)[:, :2], np.maximum(first, last)[:, 2:]])


def _ends(truth: Stack, ranked: Stack) -> list[tuple[Rows, Rows]]:
    return [(truth.subjects, ranked.subjects), (truth.objects, ranked.objects)]


def _scene_and_predicate(stack: Stack) -> NDArray[np.int64]:
    return stack.scene.astype(np.int64) << 32 | stack.predicates
