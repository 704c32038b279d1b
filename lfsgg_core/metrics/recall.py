"""The recall family, added up once for every protocol: R@K, mR@K and their zero-shot forms."""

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
        shape = groups, len(self._predicates), 1 + len(k)
        self._all_rows = _Sums(shape, pooled, pooled_predicates)
        self._zero_shot = _Sums(shape, pooled, pooled_predicates)
        self._true_rows = np.empty(len(pairing.truths), dtype=np.int32)
        self._by_image = np.empty((len(pairing.truths), len(k)))
        self._scenes = 0

    def add(self, truth: Stack, hits: NDArray[np.bool_] | Floats) -> None:
        """`hits` [R, K] says how far each true row is hit at each K, from 0 to 1."""
        own = slice(self._scenes, self._scenes + len(truth))
        self._scenes, group = own.stop, self._group[own]
        sums = self._all_rows.add(truth, hits, group)
        self._true_rows[own], self._by_image[own] = sums[:, 0], _recall(sums)
        if self._seen is not None:
            unseen = self._seen.unseen(truth.class_triplets())
            self._zero_shot.add(truth.select(unseen), hits[unseen], group)

    def figures(self, families: Sequence[str] = ("R", "mR", "zR")) -> Figures:
        """Any of R, mR, zR and zmR. The last two are left out if no true row is zero-shot."""
        figures = Figures(counts={"true_relations": int(self._all_rows.support.sum())})
        if self._seen is not None:
            figures.counts["zero_shot_relations"] = int(self._zero_shot.support.sum())
        for family in families:
            sums = self._zero_shot if family.startswith("z") else self._all_rows
            if sums is self._zero_shot and not sums.support.any():
                figures.notes.append(self._why_no_zero_shot())
                continue
            values = sums.mean_recall(self._all_predicates) if "m" in family else sums.recall()
            figures.record(self._keys(family), *values)
            figures.notes.append(self._meaning(family))

        keys, support = self._keys("R"), self._all_rows.support
        recalls = _recall(self._all_rows.by_predicate.sum(axis=0))
        for predicate in np.flatnonzero(support):
            figures.per_predicate[self._predicates[predicate]] = {
                "true_relations": int(support[predicate]),
                **dict(zip(keys, recalls[predicate].tolist(), strict=True)),
            }
        figures.per_image["true_relations"] = self._true_rows[: self._scenes]
        figures.per_image.update(zip(keys, self._by_image[: self._scenes].T, strict=True))
        return figures

    def _keys(self, family: str) -> list[str]:
        return [self._name.format(f"{family}@{k}") for k in self._k]

    def _meaning(self, family: str) -> str:
        if family == "R":
            if self._pooled:
                return "R is pooled over all true relations, not averaged per image."
            return "R is computed per image, then averaged over images."
        if self._seen is not None and family.startswith("z"):
            return f"{family} is {family[1:]} on the class triplets that {self._seen.origin} lacks."
        present, total = np.count_nonzero(self._all_rows.support), len(self._predicates)
        if present == total:
            across = f"every predicate of the vocabulary ({total})"
        elif self._all_predicates:
            across = (
                f"all {total} predicates of the vocabulary, counting 0 for the {total - present} "
                "that the scored truth lacks"
            )
        else:
            across = f"the predicates in the scored truth ({present} of the vocabulary's {total})"
        within = "pooled" if self._pooled_predicates else "a mean over the images that have it"
        return f"mR averages {across}; a predicate's recall is {within}."

    def _why_no_zero_shot(self) -> str:
        if self._seen is None:
            return "There is no zero-shot recall, since there is no training split to compare with."
        return f"There is no zero-shot recall, since {self._seen.origin} has every class triplet."


class _Sums:
    """Sums by bootstrap group. The last axis is a denominator, then a numerator for each K."""

    def __init__(self, shape: tuple[int, int, int], pooled: bool, pooled_predicates: bool) -> None:
        groups, predicates, columns = shape
        self._pooled, self._pooled_predicates = pooled, pooled_predicates
        self.overall = np.zeros((groups, columns))
        self.by_predicate = np.zeros(shape)
        self.support = np.zeros(predicates, dtype=np.intp)  # true rows

    def add(self, truth: Stack, hits: NDArray, group: NDArray[np.int16]) -> Floats:
        """Returns each scene's count of true rows and its hits [S, 1 + K]."""
        rows, width = np.column_stack([np.ones(len(hits)), hits]), len(self.support)
        by_image = _sum_by(truth.scene, rows, len(truth))
        np.add.at(self.overall, group, _weigh(by_image, self._pooled))
        cells, cell = np.unique(truth.scene * width + truth.predicates, return_inverse=True)
        by_cell = _weigh(_sum_by(cell, rows, len(cells)), self._pooled_predicates)
        np.add.at(self.by_predicate, (group[cells // width], cells % width), by_cell)
        self.support += np.bincount(truth.predicates, minlength=width)
        return by_image

    def recall(self) -> tuple[Floats, Floats]:
        return estimate(_recall, self.overall)

    def mean_recall(self, all_predicates: bool) -> tuple[Floats, Floats]:
        present = np.flatnonzero(self.support)
        divisor = len(self.support) if all_predicates else len(present)
        return estimate(
            lambda totals: ratio(_recall(totals).sum(axis=1), divisor),
            self.by_predicate.take(present, axis=1),
        )


def _sum_by(index: NDArray[np.intp], rows: Floats, size: int) -> Floats:
    return np.stack([np.bincount(index, column, size) for column in rows.T], axis=1, dtype=float)


def _weigh(sums: Floats, pooled: bool) -> Floats:
    """Pooling lets each true row count once; otherwise each image does."""
    return sums if pooled else ratio(sums, sums[:, :1])


def _recall(totals: Floats) -> Floats:
    return ratio(totals[..., 1:], totals[..., :1])
