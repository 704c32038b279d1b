"""Choosing a scene to teach with."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.collection import Graphs
from lfsgg_core.drawing.views.pairs import MOST_OBJECTS
from lfsgg_core.errors import InputError
from lfsgg_core.graph import OBJECT, SUBJECT, SceneGraph
from lfsgg_core.metrics import box_hits

_CANDIDATES = 300


def teaching_scene(scenes: Iterable[SceneGraph], views: int = 1) -> SceneGraph:
    """A small scene in which a class repeats and an object has two relations, if there is one.

    Only the truth decides, so the choice does not flatter any model.
    """
    return min(_candidates(scenes), key=lambda scene: _faults(scene, views))


def doubtful_scene(truths: Iterable[SceneGraph], predictions: Iterable[SceneGraph]) -> SceneGraph:
    """A small true scene that the model is unsure of, chosen for that and so not typical.

    Where it is sure and right, every factor is 1 and every candidates-a-pair rule gives the same
    recall. This prefers a scene in which a pair's second or third predicate is the true one.
    Where all are too crowded for the views, it gives a part of one.
    """
    predicted = Graphs.of(predictions)

    def faults(truth: SceneGraph) -> tuple[float, ...]:
        own = predicted[truth.id]
        one, three = (box_hits(truth, own, 20, per_pair) for per_pair in (1, 3))
        scores = np.ones(len(own.relations)) if own.scores is None else own.scores
        found = scores[three.ranked[three.ranked_hit]]
        helped = three.true_hit.sum() > one.true_hit.sum()
        return _crowding(truth), not helped, -(found * (1 - found)).sum()

    scene = min(_candidates(truths), key=faults)
    if len(scene.labels) <= MOST_OBJECTS:
        return scene
    return scene.select_relations(_not_loops(scene)).top(6).without_unrelated_objects()


def _not_loops(scene: SceneGraph) -> NDArray[np.bool_]:
    return scene.relations[:, SUBJECT] != scene.relations[:, OBJECT]


def _candidates(scenes: Iterable[SceneGraph]) -> list[SceneGraph]:
    related = (scene for scene in scenes if _not_loops(scene).any())
    if not (candidates := list(islice(related, _CANDIDATES))):
        raise InputError("no scene relates two objects")
    return candidates


def _crowding(scene: SceneGraph) -> int:
    """How far the scene is from 3 to 6 relations among at most 8 objects, with no loop."""
    relations = len(scene.relations)
    loops = relations - int(_not_loops(scene).sum())
    return loops + max(len(scene.labels) - 8, 0) + max(relations - 6, 3 - relations, 0)


def _faults(scene: SceneGraph, views: int) -> tuple[int, ...]:
    """The weightiest first."""
    graph = scene.top().without_unrelated_objects()
    relations, objects = len(graph.relations), len(graph.labels)
    hierarchy, names = scene.vocabulary.hierarchy, scene.vocabulary.predicates
    groups = (
        {hierarchy.predicates.get(names[p]) for p in graph.relations[:, 1]} if hierarchy else ()
    )
    return (
        len(scene.images) < views,
        _crowding(scene),
        len(np.unique(graph.labels)) == objects,
        objects == 2 * relations,
        -len(groups),
        abs(relations - 4) + len(scene.labels) - objects,
    )
