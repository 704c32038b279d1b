"""Decoding a dataset's photos before training starts, once for as long as they stay the same."""

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.checks import refuse_bad_photos
from lfsgg_core.digests import scenes_digest
from lfsgg_core.files import cache_folder


def refuse_bad_photos_once(dataset: Graphs, *splits: str, progress: bool = True) -> None:
    """Check these splits, or all, but for those that have passed before."""
    folder = cache_folder() / "sound"
    parts = (dataset.split(name) for name in dataset.split_names if not splits or name in splits)
    marks = {folder / scenes_digest(part): part for part in parts}
    unchecked = {mark: part for mark, part in marks.items() if not mark.exists()}
    refuse_bad_photos(*unchecked.values(), progress=progress)
    folder.mkdir(parents=True, exist_ok=True)
    for mark in unchecked:
        mark.touch()
