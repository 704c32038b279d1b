"""A table's rows, each checked by itself."""

import math
import re
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from sys import intern
from typing import NamedTuple

from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.splits import SPLITS, standard_split
from lfsgg_core.datasets.tables.columns import COLUMNS, REQUIRED, UNUSED, find_columns
from lfsgg_core.datasets.tables.sheets import open_table
from lfsgg_core.errors import InputError

_SPREADSHEET_ERRORS = {"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!"}
_MARKDOWN = re.compile(r"(:?-{3,}:?)+|```")  # a rule or a closing fence
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class TableRow(NamedTuple):
    """A relation; with only a subject, an object in no relation; with neither, just a scene."""

    file: Path
    number: int
    image: str
    subject: str
    predicate: str
    object: str
    split: str
    score: float  # NaN if there is none

    def problem(self, cause: str) -> InputError:
        return InputError.at(self.file, f"row {self.number}", cause)


def read_rows(file: Path, options: ReadOptions) -> Iterator[TableRow]:
    header, rows = open_table(file, options)
    columns = find_columns(header)
    width = max(position for position, title in enumerate(header) if title) + 1
    pick = itemgetter(*(columns.get(column, width) for column in COLUMNS))
    padding = [""] * (width + 1)
    picked = [
        (number, tuple(map(intern, pick(cells[:width] + padding))), any(cells[width:]))
        for number, cells in rows
        if any(cells) and not _MARKDOWN.fullmatch("".join(cells))
    ]
    scores = (cells[-1] for _, cells, _ in picked)
    decimal_comma = any("," in text and not _MAYBE_THOUSANDS.fullmatch(text) for text in scores)
    splits: dict[str, str] = {}
    for number, cells, overflows in picked:
        image, subject, predicate, object_, split, score = cells
        if subject.lower().startswith("subject") and find_columns(cells).keys() >= set(REQUIRED):
            continue  # the header again, where two tables were joined
        try:
            _check_cells(cells, overflows)
            if split not in splits:
                splits[split] = _split(split)
            value = _score(score, decimal_comma) if score else math.nan
        except InputError as cause:
            options.on_problem(InputError.at(file, f"row {number}", cause))
        else:
            yield TableRow(file, number, image, subject, predicate, object_, splits[split], value)


def _check_cells(cells: tuple[str, ...], overflows: bool) -> None:
    image, subject, predicate, object_, _, score = cells
    if overflows:
        raise InputError("has more cells than the header; quote a cell that holds the separator")
    if not _SPREADSHEET_ERRORS.isdisjoint(cells):
        raise InputError(f"holds the spreadsheet error {min(_SPREADSHEET_ERRORS & set(cells))}")
    if not image:
        raise InputError("the image is empty; every row names its photo, even if the last one did")
    if image == UNUSED and not (subject or object_ or score):
        return
    if (predicate or object_ or score) and not (subject and predicate and object_):
        raise InputError(f"the {COLUMNS[cells.index('')]} is empty")


def _split(text: str) -> str:
    split = standard_split(text)
    if split and split not in SPLITS:  # such a photo would be neither trained on nor scored
        raise InputError.unknown("split", text, SPLITS)
    return split


def _score(text: str, decimal_comma: bool) -> float:
    if not decimal_comma and _MAYBE_THOUSANDS.fullmatch(text):
        raise InputError(f"the comma in the score {text!r} is ambiguous; use a decimal point")
    number = text.replace("\N{MINUS SIGN}", "-").replace(",", ".")
    try:
        value = float(number[:-1]) / 100 if number.endswith("%") else float(number)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"the score {text!r} is not a plain number")
    return value
