"""JSON files, decoded a record at a time so that one bad record does not hide the next."""

import codecs
import mmap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from lfsgg_core.errors import InputError, OnProblem

Index = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Side = Annotated[int, msgspec.Meta(gt=0, lt=2**31)]
Name = Annotated[str, msgspec.Meta(pattern=r"\S")]
Box = tuple[float, float, float, float]

_Record = TypeVar("_Record")
_UNDECODABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def load_json(file: Path, shape: Any) -> Any:
    """The whole file as `shape`. Numbers in quotes count as numbers."""
    if not file.is_file():
        raise InputError(f"{file}: this file is needed, and is missing")
    try:
        return msgspec.json.decode(_mapped(file), type=shape, strict=False)
    except _UNDECODABLE as error:
        raise InputError(f"{file}: {error}") from None


def top_level_keys(file: Path) -> set[str]:
    """The keys of a JSON object; none for a list or for a broken file."""
    try:
        return set(load_json(file, dict[str, msgspec.Raw]))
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
    decode = msgspec.json.Decoder(shape, strict=False).decode
    for key, raw in raws:
        try:
            record = decode(raw)
        except _UNDECODABLE as error:
            on_problem(InputError.at(file, f"{kind} {key!r}", error))
        else:
            yield key, record


def list_records(file: Path, shape: type[_Record], on_problem: OnProblem) -> Iterator[_Record]:
    """The records of a file that is one list."""
    raws = enumerate(load_json(file, list[msgspec.Raw]), start=1)
    return (record for _, record in decode_each(file, raws, shape, on_problem))


def keyed_records(
    file: Path, shape: type[_Record], on_problem: OnProblem
) -> Iterator[tuple[str, _Record]]:
    """The records of a file that maps scene ids to them."""
    raws = load_json(file, dict[str, msgspec.Raw]).items()
    return decode_each(file, raws, shape, on_problem, "scene")


def _mapped(file: Path) -> memoryview:
    # Mapped, since Visual Genome's files are most of a gigabyte.
    if not file.stat().st_size:
        raise InputError(f"{file}: the file is empty")
    with file.open("rb") as stream:
        content = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
    return content[len(codecs.BOM_UTF8) :] if content[:3] == codecs.BOM_UTF8 else content
