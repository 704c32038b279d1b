"""The records of the JSON Lines format, their checks, and their conversion to and from graphs."""

import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain
from math import isnan, nan
from pathlib import Path
from sys import float_info
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct, ValidationError, convert

from lfsgg_core.datasets.limits import scene_excess
from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph
from lfsgg_core.vocabulary import Hierarchy, LabelIds, Vocabulary

VERSION = 1

_Index = Annotated[int, Meta(ge=0)]
_Pixels = Annotated[int, Meta(gt=0, lt=2**31)]
_Finite = Annotated[float, Meta(ge=-float_info.max, le=float_info.max)]
_NO_BOX = (nan, nan, nan, nan)


class Versioned(Struct):
    """All that is known of a header from a later version."""

    version: Annotated[int, Meta(ge=1)]


class Header(Versioned, omit_defaults=True):
    classes: tuple[str, ...] = ()
    predicates: tuple[str, ...] = ()
    hierarchy: Hierarchy | None = None


class ObjectRecord(Struct, omit_defaults=True, gc=False):
    label: str
    box: tuple[_Finite, _Finite, _Finite, _Finite] | None = None
    score: _Finite | None = None


class RelationRecord(Struct, omit_defaults=True, gc=False):
    subject: _Index
    predicate: str
    object: _Index
    score: _Finite | None = None
    confidence: Any = None  # what other programs call the score


class SceneRecord(Struct, omit_defaults=True, kw_only=True, gc=False):
    id: str | int
    image: str | list[str] | None = None
    split: str | None = None
    size: tuple[_Pixels, _Pixels] | None = None
    depth: str | None = None
    fractional_boxes: bool = False
    boxes_ignore_exif: bool = False
    objects: list[ObjectRecord]
    relations: list[RelationRecord]

    def __post_init__(self) -> None:
        if self.relations and self.relations[0].confidence is not None:
            for relation in self.relations:
                if relation.score is None:
                    relation.score = _as_score(relation.confidence)


def check_record(record: SceneRecord) -> None:
    """What the types cannot say."""
    if record.id == "":
        raise InputError("the id is empty")
    count = len(record.objects)
    if excess := scene_excess(str(record.id), count, len(record.relations)):
        raise InputError(excess)
    for relation in record.relations:
        if relation.subject >= count or relation.object >= count:
            raise InputError(
                f"relations[{record.relations.index(relation)}] refers to object "
                f"{max(relation.subject, relation.object)}, but there are {count} objects "
                "and the first is 0"
            )
    for index, item in enumerate(record.objects):
        if (box := item.box) is not None and not (box[0] <= box[2] and box[1] <= box[3]):
            raise InputError(f"objects[{index}] has the box {list(box)}, not x1, y1, x2, y2")
    for field, items in (("objects", record.objects), ("relations", record.relations)):
        unscored = [item for item in items if item.score is None]
        if 0 < len(unscored) < len(items):
            first = [item.score for item in items].index(None)
            raise InputError(f"{field}[{first}] has no score, but others have")


def to_graph(
    record: SceneRecord,
    vocabulary: Vocabulary,
    classes: LabelIds,
    predicates: LabelIds,
    folder: Path,
) -> SceneGraph:
    """Convert a checked record. `classes` and `predicates` give the ids of `vocabulary`."""
    objects, rows = record.objects, record.relations
    numbers: list[int] = []
    for row in rows:
        numbers += row.subject, predicates[row.predicate], row.object
    boxes = None
    if [item for item in objects if item.box]:
        corners = chain.from_iterable([item.box or _NO_BOX for item in objects])
        boxes = np.fromiter(corners, np.float64).reshape(-1, 4)
    views = [record.image] if isinstance(record.image, str) else record.image or []
    return SceneGraph(
        vocabulary,
        labels=np.fromiter([classes[item.label] for item in objects], np.int32, len(objects)),
        relations=np.fromiter(numbers, np.int32, len(numbers)).reshape(-1, 3),
        id=str(record.id),
        boxes=boxes,
        scores=_scores(rows),
        object_scores=_scores(objects),
        split=record.split,
        images=tuple(_absolute(view, folder) for view in views if view),
        size=record.size,
        depth=_absolute(record.depth, folder) if record.depth else None,
        fractional_boxes=record.fractional_boxes,
        boxes_ignore_exif=record.boxes_ignore_exif,
    )


def relative_to(folder: Path) -> Callable[[Path], str]:
    """What names a file from `folder`, whatever links lead to either."""

    @lru_cache  # resolving asks the disk about each part of a path
    def route(other: str) -> str:
        steps = Path(os.path.relpath(Path(other).resolve(), folder.resolve())).parts
        return "".join(f"{step}/" for step in steps)

    return lambda file: route(str(file.parent)) + file.name


def to_record(graph: SceneGraph, relative: Callable[[Path], str]) -> SceneRecord:
    # JSON has no infinity or NaN: they would be written as null and read back as "no score".
    for scores in (graph.scores, graph.object_scores):
        if scores is not None and not np.isfinite(scores).all():
            raise InputError("a score is not a finite number")
    if graph.boxes is not None and np.isinf(graph.boxes).any():
        raise InputError("a box is infinite")
    classes, predicates = graph.vocabulary.classes, graph.vocabulary.predicates
    objects = [ObjectRecord(classes[label]) for label in graph.labels.tolist()]
    relations = [RelationRecord(s, predicates[p], o) for s, p, o in graph.relations.tolist()]
    if graph.boxes is not None:
        for item, box in zip(objects, graph.boxes.astype(np.float64).tolist(), strict=True):
            if not isnan(box[0]):
                x1, y1, x2, y2 = (int(x) if x.is_integer() and abs(x) < 2**53 else x for x in box)
                item.box = x1, y1, x2, y2
    _set_scores(objects, graph.object_scores)
    _set_scores(relations, graph.scores)
    views = [relative(image) for image in graph.images]
    return SceneRecord(
        id=graph.id,
        image=views[0] if len(views) == 1 else views or None,
        split=graph.split,
        size=None if graph.size is None else (int(graph.size[0]), int(graph.size[1])),
        depth=None if graph.depth is None else relative(graph.depth),
        fractional_boxes=graph.fractional_boxes,
        boxes_ignore_exif=graph.boxes_ignore_exif,
        objects=objects,
        relations=relations,
    )


def _as_score(confidence: object) -> float | None:
    try:
        return convert(confidence, _Finite, strict=False)
    except ValidationError:  # such as "high", which leaves the order as the ranking
        return None


def _scores(items: Sequence[ObjectRecord | RelationRecord]) -> np.ndarray | None:
    if not items or items[0].score is None:
        return None
    return np.fromiter([item.score for item in items], np.float64, len(items))


def _set_scores(items: Sequence[ObjectRecord | RelationRecord], scores: np.ndarray | None) -> None:
    if scores is not None:
        for item, score in zip(items, scores.tolist(), strict=True):
            item.score = score


def _absolute(name: str, folder: Path) -> Path:
    return Path(os.path.normpath(f"{folder}/{name}" if not Path(name).anchor else name))
