"""The recall family, added up once for every protocol: R@K, mR@K and zR@K."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.metrics.bootstrap import Floats, deal, estimate, ratio
from lfsgg_core.metrics.figures import Figures
from lfsgg_core.metrics.pairing import Pairing
from lfsgg_core.metrics.stack import Stack
from lfsgg_core.metrics.zero_shot import SeenTriplets

DEFAULT_K = (20, 50, 100)


class Recall:
    """Adds up which true rows one ranked list hits. `add` each chunk in turn, then ask `figures`.

    R and zR are means over images, or `pooled` over all true rows. mR takes each predicate's
    recall as a mean over the images that have it, or with `pooled_predicates` over its rows. It
    then averages the predicates that occur, or with `all_predicates` the whole vocabulary.
    `name` shapes the keys, as in "ng-{}" or "{}*".
    """

    def __init__(
        self,
        pairing: Pairing,
        k: Sequence[int],
        seen: SeenTriplets | None = None,
        *,
        name: str = "{}",
        pooled: bool = False,
        pooled_predicates: bool = False,
        all_predicates: bool = False,
    ) -> None:
        self._k, self._seen, self._name = k, seen, name
        self._pooled, self._pooled_predicates = pooled, pooled_predicates
        self._all_predicates = all_predicates
        self._predicates = pairing.vocabulary.predicates
        self._group, groups = deal(len(pairing.truths), len(self._predicates))
        # The last axis holds a denominator and then one numerator for each K.
        self._overall = np.zeros((groups, 1 + len(k)))
        self._zero_shot = np.zeros((groups, 1 + len(k)))
        self._by_predicate = np.zeros((groups, len(self._predicates), 1 + len(k)))
        self._by_image = [np.empty((0, 1 + len(k)))]
        self._support = np.zeros(len(self._predicates), dtype=np.intp)
        self._scenes = self._zero_shot_rows = 0

    def add(self, truth: Stack, hits: NDArray[np.bool_] | Floats) -> None:
        """`hits` [R, K] says how far each true row is hit at each K, from 0 to 1."""
        group = self._group[self._scenes : self._scenes + len(truth)]
        self._scenes += len(truth)
        rows = np.column_stack([np.ones(len(hits)), hits])

        by_image = _sum_by(truth.scene, rows, len(truth))
        self._by_image.append(by_image)
        np.add.at(self._overall, group, _weigh(by_image, self._pooled))

        width = len(self._predicates)
        cells, cell = np.unique(truth.scene * width + truth.predicates, return_inverse=True)
        by_cell = _weigh(_sum_by(cell, rows, len(cells)), self._pooled_predicates)
        np.add.at(self._by_predicate, (group[cells // width], cells % width), by_cell)
        self._support += np.bincount(truth.predicates, minlength=width)

        if self._seen is not None:
            unseen = self._seen.unseen(truth.class_triplets())
            by_image = _sum_by(truth.scene[unseen], rows[unseen], len(truth))
            np.add.at(self._zero_shot, group, _weigh(by_image, self._pooled))
            self._zero_shot_rows += int(unseen.sum())

    def figures(self) -> Figures:
        present = np.flatnonzero(self._support)
        by_predicate = self._by_predicate[:, present]
        divisor = len(self._predicates) if self._all_predicates else len(present)

        def mean_recall(totals: Floats) -> Floats:
            return ratio(_recall(totals).sum(axis=1), divisor)

        figures = Figures(counts={"true_relations": int(self._support.sum())})
        figures.record(self._keys("R"), *estimate(_recall, self._overall))
        figures.record(self._keys("mR"), *estimate(mean_recall, by_predicate))
        if self._seen is not None:
            figures.counts["zero_shot_relations"] = self._zero_shot_rows
        if self._zero_shot_rows:
            figures.record(self._keys("zR"), *estimate(_recall, self._zero_shot))

        keys = self._keys("R")
        for predicate, recalls in zip(present, _recall(by_predicate.sum(axis=0)), strict=True):
            figures.per_predicate[self._predicates[predicate]] = {
                "true_relations": int(self._support[predicate]),
                **dict(zip(keys, recalls.tolist(), strict=True)),
            }
        by_image = np.concatenate(self._by_image)
        figures.per_image["true_relations"] = by_image[:, 0].astype(np.intp)
        figures.per_image.update(zip(keys, _recall(by_image).T, strict=True))
        figures.notes += self._notes(len(present))
        return figures

    def _keys(self, family: str) -> list[str]:
        return [self._name.format(f"{family}@{k}") for k in self._k]

    def _notes(self, present: int) -> list[str]:
        total = len(self._predicates)
        overall = "pooled over all true relations" if self._pooled else "the mean over images"
        within = "pooled" if self._pooled_predicates else "a mean over the images that have it"
        if present == total:
            across = f"all {total} predicates"
        elif self._all_predicates:
            across = (
                f"all {total} predicates of the vocabulary, counting 0 for the {total - present} "
                "that the scored truth lacks"
            )
        else:
            across = f"the {present} predicates in the scored truth, of {total} in the vocabulary"
        if self._seen is None:
            zero_shot = "zR is left out: there is no training split to compare with."
        elif not self._zero_shot_rows:
            zero_shot = f"zR is left out: every true class triplet is in {self._seen.origin}."
        else:
            zero_shot = f"zR is R on the class triplets that {self._seen.origin} lacks."
        return [
            f"R is {overall}." if self._pooled else f"R is {overall} of each image's recall.",
            f"mR averages {across}; a predicate's recall is {within}.",
            zero_shot,
        ]


def _sum_by(index: NDArray[np.intp], rows: Floats, size: int) -> Floats:
    return np.stack([np.bincount(index, column, size) for column in rows.T], axis=1, dtype=float)


def _weigh(sums: Floats, pooled: bool) -> Floats:
    """Pooling lets each true row count once; otherwise each image does."""
    return sums if pooled else ratio(sums, sums[:, :1])


def _recall(totals: Floats) -> Floats:
    return ratio(totals[..., 1:], totals[..., :1])
