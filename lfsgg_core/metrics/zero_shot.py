"""Which class triplets a model never saw in training."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.collection import Graphs
from lfsgg_core.graph import SceneGraph
from lfsgg_core.metrics.pairing import (
    CHUNK_SCENES,
    Pairing,
    Scenes,
    Translation,
    collect,
    triplet_shape,
)
from lfsgg_core.metrics.stack import Stack
from lfsgg_core.vocabulary import Vocabulary

# Training graphs, or their (subject class, predicate, object class) names.
Seen = Scenes | Iterable[Sequence[str]]


class SeenTriplets:
    """The class triplets of some graphs, in the truth's label ids."""

    def __init__(self, graphs: Graphs, vocabulary: Vocabulary, origin: str) -> None:
        self.origin = origin
        self._shape = triplet_shape(vocabulary)
        translate = Translation(graphs.vocabulary, vocabulary)
        keys, scenes = [np.empty(0, dtype=np.intp)], iter(graphs)
        while chunk := list(islice(scenes, CHUNK_SCENES)):
            triplets = translate(Stack.of(chunk)).class_triplets()
            keys.append(np.unique(self._keys(triplets[(triplets < self._shape).all(axis=1)])))
        self._seen = np.unique(np.concatenate(keys))

    def unseen(self, triplets: NDArray[np.int32]) -> NDArray[np.bool_]:
        """[R] for class triplets [R, 3]."""
        return np.isin(self._keys(triplets), self._seen, invert=True)

    def _keys(self, triplets: NDArray[np.int32]) -> NDArray[np.intp]:
        return np.ravel_multi_index(tuple(triplets.T), self._shape)


def seen_triplets(pairing: Pairing, seen: Seen | None = None) -> SeenTriplets | None:
    """Those of `seen` (of its training split, if it has one), or else of the truth's, or None."""
    if seen is None:
        if "train" not in pairing.dataset.split_names:
            return None
        training = pairing.dataset.split("train")
        return SeenTriplets(training, pairing.vocabulary, "the training split")
    if not isinstance(seen, Graphs | SceneGraph):
        given: list = list(seen)
        is_names = given and not isinstance(given[0], SceneGraph)
        seen = SceneGraph.from_triplets(given) if is_names else given
    graphs, _ = collect(seen, "seen")
    if "train" in graphs.split_names:
        return SeenTriplets(graphs.split("train"), pairing.vocabulary, "the given training split")
    return SeenTriplets(graphs, pairing.vocabulary, "the given training data")
