"""Photos in, graphs and pictures out."""

from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import numpy as np

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets import toy, write_graphs
from lfsgg_core.datasets.formats import recognise
from lfsgg_core.datasets.splits import SPLITS, TEST, standard_split, with_splits
from lfsgg_core.errors import InputError
from lfsgg_core.graph import OBJECT, SUBJECT, SceneGraph
from lfsgg_core.training.runs import Run

if TYPE_CHECKING:
    from lfsgg_core.models.base import Mode

TOY_WORLD_ONLY = (
    "This run knows only the toy world, so its graphs of other photos mean nothing. "
    "Train one on real photos with: lfsgg train pix2sg --preset photos --data PATH --out RUN"
)


def predict_to_files(
    run: Run,
    scenes: Graphs,
    *,
    out: Path | None = None,
    draw: Path | None = None,
    split: str | None = None,
    mode: "Mode | None" = None,
    k: int = 8,
    overrides: Mapping[str, Any] | None = None,
) -> list[str]:
    """Write the graphs to `out`, and pictures of their best `k` relations into `draw`.

    Returns what to tell the user.
    """
    if out is None:
        if draw is None:
            raise InputError("say where the graphs go: give --out FILE.jsonl or --draw DIR")
        out = draw / "predictions.jsonl"
    if out.exists() and out.resolve() in _files_of(scenes):
        raise InputError(f"{out}: this file holds the dataset's own graphs; choose another --out")
    scenes = _split_of(scenes, split)
    if not scenes:
        raise InputError(f"{scenes.source}: there is no photo to predict")

    from lfsgg_core.training.devices import processes
    from lfsgg_core.training.prediction import stream_predictions

    graphs = stream_predictions(run.model_with(overrides or {}), scenes, mode, progress=True)
    if not processes().is_main_process:  # it predicts its share, and the main one writes
        deque(graphs, maxlen=0)
        return []
    notes = write_graphs(graphs if draw is None else _drawn(graphs, draw, k), out)
    notes.append(f"{out}: {len(scenes):,} graph(s)" + (f", drawn in {draw}" if draw else ""))
    if run.knows_only_toy_world and scenes.vocabulary != toy.VOCABULARY:
        notes.append(TOY_WORLD_ONLY)
    return notes


def highlights(graph: SceneGraph, k: int) -> SceneGraph:
    """The best `k` relations, one a pair, which is what a picture has room for."""
    best = graph.top()
    _, firsts = np.unique(best.relations[:, [SUBJECT, OBJECT]], axis=0, return_index=True)
    return best.select_relations(np.sort(firsts)[:k]).without_unrelated_objects()


def _split_of(scenes: Graphs, split: str | None) -> Graphs:
    if split is None:
        return scenes.split(TEST) if TEST in scenes.split_names else scenes
    if split == "all":
        return scenes
    split = standard_split(split)
    # The splits that training makes when a dataset lacks them.
    made = split in SPLITS and split not in scenes.split_names
    return (with_splits(scenes) if made else scenes).split(split)


def _files_of(scenes: Graphs) -> set[Path]:
    source = Path(scenes.source)
    return {file.resolve() for file in recognise(source)[1]} if source.exists() else set()


def _drawn(graphs: Iterator[SceneGraph], folder: Path, k: int) -> Iterator[SceneGraph]:
    from lfsgg_core.drawing import draw_graph

    for graph in graphs:
        # Only what could leave the folder, or that some file system refuses, is escaped.
        name = "".join(quote(c, "") if c in '%/\\:*?"<>|' or c < " " else c for c in graph.id)
        picture = draw_graph(highlights(graph, k), photo=True, scores=True)
        picture.save(folder / f"{name}.graph.png")
        yield graph
