"""How much input the readers take. docs/limits.md lists these for users."""

import mmap
import sys
from collections.abc import Sequence
from pathlib import Path

from lfsgg_core.errors import InputError

MAX_OBJECTS = 10_000  # in one scene
MAX_RELATIONS = 1_000_000  # likewise; every predicate of every pair of 80 boxes is 316,000
MAX_NAME = 1_000  # characters of a label or an id
MAX_RECORD_BYTES = 64 * 2**20  # JSON that is decoded at once
MAX_CSV_LINE_BYTES = 128 * 2**10
MAX_NUMBERS = 100_000_000  # in one HDF5 or Parquet file; VG150 has 8 million

NAME_TOO_LONG = f"is over the limit of {MAX_NAME:,} characters"
RECORD_TOO_LONG = f"longer than the limit of {MAX_RECORD_BYTES >> 20} MiB"
TOO_DEEP = f"nested more than the limit of about {sys.getrecursionlimit():,} levels"


def scene_excess(scene_id: str, objects: int, relations: int) -> str | None:
    """Why a scene is too large, if it is."""
    if objects > MAX_OBJECTS:
        return f"{objects:,} objects are over the limit of {MAX_OBJECTS:,}"
    if relations > MAX_RELATIONS:
        return f"{relations:,} relations are over the limit of {MAX_RELATIONS:,}"
    return f"the id {NAME_TOO_LONG}" if len(scene_id) > MAX_NAME else None


def check_names(classes: Sequence[str], predicates: Sequence[str]) -> None:
    for kind, names in ("label", classes), ("predicate", predicates):
        if not all(map(str.strip, names)):
            raise InputError(f"a {kind} is empty")
        if max(map(len, names), default=0) > MAX_NAME:
            raise InputError(f"a {kind} {NAME_TOO_LONG}")


def check_numbers(file: object, count: int) -> None:
    """Compressed arrays can be far larger than their file, so count before reading them."""
    if count > MAX_NUMBERS:
        raise InputError(f"{file}: {count:,} numbers are over the limit of {MAX_NUMBERS:,}")


def check_csv_lines(file: Path) -> None:
    """A CSV parser makes an object of every cell in a line before its caller can object."""
    if file.stat().st_size <= MAX_CSV_LINE_BYTES:
        return
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as text:
        start = 0
        while (end := start + MAX_CSV_LINE_BYTES + 1) <= len(text):
            last_break = max(text.rfind(b"\n", start, end), text.rfind(b"\r", start, end))
            if last_break < 0:
                line = text[:start].count(b"\n") + 1
                cause = f"longer than the limit of {MAX_CSV_LINE_BYTES >> 10} KiB"
                raise InputError.at(file, f"line {line}", cause)
            start = last_break + 1
