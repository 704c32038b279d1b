"""Stack: several scenes laid end to end, so that one NumPy call serves them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.graph import OBJECT, PREDICATE, SUBJECT, SceneGraph

RowOrder = Callable[[SceneGraph], NDArray[np.intp]]


@dataclass(frozen=True, eq=False)
class Stack:
    """The N objects and R relations of S scenes. Relations are grouped by scene."""

    graphs: Sequence[SceneGraph]  # [S] as they were given: for ids, sizes and messages
    labels: NDArray[np.int32]  # [N]
    object_starts: NDArray[np.intp]  # [S + 1]
    relations: NDArray[np.int32]  # [R, 3] the object indices count from each scene's start
    scene: NDArray[np.intp]  # [R] the scene of each relation
    rows: NDArray[np.intp]  # [R] its row in that scene's graph

    @classmethod
    def of(cls, graphs: Sequence[SceneGraph], order: RowOrder | None = None) -> "Stack":
        """`order` gives the relation rows to take from each graph; by default all, as they are."""
        if order is None:
            rows = [np.arange(len(graph.relations)) for graph in graphs]
        else:
            rows = [order(graph) for graph in graphs]
        taken = [graph.relations.take(row, axis=0) for graph, row in zip(graphs, rows, strict=True)]
        relations = np.concatenate(taken, dtype=np.int32)
        scene = np.arange(len(graphs)).repeat([len(row) for row in rows])
        labels = np.concatenate([graph.labels for graph in graphs], dtype=np.int32)
        object_starts = np.cumsum([0] + [len(graph.labels) for graph in graphs])
        return cls(graphs, labels, object_starts, relations, scene, np.concatenate(rows))

    def __len__(self) -> int:
        return len(self.graphs)

    @cached_property
    def relation_starts(self) -> NDArray[np.intp]:
        """[S + 1]"""
        return np.searchsorted(self.scene, np.arange(len(self) + 1))

    @cached_property
    def ranks(self) -> NDArray[np.intp]:
        """[R] each relation's place within its scene, from 0."""
        return np.arange(len(self.scene)) - self.relation_starts[self.scene]

    @cached_property
    def subjects(self) -> NDArray[np.intp]:
        """[R] indices into `labels`."""
        return self.object_starts[self.scene] + self.relations[:, SUBJECT]

    @cached_property
    def objects(self) -> NDArray[np.intp]:
        """[R] indices into `labels`."""
        return self.object_starts[self.scene] + self.relations[:, OBJECT]

    @property
    def predicates(self) -> NDArray[np.int32]:
        """[R]"""
        return self.relations[:, PREDICATE]

    def pair_keys(self) -> NDArray[np.intp]:
        """[R] a number that the relations of one ordered pair share."""
        return self.subjects * len(self.labels) + self.objects

    def class_triplets(self) -> NDArray[np.int32]:
        """[R, 3] subject class, predicate, object class."""
        columns = self.labels[self.subjects], self.predicates, self.labels[self.objects]
        return np.stack(columns, axis=1)

    def select(self, keep: NDArray[np.bool_] | NDArray[np.intp]) -> "Stack":
        """Keep some relations, given by a mask or by indices that leave them grouped by scene."""
        kept = np.flatnonzero(keep) if keep.dtype == bool else keep
        relations = self.relations.take(kept, axis=0)
        return replace(self, relations=relations, scene=self.scene[kept], rows=self.rows[kept])

    def distinct(self) -> "Stack":
        """Keep the first of each repeated relation."""
        keys = self.pair_keys() * (int(self.predicates.max(initial=0)) + 1) + self.predicates
        if np.diff(np.sort(keys)).all():  # the usual case, and far quicker to tell
            return self
        return self.select(occurrence(keys) == 0)

    def top(self, k: int) -> "Stack":
        """Keep the first `k` relations of each scene."""
        return self.select(self.ranks < k)


def occurrence(keys: NDArray[np.integer]) -> NDArray[np.intp]:
    """[R] how many times each key has appeared before."""
    order = np.argsort(keys, kind="stable")
    places = np.arange(len(keys))
    is_new = np.diff(keys[order], prepend=0) != 0
    earlier = np.empty_like(places)
    earlier[order] = places - np.maximum.accumulate(places * is_new)
    return earlier
