"""Choosing a scene to teach with."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from lfsgg_core.errors import InputError
from lfsgg_core.graph import OBJECT, SUBJECT, SceneGraph

_CANDIDATES = 300


def teaching_scene(scenes: Iterable[SceneGraph], views: int = 1) -> SceneGraph:
    """A small scene in which a class repeats and an object has two relations, if there is one.

    Only the truth decides, so the choice does not flatter any model.
    """
    related = (s for s in scenes if (s.relations[:, SUBJECT] != s.relations[:, OBJECT]).any())
    if not (candidates := list(islice(related, _CANDIDATES))):
        raise InputError("no scene relates two objects")
    return min(candidates, key=lambda scene: _faults(scene, views))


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
        max(len(scene.labels) - 8, 0) + max(len(scene.relations) - 6, 0) + max(3 - relations, 0),
        len(np.unique(graph.labels)) == objects,
        objects == 2 * relations,
        -len(groups),
        abs(relations - 4) + len(scene.labels) - objects,
    )
