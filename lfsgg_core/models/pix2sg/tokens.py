"""Graphs to token sequences and back."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.graph import SceneGraph
from lfsgg_core.vocabulary import Vocabulary

# A quintuple's slots. Arrays of quintuples hold plain class, instance and predicate ids.
SUBJECT_CLASS, SUBJECT_ID, OBJECT_CLASS, OBJECT_ID, PREDICATE_SLOT = range(5)
SLOTS = 5

Quintuples = NDArray[np.int64]  # [n, 5]


@dataclass(frozen=True)
class Tokens:
    """One id space: classes, end, instance ids, predicates, noise, start.

    End follows the classes so that all that may open a quintuple is one slice of the logits.
    """

    vocabulary: Vocabulary
    instances: int

    @property
    def end(self) -> int:
        return len(self.vocabulary.classes)

    @property
    def noise(self) -> int:
        return self.end + 1 + self.instances + len(self.vocabulary.predicates)

    @property
    def start(self) -> int:
        return self.noise + 1

    @property
    def slots(self) -> tuple[slice, ...]:
        """The tokens that each of the five slots takes."""
        classes, ids = slice(0, self.end), slice(self.end + 1, self.end + 1 + self.instances)
        return classes, ids, classes, ids, slice(ids.stop, self.noise)

    @property
    def offsets(self) -> list[int]:
        """What turns a quintuple into its five tokens."""
        return [slot.start for slot in self.slots]

    def __len__(self) -> int:
        return self.start + 1

    def names(self) -> list[str]:
        ids = [f"#{number + 1}" for number in range(self.instances)]
        words = self.vocabulary
        return [*words.classes, "<end>", *ids, *words.predicates, "<noise>", "<start>"]


def to_quintuples(graph: SceneGraph, order: NDArray[np.integer] | None = None) -> Quintuples:
    """The relations in `order`, with each class's instances numbered by first appearance."""
    labels = graph.labels.tolist()
    counts: Counter[int] = Counter()
    numbers: dict[int, int] = {}
    rows = []
    for subject, predicate, object_ in graph.relations[
        slice(None) if order is None else order
    ].tolist():
        for instance in (subject, object_):
            if instance not in numbers:
                numbers[instance] = counts[labels[instance]]
                counts[labels[instance]] += 1
        rows.append(
            (labels[subject], numbers[subject], labels[object_], numbers[object_], predicate)
        )
    return np.array(rows, dtype=np.int64).reshape(-1, SLOTS)


def to_graph(
    quintuples: Quintuples, vocabulary: Vocabulary, scores: NDArray[np.float64] | None = None
) -> SceneGraph:
    """Objects are sorted by class, then by instance id."""
    ends = quintuples[:, :PREDICATE_SLOT].reshape(-1, 2)
    span = ends[:, 1].max(initial=0) + 1
    instances, positions = np.unique(ends[:, 0] * span + ends[:, 1], return_inverse=True)
    relations = np.stack([positions[::2], quintuples[:, PREDICATE_SLOT], positions[1::2]], axis=1)
    labels = (instances // span).astype(np.int32)
    return SceneGraph(vocabulary, labels, relations.astype(np.int32), scores=scores)
