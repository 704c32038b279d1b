"""Raw Visual Genome 1.2 and 1.4 (Krishna et al., 2017), whose labels are free text."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.flat import Scene, SceneCollector
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.photos import PhotoFinder, usual_folders
from lfsgg_core.datasets.records import decode_each, list_records
from lfsgg_core.errors import InputError, OnProblem
from lfsgg_core.vocabulary import LabelIds

UNNAMED = "(unnamed)"

_NONE = msgspec.Raw(b"[]")


class _Entry(msgspec.Struct):
    """An image in either file. Its list is decoded late, so that only one is in memory."""

    image_id: int | None = None
    id: int | None = None  # the name in old releases, here and on objects
    objects: msgspec.Raw = _NONE
    relationships: msgspec.Raw = _NONE

    def __post_init__(self) -> None:
        self.id = _either(self.image_id, self.id, "image_id")


class _Object(msgspec.Struct, gc=False):
    x: float
    y: float
    w: float
    h: float
    object_id: int | None = None
    id: int | None = None
    name: str = ""
    names: tuple[str, ...] = ()
    merged_object_ids: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        self.id = _either(self.object_id, self.id, "object_id")


class _Relation(msgspec.Struct, gc=False):
    subject: _Object
    predicate: str
    object: _Object


def read(files: list[Path], options: ReadOptions) -> Graphs:
    file = files[0]  # the unversioned name, which is the latest release, sorts first
    classes, predicates, collector = LabelIds(), LabelIds(), SceneCollector()
    for image_id, objects, relations in _images(file, options.on_problem):
        positions = {old: n for n, item in enumerate(objects) for old in item.merged_object_ids}
        positions |= {item.id: n for n, item in enumerate(objects) if item.id is not None}
        rows = [
            (
                _position(relation.subject, positions, objects),
                predicates[_label(relation.predicate)],
                _position(relation.object, positions, objects),
            )
            for relation in relations
        ]
        collector.add(
            Scene(image_id, file),
            [classes[_label(item.names[0] if item.names else item.name)] for item in objects],
            rows,
            [(item.x, item.y, item.x + item.w, item.y + item.h) for item in objects],
        )
    find = PhotoFinder(usual_folders(file, "VG_100K", "VG_100K_2", "images"), options)
    return collector.flat().graphs(
        classes.names,
        predicates.names,
        lambda scene: (find(f"{scene.id}.jpg"),),
        options.on_problem,
        boxes_ignore_exif=True,
    )


def _images(
    file: Path, on_problem: OnProblem
) -> Iterator[tuple[str, list[_Object], list[_Relation]]]:
    object_file = file.with_name(file.name.replace("relationships", "objects"))
    listed: dict[str, msgspec.Raw] = {}
    if object_file != file and object_file.is_file():
        for entry in list_records(object_file, _Entry, on_problem):
            if str(entry.id) in listed:
                on_problem(InputError.at(object_file, f"scene '{entry.id}'", "is listed twice"))
            listed.setdefault(str(entry.id), entry.objects)
    related = [(str(e.id), e.relationships) for e in list_records(file, _Entry, on_problem)]
    seen = dict(related)
    related += [(image_id, _NONE) for image_id in listed if image_id not in seen]
    for image_id, relations in decode_each(file, related, list[_Relation], on_problem, "scene"):
        raw = [(image_id, listed.get(image_id, _NONE))]
        for _, objects in decode_each(object_file, raw, list[_Object], on_problem, "scene"):
            yield image_id, objects, relations


def _position(item: _Object, positions: dict[int, int], objects: list[_Object]) -> int:
    """A relation may embed an object that objects.json lacks, which is then added."""
    assert item.id is not None
    if item.id not in positions:
        positions[item.id] = len(objects)
        objects.append(item)
    return positions[item.id]


def _label(text: str) -> str:
    return text.strip().lower() or UNNAMED


def _either(new: int | None, old: int | None, field: str) -> int | None:
    if new is None and old is None:
        raise ValueError(f"Object missing required field `{field}`")
    return old if new is None else new
