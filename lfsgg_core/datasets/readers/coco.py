"""COCO-style JSON with `rel_annotations`, as SGG-Benchmark defines it."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from math import nan
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.flat import FlatScenes, Scene, concatenate
from lfsgg_core.datasets.formats import split_in_name
from lfsgg_core.datasets.joins import ObjectRows, RelationRows, join, look_up
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.photos import PhotoFinder, usual_folders
from lfsgg_core.datasets.records import Box, Name, Side, decode_each, load_outline, top_level_keys
from lfsgg_core.errors import InputError, OnProblem
from lfsgg_core.graph import PREDICATE
from lfsgg_core.vocabulary import LabelIds

_Id = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]


class _Category(msgspec.Struct):
    id: _Id
    name: Name


class Categories(msgspec.Struct):
    categories: list[_Category]
    rel_categories: list[_Category | Name] = []


class _File(Categories, kw_only=True):
    images: list[msgspec.Raw]
    annotations: list[msgspec.Raw]
    rel_annotations: list[msgspec.Raw] | None = None


class _Image(msgspec.Struct):
    id: int | str
    file_name: Name
    width: Side | None = None
    height: Side | None = None


class _Object(msgspec.Struct):
    id: _Id
    image_id: int | str
    category_id: _Id
    bbox: Box = (nan, nan, nan, nan)
    score: float = nan


class _Relation(msgspec.Struct):
    image_id: int | str
    subject_id: _Id
    predicate_id: _Id
    object_id: _Id
    score: float = nan


@dataclass
class Part:
    """One file, with its own category ids and with boxes as x, y, width, height."""

    categories: Categories
    scenes: list[Scene]
    objects: ObjectRows
    relations: RelationRows


def read(files: list[Path], options: ReadOptions) -> Graphs:
    return assemble([_read_part(file, options.on_problem) for file in files], files, options)


def assemble(parts: list[Part], files: list[Path], options: ReadOptions) -> Graphs:
    """Join the files by label name, since each may number its categories differently."""
    classes, predicates = LabelIds(), LabelIds()
    flat = concatenate([_flatten(part, classes, predicates) for part in parts])
    if len({scene.id for scene in flat.scenes}) < len({(s.split, s.id) for s in flat.scenes}):
        # Labelling tools number the images of each split afresh.
        flat.scenes = [scene._replace(id=f"{scene.split}/{scene.id}") for scene in flat.scenes]
    finders = {file: PhotoFinder(_photo_folders(file), options) for file in files}
    return flat.graphs(
        classes.names,
        predicates.names,
        lambda scene: (finders[scene.file](scene.photo),),
        options.on_problem,
    )


def _photo_folders(file: Path) -> list[Path]:
    split = split_in_name(file)
    of_split = [f"images/{split}", split, f"{split}2017"] if split else []
    named = [
        folder for name in (*of_split, "images", "photos") for folder in usual_folders(file, name)
    ]
    return [file.parent, *named]


def _flatten(part: Part, classes: LabelIds, predicates: LabelIds) -> FlatScenes:
    flat = join(part.scenes, part.objects, part.relations)
    numbered = [
        _Category(number, item) if isinstance(item, str) else item
        for number, item in enumerate(part.categories.rel_categories, start=1)
    ]
    flat.labels = _relabel(flat.labels, part.categories.categories, classes)
    flat.relations[:, PREDICATE] = _relabel(flat.relations[:, PREDICATE], numbered, predicates)
    if flat.boxes is not None:
        flat.boxes[:, 2:] += flat.boxes[:, :2]
    return flat


def _relabel(used: NDArray, categories: list[_Category], labels: LabelIds) -> NDArray:
    real = sorted((c for c in categories if c.name != "__background__"), key=lambda c: c.id)
    positions = look_up(np.array([category.id for category in real], dtype=np.int64), used)
    return np.array([*(labels[category.name] for category in real), -1])[positions]


def _read_part(file: Path, on_problem: OnProblem) -> Part:
    content = load_outline(file, _File)
    if content.rel_annotations is None:
        for key in sorted(top_level_keys(file) - {"rel_categories"}):
            if key.lower().startswith(("rel", "triplet")):
                raise InputError(f"{file}: relations must be under 'rel_annotations', not {key!r}")
    split = split_in_name(file)
    scenes = [
        Scene(str(image.id), file, split, image.file_name, _size(image))
        for _, image in decode_each(file, enumerate(content.images, 1), _Image, on_problem, "image")
    ]
    positions = {scene.id: position for position, scene in enumerate(scenes)}
    if len(positions) < len(scenes):
        twice = next(s.id for position, s in enumerate(scenes) if positions[s.id] != position)
        raise InputError(f"{file}: two images have the id {twice}")

    def placed(raws: list[msgspec.Raw], shape: type, kind: str) -> Iterator[tuple[int, Any]]:
        record: Any
        for number, record in decode_each(file, enumerate(raws, 1), shape, on_problem, kind):
            if (position := positions.get(str(record.image_id))) is None:
                cause = f"no image has the id {record.image_id}"
                on_problem(InputError.at(file, f"{kind} {number}", cause))
            else:
                yield position, record

    object_ids, measures, relation_ids, scores = array("q"), array("d"), array("q"), array("d")
    for position, item in placed(content.annotations, _Object, "annotation"):
        object_ids.extend((position, item.id, item.category_id))
        measures.extend((*item.bbox, item.score))
    for position, row in placed(content.rel_annotations or [], _Relation, "rel_annotation"):
        relation_ids.extend((position, row.subject_id, row.predicate_id, row.object_id))
        scores.append(row.score)
    objects, numbers = np.reshape(object_ids, (-1, 3)), np.reshape(measures, (-1, 5))
    relations = np.reshape(relation_ids, (-1, 4))
    return Part(
        Categories(content.categories, content.rel_categories),
        scenes,
        ObjectRows(objects[:, 0], objects[:, 1], objects[:, 2], numbers[:, :4], numbers[:, 4]),
        RelationRows(relations[:, 0], relations[:, 1:], np.asarray(scores)),
    )


def _size(image: _Image) -> tuple[int, int] | None:
    return (image.width, image.height) if image.width and image.height else None
