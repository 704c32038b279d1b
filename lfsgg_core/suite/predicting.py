"""Photos in, graphs and pictures out."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import numpy as np

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets import ReadOptions, read_graphs, toy, write_graphs
from lfsgg_core.datasets.formats import JSON_LINES, PHOTOS, recognise
from lfsgg_core.datasets.images import image_size
from lfsgg_core.datasets.photos import is_photo
from lfsgg_core.datasets.splits import SPLITS, TEST, standard_split, with_splits
from lfsgg_core.errors import InputError
from lfsgg_core.graph import OBJECT, SUBJECT, SceneGraph
from lfsgg_core.training.runs import Run

if TYPE_CHECKING:
    from lfsgg_core.models.base import Mode

_DRAWN = ".graph.png"

TOY_WORLD_ONLY = (
    "This run knows only the toy world, so its graphs of other photos mean nothing. "
    "Train one on real photos with: lfsgg train pix2sg --preset photos --data PATH --out RUN"
)


def read_scenes(paths: Sequence[Path], **options: Any) -> Graphs:
    """A dataset, a folder of photos, or some photos.

    What an earlier prediction wrote among the photos is neither a dataset nor a photo.
    """
    if len(paths) > 1:
        for path in paths:
            if recognise(path) != (PHOTOS, [path]) or path.is_dir():
                raise InputError(f"{path}: give several photos, or else one folder or dataset")
        return _photos(paths, "the photos")
    (path,) = paths
    if path.is_dir() and any(is_photo(file.name) for file in path.iterdir()):
        found, files = recognise(path)
        if found is PHOTOS or (found is JSON_LINES and all(map(_holds_predictions, files))):
            return _photos([path], str(path))
    return read_graphs(path, **options)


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
    if draw is not None and is_photo(draw.name):
        raise InputError(f"{draw}: --draw takes a folder, which gets a picture of each graph")
    if out is None:
        if draw is None:
            raise InputError("say where the graphs go: give --out FILE.jsonl or --draw DIR")
        out = draw / "predictions.jsonl"
    if out.exists() and out.resolve() in _files_of(scenes):
        raise InputError(f"{out}: this file holds the dataset's own graphs; choose another --out")
    scenes = _split_of(scenes, split)
    if not scenes:
        raise InputError(f"{scenes.source}: there is no photo to predict")
    if mode in ("predcls", "sgcls") and not any(len(scene.labels) for scene in scenes):
        raise InputError(f"{scenes.source}: {mode} needs boxes, and there are none; use sgdet")
    for scene in scenes:  # a missing or oversized photo should not wait for the model, or for hours
        image_size(scene)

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


def _photos(paths: Sequence[Path], source: str) -> Graphs:
    photos = replace(PHOTOS.read(list(paths), ReadOptions()), source=source)
    return photos.select(at for at, name in enumerate(photos.ids) if not name.endswith(_DRAWN))


def _holds_predictions(file: Path) -> bool:
    """A model scores its relations. Boxes or splits without any relation are the user's own."""
    graphs = read_graphs(file)
    if related := next((graph for graph in graphs if len(graph.relations)), None):
        return related.scores is not None
    return not graphs.split_names and not any(len(graph.labels) for graph in graphs)


def _files_of(scenes: Graphs) -> set[Path]:
    """Those that hold its annotations."""
    source = Path(scenes.source)
    if not source.exists() or (source.is_dir() and not scenes.vocabulary.classes):
        return set()
    return {file.resolve() for file in recognise(source)[1]}


def _drawn(graphs: Iterator[SceneGraph], folder: Path, k: int) -> Iterator[SceneGraph]:
    from lfsgg_core.drawing import draw_graph

    for graph in graphs:
        # Only what could leave the folder, or that some file system refuses, is escaped.
        name = "".join(quote(c, "") if c in '%/\\:*?"<>|' or c < " " else c for c in graph.id)
        picture = draw_graph(highlights(graph, k), photo=True, scores=True)
        picture.save(folder / f"{name}{_DRAWN}")
        yield graph
