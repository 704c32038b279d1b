"""Which pairs of a batch an optimiser step learns from, and what is true of them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lfsgg_core.graph import SceneGraph
from lfsgg_core.models.pairs import ordered_pairs


class Tally(NamedTuple):
    """What the losses of some pairs are means over."""

    related: float
    unrelated: float
    predicates: NDArray[np.intp]  # [predicates] the relations that have each

    @classmethod
    def total(cls, tallies: Iterable["Tally"]) -> "Tally":
        return cls(*map(sum, zip(*tallies, strict=True)))  # type: ignore[arg-type]


class Targets(NamedTuple):
    """P ordered pairs and the R true relations among them. A pair may have several."""

    pairs: Tensor  # [P, 2] subject and object, counted through the whole batch
    related: Tensor  # [P] bool
    weights: Tensor  # [P] how many pairs each stands for
    rows: Tensor  # [R] each relation's pair
    predicates: Tensor  # [R]

    @classmethod
    def of(cls, graphs: Sequence[SceneGraph], most_unrelated: int = 0) -> "Targets":
        """Every pair, or the related ones and a random `most_unrelated` others of each scene."""
        rng = np.random.default_rng(int(torch.randint(2**62, ())))
        scenes, first_object, first_pair = [], 0, 0
        for graph in graphs:
            pairs, related, weights, rows, predicates = _of_scene(graph, most_unrelated, rng)
            scenes.append((pairs + first_object, related, weights, rows + first_pair, predicates))
            first_object, first_pair = first_object + len(graph.labels), first_pair + len(pairs)
        return cls(*(torch.from_numpy(np.concatenate(x)) for x in zip(*scenes, strict=True)))

    def to(self, device: torch.device) -> "Targets":
        return Targets(*(tensor.to(device) for tensor in self))

    def tally(self, predicates: int) -> Tally:
        relations = np.bincount(self.predicates.numpy(), minlength=predicates)
        return Tally(float(self.related.sum()), float(self.weights[~self.related].sum()), relations)

    def select(self, kept: Tensor) -> "Targets":
        """Only the pairs where `kept` [P] is true."""
        own = kept[self.rows]
        rows = (kept.cumsum(0) - 1)[self.rows[own]]
        return Targets(
            self.pairs[kept], self.related[kept], self.weights[kept], rows, self.predicates[own]
        )


def dynamic_batches(targets: Targets, graphs: Sequence[SceneGraph]) -> list[tuple[Targets, int]]:
    """Algorithm 1: step k has every scene's pairs of its k-th largest object with a larger one.

    With each comes the number of scenes that have so many objects.
    """
    ranks = torch.from_numpy(np.concatenate([_size_ranks(graph) for graph in graphs]))
    steps = ranks[targets.pairs].amax(1)
    counts = np.array([len(graph.labels) for graph in graphs])
    return [(targets.select(steps == k), int((counts > k).sum())) for k in steps.unique().tolist()]


def _of_scene(
    graph: SceneGraph, most_unrelated: int, rng: np.random.Generator
) -> tuple[NDArray[np.generic], ...]:
    pairs = ordered_pairs(graph)
    row_of = np.full((len(graph.labels),) * 2, -1)
    row_of[pairs[:, 0], pairs[:, 1]] = np.arange(len(pairs))
    subjects, predicates, objects = graph.relations.T
    rows = row_of[subjects, objects]
    rows, predicates = rows[rows >= 0], predicates[rows >= 0]  # a loop has no pair

    related, weights = np.zeros(len(pairs), bool), np.ones(len(pairs), np.float32)
    related[rows] = True
    unrelated = np.flatnonzero(~related)
    if 0 < most_unrelated < len(unrelated):
        weights[unrelated] = 0
        weights[rng.permutation(unrelated)[:most_unrelated]] = len(unrelated) / most_unrelated
    kept = weights > 0
    rows = (kept.cumsum() - 1)[rows]
    return pairs[kept], related[kept], weights[kept], rows, predicates.astype(np.int64)


def _size_ranks(graph: SceneGraph) -> NDArray[np.intp]:
    assert graph.boxes is not None
    areas = (graph.boxes[:, 2:] - graph.boxes[:, :2]).prod(axis=1)
    return np.argsort(-areas, kind="stable").argsort()
