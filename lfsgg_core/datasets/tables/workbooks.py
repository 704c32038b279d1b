"""An Excel workbook's table, as rows of text."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import column_index_from_string

from lfsgg_core.datasets.tables.columns import REQUIRED, Row, header_likeness
from lfsgg_core.errors import InputError

MAX_WORKBOOK_BYTES = 128 * 2**20  # unpacked; about 500,000 rows
MAX_SHEET_CELLS = 10_000_000

_MERGED_DOWNWARDS = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):\1(\d+)"')
_DAMAGED = (zipfile.BadZipFile, zlib.error, LookupError, ValueError, TypeError, SyntaxError)


def sheet_rows(file: Path, name: str | None) -> Iterator[Row]:
    """The rows of the sheet with this name, or else of the one that holds triplets."""
    try:
        _check_size(file)
        # Unless it only reads, openpyxl makes an object of every cell in a merged range.
        with (
            warnings.catch_warnings(action="ignore"),  # about styles, which are not read
            closing(load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book,
        ):
            sheet = _choose(book.worksheets, name)
            return iter([row for row in _rows(sheet, _merged_downwards(sheet)) if row[1]])
    except InputError as cause:
        raise InputError(f"{file}: {cause}") from None
    except _DAMAGED as error:
        raise InputError(
            f"{file}: not an Excel workbook, or one with a password ({error})"
        ) from None


def _check_size(file: Path) -> None:
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
    # Pasted photos are never read.
    size = sum(item.file_size for item in members if not item.filename.startswith("xl/media/"))
    if size > MAX_WORKBOOK_BYTES:
        raise InputError(
            f"over the limit of {MAX_WORKBOOK_BYTES >> 20} MiB unpacked; save it as CSV"
        )


def _choose(worksheets: list[Any], name: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in worksheets}
    if name is not None:
        if name not in sheets:
            raise InputError.unknown("sheet", name, sheets)
        return sheets[name]
    likeness = {title: header_likeness(_rows(sheet, {})) for title, sheet in sheets.items()}
    tables = [title for title in sheets if likeness[title] == len(REQUIRED)]
    if len(tables) > 1:
        titles = ", ".join(map(repr, tables))
        raise InputError(f"the sheets {titles} each hold a table; choose with --sheet")
    return sheets[max(sheets, key=likeness.__getitem__)]


def _merged_downwards(sheet: Any) -> dict[int, dict[int, int]]:
    """The last row of each merged cell, by its first row and its column's position."""
    merged: dict[int, dict[int, int]] = {}
    with sheet._get_source() as source:  # a read-only sheet has no `merged_cells`
        for column, first, last in _MERGED_DOWNWARDS.findall(source.read()):
            position = column_index_from_string(column.decode()) - 1
            merged.setdefault(int(first), {})[position] = int(last)
    return merged


def _rows(sheet: Any, merged: dict[int, dict[int, int]]) -> Iterator[Row]:
    """A cell merged downwards says the same of each row; one merged across is a title."""
    sheet.reset_dimensions()  # some programs state them wrongly
    above: list[str] = []
    last_rows: dict[int, int] = {}
    seen = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        cells = [_text(value) for value in values]
        last_rows = {column: last for column, last in last_rows.items() if number <= last}
        for column in last_rows:
            cells += [""] * (column + 1 - len(cells))
            cells[column] = above[column] if column < len(above) else ""
        last_rows |= merged.get(number, {})
        if (seen := seen + max(len(cells), 1)) > MAX_SHEET_CELLS:
            raise InputError(
                f"sheet {sheet.title!r} is over the limit of {MAX_SHEET_CELLS:,} cells"
            )
        yield number, cells
        above = cells


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()
