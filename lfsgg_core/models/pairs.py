"""Ordered pairs of a scene's objects, and turning their scores into ranked relations."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph
from lfsgg_core.vocabulary import Vocabulary

MAX_OBJECTS = 300  # every ordered pair is scored, so the work grows with the square of this


def objects_of(graph: SceneGraph, vocabulary: Vocabulary) -> SceneGraph:
    """The scene without its relations, with its labels matched to `vocabulary` by name."""
    return replace(graph, relations=graph.relations[:0], scores=None).in_vocabulary(vocabulary)


def ordered_pairs(graph: SceneGraph) -> NDArray[np.intp]:
    """[P, 2] subject and object indices, sorted. An object does not pair with itself."""
    if (count := len(graph.labels)) > MAX_OBJECTS:
        raise InputError(f"scene {graph.id!r} has {count} objects, over the limit of {MAX_OBJECTS}")
    return np.argwhere(~np.eye(count, dtype=bool))


def with_ranked_relations(
    graph: SceneGraph, pairs: NDArray[np.intp], scores: NDArray[np.floating], most: int
) -> SceneGraph:
    """`graph` with the `most` best of `scores` [P, predicates], of which 0 is no candidate."""
    flat = scores.ravel()
    floor = np.partition(flat, -most)[-most] if len(flat) > most else 0
    rows = np.flatnonzero((flat >= floor) & (flat > 0))
    rows = rows[np.argsort(-flat[rows], kind="stable")[:most]]
    pair, predicate = np.unravel_index(rows, scores.shape)
    relations = np.column_stack([pairs[pair, 0], predicate, pairs[pair, 1]]).astype(np.int32)
    return replace(graph, relations=relations, scores=flat[rows].astype(np.float64))


def best_of_each_pair(scores: NDArray[np.floating], count: int) -> NDArray[np.floating]:
    """`scores` [P, predicates] with all but each row's best `count` set to 0; 0 keeps all."""
    if not 0 < count < scores.shape[1]:
        return scores
    best = np.argpartition(-scores, count - 1, axis=1)[:, :count]
    kept = np.zeros_like(scores)
    np.put_along_axis(kept, best, np.take_along_axis(scores, best, axis=1), axis=1)
    return kept
