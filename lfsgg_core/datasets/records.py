"""JSON files, decoded a record at a time so that one bad record does not hide the next."""

import codecs
import mmap
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from lfsgg_core.datasets.limits import MAX_RECORD_BYTES, RECORD_TOO_LONG, TOO_DEEP
from lfsgg_core.errors import InputError, OnProblem

Index = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Side = Annotated[int, msgspec.Meta(gt=0, lt=2**31)]
Name = Annotated[str, msgspec.Meta(pattern=r"\S")]
Box = tuple[float, float, float, float]

_Record = TypeVar("_Record")


def decode(decoder: msgspec.json.Decoder[_Record], text: bytes | msgspec.Raw) -> _Record:
    """One record. The error gives only the cause."""
    if len(text) > MAX_RECORD_BYTES:
        raise InputError(RECORD_TOO_LONG)
    return _decode(decoder, text)


def load_json(file: Path, shape: Any) -> Any:
    """A file that is one record, such as a list of names. Numbers in quotes count as numbers."""
    if file.is_file() and file.stat().st_size > MAX_RECORD_BYTES:
        raise InputError(f"{file}: {RECORD_TOO_LONG}")
    return load_outline(file, shape)


def load_outline(file: Path, shape: Any) -> Any:
    """A file of any size, as a `shape` that leaves each record `Raw`."""
    try:
        return _decode(msgspec.json.Decoder(shape, strict=False), _mapped(file))
    except InputError as cause:
        raise InputError(f"{file}: {cause}") from None


def top_level_keys(file: Path) -> set[str]:
    """The keys of a JSON object; none for a list or for a broken file."""
    try:
        return set(load_outline(file, dict[str, msgspec.Raw]))
    except InputError:
        return set()


def decode_each(
    file: Path,
    raws: Iterable[tuple[Any, msgspec.Raw]],
    shape: type[_Record],
    on_problem: OnProblem,
    kind: str = "entry",
) -> Iterator[tuple[Any, _Record]]:
    """Each (key, record) that fits `shape`."""
    decoder = msgspec.json.Decoder(shape, strict=False)
    for key, raw in raws:
        try:
            record = decode(decoder, raw)
        except InputError as cause:
            on_problem(InputError.at(file, f"{kind} {key!r}", cause))
        else:
            yield key, record


def list_records(file: Path, shape: type[_Record], on_problem: OnProblem) -> Iterator[_Record]:
    """The records of a file that is one list."""
    raws = enumerate(load_outline(file, list[msgspec.Raw]), start=1)
    return (record for _, record in decode_each(file, raws, shape, on_problem))


def keyed_records(
    file: Path, shape: type[_Record], on_problem: OnProblem
) -> Iterator[tuple[str, _Record]]:
    """The records of a file that maps scene ids to them."""
    raws = load_outline(file, dict[str, msgspec.Raw]).items()
    return decode_each(file, raws, shape, on_problem, "scene")


def _decode(decoder: msgspec.json.Decoder[_Record], text: Any) -> _Record:
    try:
        return decoder.decode(text)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        place = re.search(r"\(byte (\d+)\)", str(error))
        start = int(place[1]) if place else len(text)
        found = bytes(text[start : start + 20]).decode(errors="replace").strip()
        near = f" at {found!r}" if found else ""
        raise InputError(f"{error}{near}; expected one whole JSON value, in UTF-8") from None
    except RecursionError:
        raise InputError(TOO_DEEP) from None


def _mapped(file: Path) -> memoryview:
    # Mapped, since Visual Genome's files are most of a gigabyte.
    if not file.is_file():
        raise InputError("this file is needed, and is missing")
    if not file.stat().st_size:
        raise InputError("the file is empty")
    with file.open("rb") as stream:
        content = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
    return content[len(codecs.BOM_UTF8) :] if content[:3] == codecs.BOM_UTF8 else content
