"""A triplet table and the photos near it, as graphs."""

from collections.abc import Iterable
from math import isnan
from pathlib import Path

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.flat import Scene, SceneCollector
from lfsgg_core.datasets.formats import split_in_name
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.photos import PhotoFinder, is_file, is_photo, subfolders
from lfsgg_core.datasets.tables.columns import UNUSED
from lfsgg_core.datasets.tables.instances import seemingly_numbered
from lfsgg_core.datasets.tables.rows import TableRow, read_rows
from lfsgg_core.datasets.tables.sheets import NoHeaderError, open_table
from lfsgg_core.errors import InputError, OnProblem
from lfsgg_core.graph import split_instance
from lfsgg_core.vocabulary import LabelIds, label_key


def read(files: list[Path], options: ReadOptions) -> Graphs:
    rows = [row for file in files for row in read_rows(file, options)]
    if len(files) > 1:
        stated = {file: split_in_name(file) or "" for file in files}
        rows = [row._replace(split=row.split or stated[row.file]) for row in rows]
    named = _instances(rows, options)
    classes = _labels(name for name, _ in named.values())
    predicates = _labels(row.predicate for row in rows if row.predicate)
    rows = [row for row in rows if row.subject or row.image != UNUSED]
    instances = {text: (classes[name], number) for text, (name, number) in named.items()}
    folder = files[0].absolute().parent
    find = PhotoFinder([folder, *subfolders(folder)], options)
    collector, photos = SceneCollector(), {}
    for scene_id, photo, own in _scenes(rows, find, options.on_problem):
        objects = sorted(
            {instances[end] for row in own for end in (row.subject, row.object) if end}
        )
        positions = {instance: position for position, instance in enumerate(objects)}
        related = _relation_rows(own, options.on_problem)
        photos[scene_id] = photo
        collector.add(
            Scene(scene_id, own[0].file, _split(own, options.on_problem)),
            [label for label, _ in objects],
            [
                (
                    positions[instances[row.subject]],
                    predicates[row.predicate],
                    positions[instances[row.object]],
                )
                for row in related
            ],
            scores=[row.score for row in related],
        )
    return collector.flat().graphs(
        classes.names, predicates.names, lambda scene: (photos[scene.id],), options.on_problem
    )


def has_triplet_header(file: Path) -> bool:
    try:
        open_table(file, ReadOptions(on_problem=lambda _: None))
    except InputError as error:
        return not isinstance(error, NoHeaderError)
    return True


def _instances(rows: list[TableRow], options: ReadOptions) -> dict[str, tuple[str, int]]:
    """The class and instance number of each subject and object as written."""
    texts = dict.fromkeys(end for row in rows for end in (row.subject, row.object) if end)
    named = {text: split_instance(text) for text in texts}
    numbered = {} if options.instances == "hash" else seemingly_numbered(texts)
    if options.instances == "suffix":
        return named | numbered
    if numbered:
        example, (name, number) = next(iter(numbered.items()))
        row = next(row for row in rows if example in (row.subject, row.object))
        options.on_problem(
            row.problem(
                f"{example!r} may be an instance or a class; write {name}#{number}, or pass "
                "--instances suffix to read such numbers as instances, or --instances hash to "
                "keep them in the class's name"
            )
        )
    return named


def _labels(spellings: Iterable[str]) -> LabelIds:
    """In alphabetical order and the plainest spelling, so that row order changes nothing."""
    return LabelIds(sorted(set(spellings), key=lambda name: (label_key(name), _plainness(name))))


def _plainness(name: str) -> tuple[int, int, str]:
    return sum(map(str.isupper, name)), len(name.strip()), name


def _scenes(
    rows: list[TableRow], find: PhotoFinder, on_problem: OnProblem
) -> list[tuple[str, Path, list[TableRow]]]:
    """Each scene's id, photo and rows."""
    photos = {text: find(text) for text in dict.fromkeys(row.image for row in rows)}
    present = {photo for photo in photos.values() if is_file(photo)}
    # Letter case makes another scene only where it makes another file.
    keys = {
        text: (label_key(_slashes(text)), photo if photo in present else None)
        for text, photo in photos.items()
    }
    groups: dict[tuple[str, Path | None], list[TableRow]] = {}
    for row in rows:
        groups.setdefault(keys[row.image], []).append(row)
    named_as_files = all(is_photo(row.image) for row in rows if row.subject)
    scenes, owners = [], dict[Path, TableRow]()
    for (_, photo), own in groups.items():
        text = min({row.image for row in own}, key=_plainness)
        if photo is not None and (owner := owners.setdefault(photo, own[0])) is not own[0]:
            cause = f"{text!r} and row {owner.number}'s {owner.image!r} both lead to {photo}"
            on_problem(own[0].problem(f"{cause}; write one name, or the path of each photo"))
        elif photo is None and named_as_files and _is_note(text, own, rows):
            on_problem(own[0].problem(f"{text!r} is no photo; remove notes and totals"))
        else:
            scenes.append((_scene_id(text, photo), photos[text], own))
    return scenes


def _is_note(text: str, own: list[TableRow], rows: list[TableRow]) -> bool:
    bare = not is_photo(text) and not any(row.subject for row in own)
    return bare and any(row.subject for row in rows)


def _scene_id(text: str, photo: Path | None) -> str:
    """The name as written, but in the file's own letter case."""
    folder, slash, name = _slashes(text).rpartition("/")
    spellings = (photo.name, photo.stem) if photo else ()
    return folder + slash + next((s for s in spellings if label_key(s) == label_key(name)), name)


def _slashes(text: str) -> str:
    return text.replace("\\", "/")


def _split(rows: list[TableRow], on_problem: OnProblem) -> str | None:
    stated = [row for row in rows if row.split]
    for row in stated:
        if row.split != stated[0].split:
            cause = (
                f"{row.image} is in {row.split}, but row {stated[0].number} has {stated[0].split}"
            )
            on_problem(row.problem(cause))
    return stated[0].split if stated else None


def _relation_rows(rows: list[TableRow], on_problem: OnProblem) -> list[TableRow]:
    related = [row for row in rows if row.predicate]
    scored = [row for row in related if not isnan(row.score)]
    if scored:
        for row in related:
            if isnan(row.score):
                on_problem(row.problem(f"the score is empty, but row {scored[0].number} has one"))
    return scored or related
