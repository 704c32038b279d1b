"""Panoptic Scene Graphs (Yang et al., 2022), by their boxes; the masks are not read."""

from pathlib import Path

import msgspec

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.flat import Scene, SceneCollector
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.photos import PhotoFinder, usual_folders
from lfsgg_core.datasets.records import Box, Index, Name, Side, decode_each, load_outline
from lfsgg_core.datasets.splits import TEST, TRAIN, VAL


class Labels(msgspec.Struct):
    thing_classes: list[Name]
    stuff_classes: list[Name]
    predicate_classes: list[Name]

    @property
    def classes(self) -> list[str]:
        return self.thing_classes + self.stuff_classes


class _File(Labels):
    data: list[msgspec.Raw]
    test_image_ids: list[str | int] = []


class _Object(msgspec.Struct):
    bbox: Box
    category_id: Index


class _Image(msgspec.Struct):
    image_id: str | int
    file_name: Name
    width: Side
    height: Side
    annotations: list[_Object]
    relations: list[tuple[Index, Index, Index]]


def read(files: list[Path], options: ReadOptions) -> Graphs:
    file, collector = files[0], SceneCollector()
    content = load_outline(file, _File)
    # The challenge's training file calls its validation images test images.
    held_out = VAL if file.stem == "psg_train_val" else TEST
    splits = dict.fromkeys(map(str, content.test_image_ids), held_out)
    for _, image in decode_each(file, enumerate(content.data, 1), _Image, options.on_problem):
        image_id, size = str(image.image_id), (image.width, image.height)
        collector.add(
            Scene(image_id, file, splits.get(image_id, TRAIN), image.file_name, size),
            [item.category_id for item in image.annotations],
            [(subject, predicate, object_) for subject, object_, predicate in image.relations],
            [item.bbox for item in image.annotations],
        )
    find = PhotoFinder(usual_folders(file, "coco", "images", "train2017", "val2017"), options)
    return collector.flat().graphs(
        content.classes,
        content.predicate_classes,
        lambda scene: (find(scene.photo),),
        options.on_problem,
        boxes_ignore_exif=True,
    )
