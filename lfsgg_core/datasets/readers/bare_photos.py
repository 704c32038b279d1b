"""One photo, or a folder of them, without annotations: empty graphs named after the files."""

from pathlib import Path

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.flat import Scene, SceneCollector
from lfsgg_core.datasets.options import ReadOptions
from lfsgg_core.datasets.photos import is_photo, visible_entries


def read(files: list[Path], options: ReadOptions) -> Graphs:
    if files[0].is_dir():
        entries = (entry for entry in visible_entries(files[0]) if not entry.is_dir())
        files = [Path(entry) for entry in entries if is_photo(entry.name)]
    collector = SceneCollector()
    for photo in files:
        collector.add(Scene(photo.name, photo.absolute()), labels=[], relations=[])
    return collector.flat().graphs([], [], lambda scene: (scene.file,), options.on_problem)
