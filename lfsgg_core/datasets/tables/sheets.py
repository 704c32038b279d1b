"""A table file as a header and rows of text, whatever program saved it."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from lfsgg_core.datasets.limits import check_csv_lines
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.tables.columns import (
    HEADER_WITHIN,
    REQUIRED,
    Row,
    check_header,
    find_columns,
    header_likeness,
    unescape,
)
from lfsgg_core.errors import InputError, OnProblem

MAX_TEXT_BYTES = 512 * 2**20

_DELIMITERS = ",;\t|"
_ENCODINGS = ["utf-8", "windows-1252"]  # tried in turn, after a byte-order mark
# Western text has no long run of accented letters, and nothing that reads as an accent in UTF-8.
_NOT_WINDOWS_1252 = re.compile(rb"[\x80-\xff]{3}|[\xc2\xc3][\x80-\xbf]")


class NoHeaderError(InputError):
    """The file is some other table, and not a faulty table of triplets."""


def open_table(file: Path, options: ReadOptions) -> tuple[list[str], Iterator[Row]]:
    """The header and the rows below it. Titles and notes may stand above it."""
    if file.suffix.lower() == ".xlsx":
        from lfsgg_core.datasets.tables.workbooks import sheet_rows

        rows = sheet_rows(file, options.sheet)
    else:
        rows = _text_rows(file, options)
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
    return header, chain(top[position + 1 :], rows)


def _header_position(rows: list[Row]) -> int | None:
    likeness = [header_likeness([row]) for row in rows]
    return likeness.index(max(likeness)) if rows and max(likeness) >= 2 else None


def _text_rows(file: Path, options: ReadOptions) -> Iterator[Row]:
    if file.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{file}: over the limit of {MAX_TEXT_BYTES >> 20} MiB; use JSON Lines")
    check_csv_lines(file)
    text = _decode(file, options.encoding)
    start = text[: csv.field_size_limit()]
    delimiter = max(
        _DELIMITERS, key=lambda one: header_likeness(_split(file, start, one, lambda _: None))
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
    is_western = found == "windows-1252" and not _NOT_WINDOWS_1252.search(content)
    if not (found.startswith("utf") or is_western) or "\0" in text:
        raise InputError(f"{file}: not plain text in UTF-8 or Windows-1252; name its --encoding")
    return text


def _split(file: Path, text: str, delimiter: str, on_problem: OnProblem) -> Iterator[Row]:
    # StringIO would take four bytes a character.
    lines = io.TextIOWrapper(io.BytesIO(text.removesuffix("\x1a").encode()), encoding="utf-8")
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
