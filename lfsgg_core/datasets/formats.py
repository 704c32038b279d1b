"""Recognising a dataset's format from its path."""

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path

import msgspec

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.photos import PHOTO_SUFFIXES, is_photo, visible_entries
from lfsgg_core.datasets.records import load_outline, top_level_keys
from lfsgg_core.datasets.splits import SPLITS, standard_split
from lfsgg_core.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


@dataclass(frozen=True)
class Format:
    name: str
    module: str  # has `read(files, options) -> Graphs`
    patterns: tuple[str, ...] = ()  # the publisher's file names, in lower case
    keys: tuple[str, ...] = ()  # top-level keys that identify a JSON file of any name
    suffixes: tuple[str, ...] = ()  # those that identify a file of any name
    one_file: bool = False  # a dataset is never divided among files

    def read(self, files: list[Path], options: ReadOptions) -> Graphs:
        return import_module(f"lfsgg_core.datasets.{self.module}").read(files, options)

    def claims(self, file: Path) -> bool:
        return any(fnmatchcase(file.name.lower(), pattern) for pattern in self.patterns)


PARQUET = Format(
    "COCO style (Parquet)", "readers.coco_parquet", ("*-of-*.parquet",), suffixes=(".parquet",)
)
# Where one folder holds two of these, the first wins: VG150 is often kept beside raw Visual Genome.
PUBLISHED = (
    Format("VG150", "readers.vg150", ("vg-sgg*.h5",), suffixes=(".h5", ".hdf5")),
    Format(
        "4D-OR",
        "readers.or_4d",
        tuple(f"relationships_{split}.json" for split in ("train", "validation", "test")),
        keys=("scans",),
    ),
    Format("Open Images (PySGG)", "readers.pysgg", ("vrd-*-anno.json",)),
    Format(
        "Open Images",
        "readers.open_images",
        ("*-annotations-vrd.csv", "*-train-vrd.csv", "*-validation-vrd.csv", "*-test-vrd.csv"),
    ),
    Format("GQA", "readers.gqa", ("*scenegraphs.json",)),
    Format(
        "Visual Genome", "readers.visual_genome", ("relationships.json", "relationships_v1*.json")
    ),
    Format(
        "VRD",
        "readers.vrd",
        tuple(f"annotations_{split}.json" for split in SPLITS),
    ),
    Format("PSG", "readers.psg", ("psg.json",), keys=("data", "predicate_classes"), one_file=True),
    Format("COCO style", "readers.coco", ("*.coco.json",), keys=("images", "annotations")),
    Format(
        "Scene-Graph-Benchmark", "readers.sg_benchmark", ("custom_prediction*.json",), one_file=True
    ),
    Format("SGBench", "readers.sgbench", keys=("version", "images"), one_file=True),
    PARQUET,
)
JSON_LINES = Format("JSON Lines", "readers.json_lines", suffixes=(".jsonl", ".ndjson"))
TABLE = Format("triplet table", "tables.reading", suffixes=TABLE_SUFFIXES)
PHOTOS = Format("photos", "readers.bare_photos", suffixes=PHOTO_SUFFIXES)

# Publishers put annotations one level down; any other subfolder may be another dataset.
_ANNOTATION_FOLDERS = ("annotations", "json_dataset", "data", "scenegraphs", "psg", *SPLITS)
_PICKLES = (".pytorch", ".pth", ".pt", ".pkl", ".pickle")


def recognise(path: Path) -> tuple[Format, list[Path]]:
    """The format of a file or folder, and the annotation files to read."""
    if path.is_dir():
        found, files = _recognise_folder(path)
        if found.one_file and len(files) > 1:
            raise _several_datasets(path, files)
        return found, files
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if recognised := _format_of(path):
        return recognised, [path]
    if path.suffix.lower() in _PICKLES:
        raise InputError(
            f"{path}: a pickle can run code, so it is never opened; "
            "save the graphs as JSON Lines where they were made"
        )
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".txt"):
        raise InputError(f"{path}: save the table as {', '.join(TABLE_SUFFIXES)}")
    _check_syntax([path])
    raise InputError(f"{path}: not a known format; {_known_formats()}")


def check_target(path: Path) -> None:
    """Refuse a name that no format is written to."""
    if path.suffix.lower() not in (".jsonl", *TABLE_SUFFIXES):
        raise InputError(f"{path}: the name must end in .jsonl, {', '.join(TABLE_SUFFIXES)}")


def _format_of(file: Path) -> Format | None:
    if file.suffix.lower() == ".json":
        # Keys before names: annotations_train.json is VRD's name, and a natural one for COCO style.
        keys = top_level_keys(file)
        for candidate in PUBLISHED:
            if candidate.keys and keys.issuperset(candidate.keys):
                return candidate
    for candidate in (*PUBLISHED, JSON_LINES, TABLE, PHOTOS):
        if candidate.claims(file) or file.suffix.lower() in candidate.suffixes:
            return candidate
    return None


def _recognise_folder(folder: Path) -> tuple[Format, list[Path]]:
    here = _annotation_files(folder)
    below = [
        file
        for entry in visible_entries(folder)
        if entry.is_dir() and standard_split(entry.name.lower()) in _ANNOTATION_FOLDERS
        for file in _annotation_files(Path(entry))
    ]
    for published in PUBLISHED:
        if files := [file for file in here + below if published.claims(file)]:
            return _format_of(files[0]) or published, _by_split(files)
    for files in (here, below):
        if found := _one_dataset(folder, files):
            return found
    _check_syntax(here + below)
    if any(is_photo(entry.name) for entry in visible_entries(folder)):
        return PHOTOS, [folder]
    raise InputError(f"{folder}: holds no dataset and no photos; {_known_formats()}")


def _annotation_files(folder: Path) -> list[Path]:
    entries = visible_entries(folder)
    others = (Path(entry) for entry in entries if not is_photo(entry.name))
    return [file for file in others if file.is_file()]


def _one_dataset(folder: Path, files: list[Path]) -> tuple[Format, list[Path]] | None:
    """The files with names of the user's choosing: one file, or one for each split."""
    formats = {file: found for file in files if (found := _format_of(file))}
    if len(formats) > 1 and TABLE in formats.values():
        from lfsgg_core.datasets.tables.reading import has_triplet_header

        formats = {
            file: found
            for file, found in formats.items()
            if found is not TABLE or has_triplet_header(file)
        } or formats
    if not formats:
        return None
    found = next(iter(formats.values()))
    splits = {split_in_name(file) for file in formats} - {None}
    if len(formats) > 1 and (len(splits) < len(formats) or len(set(formats.values())) > 1):
        raise _several_datasets(folder, formats)
    return found, _by_split(list(formats))


def _several_datasets(folder: Path, files: Iterable[Path]) -> InputError:
    names = ", ".join(str(file.relative_to(folder)) for file in files)
    return InputError(f"{folder}: holds several datasets ({names}); give the path of one")


def _by_split(files: list[Path]) -> list[Path]:
    return sorted(files, key=lambda file: (*SPLITS, None).index(split_in_name(file)))


def split_in_name(file: Path) -> str | None:
    """The split that a file's name states, or else its folder's."""
    words = "".join(letter if letter.isalnum() else " " for letter in file.stem).split()
    stated = {standard_split(word) for word in words} & set(SPLITS)
    stated = stated or {standard_split(file.absolute().parent.name)} & set(SPLITS)
    return stated.pop() if len(stated) == 1 else None


def _check_syntax(files: list[Path]) -> None:
    """A JSON file may be unrecognised only because it is broken, which is the thing to say."""
    for file in files:
        if file.suffix.lower() == ".json":
            load_outline(file, msgspec.Raw)


def _known_formats() -> str:
    own = [f"{one.name} ({', '.join(one.suffixes)})" for one in (JSON_LINES, TABLE)]
    return "these are read: " + ", ".join([*own, *(one.name for one in PUBLISHED)])
