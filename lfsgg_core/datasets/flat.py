"""A whole dataset as a few flat arrays. Every reader ends here, so the checks are here."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from math import isnan
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.limits import MAX_NAME, NAME_TOO_LONG, scene_excess
from lfsgg_core.errors import InputError, OnProblem
from lfsgg_core.graph import OBJECT, PREDICATE, SUBJECT, SceneGraph
from lfsgg_core.vocabulary import LabelIds, Vocabulary


class Scene(NamedTuple):
    """What a scene has besides its objects and relations."""

    id: str
    file: Path  # where it was read
    split: str | None = None
    photo: str = ""  # the name to look for
    size: tuple[int, int] | None = None


FindPhotos = Callable[[Scene], tuple[Path, ...]]
BoxedObject = tuple[int, tuple[float, ...]]  # class id; x1, y1, x2, y2


@dataclass
class FlatScenes:
    """S scenes with N objects and R relations in all, each scene's rows after the last one's."""

    scenes: list[Scene]
    object_counts: NDArray[np.integer]  # [S]
    relation_counts: NDArray[np.integer]  # [S]
    labels: NDArray[np.integer]  # [N]
    relations: NDArray[np.integer]  # [R, 3]; objects count from 0 in each scene
    boxes: NDArray[np.float64] | None = None  # [N, 4]
    scores: NDArray[np.float64] | None = None  # [R]; NaN in a scene that has none
    object_scores: NDArray[np.float64] | None = None  # [N]; likewise

    def graphs(
        self,
        classes: Sequence[str],
        predicates: Sequence[str],
        find_photos: FindPhotos,
        on_problem: OnProblem,
        *,
        fractional_boxes: bool = False,
        boxes_ignore_exif: bool = False,
    ) -> Graphs:
        """The sound scenes, whose arrays are views of these. Equal names become one label."""
        if self.scenes and len(longest := max(("", *classes, *predicates), key=len)) > MAX_NAME:
            raise InputError.at(self.scenes[0].file, f"label {longest!r}", NAME_TOO_LONG)
        faulty = set()
        for position, cause in sorted(self._faults(len(classes), len(predicates))):
            scene = self.scenes[position]
            on_problem(InputError.at(scene.file, f"scene {scene.id!r}", cause))
            faulty.add(position)

        class_names, labels = _merge_equal_names(classes, self.labels)
        relations = self.relations.astype(np.int32)
        predicate_names, relations[:, PREDICATE] = _merge_equal_names(
            predicates, relations[:, PREDICATE]
        )
        vocabulary = Vocabulary(class_names, predicate_names)
        object_starts = starts_of(self.object_counts).tolist()
        relation_starts = starts_of(self.relation_counts).tolist()
        scenes, boxes = self.scenes, self.boxes  # `load` must not keep the rest of `self` alive
        scores, object_scores = self.scores, self.object_scores

        def load(position: int) -> SceneGraph:
            scene = scenes[position]
            objects = slice(object_starts[position], object_starts[position + 1])
            rows = slice(relation_starts[position], relation_starts[position + 1])
            return SceneGraph(
                vocabulary,
                labels[objects],
                relations[rows],
                scene.id,
                boxes=None if boxes is None else boxes[objects],
                scores=_given(scores, rows),
                object_scores=_given(object_scores, objects),
                split=scene.split,
                images=find_photos(scene),
                size=scene.size,
                fractional_boxes=fractional_boxes,
                boxes_ignore_exif=boxes_ignore_exif,
            )

        ids, splits = [scene.id for scene in self.scenes], [scene.split for scene in self.scenes]
        return Graphs(vocabulary, ids, splits, load).without(faulty)

    def _faults(self, classes: int, predicates: int) -> Iterator[tuple[int, str]]:
        """(scene position, cause) for everything that is wrong."""
        first: dict[str, int] = {}
        sizes = self.object_counts.tolist(), self.relation_counts.tolist()
        for position, (scene, *size) in enumerate(zip(self.scenes, *sizes, strict=True)):
            if excess := scene_excess(scene.id, *size):
                yield position, excess
            if (earlier := first.setdefault(scene.id, position)) != position:
                yield position, f"an earlier scene in {self.scenes[earlier].file.name} has this id"

        unknown = _outside(self.labels, classes)
        yield from _name_rows(unknown, self.object_counts, "object", "has an unknown class id")
        unknown = _outside(self.relations[:, PREDICATE], predicates)
        yield from _name_rows(
            unknown, self.relation_counts, "relation", "has an unknown predicate id"
        )
        limits = np.repeat(self.object_counts, self.relation_counts)
        subjects, objects = self.relations[:, SUBJECT], self.relations[:, OBJECT]
        dangling = _outside(subjects, limits) | _outside(objects, limits)
        cause = "names an object that the scene lacks, or has twice"
        yield from _name_rows(dangling, self.relation_counts, "relation", cause)
        if self.boxes is not None:
            inverted = (self.boxes[:, 2:] < self.boxes[:, :2]).any(axis=1)
            cause = "has a box with a negative or infinite width or height"
            broken = np.logical_or(inverted, np.isinf(self.boxes).any(axis=1))
            yield from _name_rows(broken, self.object_counts, "object", cause)
        for kind, scores, counts in (
            ("object", self.object_scores, self.object_counts),
            ("relation", self.scores, self.relation_counts),
        ):
            if scores is not None:
                scored = np.diff(starts_of(~np.isnan(scores))[starts_of(counts)]) > 0
                gaps = np.isnan(scores) & np.repeat(scored, counts)
                yield from _name_rows(gaps, counts, kind, "has no score, but others have")


def concatenate(parts: Sequence[FlatScenes]) -> FlatScenes:
    def optional(field: str, rows: str, *shape: int) -> NDArray[np.float64] | None:
        if all(getattr(part, field) is None for part in parts):
            return None
        return np.concatenate(
            [
                np.full((len(getattr(part, rows)), *shape), np.nan)
                if getattr(part, field) is None
                else getattr(part, field)
                for part in parts
            ]
        )

    return FlatScenes(
        [scene for part in parts for scene in part.scenes],
        np.concatenate([part.object_counts for part in parts]),
        np.concatenate([part.relation_counts for part in parts]),
        np.concatenate([part.labels for part in parts]),
        np.concatenate([part.relations for part in parts]),
        optional("boxes", "labels", 4),
        optional("scores", "relations"),
        optional("object_scores", "labels"),
    )


class SceneCollector:
    """Gathers scenes one at a time into compact buffers, for formats that are read that way."""

    def __init__(self) -> None:
        self._scenes: list[Scene] = []
        self._object_counts, self._relation_counts = array("i"), array("i")
        self._labels, self._relations = array("i"), array("i")
        self._boxes, self._scores, self._object_scores = array("d"), array("d"), array("d")

    def add(
        self,
        scene: Scene,
        labels: Sequence[int],
        relations: Sequence[tuple[int, int, int]],
        boxes: Iterable[Sequence[float]] = (),
        scores: Iterable[float] = (),
        object_scores: Iterable[float] = (),
    ) -> None:
        """Give boxes and scores for every scene, or for none."""
        self._scenes.append(scene)
        self._object_counts.append(len(labels))
        self._relation_counts.append(len(relations))
        self._labels.extend(labels)
        self._relations.extend(chain.from_iterable(relations))
        self._boxes.extend(chain.from_iterable(boxes))
        self._scores.extend(scores)
        self._object_scores.extend(object_scores)

    def add_embedded(
        self, scene: Scene, triplets: Iterable[tuple[BoxedObject, int, BoxedObject]]
    ) -> None:
        """For formats without object ids, where equal (class, box) records are one object."""
        objects: dict[BoxedObject, int] = {}
        relations = [
            (
                objects.setdefault(subject, len(objects)),
                predicate,
                objects.setdefault(object_, len(objects)),
            )
            for subject, predicate, object_ in triplets
        ]
        self.add(scene, [label for label, _ in objects], relations, (box for _, box in objects))

    def flat(self) -> FlatScenes:
        return FlatScenes(
            self._scenes,
            np.asarray(self._object_counts),
            np.asarray(self._relation_counts),
            np.asarray(self._labels),
            np.asarray(self._relations).reshape(-1, 3),
            np.asarray(self._boxes).reshape(-1, 4) if self._boxes else None,
            np.asarray(self._scores) if self._scores else None,
            np.asarray(self._object_scores) if self._object_scores else None,
        )


def _given(scores: NDArray[np.float64] | None, rows: slice) -> NDArray[np.float64] | None:
    if scores is None or rows.start == rows.stop or isnan(scores[rows.start]):
        return None
    return scores[rows]


def starts_of(counts: NDArray[np.integer] | NDArray[np.bool_]) -> NDArray[np.int64]:
    """[S + 1] where each scene's rows start, and where the last one's end."""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def _outside(ids: NDArray[np.integer], limit: int | NDArray[np.integer]) -> NDArray[np.bool_]:
    return (ids < 0) | (ids >= limit)


def _name_rows(
    flagged: NDArray[np.bool_], counts: NDArray[np.integer], kind: str, cause: str
) -> Iterator[tuple[int, str]]:
    rows, starts = np.flatnonzero(flagged), starts_of(counts)
    positions = np.searchsorted(starts, rows, side="right") - 1
    for position, row in zip(positions.tolist(), (rows - starts[positions]).tolist(), strict=True):
        yield position, f"{kind} {row + 1} {cause}"


def _merge_equal_names(
    names: Sequence[str], ids: NDArray[np.integer]
) -> tuple[tuple[str, ...], NDArray[np.int32]]:
    merged = LabelIds()
    # The spare entry is for ids out of range, whose scenes are left out.
    new_ids = np.array([*(merged[name] for name in names), 0], dtype=np.int32)
    return tuple(merged.names), new_ids.take(ids, mode="clip")
