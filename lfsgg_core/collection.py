"""Graphs: a sequence of scenes that are indexed by id and built only when asked for."""

from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import overload

from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph
from lfsgg_core.scene_ids import SceneIds
from lfsgg_core.vocabulary import LabelIds, Vocabulary


@dataclass(frozen=True, eq=False, repr=False)
class Graphs(Sequence[SceneGraph]):
    """Scenes that share one vocabulary. `graphs[3]` is by position and `graphs["7.jpg"]` by id."""

    vocabulary: Vocabulary
    ids: Sequence[str]
    splits: Sequence[str | None]
    load: Callable[[int], SceneGraph]
    source: str = "graphs"  # what error messages call it: usually the path

    @classmethod
    def of(cls, graphs: Iterable[SceneGraph], source: str = "graphs") -> "Graphs":
        """Collect graphs in memory under one vocabulary. One without an id gets its position."""
        if isinstance(graphs, Graphs):
            return graphs
        scenes = list(graphs)
        vocabulary = _joint_vocabulary([scene.vocabulary for scene in scenes])
        scenes = [
            replace(scene.in_vocabulary(vocabulary), id=scene.id or str(position))
            for position, scene in enumerate(scenes)
        ]
        ids = [scene.id for scene in scenes]
        if len(set(ids)) < len(ids):
            raise InputError(
                f"{source}: two scenes have the id {Counter(ids).most_common(1)[0][0]!r}"
            )
        return cls(vocabulary, ids, [scene.split for scene in scenes], scenes.__getitem__, source)

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[SceneGraph]:
        return map(self.load, range(len(self)))

    def __contains__(self, key: object) -> bool:
        """Whether a scene has this id."""
        return (key.id if isinstance(key, SceneGraph) else key) in self.positions

    @overload
    def __getitem__(self, key: int | str) -> SceneGraph: ...
    @overload
    def __getitem__(self, key: slice) -> "Graphs": ...
    def __getitem__(self, key: int | str | slice) -> "SceneGraph | Graphs":
        if isinstance(key, slice):
            return self.select(range(len(self))[key])
        if not isinstance(key, str):
            return self.load(range(len(self))[key])
        if key not in self.positions:
            raise InputError(f"{self.source}: no scene has the id {key!r}")
        return self.load(self.positions[key])

    @cached_property
    def positions(self) -> dict[str, int]:
        return {scene_id: position for position, scene_id in enumerate(self.ids)}

    @cached_property
    def split_names(self) -> tuple[str, ...]:
        return tuple(name for name in dict.fromkeys(self.splits) if name is not None)

    def select(self, positions: Iterable[int]) -> "Graphs":
        chosen = array("q", positions)
        return replace(
            self,
            ids=SceneIds(self.ids[position] for position in chosen),
            splits=[self.splits[position] for position in chosen],
            load=lambda index: self.load(chosen[index]),
        )

    def without(self, positions: Collection[int]) -> "Graphs":
        return self.select(p for p in range(len(self)) if p not in positions) if positions else self

    def split(self, name: str) -> "Graphs":
        """The scenes of one split, usually `train`, `val` or `test`."""
        if name not in self.split_names:
            raise InputError(
                f"{self.source}: {InputError.unknown('split', name, self.split_names)}"
            )
        return self.select(index for index, split in enumerate(self.splits) if split == name)

    def map(
        self, change: Callable[[SceneGraph], SceneGraph], vocabulary: Vocabulary | None = None
    ) -> "Graphs":
        """Apply `change` to each scene as it is loaded. It must keep the id and the split."""
        return replace(
            self,
            vocabulary=vocabulary or self.vocabulary,
            load=lambda index: change(self.load(index)),
        )

    def __repr__(self) -> str:
        return (
            f"Graphs({len(self)} scenes, {len(self.vocabulary.classes)} classes, "
            f"{len(self.vocabulary.predicates)} predicates)"
        )


def _joint_vocabulary(vocabularies: Sequence[Vocabulary]) -> Vocabulary:
    distinct = list({id(vocabulary): vocabulary for vocabulary in vocabularies}.values())
    if distinct and all(vocabulary == distinct[0] for vocabulary in distinct):
        return distinct[0]
    classes = LabelIds(name for vocabulary in distinct for name in vocabulary.classes)
    predicates = LabelIds(name for vocabulary in distinct for name in vocabulary.predicates)
    return Vocabulary(tuple(classes.names), tuple(predicates.names))
