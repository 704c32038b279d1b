"""Ordered pairs of a scene's objects, and turning their scores into ranked relations."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph
from lfsgg_core.vocabulary import PREDICATE_GROUPS, Vocabulary

MAX_OBJECTS = 300  # every ordered pair is scored, so the work grows with the square of this


def objects_of(graph: SceneGraph, vocabulary: Vocabulary) -> SceneGraph:
    """The scene without its relations, with its labels matched to `vocabulary` by name."""
    return replace(graph, relations=graph.relations[:0], scores=None).in_vocabulary(vocabulary)


def ordered_pairs(graph: SceneGraph) -> NDArray[np.intp]:
    """[P, 2] subject and object indices, sorted.

    An object does not pair with itself, nor with another label that a detector gave its box.
    """
    if (count := len(graph.labels)) > MAX_OBJECTS:
        raise InputError(f"scene {graph.id!r} has {count} objects, over the limit of {MAX_OBJECTS}")
    same = np.eye(count, dtype=bool)
    if graph.object_scores is not None and graph.boxes is not None:
        same |= (graph.boxes[:, None] == graph.boxes).all(axis=2)
    return np.argwhere(~same)


def predicate_groups(vocabulary: Vocabulary) -> tuple[tuple[str, ...], NDArray[np.intp]]:
    """The super-categories that have a member, and [predicates] the position of each one's own."""
    named = vocabulary.hierarchy.predicates if vocabulary.hierarchy else {}
    own = [named.get(name, PREDICATE_GROUPS[-1]) for name in vocabulary.predicates]
    names = tuple(dict.fromkeys(group for group in (*PREDICATE_GROUPS, *own) if group in own))
    return names, np.array([names.index(group) for group in own], dtype=np.intp)


def leading_pairs(
    graph: SceneGraph, pairs: NDArray[np.intp], best: NDArray[np.floating], k: int
) -> NDArray[np.intp]:
    """The rows of the `k` pairs that rank first, given the `best` score [P] of each."""
    if graph.object_scores is not None:
        best = best * graph.object_scores[pairs].prod(axis=1)
    return np.argsort(-best, kind="stable")[:k]


def with_ranked_relations(
    graph: SceneGraph,
    pairs: NDArray[np.intp],
    scores: NDArray[np.floating],
    groups: NDArray[np.intp],
    k: int,
    per_pair: int = 0,
) -> SceneGraph:
    """`graph` with relations from `scores` [P, predicates], best first, times its `object_scores`.

    Only what can reach the first `k` under some protocol is kept, which is at most 6 `k` relations:
    the best `k` of all, and for the best `k` pairs, their best three and their best of each of
    `groups` [predicates]. With `per_pair`, those pairs offer just their best that many.
    """
    leading = leading_pairs(graph, pairs, scores.max(axis=1, initial=0), k)
    pairs, scores = pairs[leading], scores[leading]
    if graph.object_scores is not None:
        scores = scores * graph.object_scores[pairs].prod(axis=1, keepdims=True)
    order = np.argsort(-scores, axis=1, kind="stable")
    kept, rows = np.zeros(scores.shape, bool), np.arange(len(pairs))[:, None]
    kept[rows, order[:, : per_pair or 3]] = True
    if not per_pair:
        first_of_group = [(groups[order] == group).argmax(axis=1) for group in np.unique(groups)]
        kept[rows, order[rows, np.column_stack(first_of_group)]] = True
        kept.flat[np.argpartition(-scores.ravel(), min(k, scores.size) - 1)[:k]] = True
    pair, predicate = kept.nonzero()
    best_first = np.argsort(-scores[kept], kind="stable")
    relations = np.column_stack([pairs[pair, 0], predicate, pairs[pair, 1]]).astype(np.int32)
    return replace(
        graph, relations=relations[best_first], scores=scores[kept][best_first].astype(np.float64)
    )
