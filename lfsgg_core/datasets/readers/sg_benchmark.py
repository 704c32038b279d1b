"""Scene-Graph-Benchmark's `custom_prediction.json`, with its `custom_data_info.json`."""

from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.flat import Scene, SceneCollector
from lfsgg_core.datasets.images import image_size
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.photos import PhotoFinder, photo_stem, plain_name, usual_folders
from lfsgg_core.datasets.records import Box, Index, Name, keyed_records, load_json
from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph

# Of the up to 316,000 scores of an image, these are all that recall up to K = 100 can use.
_BEST_OF_A_PAIR, _BEST_OF_AN_IMAGE = 3, 100


class _Info(msgspec.Struct):
    idx_to_files: list[Name]
    ind_to_classes: list[Name]  # background first, here and in every id and list of scores
    ind_to_predicates: list[Name]


class _Image(msgspec.Struct):
    bbox: list[Box]
    bbox_labels: list[Index]
    bbox_scores: list[float]
    rel_pairs: list[tuple[Index, Index]]
    rel_labels: list[Index]
    rel_scores: list[float]

    def __post_init__(self) -> None:
        if not len(self.bbox) == len(self.bbox_labels) == len(self.bbox_scores):
            raise ValueError("bbox, bbox_labels and bbox_scores differ in length")
        if not len(self.rel_pairs) == len(self.rel_labels) == len(self.rel_scores):
            raise ValueError("rel_pairs, rel_labels and rel_scores differ in length")
        if any(max(pair) >= len(self.bbox) for pair in self.rel_pairs):
            raise ValueError("rel_pairs names a box that the scene lacks")


class _ImageWithAllScores(_Image):
    rel_all_scores: list[list[float]] = []

    def __post_init__(self) -> None:
        super().__post_init__()
        rows = self.rel_all_scores
        if rows and (len(rows) != len(self.rel_pairs) or len(set(map(len, rows))) > 1):
            raise ValueError("rel_all_scores is not one row of equal length for each pair")


def read(files: list[Path], options: ReadOptions) -> Graphs:
    file, collector = files[0], SceneCollector()
    info = load_json(file.with_name("custom_data_info.json"), _Info)
    photos = {str(position): path for position, path in enumerate(info.idx_to_files)}
    shape = _ImageWithAllScores if options.unconstrained else _Image
    for key, image in keyed_records(file, shape, options.on_problem):
        if key not in photos:
            cause = "custom_data_info.json has no file at this position"
            options.on_problem(InputError.at(file, f"scene {key!r}", cause))
            continue
        relations, scores = _ranked(image)
        collector.add(
            Scene(_scene_id(photos[key], options.truth), file, photo=photos[key]),
            [label - 1 for label in image.bbox_labels],
            relations,
            image.bbox,
            scores,
            image.bbox_scores,
        )
    find = PhotoFinder([file.parent, *usual_folders(file, "images", "custom_images")], options)
    graphs = collector.flat().graphs(
        info.ind_to_classes[1:],
        info.ind_to_predicates[1:],
        lambda scene: (find(scene.photo),),
        options.on_problem,
        boxes_ignore_exif=True,
    )
    return graphs.map(lambda graph: _in_photo_pixels(graph, options))


def _scene_id(path: str, truth: Graphs | None) -> str:
    name = plain_name(path)
    if truth is not None and name not in truth.positions and photo_stem(name) in truth.positions:
        return photo_stem(name)
    return name


def _ranked(image: _Image) -> tuple[list[tuple[int, int, int]], list[float]]:
    """The file is sorted by predicate score alone; recall ranks by its product with both ends'."""
    pairs = np.array(image.rel_pairs, dtype=np.int64).reshape(-1, 2)
    certainty = np.array(image.bbox_scores)[pairs].prod(axis=1)
    if isinstance(image, _ImageWithAllScores) and image.rel_all_scores:
        table = np.array(image.rel_all_scores)[:, 1:] * certainty[:, None]  # [pairs, predicates]
        kept = np.zeros(table.shape, dtype=bool)
        np.put_along_axis(kept, np.argsort(-table, axis=1)[:, :_BEST_OF_A_PAIR], True, axis=1)
        kept.flat[np.argsort(-table, axis=None)[:_BEST_OF_AN_IMAGE]] = True
        rows, predicates = np.nonzero(kept)
        pairs, scores = pairs[rows], table[kept]
    else:
        predicates, scores = np.array(image.rel_labels, dtype=int) - 1, certainty * image.rel_scores
    order = np.argsort(-scores, kind="stable")
    relations = np.column_stack([pairs[:, 0], predicates, pairs[:, 1]])
    return relations[order].tolist(), scores[order].tolist()


def _in_photo_pixels(graph: SceneGraph, options: ReadOptions) -> SceneGraph:
    """The boxes are on the resized photo, so without the photo's size they cannot be placed."""
    size = _photo_size(graph, options.truth)
    if size is None or graph.boxes is None:
        return replace(graph, boxes=None)
    factors = np.divide(size, _resized(size, *options.resized_to))
    return replace(graph, boxes=graph.boxes * np.tile(factors, 2), size=size)


def _photo_size(graph: SceneGraph, truth: Graphs | None) -> tuple[int, int] | None:
    known = [truth[graph.id]] if truth is not None and graph.id in truth.positions else []
    for source in (*known, graph):
        if source.size is not None:
            return source.size
        if source.images and source.images[0].is_file():
            return image_size(source)
    return None


def _resized(size: tuple[int, int], short_side: int, longest_side: int) -> tuple[int, int]:
    short, long = sorted(size)
    if long * short_side > longest_side * short:
        short_side = max(1, round(longest_side * short / long))
    return size[0] * short_side // short, size[1] * short_side // short
