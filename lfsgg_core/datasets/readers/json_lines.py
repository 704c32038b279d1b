"""The project's own JSON Lines: one file, or one for each split."""

from dataclasses import replace
from pathlib import Path

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.formats import split_in_name
from lfsgg_core.datasets.jsonl import read_jsonl_files
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.photos import PhotoFinder


def read(files: list[Path], options: ReadOptions) -> Graphs:
    splits = {file: split_in_name(file) if len(files) > 1 else None for file in files}
    graphs = read_jsonl_files(splits, options.on_problem)
    if options.images is None:
        return graphs
    find = PhotoFinder([], options)
    return graphs.map(
        lambda graph: replace(
            graph,
            images=tuple(find(f"{path.parent.name}/{path.name}") for path in graph.images)
            or (find(graph.id),),
        )
    )
