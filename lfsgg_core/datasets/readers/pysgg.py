"""Open Images V6 as PySGG prepared it (Li et al., 2021), which is what papers report on."""

from pathlib import Path

import msgspec

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.flat import Scene, SceneCollector
from lfsgg_core.datasets.formats import split_in_name
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.photos import PhotoFinder, usual_folders
from lfsgg_core.datasets.records import Box, Index, Name, Side, list_records, load_json


class _Categories(msgspec.Struct):
    obj: list[Name]
    rel: list[Name]


class _Image(msgspec.Struct):
    img_fn: Name
    img_size: tuple[Side, Side]
    bbox: list[Box]
    det_labels: list[Index]
    rel: list[tuple[Index, Index, Index]]

    def __post_init__(self) -> None:
        if len(self.bbox) != len(self.det_labels):
            raise ValueError("bbox and det_labels differ in length")


def read(files: list[Path], options: ReadOptions) -> Graphs:
    names = load_json(files[0].with_name("categories_dict.json"), _Categories)
    collector = SceneCollector()
    for file in files:
        split = split_in_name(file)
        for image in list_records(file, _Image, options.on_problem):
            collector.add(
                Scene(image.img_fn, file, split, size=image.img_size),
                image.det_labels,
                [(subject, predicate, object_) for subject, object_, predicate in image.rel],
                image.bbox,
            )
    find = PhotoFinder(usual_folders(files[0], "images"), options)
    return collector.flat().graphs(
        names.obj,
        names.rel,
        lambda scene: (find(f"{scene.id}.jpg"),),
        options.on_problem,
        boxes_ignore_exif=True,
    )
