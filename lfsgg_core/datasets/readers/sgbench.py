"""Predictions in SGBench's JSON, which gives PSG's label ids but not their names."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.flat import Scene, SceneCollector
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.readers.psg import Labels
from lfsgg_core.datasets.records import Box, Index, decode_each, load_outline
from lfsgg_core.errors import InputError

_Triplets = list[tuple[Index, Index, Index]]  # subject, object, predicate; best first


class _File(msgspec.Struct):
    images: list[msgspec.Raw]


class _Object(msgspec.Struct):
    bbox: Box
    category: Index


class _Image(msgspec.Struct):
    id: str | int
    triplets: _Triplets
    ng_triplets: _Triplets = []
    annotation: list[_Object] = []  # what SGBench's parser reads
    bboxes: list[Box] = []  # what its README describes
    categories: list[Index] = []

    def __post_init__(self) -> None:
        if self.annotation:
            self.bboxes = [item.bbox for item in self.annotation]
            self.categories = [item.category for item in self.annotation]
        if len(self.bboxes) != len(self.categories):
            raise ValueError("bboxes and categories differ in length")


def read(files: list[Path], options: ReadOptions) -> Graphs:
    file, collector = files[0], SceneCollector()
    classes, predicates = _names(file, options.truth)
    raws = enumerate(load_outline(file, _File).images, start=1)
    for _, image in decode_each(file, raws, _Image, options.on_problem):
        triplets = image.triplets
        if options.unconstrained and image.ng_triplets:
            triplets = list(dict.fromkeys(image.ng_triplets + triplets))
        collector.add(
            Scene(str(image.id), file),
            image.categories,
            [(subject, predicate, object_) for subject, object_, predicate in triplets],
            image.bboxes,
        )
    return collector.flat().graphs(
        classes, predicates, lambda scene: (), options.on_problem, boxes_ignore_exif=True
    )


def _names(file: Path, truth: Graphs | None) -> tuple[Sequence[str], Sequence[str]]:
    if (beside := file.with_name("psg.json")).is_file():
        labels = load_outline(beside, Labels)
        return labels.classes, labels.predicate_classes
    # A truth without boxes came through a table, which does not keep the order of the labels.
    if truth is None or all(graph.boxes is None for graph in truth):
        raise InputError(
            f"{file}: SGBench's format has label ids but no names; "
            "put psg.json beside it, or name the ground truth with --truth"
        )
    return truth.vocabulary.classes, truth.vocabulary.predicates
