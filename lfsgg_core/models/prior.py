"""What counting alone achieves: the baselines that a model has to beat."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.collection import Graphs
from lfsgg_core.graph import SceneGraph
from lfsgg_core.models.pairs import (
    leading_pairs,
    objects_of,
    ordered_pairs,
    predicate_groups,
    with_ranked_relations,
)
from lfsgg_core.models.pix2sg.tokens import SLOTS, to_graph, to_quintuples
from lfsgg_core.vocabulary import Vocabulary

# How many observations a back-off is worth.
_BACK_OFF_RELATIONS, _BACK_OFF_MEETINGS = 4, 16

_Ids = NDArray[np.integer]


class PredicateCounts:
    """How often each predicate joins two classes, from [T, 3] subject, predicate and object ids."""

    def __init__(self, triplets: _Ids, vocabulary: Vocabulary) -> None:
        self.triplets, self._classes = triplets, len(vocabulary.classes)
        subjects, predicates, objects = triplets.T
        shape = self._classes, len(vocabulary.predicates)
        self.as_subject = _tally(subjects, predicates, shape)
        self.as_object = _tally(objects, predicates, shape)
        self.overall = _shares(self.as_subject.sum(axis=0), 1 / max(1, shape[1]))
        # Only the class pairs that occur have a row. The last, of zeros, serves all the others.
        keys, row = np.unique(self._key(subjects, objects), return_inverse=True)
        self._keys = np.append(keys, np.iinfo(np.int64).max)
        self._counts = _tally(row, predicates, (len(self._keys), shape[1]))

    @classmethod
    def of(cls, scenes: Graphs) -> "PredicateCounts":
        rows = (scene.class_triplets() for scene in scenes)
        return cls(np.concatenate([np.empty((0, 3), np.int32), *rows]), scenes.vocabulary)

    def between(self, subjects: _Ids, objects: _Ids) -> NDArray[np.intp]:
        """[P, predicates] counts for P pairs of class ids."""
        keys = self._key(subjects, objects)
        row = np.searchsorted(self._keys, keys)
        return self._counts[np.where(self._keys[row] == keys, row, -1)]

    def probabilities(
        self, subjects: _Ids, objects: _Ids, without: _Ids | None = None
    ) -> NDArray[np.float64]:
        """[P, predicates] given that each pair is related, with the triplets `without` uncounted.

        A pair of classes that is seldom seen backs off to what each class does alone.
        """
        counts = [
            self.between(subjects, objects),
            self.as_subject[subjects],
            self.as_object[objects],
        ]
        if without is not None:
            first, second = subjects[:, None] == without[:, 0], objects[:, None] == without[:, 2]
            predicates = without[:, [1]] == np.arange(len(self.overall))
            own = np.array([first & second, first, second], np.float32) @ predicates
            counts = list(np.maximum(counts - own, 0))
        alone = (_shares(counts[1], self.overall) + _shares(counts[2], self.overall)) / 2
        return _shares(counts[0], alone)

    def _key(self, subjects: _Ids, objects: _Ids) -> NDArray[np.int64]:
        return subjects.astype(np.int64) * self._classes + objects


class PairPrior:
    """How often two classes are related in `training`, and how, after Zellers et al. (2018)."""

    def __init__(self, training: Graphs) -> None:
        self.vocabulary, self.counts = training.vocabulary, PredicateCounts.of(training)
        _, self._groups = predicate_groups(self.vocabulary)
        self._meetings = np.zeros((len(self.vocabulary.classes),) * 2, np.int32)
        for scene in training:
            labels, counts = np.unique(scene.labels, return_counts=True)
            self._meetings[np.ix_(labels, labels)] += np.outer(counts, counts) - np.diag(counts)
        met = self._meetings.sum(axis=1)
        self._rate = (len(self.counts.triplets) + 1) / (met.sum() + 1)
        self._subject_rate = _rates(self.counts.as_subject, met, self._rate)
        self._object_rate = _rates(self.counts.as_object, met, self._rate)

    def predict(self, scenes: Iterable[SceneGraph], k: int = 100) -> Graphs:
        """Rank relations among each scene's objects; its own relations are not looked at.

        True scenes give PredCls. A model's SGCls or SGDet predictions give the prior on the same
        detections, with their `object_scores` multiplied in. They serve recalls up to R@`k`.
        """
        return Graphs.of((self._rank(scene, k) for scene in scenes), "prior")

    def _rank(self, scene: SceneGraph, k: int) -> SceneGraph:
        scene = objects_of(scene, self.vocabulary)
        pairs = ordered_pairs(scene)
        # Scores depend only on the two classes, and detections repeat those many times over.
        classes = len(self.vocabulary.classes)
        kinds, kind = np.unique(scene.labels[pairs] @ np.array([classes, 1]), return_inverse=True)
        subjects, objects = np.divmod(kinds, classes)
        alone = self._subject_rate[subjects] * self._object_rate[objects] / self._rate
        seen = self.counts.between(subjects, objects)
        rates = _rates(seen, self._meetings[subjects, objects], alone)
        scores = rates[:, None] * self.counts.probabilities(subjects, objects)
        rows = leading_pairs(scene, pairs, scores.max(axis=1, initial=0)[kind], k)
        return with_ranked_relations(scene, pairs[rows], scores[kind[rows]], self._groups, k)


class LocationFreePrior:
    """One graph for every photo: the quintuples that most scenes of `training` have."""

    def __init__(self, training: Graphs, relations: int = 100) -> None:
        counts = Counter(
            quintuple
            for scene in training
            for quintuple in dict.fromkeys(map(tuple, to_quintuples(scene).tolist()))
        )
        best = counts.most_common(relations)
        quintuples = np.array([row for row, _ in best], np.int64).reshape(-1, SLOTS)
        shares = np.array([count / len(training) for _, count in best])
        self.graph = to_graph(quintuples, training.vocabulary, shares)

    def predict(self, scenes: Iterable[SceneGraph]) -> Graphs:
        graphs = (replace(self.graph, id=s.id, split=s.split, images=s.images) for s in scenes)
        return Graphs.of(graphs, "prior")


def _tally(rows: _Ids, columns: _Ids, shape: tuple[int, int]) -> NDArray[np.intp]:
    counts = np.zeros(shape, np.intp)
    np.add.at(counts, (rows, columns), 1)
    return counts


def _shares(counts: _Ids, back_off: NDArray[np.float64] | float) -> NDArray[np.float64]:
    """Each row of counts as a distribution."""
    total = counts.sum(axis=-1, keepdims=True)
    return (counts + _BACK_OFF_RELATIONS * back_off) / (total + _BACK_OFF_RELATIONS)


def _rates(
    counts: _Ids, meetings: _Ids, back_off: NDArray[np.float64] | float
) -> NDArray[np.float64]:
    """Each row of counts as the number of relations to expect when two objects share a scene."""
    return (counts.sum(axis=1) + _BACK_OFF_MEETINGS * back_off) / (meetings + _BACK_OFF_MEETINGS)
