"""A triplet table's header, and the escape that keeps a cell from running as a formula."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import islice

from lfsgg_core.errors import InputError

REQUIRED = ("image", "subject", "predicate", "object")
OPTIONAL = ("split", "score")
COLUMNS = REQUIRED + OPTIONAL
UNUSED = "(unused)"  # stands for the image in a row that only names a predicate
HEADER_WITHIN = 50  # rows

Row = tuple[int, list[str]]  # its number as a spreadsheet shows it, and its cells

# Letters only, and the likeliest first.
_TITLES = {
    "image": (
        *("image", "images", "filename", "file", "imagefile", "imagename", "imagepath", "photo"),
        *("picture", "img", "imageid"),
    ),
    "subject": ("subject", "subjects"),
    "predicate": ("predicate", "predicates", "relation", "relationship"),
    "object": ("object", "objects"),
    "split": ("split", "splits", "subset"),
    "score": ("score", "scores", "confidence", "probability"),
}
_FORMULA = re.compile(r"'*[=+\-@]")


def find_columns(cells: Sequence[str]) -> dict[str, int]:
    """The position of each column that this row would name as a header."""
    titles = [_letters(cell) for cell in cells]
    return {
        column: titles.index(title)
        for column, spellings in _TITLES.items()
        if (title := next((one for one in spellings if one in titles), None))
    }


def header_likeness(rows: Iterable[Row]) -> int:
    """The most required columns that one of the first rows names."""
    top = islice(rows, HEADER_WITHIN)
    return max((len(find_columns(cells).keys() & REQUIRED) for _, cells in top), default=0)


def check_header(cells: Sequence[str]) -> None:
    """Refuse a header with which a column would be lost."""
    titles, columns = [_letters(cell) for cell in cells], find_columns(cells)
    for column, position in columns.items():
        if titles.count(titles[position]) > 1:
            raise InputError(f"two columns are called {column!r}")
    for column in COLUMNS:
        others = [
            title for position, title in enumerate(titles) if position not in columns.values()
        ]
        if column not in columns and (near := get_close_matches(column, others, 1, cutoff=0.8)):
            raise InputError(
                f"the column {cells[titles.index(near[0])]!r} may mean {column!r}; rename it"
            )
    if lacking := [column for column in REQUIRED if column not in columns]:
        raise InputError(f"no column is called {lacking[0]!r}; a table needs {', '.join(REQUIRED)}")


def escape(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _letters(cell: str) -> str:
    return "".join(filter(str.isalnum, cell.casefold()))
