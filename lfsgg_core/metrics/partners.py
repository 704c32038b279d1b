"""Finding each true scene's prediction by its id, or by another spelling of the same photo."""

from collections import defaultdict
from collections.abc import Iterator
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

    def fits(self, other: "_Name") -> bool:
        """Either may leave out the suffix or outer folders, but they must not disagree."""
        suffixes = {self.suffix, other.suffix} - {""}
        folders = zip(self.folders, other.folders, strict=False)
        return self.stem == other.stem and len(suffixes) < 2 and all(a == b for a, b in folders)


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
    strays: dict[str, list[int]] = defaultdict(list)
    is_stray = np.ones(len(ids), dtype=bool)
    is_stray[partners[partners != ABSENT]] = False
    for stray in np.flatnonzero(is_stray).tolist():
        strays[_Name.of(ids[stray]).stem].append(stray)
    for truth, scene_id in enumerate(truths.ids if strays else ()):
        own, taken = _Name.of(scene_id), partners[truth] != ABSENT
        for stray in strays.get(own.stem, ()):
            name = _Name.of(ids[stray])
            # Beside a prediction for `7.jpg`, one for `june/7.jpg` is of another photo.
            if own.fits(name) and not (taken and own.folders != name.folders):
                yield truth, stray
        for photo in () if taken or own.stem in strays else truths.load(truth).images[:1]:
            own = _Name.of(photo.as_posix())
            for stray in strays.get(own.stem, ()):
                if (name := _Name.of(ids[stray])).suffix and own.fits(name):
                    yield truth, stray
