"""Flat scenes from two tables, of objects and of relations, that refer to each other by id."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.datasets.flat import FlatScenes, Scene, starts_of
from lfsgg_core.graph import OBJECT, SUBJECT


@dataclass
class ObjectRows:
    scenes: NDArray[np.integer]  # [N] positions of scenes, in any order
    ids: NDArray[np.integer]  # [N] distinct within a scene
    labels: NDArray[np.integer]  # [N]
    boxes: NDArray[np.float64] | None = None  # [N, 4]
    scores: NDArray[np.float64] | None = None  # [N]


@dataclass
class RelationRows:
    scenes: NDArray[np.integer]  # [R]
    triplets: NDArray[np.integer]  # [R, 3] subject id, predicate, object id
    scores: NDArray[np.float64] | None = None  # [R]


def join(scenes: list[Scene], objects: ObjectRows, relations: RelationRows) -> FlatScenes:
    """Rows keep their order within a scene. An id that is not one object's becomes -1, a fault."""
    object_order = np.argsort(objects.scenes, kind="stable")
    relation_order = np.argsort(relations.scenes, kind="stable")
    object_scenes, relation_scenes = objects.scenes[object_order], relations.scenes[relation_order]
    object_counts = np.bincount(object_scenes, minlength=len(scenes))
    triplets = relations.triplets[relation_order].astype(np.int64)

    # Ids are replaced by their ranks, so that scene and id fit in one key.
    distinct, ranks = np.unique(objects.ids[object_order], return_inverse=True)
    ends = look_up(distinct, triplets[:, [SUBJECT, OBJECT]])
    stride = np.int64(len(distinct) + 1)  # leaves a key free for the rank -1
    rows = look_up(object_scenes * stride + ranks, relation_scenes[:, None] * stride + ends)
    first_rows = starts_of(object_counts)[relation_scenes, None]
    triplets[:, [SUBJECT, OBJECT]] = np.where(rows < 0, -1, rows - first_rows)
    return FlatScenes(
        scenes,
        object_counts,
        np.bincount(relation_scenes, minlength=len(scenes)),
        objects.labels[object_order],
        triplets,
        _ordered(objects.boxes, object_order),
        _ordered(relations.scores, relation_order),
        _ordered(objects.scores, object_order),
    )


def look_up(keys: NDArray[np.integer], wanted: NDArray[np.integer]) -> NDArray[np.intp]:
    """Where each of `wanted` stands in `keys`; -1 if nowhere, or in more than one place."""
    order = np.argsort(keys, kind="stable")
    first, past = (np.searchsorted(keys[order], wanted, side) for side in ("left", "right"))
    return np.where(past - first == 1, np.append(order, -1)[first], -1)


def _ordered(
    values: NDArray[np.float64] | None, order: NDArray[np.intp]
) -> NDArray[np.float64] | None:
    return None if values is None or np.isnan(values).all() else values[order]
