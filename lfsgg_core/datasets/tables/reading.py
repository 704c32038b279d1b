"""A triplet table and the photos near it, as graphs."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.flat import FlatScenes, Scene, starts_of
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.photos import PhotoFinder, is_photo, subfolders
from lfsgg_core.datasets.tables.columns import UNUSED
from lfsgg_core.datasets.tables.instances import seemingly_numbered
from lfsgg_core.datasets.tables.rows import EMPTY, Rows, read_rows
from lfsgg_core.datasets.tables.sheets import NoHeaderError, open_table
from lfsgg_core.errors import InputError, OnProblem
from lfsgg_core.graph import split_instance
from lfsgg_core.vocabulary import LabelIds, label_key

Positions = NDArray[np.int64]


def read(files: list[Path], options: ReadOptions) -> Graphs:
    rows, on_problem = read_rows(files, options), options.on_problem
    named = _instances(rows, options)
    classes = _labels(name for name, _ in named.values())
    predicates = _labels(rows.first_rows("predicate"))
    instances = {text: (classes[name], number) for text, (name, number) in named.items()}

    folder = files[0].absolute().parent
    find = PhotoFinder([folder, *subfolders(folder)], options)
    scenes, positions = _scenes(rows, find, on_problem)
    (scene_of,) = rows.look_up(positions, "image")
    rows, scene_of = rows.select(scene_of >= 0), scene_of[scene_of >= 0]
    splits = _splits(rows, scene_of, len(scenes), on_problem)
    scenes = [
        scene._replace(split=s) if s else scene for scene, s in zip(scenes, splits, strict=True)
    ]

    object_counts, labels, (subjects, objects) = _objects(rows, scene_of, len(scenes), instances)
    related = _relation_rows(rows, scene_of, len(scenes), on_problem)
    relations = np.column_stack([subjects, *rows.look_up(predicates, "predicate"), objects])
    relation_counts = np.bincount(scene_of[related], minlength=len(scenes))
    flat = FlatScenes(
        scenes,
        object_counts,
        relation_counts,
        labels,
        relations[related],
        None,
        rows.scores[related],
    )
    return flat.graphs(
        classes.names, predicates.names, lambda scene: (find.expected(scene.photo),), on_problem
    )


def has_triplet_header(file: Path) -> bool:
    try:
        open_table(file, ReadOptions(on_problem=lambda _: None))
    except InputError as error:
        return not isinstance(error, NoHeaderError)
    return True


def _instances(rows: Rows, options: ReadOptions) -> dict[str, tuple[str, int]]:
    """The class and instance number of each subject and object as written."""
    texts = rows.first_rows("subject", "object")
    named = {text: split_instance(text) for text in texts}
    numbered = {} if options.instances == "hash" else seemingly_numbered(texts)
    if options.instances == "suffix":
        return named | numbered
    if numbered:
        example, (name, number) = next(iter(numbered.items()))
        cause = (
            f"{example!r} may be an instance or a class; write {name}#{number}, or pass "
            "--instances suffix to read such numbers as instances, or --instances hash to "
            "keep them in the class's name"
        )
        raise rows.problem(texts[example], cause)  # of the whole table: no row can be left out
    return named


def _labels(spellings: Iterable[str]) -> LabelIds:
    """In alphabetical order and the plainest spelling, so that row order changes nothing."""
    return LabelIds(sorted(set(spellings), key=lambda name: (label_key(name), _plainness(name))))


def _plainness(name: str) -> tuple[int, int, str]:
    return sum(map(str.isupper, name)), len(name.strip()), name


def _scenes(
    rows: Rows, find: PhotoFinder, on_problem: OnProblem
) -> tuple[list[Scene], dict[str, int]]:
    """The scenes, and the position of the one that each image cell names."""
    first_rows = rows.first_rows("image")
    labelled = rows.select(rows["subject"] != EMPTY).first_rows("image")
    named_as_files = bool(labelled) and all(map(is_photo, labelled))
    # Letter case makes another scene only where it makes another file.
    spellings: dict[tuple[str, Path | None], list[str]] = {}
    for text in first_rows:
        if text != UNUSED or text in labelled:
            spellings.setdefault((label_key(_slashes(text)), find.locate(text)), []).append(text)

    scenes: list[Scene] = []
    positions: dict[str, int] = {}
    owners: dict[Path, int] = {}
    files = rows["file"]
    for (_, photo), texts in spellings.items():
        row = first_rows[texts[0]]
        text = min(texts, key=_plainness) if len(texts) > 1 else texts[0]
        if photo is not None and (owner := owners.setdefault(photo, row)) != row:
            other = f"row {rows['number'][owner]}'s {rows.text(owner, 'image')!r}"
            remedy = "write one name, or the path of each photo"
            on_problem(rows.problem(row, f"{text!r} and {other} both lead to {photo}; {remedy}"))
        elif photo is None and named_as_files and not is_photo(text):
            on_problem(rows.problem(row, f"{text!r} is no photo; remove notes and totals"))
        else:
            positions |= dict.fromkeys(texts, len(scenes))
            file = rows.files[files[row]]
            scenes.append(Scene(_scene_id(text, photo), file, photo=str(photo or text)))
    return scenes, positions


def _scene_id(text: str, photo: Path | None) -> str:
    """The name as written, but in the file's own letter case."""
    if photo is None:
        return _slashes(text)
    folder, slash, name = _slashes(text).rpartition("/")
    spellings = photo.name, photo.stem
    return folder + slash + next((s for s in spellings if label_key(s) == label_key(name)), name)


def _slashes(text: str) -> str:
    return text.replace("\\", "/")


def _splits(rows: Rows, scene_of: Positions, scenes: int, on_problem: OnProblem) -> list[str]:
    """[scenes] the first split that each one's rows state, or the empty text."""
    splits = rows["split"]
    first = _first_of_each_scene(splits != EMPTY, scene_of, scenes)
    for row in np.flatnonzero((splits != EMPTY) & (splits != splits[first[scene_of]])).tolist():
        other = first[scene_of[row]]
        cause = (
            f"{rows.text(row, 'image')} is in {rows.text(row, 'split')}, "
            f"but row {rows['number'][other]} has {rows.text(other, 'split')}"
        )
        on_problem(rows.problem(row, cause))
    return [rows.texts[split] for split in np.where(first < 0, EMPTY, splits[first]).tolist()]


def _objects(
    rows: Rows, scene_of: Positions, scenes: int, instances: dict[str, tuple[int, int]]
) -> tuple[Positions, Positions, Positions]:
    """Each scene's count of objects, their classes [N], and each row's ends [2, R] in its scene.

    A scene's objects are in the order of their classes and instance numbers.
    """
    ranks = {instance: rank for rank, instance in enumerate(sorted(set(instances.values())))}
    ends = rows.look_up({text: ranks[one] for text, one in instances.items()}, "subject", "object")
    given = ends >= 0
    keys, ends[given] = np.unique((scene_of * len(ranks) + ends)[given], return_inverse=True)
    owners, object_ranks = np.divmod(keys, len(ranks))
    counts = np.bincount(owners, minlength=scenes)
    labels = np.array([label for label, _ in ranks], dtype=np.int64)[object_ranks]
    return counts, labels, ends - starts_of(counts)[scene_of]


def _relation_rows(
    rows: Rows, scene_of: Positions, scenes: int, on_problem: OnProblem
) -> Positions:
    """The rows that are relations, scene by scene."""
    related = (rows["subject"] != EMPTY) & (rows["predicate"] != EMPTY)
    scored = ~np.isnan(rows.scores)
    first_scored = _first_of_each_scene(scored, scene_of, scenes)[scene_of]
    lacking = related & ~scored & (first_scored >= 0)
    for row in np.flatnonzero(lacking).tolist():
        cause = f"the score is empty, but row {rows['number'][first_scored[row]]} has one"
        on_problem(rows.problem(row, cause))
    kept = np.flatnonzero(related & ~lacking)
    return kept[np.argsort(scene_of[kept], kind="stable")]


def _first_of_each_scene(marked: NDArray[np.bool_], scene_of: Positions, scenes: int) -> Positions:
    """[scenes] each one's first marked row, or -1."""
    first = np.full(scenes, -1)
    owners, places = np.unique(scene_of[marked], return_index=True)
    first[owners] = np.flatnonzero(marked)[places]
    return first
