"""Visual Relationship Detection (Lu et al., 2016)."""

from pathlib import Path

import msgspec

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.flat import BoxedObject, Scene, SceneCollector
from lfsgg_core.datasets.formats import split_in_name
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.photos import PhotoFinder, usual_folders
from lfsgg_core.datasets.records import Box, Index, Name, keyed_records, load_json


class _Object(msgspec.Struct):
    category: Index
    bbox: Box

    def boxed(self) -> BoxedObject:
        top, bottom, left, right = self.bbox
        return self.category, (left, top, right, bottom)


class _Relation(msgspec.Struct):
    subject: _Object
    predicate: Index
    object: _Object


def read(files: list[Path], options: ReadOptions) -> Graphs:
    classes = load_json(files[0].with_name("objects.json"), list[Name])
    predicates = load_json(files[0].with_name("predicates.json"), list[Name])
    collector, finders = SceneCollector(), {}
    for file in files:
        split = split_in_name(file)
        folders = (f"sg_dataset/sg_{split}_images", f"sg_{split}_images", "images")
        finders[split] = PhotoFinder(usual_folders(file, *folders), options)
        for name, relations in keyed_records(file, list[_Relation], options.on_problem):
            triplets = ((r.subject.boxed(), r.predicate, r.object.boxed()) for r in relations)
            collector.add_embedded(Scene(name, file, split), triplets)
    return collector.flat().graphs(
        classes,
        predicates,
        lambda scene: (finders[scene.split](scene.id),),
        options.on_problem,
        boxes_ignore_exif=True,
    )
