"""Reading and writing datasets. Each format's module is imported only when a path needs it."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.formats import PARQUET, PHOTOS, check_target, recognise
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.splits import with_standard_split_names
from lfsgg_core.datasets.top_labels import with_top_labels
from lfsgg_core.errors import InputError, OnProblem, refuse
from lfsgg_core.graph import SceneGraph

__all__ = ["ReadOptions", "read_graphs", "unpack_embedded_photos", "write_graphs"]


def read_graphs(
    path: str | PathLike[str], *, on_problem: OnProblem = refuse, **options: Any
) -> Graphs:
    """Read a dataset, a file of graphs or bare photos; the format is recognised from `path`.

    `options` are the fields of `ReadOptions`. A bad record goes to `on_problem`, and is left out
    if that returns.
    """
    path = Path(path).expanduser()
    settings = ReadOptions(on_problem, **options)
    found, files = recognise(path)
    if found is PHOTOS and settings.annotated:
        raise InputError(f"{path}: found photos but no annotations")
    graphs = with_standard_split_names(replace(found.read(files, settings), source=str(path)))
    if (ignored := settings.ignore_exif) is not None:
        graphs = graphs.map(lambda graph: replace(graph, boxes_ignore_exif=ignored))
    return with_top_labels(graphs, settings.top_classes, settings.top_predicates)


def unpack_embedded_photos(path: Path, folder: Path) -> Path | None:
    """If the dataset keeps its photos inside Parquet files, put them in `folder` and return it."""
    found, files = recognise(path)
    if found is not PARQUET:
        return None
    from lfsgg_core.datasets.readers.coco_parquet import unpack_photos

    for shard in files:
        unpack_photos(shard, folder)
    return folder if folder.is_dir() else None


def write_graphs(graphs: Iterable[SceneGraph], path: str | PathLike[str]) -> list[str]:
    """Write JSON Lines, which holds everything, or a triplet table. Returns what was left out."""
    path = Path(path).expanduser()
    check_target(path)
    if path.suffix.lower() == ".jsonl":
        from lfsgg_core.datasets.jsonl import write_jsonl

        write_jsonl(graphs, path)
        return []
    from lfsgg_core.datasets.tables.writing import write_table

    return write_table(Graphs.of(graphs), path)
