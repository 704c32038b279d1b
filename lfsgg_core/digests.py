"""Short names for all that a result depends on, so that it is made once and is never stale."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import msgspec

from lfsgg_core.collection import Graphs
from lfsgg_core.files import atomic_path, cache_folder

_PACKAGE = Path(__file__).parent
_SOURCES = {".py", ".so", ".pyd", ".toml", ".json", ".j2", ".css", ".js", ".html"}
# What decides a model's weights and predictions. A change elsewhere, to a plot say, keeps them.
MODEL_CODE = ("models", "training", "matching", "datasets/images.py")


def digest(*parts: object) -> str:
    """Of anything that JSON can hold."""
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:12]


def files_digest(paths: Iterable[Path]) -> str:
    """Of the files' contents, in order. A missing file counts too."""
    total = hashlib.sha256()
    for path in paths:
        if path.is_file():
            with path.open("rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
        total.update(b"|")
    return total.hexdigest()[:12]


@cache
def code_digest(*parts: str) -> str:
    """Of some files and folders of the package, or of all of it."""
    roots = [_PACKAGE / part for part in parts] or [_PACKAGE]
    paths = sorted(path for root in roots for path in (root, *root.rglob("*")))
    return files_digest(path for path in paths if path.suffix in _SOURCES)


def scenes_digest(scenes: Graphs) -> str:
    """Of the scenes' annotations and pictures, wherever they are stored."""
    total = hashlib.sha256(msgspec.json.encode(scenes.vocabulary, order="deterministic"))
    pictures: list[Path] = []
    for scene in scenes:
        frame = scene.size, scene.fractional_boxes, scene.boxes_ignore_exif
        total.update(repr((scene.id, scene.split, len(scene.images), frame)).encode())
        for array in (scene.labels, scene.relations, scene.boxes, scene.scores):
            total.update(b"|" if array is None else array.tobytes() + b"|")
        pictures += filter(None, (*scene.images, scene.depth))
    return digest(total.hexdigest(), _pictures_digest(pictures))


def _pictures_digest(paths: list[Path]) -> str:
    """The files are read again only when one has been touched."""
    touched = hashlib.sha256()
    for path in filter(Path.is_file, paths):
        stat = path.stat()
        touched.update(repr((path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)).encode())
    remembered = cache_folder() / "digests" / digest(touched.hexdigest(), len(paths))
    if not remembered.exists():
        with atomic_path(remembered) as scratch:
            scratch.write_text(files_digest(paths))
    return remembered.read_text()
