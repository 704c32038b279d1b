"""A table file as a header and rows of text, whatever program saved it."""

import codecs
import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.tables.columns import REQUIRED, check_header, find_columns, unescape
from lfsgg_core.errors import InputError, OnProblem

MAX_TEXT_BYTES = 512 * 2**20
MAX_WORKBOOK_BYTES = 128 * 2**20  # unpacked; about 500,000 rows
MAX_SHEET_CELLS = 10_000_000
HEADER_WITHIN = 50  # rows

Row = tuple[int, list[str]]  # its number as a spreadsheet shows it, and its cells

_DELIMITERS = ",;\t|"
_ENCODINGS = ["utf-8", "windows-1252"]  # tried in turn, after a byte-order mark


class NoHeaderError(InputError):
    """The file is some other table, and not a faulty table of triplets."""


def open_table(file: Path, options: ReadOptions) -> tuple[list[str], Iterator[Row]]:
    """The header and the rows below it. Titles and notes may stand above it."""
    rows = (
        _sheet_rows(file, options) if file.suffix.lower() == ".xlsx" else _text_rows(file, options)
    )
    top = list(islice(rows, HEADER_WITHIN))
    position = _header_position(top)
    if position is None:
        needed = f"no header in the first {HEADER_WITHIN} rows; a table needs {', '.join(REQUIRED)}"
        raise NoHeaderError(f"{file}: {needed if top else 'the table is empty'}")
    number, header = top[position]
    try:
        check_header(header)
    except InputError as cause:
        raise InputError.at(file, f"row {number}", cause) from None
    needed_cells = [find_columns(header)[column] for column in REQUIRED]
    for number, cells in top[:position]:
        if all(position < len(cells) and cells[position] for position in needed_cells):
            options.on_problem(InputError.at(file, f"row {number}", "stands above the header"))

    def below() -> Iterator[Row]:
        yield from top[position + 1 :]
        yield from rows

    return header, below()


def _header_position(rows: list[Row]) -> int | None:
    likeness = [_header_likeness([row]) for row in rows]
    return likeness.index(max(likeness)) if rows and max(likeness) >= 2 else None


def _header_likeness(rows: Iterator[Row] | list[Row]) -> int:
    """The most required columns that one of the first rows names."""
    top = islice(rows, HEADER_WITHIN)
    return max((len(find_columns(cells).keys() & REQUIRED) for _, cells in top), default=0)


def _text_rows(file: Path, options: ReadOptions) -> Iterator[Row]:
    if file.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{file}: over the limit of {MAX_TEXT_BYTES >> 20} MiB; use JSON Lines")
    text = _decode(file, options.encoding)
    start = text[: csv.field_size_limit()]
    delimiter = max(
        _DELIMITERS, key=lambda one: _header_likeness(_split(file, start, one, lambda _: None))
    )
    return _split(file, text, delimiter, options.on_problem)


def _decode(file: Path, encoding: str | None) -> str:
    from bs4.dammit import UnicodeDammit

    content = file.read_bytes()
    if content in (b"", codecs.BOM_UTF8):
        return ""  # UnicodeDammit would log a failure
    if content.startswith(b"PK\x03\x04"):
        raise InputError(f"{file}: this is a workbook; give it a name that ends in .xlsx")
    if encoding is not None:
        try:
            return content.decode(encoding)
        except (UnicodeError, LookupError) as error:
            raise InputError(f"{file}: --encoding {encoding}: {error}") from None
    decoded = UnicodeDammit(content, user_encodings=_ENCODINGS)
    text, found = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if not found.startswith(("utf", *_ENCODINGS)) or "\0" in text:
        raise InputError(f"{file}: neither UTF-8 nor Windows-1252; name its --encoding")
    return text


def _split(file: Path, text: str, delimiter: str, on_problem: OnProblem) -> Iterator[Row]:
    lines = io.StringIO(text.removesuffix("\x1a"), newline=None)
    number, unclosed = 0, "a quotation mark is never closed, so the rows below it became one cell"
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    last_line, escaped = 0, "'" in text
    try:
        for number, cells in enumerate(reader, start=1):
            several_lines, last_line = reader.line_num > last_line + 1, reader.line_num
            if several_lines and any(_holds_rows(cell, delimiter) for cell in cells):
                on_problem(InputError.at(file, f"row {number}", unclosed))
            else:
                stripped = map(str.strip, cells)
                yield number, list(map(unescape, stripped) if escaped else stripped)
    except csv.Error as error:
        raise InputError.at(file, f"row {number + 1}", f"{error}; perhaps {unclosed}") from None


def _holds_rows(cell: str, delimiter: str) -> bool:
    return "\n" in cell and cell.count(delimiter) >= len(REQUIRED) - 1


def _sheet_rows(file: Path, options: ReadOptions) -> Iterator[Row]:
    sheets = {sheet.title: sheet for sheet in _load_workbook(file).worksheets}
    if options.sheet is not None:
        if options.sheet not in sheets:
            raise InputError(f"{file}: {InputError.unknown('sheet', options.sheet, sheets)}")
        sheets = {options.sheet: sheets[options.sheet]}
    likeness = {
        name: _header_likeness(_cells(sheet, HEADER_WITHIN)) for name, sheet in sheets.items()
    }
    tables = [name for name in sheets if likeness[name] == len(REQUIRED)]
    if len(tables) > 1:
        names = ", ".join(map(repr, tables))
        raise InputError(f"{file}: the sheets {names} each hold a table; choose with --sheet")
    sheet = sheets[max(sheets, key=likeness.__getitem__)]
    if sheet.max_row * sheet.max_column > MAX_SHEET_CELLS:
        raise InputError(
            f"{file}: {sheet.dimensions} is over the limit of {MAX_SHEET_CELLS:,} cells"
        )
    # A cell merged downwards says the same of each row; one merged across is a title.
    for merged in [area for area in sheet.merged_cells.ranges if area.min_col == area.max_col]:
        value = sheet.cell(merged.min_row, merged.min_col).value
        sheet.unmerge_cells(merged.coord)
        for row in range(merged.min_row + 1, merged.max_row + 1):
            sheet.cell(row, merged.min_col, value)
    return _cells(sheet, sheet.max_row)


def _load_workbook(file: Path) -> Any:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(file) as archive:
            size = sum(
                item.file_size for item in archive.infolist() if item.filename.endswith(".xml")
            )
        if size <= MAX_WORKBOOK_BYTES:
            with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
                return load_workbook(file, data_only=True, keep_links=False)
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, SyntaxError) as error:
        raise InputError(
            f"{file}: not an Excel workbook, or one with a password ({error})"
        ) from None
    raise InputError(
        f"{file}: over the limit of {MAX_WORKBOOK_BYTES >> 20} MiB unpacked; save it as CSV"
    )


def _cells(sheet: Any, last_row: int) -> Iterator[Row]:
    rows = sheet.iter_rows(max_row=min(last_row, sheet.max_row), values_only=True)
    return enumerate(([_text(value) for value in values] for values in rows), start=1)


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()
