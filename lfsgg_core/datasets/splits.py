"""Train, validation and test splits."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import blake2b

from lfsgg_core.collection import Graphs

SPLITS = TRAIN, VAL, TEST = "train", "val", "test"
HELD_OUT_SHARE = 0.1  # for each of validation and test

_SPELLINGS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validate", "validation", "dev"), VAL),
    **dict.fromkeys(("test", "testing"), TEST),
}


def standard_split(name: str) -> str:
    """`Validation` is `val`. A name of the user's own stays as it is."""
    return _SPELLINGS.get(name.strip().casefold(), name.strip())


def with_standard_split_names(graphs: Graphs) -> Graphs:
    renamed = {name: standard_split(name) or None for name in graphs.split_names}
    if all(old == new for old, new in renamed.items()):
        return graphs
    return _assign(graphs, [None if old is None else renamed[old] for old in graphs.splits])


def with_splits(graphs: Graphs, seed: int = 0) -> Graphs:
    """Fill in the splits that are missing, from the training scenes and those without a split.

    A scene's split depends only on the seed and its id, so adding scenes moves none, and a few
    scenes may give no `val` or `test`. Training is never left empty to fill those. A dataset with
    nothing to train on but a validation split has that divided; a given `test` is never touched.
    """
    graphs = with_standard_split_names(graphs)
    sources = {None, TRAIN} if {None, TRAIN} & set(graphs.splits) else {VAL}
    missing = {VAL, TEST} - (set(graphs.split_names) - sources)
    pool = [position for position, split in enumerate(graphs.splits) if split in sources]
    drawn = [_draw(graphs.ids[position], seed) for position in pool]
    drawn = [split if split in missing else TRAIN for split in drawn]
    if TRAIN not in drawn:
        drawn = [TRAIN] * len(pool)
    splits = list(graphs.splits)
    for position, split in zip(pool, drawn, strict=True):
        splits[position] = split
    return _assign(graphs, splits)


def training_scenes(graphs: Graphs) -> Graphs:
    """What statistics may be taken from: `train`, else all that is not `test`."""
    if TRAIN in graphs.split_names:
        return graphs.split(TRAIN)
    return graphs.select([index for index, split in enumerate(graphs.splits) if split != TEST])


def _draw(scene_id: str, seed: int) -> str:
    digest = blake2b(f"{seed}:{scene_id}".encode(errors="replace"), digest_size=8).digest()
    share = int.from_bytes(digest) / 2**64
    return TEST if share < HELD_OUT_SHARE else VAL if share < 2 * HELD_OUT_SHARE else TRAIN


def _assign(graphs: Graphs, splits: Sequence[str | None]) -> Graphs:
    return replace(
        graphs, splits=splits, load=lambda index: replace(graphs.load(index), split=splits[index])
    )
