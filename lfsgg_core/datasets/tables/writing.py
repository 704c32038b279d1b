"""Graphs as a triplet table."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import itemgetter
from pathlib import Path

import numpy as np

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.limits import check_names
from lfsgg_core.datasets.splits import SPLITS, standard_split
from lfsgg_core.datasets.tables.columns import COLUMNS, OPTIONAL, UNUSED, escape
from lfsgg_core.datasets.tables.instances import seemingly_numbered
from lfsgg_core.errors import InputError
from lfsgg_core.files import atomic_path
from lfsgg_core.graph import OBJECT, SUBJECT, SceneGraph
from lfsgg_core.vocabulary import label_key

MAX_WORKBOOK_ROWS = 250_000  # stays under the limit for reading one back

_Row = tuple[str, str, str, str, str, float | str]  # in the order of COLUMNS
_Table = list[Sequence[str | float]]


def write_table(graphs: Graphs, path: Path) -> list[str]:
    """Write every scene, object and relation. Returns what else there was, and is left out."""
    _check_names(graphs, path)
    # `man_1#1` is plainly of the class `man_1`.
    doubtful = set(seemingly_numbered(graphs.vocabulary.classes))
    rows: list[_Row] = []
    folder = path.absolute().parent.parts
    lost: dict[str, None] = {}
    for graph in graphs:
        if graph.scores is not None and not np.isfinite(graph.scores).all():
            raise InputError.at(path, f"scene {graph.id!r}", "a score is not a finite number")
        rows.extend(_rows(graph, doubtful))
        lost.update(dict.fromkeys(_losses(graph, folder)))
    # Some metrics average over the whole vocabulary.
    used = {row[2] for row in rows}
    rows += [
        (UNUSED, "", name, "", "", "") for name in graphs.vocabulary.predicates if name not in used
    ]
    if graphs.vocabulary.hierarchy is not None:
        lost["the hierarchy"] = None
    kept = [
        position
        for position, column in enumerate(COLUMNS)
        if column not in OPTIONAL or any(row[position] != "" for row in rows)
    ]
    table: _Table = list(map(itemgetter(*kept), [COLUMNS, *rows]))
    (_write_workbook if path.suffix.lower() == ".xlsx" else _write_text)(table, path)
    return list(lost)


def _check_names(graphs: Graphs, path: Path) -> None:
    try:
        check_names(graphs.vocabulary.classes, graphs.vocabulary.predicates)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if others := [name for name in graphs.split_names if standard_split(name) not in SPLITS]:
        raise InputError(f"{path}: a table has no split {others[0]!r}; write JSON Lines")
    seen: dict[str, str] = {}
    for scene_id in graphs.ids:
        earlier = seen.setdefault(label_key(scene_id), scene_id)
        if earlier != scene_id or scene_id != scene_id.strip() or "\\" in scene_id:
            cause = "a table ignores an id's letter case, outer spaces and kind of slash"
            raise InputError.at(path, f"scene {scene_id!r}", f"{cause}; write JSON Lines")


def _rows(graph: SceneGraph, doubtful: set[str]) -> Iterator[_Row]:
    names = [f"{name}#1" if name in doubtful else name for name in graph.object_names()]
    predicates, split = graph.vocabulary.predicates, graph.split or ""
    scores = [""] * len(graph.relations) if graph.scores is None else graph.scores.tolist()
    for (subject, predicate, object_), score in zip(graph.relations.tolist(), scores, strict=True):
        yield graph.id, names[subject], predicates[predicate], names[object_], split, score
    related = set(graph.relations[:, [SUBJECT, OBJECT]].ravel().tolist())
    for position, name in enumerate(names or [""]):
        if position not in related:
            yield graph.id, name, "", "", split, ""


def _losses(graph: SceneGraph, folder: tuple[str, ...]) -> Iterator[str]:
    if graph.boxes is not None and len(graph.boxes):
        yield "boxes"
    if graph.object_scores is not None:
        yield "object scores"
    if graph.depth is not None:
        yield "depth maps"
    if len(graph.images) > 1:
        yield "the views of each scene"
    elif graph.images and folder not in (graph.images[0].parts[:-1], graph.images[0].parts[:-2]):
        yield "where the photos are"


def _write_text(table: _Table, path: Path) -> None:
    texts = {cell for cell in chain.from_iterable(table) if isinstance(cell, str)}
    # Without a byte-order mark, Excel misreads all but ASCII.
    encoding = "utf-8" if all(map(str.isascii, texts)) else "utf-8-sig"
    escaped: dict[str | float, str] = {text: escape(text) for text in texts}
    with atomic_path(path) as scratch, scratch.open("w", encoding=encoding, newline="") as file:
        delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
        csv.writer(file, delimiter=delimiter).writerows(map(escaped.get, row, row) for row in table)


def _write_workbook(table: _Table, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if len(table) > MAX_WORKBOOK_ROWS:
        raise InputError(f"{path}: over the limit of {MAX_WORKBOOK_ROWS:,} rows; write a .csv")
    for row in table:
        if any(ILLEGAL_CHARACTERS_RE.search(str(value)) for value in row):
            raise InputError.at(path, f"scene {row[0]!r}", "a workbook holds no control characters")
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("triplets")
    for row in table:
        cells = [WriteOnlyCell(sheet, None if value == "" else value) for value in row]
        for cell in cells:
            if isinstance(cell.value, str):
                cell.data_type = "s"  # or text that starts with = is saved as a formula
        sheet.append(cells)
    with atomic_path(path) as scratch:
        workbook.save(scratch)
