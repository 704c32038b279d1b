"""The project's own JSON Lines: one file, or one for each split."""

from dataclasses import replace
from pathlib import Path

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.formats import split_in_name
from lfsgg_core.datasets.jsonl import read_jsonl
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.photos import PhotoFinder


def read(files: list[Path], options: ReadOptions) -> Graphs:
    if len(files) == 1:
        graphs = read_jsonl(files[0], on_problem=options.on_problem)
    else:
        scenes = (
            replace(graph, split=graph.split or split_in_name(file))
            for file in files
            for graph in read_jsonl(file, on_problem=options.on_problem)
        )
        graphs = Graphs.of(scenes, str(files[0].parent))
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
