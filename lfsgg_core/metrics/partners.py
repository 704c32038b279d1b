"""Finding each true scene's prediction by its id, or by another spelling of the same photo."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.photos import photo_stem
from lfsgg_core.errors import InputError
from lfsgg_core.scene_ids import ABSENT, SceneIds
from lfsgg_core.vocabulary import label_key


class _Name(NamedTuple):
    folders: tuple[str, ...]  # the nearest first
    stem: str
    suffix: str

    @classmethod
    def of(cls, text: str) -> "_Name":
        *folders, file = PurePosixPath(label_key(text).replace("\\", "/")).parts or ("",)
        stem = photo_stem(file)
        return cls(tuple(reversed(folders)), stem, file[len(stem) :])


_Index = dict[tuple[str, tuple[str, ...]], list[tuple[int, _Name]]]


class _Strays:
    """Predictions whose ids are no true scene's, indexed so that a look-up does not scan them."""

    def __init__(self) -> None:
        self.stems: set[str] = set()
        # By stem and folders: those with just these folders, and those that may name outer ones.
        self._just: _Index = defaultdict(list)
        self._or_more: _Index = defaultdict(list)

    def add(self, position: int, name: _Name) -> None:
        self.stems.add(name.stem)
        self._just[name.stem, name.folders].append((position, name))
        for depth in range(len(name.folders) + 1):
            self._or_more[name.stem, name.folders[:depth]].append((position, name))

    def fitting(self, own: _Name) -> Iterator[tuple[int, _Name]]:
        """Either name may leave out the suffix or outer folders, but they must not disagree."""
        keys = [(own.stem, own.folders[:depth]) for depth in range(len(own.folders))]
        fewer = (stray for key in keys for stray in self._just.get(key, ()))
        for position, name in chain(self._or_more.get((own.stem, own.folders), ()), fewer):
            if len({own.suffix, name.suffix} - {""}) < 2:
                yield position, name


def find_partners(truths: Graphs, predictions: Graphs) -> tuple[NDArray[np.int32], int]:
    """[truths] each one's position in `predictions` or ABSENT, and how many ids are respelt."""
    if truths.ids == predictions.ids:
        return np.arange(len(truths), dtype=np.int32), 0
    ids = predictions.ids if isinstance(predictions.ids, SceneIds) else SceneIds(predictions.ids)
    partners = np.fromiter(map(ids.find, truths.ids), np.int32, len(truths))
    exact = partners != ABSENT
    owners: dict[int, int] = {}
    for truth, stray in _respellings(truths, ids, partners.copy()):
        if (owner := owners.setdefault(stray, truth)) != truth:
            cause = f"may be the true scene {truths.ids[owner]!r} or {truths.ids[truth]!r}"
            raise InputError.at(predictions.source, f"scene {ids[stray]!r}", cause)
        if (rival := partners[truth]) not in (ABSENT, stray):
            cause = f"this and {ids[rival]!r} both name the true scene {truths.ids[truth]!r}"
            raise InputError.at(predictions.source, f"scene {ids[stray]!r}", cause)
        partners[truth] = stray
    return partners, int(np.count_nonzero(partners[~exact] != ABSENT))


def _respellings(
    truths: Graphs, ids: SceneIds, partners: NDArray[np.int32]
) -> Iterator[tuple[int, int]]:
    """Each (truth, prediction) where an id that is no true scene's fits one's id or photo."""
    strays, is_stray = _Strays(), np.ones(len(ids), dtype=bool)
    is_stray[partners[partners != ABSENT]] = False
    for stray in np.flatnonzero(is_stray).tolist():
        strays.add(stray, _Name.of(ids[stray]))
    for truth, scene_id in enumerate(truths.ids if strays.stems else ()):
        own, taken = _Name.of(scene_id), partners[truth] != ABSENT
        for stray, name in strays.fitting(own):
            # Beside a prediction for `7.jpg`, one for `june/7.jpg` is of another photo.
            if not taken or own.folders == name.folders:
                yield truth, stray
        for photo in () if taken or own.stem in strays.stems else truths.load(truth).images[:1]:
            for stray, name in strays.fitting(_Name.of(photo.as_posix())):
                if name.suffix:
                    yield truth, stray
