"""Decoding a dataset's photos before training starts, once for as long as they stay the same."""

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.checks import refuse_bad_photos
from lfsgg_core.digests import scenes_digest
from lfsgg_core.files import cache_folder


def refuse_bad_photos_once(dataset: Graphs, *splits: str, progress: bool = True) -> None:
    """Check these splits, or all, but for those that have passed before."""
    folder = cache_folder() / "sound"
    names = [name for name in dataset.split_names if not splits or name in splits]
    marks = {name: folder / scenes_digest(dataset.split(name)) for name in names}
    unchecked = {name for name, mark in marks.items() if not mark.exists()}
    chosen = (position for position, split in enumerate(dataset.splits) if split in unchecked)
    refuse_bad_photos(dataset.select(chosen), progress=progress)
    folder.mkdir(parents=True, exist_ok=True)
    for name in unchecked:
        marks[name].touch()
