"""Finding a scene's photo on disk."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PureWindowsPath

from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.errors import InputError
from lfsgg_core.vocabulary import label_key

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif")


def visible_entries(folder: Path) -> list[os.DirEntry[str]]:
    """A folder's entries by name, without hidden files and Office's lock files."""
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if not entry.name.startswith((".", "~$"))]
    return sorted(visible, key=lambda entry: entry.name)


def is_photo(name: str) -> bool:
    return name.lower().endswith(PHOTO_SUFFIXES)


def photo_stem(name: str) -> str:
    """The name without a photo's suffix; `take.1` has none."""
    return name.rpartition(".")[0] if is_photo(name) else name


def plain_name(name: str) -> str:
    """The last part of a path from an archive, so that it cannot lead out of a folder."""
    last = PureWindowsPath(name).name  # splits at either kind of slash
    if not last.strip(".") or "\0" in last:
        raise InputError(f"{name!r} is not the name of a file")
    return last


def is_file(path: str | Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises for a name that is too long)


class PhotoFinder:
    """Looks for a name in the first of `folders` as it is written, and then in all of them.

    The second look ignores letter case, and then the suffix, but accepts only a single match.
    A photo that is not found gets the path where it was expected.
    """

    def __init__(self, folders: Iterable[Path], options: ReadOptions) -> None:
        if options.images is not None:
            given = Path(options.images).expanduser()
            if not given.is_dir():
                raise InputError(f"{given}: --images must name a folder")
            folders = [given, *subfolders(given)]
        candidates = [folder.absolute() for folder in folders]
        self.folders = [f for f in candidates if os.access(f, os.R_OK | os.X_OK) and f.is_dir()]
        self.home = (self.folders or candidates)[0]

    def __call__(self, name: str) -> Path:
        return (self.folders and self.locate(name)) or self.expected(name)

    def expected(self, name: str) -> Path:
        return self.home / name.replace("\\", "/")

    def locate(self, name: str) -> Path | None:
        name = name.replace("\\", "/")
        # Strings, since making a Path takes longer than looking for the file.
        if is_file(os.path.join(self.home, name)):  # noqa: PTH118
            return self.home / name
        file_name = label_key(name.rpartition("/")[2])
        found = self._listing.get(file_name) or self._listing.get(photo_stem(file_name), [])
        if "/" in name and len(found) > 1:
            folder = self.expected(name).parent.name
            found = [path for path in found if Path(path).parent.name == folder]
        elif len(found) > 1:
            found = [path for path in found if Path(path).parent == self.home]
        return Path(found[0]) if len(found) == 1 else None

    @cached_property
    def _listing(self) -> dict[str, list[str]]:
        listing: dict[str, list[str]] = {}
        for folder in {folder.resolve(): folder for folder in reversed(self.folders)}.values():
            for entry in visible_entries(folder):
                if is_photo(entry.name):
                    file_name = label_key(entry.name)
                    listing.setdefault(file_name, []).append(entry.path)
                    listing.setdefault(photo_stem(file_name), []).append(entry.path)
        return listing


def subfolders(folder: Path) -> list[Path]:
    return [Path(entry) for entry in visible_entries(folder) if entry.is_dir()]


def usual_folders(file: Path, *names: str) -> list[Path]:
    """The named folders beside an annotation file, and beside the folder that holds it."""
    folder = file.absolute().parent
    return [root / name for root in (folder, folder.parent) for name in names]
