"""What is wrong with a dataset's images, and a summary of what it holds."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from tqdm.auto import tqdm

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.images import image_size, load_depth, load_image
from lfsgg_core.datasets.photos import is_file, subfolders
from lfsgg_core.datasets.top_labels import label_counts
from lfsgg_core.errors import InputError, OnProblem
from lfsgg_core.graph import SceneGraph

_SHAPE_TOLERANCE = 0.03  # resizing rounds a side, so the ratio of width to height moves a little
_BATCH = 256  # scenes in memory at once
_THREADS = min(8, os.cpu_count() or 1)  # Pillow decodes without the interpreter's lock
_EXAMPLES = 5
_LISTED_PROBLEMS = 20

_Subfolders = Callable[[Path], list[Path]]


def refuse_bad_photos(graphs: Graphs, *, progress: bool = False) -> None:
    """Raise one error that lists the dataset's image problems."""
    problems = list(map(str, image_problems(graphs, progress=progress)))
    if (rest := len(problems) - _LISTED_PROBLEMS) > 0:
        problems[-rest:] = [f"and {rest} more, which `lfsgg data check` lists"]
    if problems:
        raise InputError("\n  ".join(["these photos must be mended first:", *problems]))


def image_problems(graphs: Graphs, *, progress: bool = False) -> list[InputError]:
    """Every image that is missing, empty or damaged, or that does not fit its annotations."""
    if graphs and not has_photos(graphs):
        return [InputError(f"{graphs.source}: {no_photos_note(graphs)}")]
    return [problem for _, problem in scene_image_problems(graphs, progress=progress)]


def scene_image_problems(
    graphs: Graphs, *, progress: bool = False
) -> Iterator[tuple[int, InputError]]:
    """Each problem with the position of its scene. Every image is decoded."""
    bar = tqdm(
        total=len(graphs), desc="images", delay=1, leave=False, disable=None if progress else True
    )
    listed = cache(subfolders)  # or a folder would be listed again for each photo that it lacks
    with bar, ThreadPoolExecutor(_THREADS) as pool:
        for start in range(0, len(graphs), _BATCH):
            batch = graphs[start : start + _BATCH]
            found = pool.map(lambda graph: list(_problems(graph, listed)), batch)
            for position, problems in enumerate(found, start):
                yield from ((position, problem) for problem in problems)
                bar.update()


def with_sound_images(graphs: Graphs, on_problem: OnProblem) -> Graphs:
    """Without the scenes whose images have a problem. Annotations without any photo all stay."""
    faulty = set()
    if has_photos(graphs):
        for position, problem in scene_image_problems(graphs, progress=True):
            on_problem(problem)
            faulty.add(position)
    return graphs.without(faulty)


def has_photos(graphs: Graphs) -> bool:
    return any(is_file(path) for graph in graphs for path in graph.images)


def no_photos_note(graphs: Graphs) -> str:
    expected = next((graph.images[0] for graph in graphs if graph.images), None)
    if expected is None:
        return "no scene names an image"
    if graphs.source.endswith(".parquet") or any(Path(graphs.source).glob("data/*.parquet")):
        return "the photos are inside the Parquet files; `lfsgg data convert` unpacks them"
    return f"none of the photos was found, such as {expected}{_namesakes(expected, subfolders)}"


def summary(graphs: Graphs) -> dict[str, str]:
    """Counts of scenes, objects and relations, and the most frequent labels."""
    class_counts, predicate_counts = label_counts(graphs)
    unrelated = boxed = 0
    for graph in graphs:
        unrelated += not len(graph.relations)
        if graph.boxes is not None:
            boxed += int(np.isfinite(graph.boxes[:, 0]).sum())
    splits = Counter(split or "no split" for split in graphs.splits)
    return {
        "scenes": f"{len(graphs):,} ({unrelated:,} without relations)",
        "splits": ", ".join(f"{name} {count:,}" for name, count in splits.items()),
        "objects": f"{class_counts.sum():,} ({boxed:,} with boxes)",
        "relations": f"{predicate_counts.sum():,}",
        "classes": _most_frequent(graphs.vocabulary.classes, class_counts),
        "predicates": _most_frequent(graphs.vocabulary.predicates, predicate_counts),
    }


def _most_frequent(names: tuple[str, ...], counts: np.ndarray) -> str:
    top = np.argsort(-counts, kind="stable")[:_EXAMPLES]
    examples = ", ".join(f"{names[label]!r} {counts[label]:,}" for label in top)
    return f"{len(names):,} ({np.count_nonzero(counts):,} in use): {examples}" if names else "0"


def _problems(graph: SceneGraph, listed: _Subfolders) -> Iterator[InputError]:
    for view in range(max(1, len(graph.images))):
        try:
            load_image(graph, view, at_least=1)
            if view == 0 and (cause := _misfit(graph)):
                yield InputError.at(graph.images[0], f"scene {graph.id!r}", cause)
        except InputError as problem:
            hint = _namesakes(graph.images[view], listed) if graph.images else ""
            yield InputError(f"{problem}{hint}")
    if graph.depth is not None:
        try:
            load_depth(graph)
        except InputError as problem:
            yield problem


def _misfit(graph: SceneGraph) -> str | None:
    """Why the annotations cannot belong to the photo. One that was only resized is fine."""
    actual = image_size(graph)
    photo = "the photo is {} x {}".format(*actual)
    if graph.size is not None and not _same_shape(graph.size, actual):
        stated = "the annotations say {} x {}".format(*graph.size)
        if not _same_shape(graph.size[::-1], actual):
            return f"{photo}, but {stated}"
        swapped = f"width and height are swapped: {photo}, but {stated}"
        other = replace(graph, boxes_ignore_exif=not graph.boxes_ignore_exif)
        if image_size(other) == actual:
            return swapped
        option = "--ignore-exif" if other.boxes_ignore_exif else "--apply-exif"
        return f"{swapped}; its EXIF tag turns it, so convert the dataset with {option}"
    if graph.size is None and graph.boxes is not None and not graph.fractional_boxes:
        outside = (graph.boxes[:, :2] > actual).any(axis=1)
        if outside.any():
            return f"object {outside.argmax() + 1} has a box wholly outside the photo; {photo}"
    return None


def _same_shape(first: tuple[int, ...], second: tuple[int, ...]) -> bool:
    return abs(first[0] * second[1] / (first[1] * second[0]) - 1) <= _SHAPE_TOLERANCE


def _namesakes(expected: Path, listed: _Subfolders) -> str:
    """A photo also counts as missing when several subfolders have one of its name."""
    if is_file(expected) or not os.access(expected.parent, os.R_OK | os.X_OK):
        return ""
    found = sorted(folder / expected.name for folder in listed(expected.parent))
    names = [f"{path.parent.name}/{path.name}" for path in found if is_file(path)]
    return f"; write which of {' and '.join(names)} is meant" if len(names) > 1 else ""
