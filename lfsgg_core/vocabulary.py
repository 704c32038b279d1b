"""The names behind label ids, and their super-categories."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

PREDICATE_GROUPS = ("geometric", "possessive", "semantic")


def label_key(name: str) -> str:
    """What two spellings of one label share: case, stray spaces and accent encoding are ignored."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


@dataclass(frozen=True)
class Hierarchy:
    """Super-categories by name. A predicate has exactly one; a class has any number."""

    predicates: Mapping[str, str]
    classes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Vocabulary:
    """Class and predicate names. An id is a position, and there is no background entry."""

    classes: tuple[str, ...]
    predicates: tuple[str, ...]
    hierarchy: Hierarchy | None = field(default=None, compare=False, repr=False)

    def class_ids(self, names: Iterable[str]) -> NDArray[np.int32]:
        """The id of each name, or -1 where this vocabulary lacks it."""
        return _look_up(self._class_index, names)

    def predicate_ids(self, names: Iterable[str]) -> NDArray[np.int32]:
        """The id of each name, or -1 where this vocabulary lacks it."""
        return _look_up(self._predicate_index, names)

    @cached_property
    def _class_index(self) -> dict[str, int]:
        return _index(self.classes)

    @cached_property
    def _predicate_index(self) -> dict[str, int]:
        return _index(self.predicates)


class LabelIds(dict[str, int]):
    """Gives each new label the next id when it is first looked up; `names` keeps that spelling."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        super().__init__()
        self.names: list[str] = []
        self._by_key: dict[str, int] = {}
        for name in names:
            self[name]

    def __missing__(self, name: str) -> int:
        label = self._by_key.setdefault(label_key(name), len(self.names))
        if label == len(self.names):
            self.names.append(" ".join(name.split()))
        self[name] = label
        return label


def _index(names: Sequence[str]) -> dict[str, int]:
    # Reversed, so that the first of two equal names wins.
    return {label_key(name): label for label, name in reversed(list(enumerate(names)))}


def _look_up(index: Mapping[str, int], names: Iterable[str]) -> NDArray[np.int32]:
    return np.array([index.get(label_key(name), -1) for name in names], dtype=np.int32)
