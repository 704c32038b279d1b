"""The project's JSON Lines format: one scene a line, after an optional header."""

import codecs
import sys
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import FileIO
from itertools import chain, count
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import msgspec

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.jsonl_records import (
    VERSION,
    Header,
    SceneRecord,
    Versioned,
    check_record,
    relative_to,
    to_graph,
    to_record,
)
from lfsgg_core.datasets.limits import MAX_NAME, MAX_RECORD_BYTES, RECORD_TOO_LONG, check_names
from lfsgg_core.datasets.records import decode
from lfsgg_core.errors import InputError, OnProblem, refuse
from lfsgg_core.files import atomic_path
from lfsgg_core.graph import SceneGraph, split_instance
from lfsgg_core.scene_ids import ABSENT, SceneIds
from lfsgg_core.vocabulary import Hierarchy, LabelIds, Vocabulary, label_key

_SCENE = msgspec.json.Decoder(SceneRecord, strict=False)  # takes "0.9" for 0.9, and 1.0 for 1
_HEADER = msgspec.json.Decoder(Header)
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_VERSION = msgspec.json.Decoder(Versioned)


def read_jsonl(path: str | PathLike[str], on_problem: OnProblem = refuse) -> Graphs:
    """Check every line now, and keep only where it is: a scene is decoded when it is asked for."""
    return read_jsonl_files({Path(path): None}, on_problem)


def read_jsonl_files(splits: Mapping[Path, str | None], on_problem: OnProblem) -> Graphs:
    """Several files as one dataset. A scene that names no split takes its file's."""
    index = _Index()
    for path, split in splits.items():
        index.start_file(path, split)
        for number, offset, line in _lines(path, on_problem):
            try:
                index.add(number, offset, line)
            except _NewerVersionError as cause:
                raise InputError.at(path, f"line {number}", cause) from None
            except InputError as cause:
                on_problem(InputError.at(path, f"line {number}", cause))
    return index.finish()


def write_jsonl(graphs: Iterable[SceneGraph], path: str | PathLike[str]) -> None:
    """Write scene by scene. The file appears only when it is whole, and holds only valid lines."""
    relative = relative_to(Path(path).parent)
    scenes = iter(graphs)
    if isinstance(graphs, Graphs):
        vocabulary = graphs.vocabulary
    elif (first := next(scenes, None)) is not None:
        vocabulary, scenes = first.vocabulary, chain([first], scenes)
    else:
        vocabulary = Vocabulary((), ())
    header = Header(VERSION, vocabulary.classes, vocabulary.predicates, vocabulary.hierarchy)
    encode = msgspec.json.Encoder(enc_hook=dict, order="deterministic").encode
    written: set[str | int] = set()
    checked = None
    with atomic_path(Path(path)) as scratch, scratch.open("wb") as file:
        file.write(encode(header) + b"\n")
        for position, graph in enumerate(scenes):
            try:
                if graph.vocabulary is not checked:
                    checked = graph.vocabulary
                    check_names(checked.classes, checked.predicates)
                record = to_record(graph, relative)
                record.id = graph.id or str(position)
                check_record(record)
                if record.id in written:
                    raise InputError("an earlier scene has the same id")
                if len(line := encode(record) + b"\n") > MAX_RECORD_BYTES:
                    raise InputError(RECORD_TOO_LONG)
            except InputError as cause:
                raise InputError.at(path, f"scene {graph.id!r}", cause) from None
            written.add(record.id)
            file.write(line)


class _NewerVersionError(InputError):
    """Unlike a bad line, this makes the rest of the file unreadable."""


class _File(NamedTuple):
    name: Path  # as it was given
    folder: Path  # resolved
    path: str  # within `folder`
    split: str | None
    start: int  # the position of its first scene


class _Index:
    """Where each good scene is. No file stays open, so threads and forked workers share nothing."""

    def __init__(self) -> None:
        self.files: list[_File] = []
        self.classes, self.predicates = LabelIds(), LabelIds()
        self.hierarchy: Hierarchy | None = None
        self.ids, self.line_numbers = SceneIds(), array("I")
        self.splits: list[str | None] = []
        self.offsets, self.lengths, self.checksums = array("Q"), array("I"), array("I")

    def start_file(self, name: Path, split: str | None) -> None:
        folder = name.parent.resolve()
        self.files.append(_File(name, folder, str(folder / name.name), split, len(self.ids)))
        self.has_header = False

    def add(self, number: int, offset: int, line: bytes) -> None:
        try:
            record = decode(_SCENE, line)
        except InputError:
            # A header may also stand further down, where two files were joined with `cat`.
            fields = decode(_FIELDS, line)
            if "version" not in fields or fields.keys() & {"id", "objects", "relations"}:
                raise
            self._add_header(line)
            return
        scene_id = str(record.id)
        try:
            if (earlier := self.ids.find(scene_id)) != ABSENT:
                file = self._file_of(earlier)
                of_file = "" if file is self.files[-1] else f" of {file.name}"
                raise InputError(f"line {self.line_numbers[earlier]}{of_file} has the same id")
            check_record(record)
            self._learn(
                [item.label for item in record.objects],
                [relation.predicate for relation in record.relations],
            )
        except InputError as cause:
            raise InputError(f"scene {scene_id[:MAX_NAME]!r}: {cause}") from None
        self.ids.append(scene_id)
        self.line_numbers.append(number)
        split = label_key(record.split or "")
        self.splits.append(sys.intern(split) if split else self.files[-1].split)
        self.offsets.append(offset)
        self.lengths.append(len(line))
        self.checksums.append(crc32(line))

    def _add_header(self, line: bytes) -> None:
        if (version := decode(_VERSION, line).version) > VERSION:
            raise _NewerVersionError(
                f"format version {version} is newer than version {VERSION}; upgrade lfsgg"
            )
        header, self.has_header = decode(_HEADER, line), True
        self._learn(header.classes, header.predicates)
        self.hierarchy = self.hierarchy or header.hierarchy

    def _learn(self, classes: Sequence[str], predicates: Sequence[str]) -> None:
        if self.classes.keys() >= set(classes) and self.predicates.keys() >= set(predicates):
            return
        check_names(classes, predicates)
        for name in classes:
            # A header says that the names are exact; without one, `man#2` is a man, as in a table.
            plain = name if self.has_header else split_instance(name)[0]
            self.classes.setdefault(name, self.classes[plain])
        for name in predicates:
            self.predicates[name]

    def finish(self) -> Graphs:
        self.vocabulary = Vocabulary(
            tuple(self.classes.names), tuple(self.predicates.names), self.hierarchy
        )
        return Graphs(self.vocabulary, self.ids, self.splits, self.load, str(self.files[0].name))

    def load(self, position: int) -> SceneGraph:
        file = self._file_of(position)
        with FileIO(file.path) as stream:
            stream.seek(self.offsets[position])
            line = stream.read(self.lengths[position])
        if crc32(line) != self.checksums[position]:
            raise InputError(f"{file.name}: the file changed after it was opened; read it again")
        record = decode(_SCENE, line)
        record.split = self.splits[position]
        return to_graph(record, self.vocabulary, self.classes, self.predicates, file.folder)

    def _file_of(self, position: int) -> _File:
        return self.files[bisect_right(self.files, position, key=attrgetter("start")) - 1]


def _lines(path: Path, on_problem: OnProblem) -> Iterator[tuple[int, int, bytes]]:
    """The number, byte offset and content of each line that is not blank."""
    with path.open("rb", buffering=2**18) as file:
        if not file.seekable():
            raise InputError(f"{path}: this is a pipe, and scenes are read twice; save it first")
        if file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            raise InputError(f"{path}: the file is UTF-16; save it as UTF-8")
        end = file.seek(0)
        for number in count(1):
            if not (line := file.readline(MAX_RECORD_BYTES + 1)):
                return
            if len(line) > MAX_RECORD_BYTES:
                on_problem(InputError.at(path, f"line {number}", RECORD_TOO_LONG))
                while line and not line.endswith(b"\n"):
                    line = file.readline(MAX_RECORD_BYTES)
                end = file.tell()
                continue
            end += len(line)
            line = line.removeprefix(codecs.BOM_UTF8)
            if line and not line.isspace():
                yield number, end - len(line), line
