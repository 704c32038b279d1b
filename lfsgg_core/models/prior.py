"""What counting alone achieves: the baselines that a model has to beat."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.collection import Graphs
from lfsgg_core.graph import OBJECT, PREDICATE, SUBJECT, SceneGraph
from lfsgg_core.models.pairs import (
    best_of_each_pair,
    objects_of,
    ordered_pairs,
    with_ranked_relations,
)

_Instance = tuple[int, int]  # a class, and which of a scene's objects of that class


class PairPrior:
    """How often each predicate joins two classes in `training`, after Zellers et al. (2018)."""

    def __init__(self, training: Graphs) -> None:
        self.vocabulary = vocabulary = training.vocabulary
        rows = [scene.class_triplets() for scene in training]
        triplets = np.concatenate([np.empty((0, 3), np.int32), *rows])
        subjects, predicates, objects = triplets.T
        shape = len(vocabulary.classes), len(vocabulary.predicates)
        self._overall = _shares(np.bincount(predicates, minlength=shape[1]), 1 / max(1, shape[1]))
        self._by_subject = _shares(_tally(subjects, predicates, shape), self._overall)
        self._by_object = _shares(_tally(objects, predicates, shape), self._overall)
        # Only the class pairs that occur have a row. The last row, of zeros, is for all others.
        keys, row = np.unique(self._key(subjects, objects), return_inverse=True)
        self._keys = np.append(keys, np.iinfo(np.int64).max)
        self._counts = _tally(row, predicates, (len(self._keys), shape[1]))

    def probabilities(
        self, subjects: NDArray[np.integer], objects: NDArray[np.integer]
    ) -> NDArray[np.float64]:
        """[P, predicates] for P pairs of class ids, given that each pair is related.

        A pair that training seldom shows backs off to what each of its classes does alone.
        """
        alone = self._by_subject[subjects] * self._by_object[objects] / self._overall
        return _shares(self._seen(subjects, objects), alone / alone.sum(axis=1, keepdims=True))

    def predict(
        self, scenes: Iterable[SceneGraph], *, per_pair: int = 0, relations: int = 1000
    ) -> Graphs:
        """Rank relations among each scene's objects, whose own relations are not looked at.

        True scenes give PredCls. A model's SGCls or SGDet predictions give the prior on the same
        detections, with their `object_scores` multiplied in.
        """
        return Graphs.of((self._rank(scene, per_pair, relations) for scene in scenes), "prior")

    def _rank(self, scene: SceneGraph, per_pair: int, most: int) -> SceneGraph:
        scene = objects_of(scene, self.vocabulary)
        pairs = ordered_pairs(scene)
        subjects, objects = scene.labels[pairs].T
        # Classes that were seldom related rank low, however sure the back-off is of its predicate.
        seen = self._seen(subjects, objects).sum(axis=1, keepdims=True)
        scores = self.probabilities(subjects, objects) * (seen + 1) / (seen + 2)
        if scene.object_scores is not None:
            scores *= scene.object_scores[pairs].prod(axis=1, keepdims=True)
        return with_ranked_relations(scene, pairs, best_of_each_pair(scores, per_pair), most)

    def _seen(
        self, subjects: NDArray[np.integer], objects: NDArray[np.integer]
    ) -> NDArray[np.intp]:
        """[P, predicates] training counts."""
        keys = self._key(subjects, objects)
        row = np.searchsorted(self._keys, keys)
        return self._counts[np.where(self._keys[row] == keys, row, -1)]

    def _key(
        self, subjects: NDArray[np.integer], objects: NDArray[np.integer]
    ) -> NDArray[np.int64]:
        return subjects.astype(np.int64) * len(self.vocabulary.classes) + objects


class LocationFreePrior:
    """One graph for every photo: the quintuples that most scenes of `training` have."""

    def __init__(self, training: Graphs, relations: int = 100) -> None:
        counts = Counter(quintuple for scene in training for quintuple in _quintuples(scene))
        best = counts.most_common(relations)
        instances = sorted({row[end] for row, _ in best for end in (SUBJECT, OBJECT)})
        index = {instance: position for position, instance in enumerate(instances)}
        rows = [(index[subject], verb, index[object_]) for (subject, verb, object_), _ in best]
        self.graph = SceneGraph(
            training.vocabulary,
            labels=np.array([label for label, _ in instances], dtype=np.int32),
            relations=np.array(rows, dtype=np.int32).reshape(-1, 3),
            scores=np.array([count / len(training) for _, count in best]),
        )

    def predict(self, scenes: Iterable[SceneGraph]) -> Graphs:
        graphs = (replace(self.graph, id=s.id, split=s.split, images=s.images) for s in scenes)
        return Graphs.of(graphs, "prior")


def _quintuples(scene: SceneGraph) -> list[tuple[_Instance, int, _Instance]]:
    """The distinct relations, with each class's objects numbered in order of first mention."""
    labels = scene.labels.tolist()
    numbers: dict[int, dict[int, int]] = defaultdict(dict)

    def instance(index: int) -> _Instance:
        known = numbers[labels[index]]
        return labels[index], known.setdefault(index, len(known))

    rows = scene.relations.tolist()
    named = ((instance(row[SUBJECT]), row[PREDICATE], instance(row[OBJECT])) for row in rows)
    return list(dict.fromkeys(named))


def _tally(
    rows: NDArray[np.integer], columns: NDArray[np.integer], shape: tuple[int, int]
) -> NDArray[np.intp]:
    counts = np.zeros(shape, np.intp)
    np.add.at(counts, (rows, columns), 1)
    return counts


def _shares(counts: NDArray[np.intp], back_off: NDArray[np.float64] | float) -> NDArray[np.float64]:
    """Each row of counts as a distribution, in which `back_off` weighs one observation."""
    return (counts + back_off) / (counts.sum(axis=-1, keepdims=True) + 1)
