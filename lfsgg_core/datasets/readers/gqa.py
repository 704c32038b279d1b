"""GQA's scene graphs (Hudson and Manning, 2019)."""

from pathlib import Path

import msgspec

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.flat import Scene, SceneCollector
from lfsgg_core.datasets.formats import split_in_name
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.photos import PhotoFinder, usual_folders
from lfsgg_core.datasets.records import Name, Side, keyed_records
from lfsgg_core.vocabulary import LabelIds


class _Relation(msgspec.Struct):
    name: Name
    object: str | int


class _Object(msgspec.Struct):
    name: Name
    x: float
    y: float
    w: float
    h: float
    relations: list[_Relation] | dict[str, _Relation] = []  # GQA's own page shows both

    def outgoing(self) -> list[_Relation]:
        return list(self.relations.values()) if isinstance(self.relations, dict) else self.relations


class _Image(msgspec.Struct):
    width: Side
    height: Side
    objects: dict[str, _Object]


def read(files: list[Path], options: ReadOptions) -> Graphs:
    classes, predicates, collector = LabelIds(), LabelIds(), SceneCollector()
    for file in files:
        split = split_in_name(file)
        for image_id, image in keyed_records(file, _Image, options.on_problem):
            positions = {key: position for position, key in enumerate(image.objects)}
            objects = image.objects.values()
            collector.add(
                Scene(image_id, file, split, size=(image.width, image.height)),
                [classes[item.name] for item in objects],
                [
                    (subject, predicates[relation.name], positions.get(str(relation.object), -1))
                    for subject, item in enumerate(objects)
                    for relation in item.outgoing()
                ],
                [(item.x, item.y, item.x + item.w, item.y + item.h) for item in objects],
            )
    find = PhotoFinder(usual_folders(files[0], "images", "allImages/images"), options)
    return collector.flat().graphs(
        classes.names,
        predicates.names,
        lambda scene: (find(f"{scene.id}.jpg"),),
        options.on_problem,
        boxes_ignore_exif=True,
    )
