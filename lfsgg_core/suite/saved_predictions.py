"""A run's predictions, kept in its folder so that none is computed twice."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.jsonl import read_jsonl, write_jsonl
from lfsgg_core.digests import digest, scenes_digest
from lfsgg_core.graph import SceneGraph
from lfsgg_core.suite.predicting import highlights
from lfsgg_core.training.runs import Run

if TYPE_CHECKING:
    from lfsgg_core.models.base import Mode

_HELD_IN_MEMORY = 2000  # scenes


def predicted(
    run: Run, scenes: Graphs, mode: "Mode | None" = None, changes: Mapping[str, Any] | None = None
) -> Graphs:
    """One graph a scene. `changes` are model settings that need no new training."""
    settings = run.record.recipe.model.changed(changes or {})
    name = f"{mode or 'graphs'}-{digest(settings, scenes_digest(scenes))}.jsonl"
    path = run.folder / "predictions" / name
    if not path.exists():
        from lfsgg_core.training.prediction import stream_predictions  # imports torch

        model = run.model_with(changes) if changes else run.model
        write_jsonl(stream_predictions(model, scenes, mode, cached=True), path)
    graphs = read_jsonl(path)
    return Graphs.of(list(graphs), name) if len(graphs) <= _HELD_IN_MEMORY else graphs


def with_shuffled_photos(scenes: Graphs, seed: int = 0) -> Graphs:
    """Each scene with the photos of another, as a control."""
    cycle = np.random.default_rng(seed).permutation(len(scenes))
    donors = dict(zip(cycle.tolist(), np.roll(cycle, 1).tolist(), strict=True))

    def load(position: int) -> SceneGraph:
        scene, donor = scenes[position], scenes[donors[position]]
        return replace(donor, id=scene.id, split=scene.split)

    return replace(scenes, load=load)


def bare(scene: SceneGraph) -> SceneGraph:
    """The scene as a user's photo would arrive: nothing but its images."""
    nothing = scene.labels[:0], scene.relations[:0]
    return SceneGraph(scene.vocabulary, *nothing, id=scene.id, images=scene.images)


def confident(graph: SceneGraph, most: int = 6, share: float = 0.25) -> SceneGraph:
    """The relations worth drawing: those that score at least `share` of the best one."""
    graph = highlights(graph, most)
    if graph.scores is not None and len(graph.scores):
        graph = graph.select_relations(graph.scores >= share * graph.scores[0])
    return graph.without_unrelated_objects()
