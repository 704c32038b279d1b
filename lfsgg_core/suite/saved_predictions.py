"""A run's predictions, kept in its folder so that none is computed twice."""

import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.jsonl import read_jsonl, write_jsonl
from lfsgg_core.digests import digest, scenes_digest
from lfsgg_core.files import atomic_path, sole_writer
from lfsgg_core.graph import SceneGraph
from lfsgg_core.suite.outputs import Status
from lfsgg_core.suite.predicting import highlights
from lfsgg_core.training.runs import Run

if TYPE_CHECKING:
    from lfsgg_core.models.base import Mode

_PIECE = 2048  # scenes: the most that an interruption loses, and that are held in memory

Predict = Callable[[Graphs], Iterable[SceneGraph]]


def predicted(
    run: Run, scenes: Graphs, mode: "Mode | None" = None, changes: Mapping[str, Any] | None = None
) -> Graphs:
    """One graph a scene. `changes` are model settings that need no new training."""
    settings = run.record.recipe.model.changed(changes or {})
    name = f"{mode or 'graphs'}-{digest(settings, scenes_digest(scenes))}.jsonl"
    model = cache(lambda: run.model_with(changes) if changes else run.model)

    def predict(piece: Graphs) -> Iterable[SceneGraph]:
        from lfsgg_core.training.prediction import stream_predictions  # imports torch

        return stream_predictions(model(), piece, mode, cached=True)

    return _kept(run.folder / "predictions" / name, scenes, predict)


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


def _kept(path: Path, scenes: Graphs, predict: Predict) -> Graphs:
    if not path.exists():
        with sole_writer(path.parent):
            if not path.exists():
                _write_in_pieces(path, scenes, predict)
    saved = read_jsonl(path)
    # The dataset, or the run, may have moved since.
    graphs = replace(saved, load=lambda at: replace(saved.load(at), images=scenes[at].images))
    return Graphs.of(list(graphs), path.name) if len(graphs) <= _PIECE else graphs


def _write_in_pieces(path: Path, scenes: Graphs, predict: Predict) -> None:
    """The pieces that an interrupted call has finished are not predicted again."""
    if len(scenes) <= _PIECE:
        write_jsonl(predict(scenes), path)
        return
    starts = range(0, len(scenes), _PIECE)
    pieces = {start: path.with_suffix(f".{start}-{start + _PIECE}") for start in starts}
    status = Status()
    for start, piece in pieces.items():
        if not piece.exists():
            status.say(f"predicting: {start:,} of {len(scenes):,} scenes")
            write_jsonl(predict(scenes[start : start + _PIECE]), piece)
    with atomic_path(path) as scratch, scratch.open("wb") as whole:
        for start, piece in pieces.items():
            with piece.open("rb") as part:
                if start:
                    part.readline()  # the header, which the first piece has given
                shutil.copyfileobj(part, whole)
    for piece in pieces.values():
        piece.unlink()
    status.clear()
