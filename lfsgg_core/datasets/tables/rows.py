"""The rows of triplet tables, each checked by itself, as columns of numbers."""

import math
import re
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.datasets.formats import split_in_name
from lfsgg_core.datasets.limits import MAX_NAME, NAME_TOO_LONG
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.splits import SPLITS, standard_split
from lfsgg_core.datasets.tables.columns import COLUMNS, REQUIRED, UNUSED, find_columns
from lfsgg_core.datasets.tables.sheets import open_table
from lfsgg_core.errors import InputError

EMPTY = 0  # the number of the empty text

_FIELDS = ("file", "number", *REQUIRED, "split")
_SPREADSHEET_ERRORS = {"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!"}
_MARKDOWN = re.compile(r":?---[-:]*|```")  # a rule or a closing fence
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Rows:
    """R rows. Each is a relation; with only a subject, an object; with neither, just a scene."""

    files: list[Path]
    texts: list[str]  # each distinct cell once
    cells: NDArray[np.int32]  # [R, _FIELDS] positions in `files` and `texts`, and the row's number
    scores: NDArray[np.float64]  # [R] NaN where there is none

    def __getitem__(self, field: str) -> NDArray[np.int32]:
        return self.cells[:, _FIELDS.index(field)]

    def select(self, kept: NDArray[np.bool_]) -> "Rows":
        return replace(self, cells=self.cells[kept], scores=self.scores[kept])

    def text(self, row: int, field: str) -> str:
        return self.texts[self[field][row]]

    def first_rows(self, *fields: str) -> dict[str, int]:
        """Each text in these columns with the first row that has it, in the order of the rows."""
        cells = np.column_stack([self[field] for field in fields]).ravel()
        places = np.sort(np.unique(cells, return_index=True)[1])
        pairs = zip(cells[places].tolist(), (places // len(fields)).tolist(), strict=True)
        return {self.texts[cell]: row for cell, row in pairs if cell != EMPTY}

    def look_up(self, values: Mapping[str, int], *fields: str) -> NDArray[np.int64]:
        """[fields, R] the value of each cell's text, or -1."""
        by_text = np.array([values.get(text, -1) for text in self.texts], dtype=np.int64)
        return np.stack([by_text[self[field]] for field in fields])

    def problem(self, row: int, cause: str) -> InputError:
        return InputError.at(self.files[self["file"][row]], f"row {self['number'][row]}", cause)


def read_rows(files: list[Path], options: ReadOptions) -> Rows:
    """The sound rows. Among several files, a row that names no split takes its file's."""
    texts, cells, scores = _Texts(), array("i"), array("d")
    ambiguous: dict[int, str] = {}
    for index, file in enumerate(files):
        default_split = (split_in_name(file) or "") if len(files) > 1 else ""
        with_comma = {}
        for number, triplet, split, score in _checked_rows(file, texts, options):
            try:
                split, value = _split(split), _score(score) if score else math.nan
            except InputError as cause:
                options.on_problem(InputError.at(file, f"row {number}", cause))
                continue
            if "," in score:
                with_comma[len(scores)] = score
            cells.extend((index, number, *triplet, texts[split or default_split]))
            scores.append(value)
        # A score such as 0,5 shows that the file's commas are decimal.
        if all(map(_MAYBE_THOUSANDS.fullmatch, with_comma.values())):
            ambiguous |= with_comma
    rows = Rows(files, list(texts), np.asarray(cells).reshape(-1, len(_FIELDS)), np.asarray(scores))
    for row, score in ambiguous.items():
        doubt = f"the comma in the score {score!r} is ambiguous; use a decimal point"
        options.on_problem(rows.problem(row, doubt))
    return rows.select(~np.isin(np.arange(len(scores)), list(ambiguous))) if ambiguous else rows


class _Texts(dict[str, int]):
    """Numbers each text when it is first looked up, and notes those that no plain triplet has."""

    def __init__(self) -> None:
        super().__init__({"": EMPTY})
        self.doubtful = {EMPTY}

    def __missing__(self, text: str) -> int:
        self[text] = number = len(self)
        is_title = text[: len("subject")].lower() == "subject"
        if is_title or text in _SPREADSHEET_ERRORS or len(text) > MAX_NAME or _MARKDOWN.match(text):
            self.doubtful.add(number)
        return number


def _checked_rows(
    file: Path, texts: _Texts, options: ReadOptions
) -> Iterator[tuple[int, tuple[int, ...], str, str]]:
    """Each row's number, the numbers of its required cells, and its split and score as written."""
    header, rows = open_table(file, options)
    columns = find_columns(header)
    width = max(position for position, title in enumerate(header) if title) + 1
    pick = itemgetter(*(columns.get(column, width) for column in COLUMNS))
    padding = [""] * (width + 1)
    for number, cells in rows:
        image, subject, predicate, object_, split, score = picked = pick(cells[:width] + padding)
        triplet = texts[image], texts[subject], texts[predicate], texts[object_]
        if len(cells) > width or not texts.doubtful.isdisjoint(triplet):
            if _is_filler(cells, subject):
                continue
            if cause := _fault(picked, overflows=any(cells[width:])):
                options.on_problem(InputError.at(file, f"row {number}", cause))
                continue
        yield number, triplet, split, score


def _is_filler(cells: list[str], subject: str) -> bool:
    """Whether a row is empty, Markdown's, or the header again where two tables were joined."""
    if subject.lower().startswith("subject"):
        return find_columns(cells).keys() >= set(REQUIRED)
    return not any(cells) or bool(_MARKDOWN.fullmatch("".join(cells)))


def _fault(cells: tuple[str, ...], *, overflows: bool) -> str | None:
    image, subject, predicate, object_, _, score = cells
    if overflows:
        return "has more cells than the header; quote a cell that holds the separator"
    if not _SPREADSHEET_ERRORS.isdisjoint(cells):
        return f"holds the spreadsheet error {min(_SPREADSHEET_ERRORS & set(cells))}"
    if max(map(len, cells)) > MAX_NAME:
        return f"a cell {NAME_TOO_LONG}"
    if not image:
        return "the image is empty; every row names its photo, even if the last one did"
    if image == UNUSED and not (subject or object_ or score):
        return None
    if (predicate or object_ or score) and not (subject and predicate and object_):
        return f"the {COLUMNS[cells.index('')]} is empty"
    return None


@lru_cache(maxsize=64)
def _split(text: str) -> str:
    split = standard_split(text)
    if split and split not in SPLITS:  # such a photo would be neither trained on nor scored
        raise InputError.unknown("split", text, SPLITS)
    return split


def _score(text: str) -> float:
    number = text.replace("\N{MINUS SIGN}", "-").replace(",", ".")
    try:
        value = float(number[:-1]) / 100 if number.endswith("%") else float(number)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"the score {text!r} is not a plain number")
    return value
