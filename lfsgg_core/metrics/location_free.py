"""Protocol `location-free`: recall under the best pairing of instances, with no use of boxes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.matching import (
    DEFAULT_BUDGET,
    Matches,
    Search,
    match_batch,
    merge_overlapping_instances,
)
from lfsgg_core.metrics.bootstrap import Floats, deal, estimate, ratio
from lfsgg_core.metrics.figures import Figures
from lfsgg_core.metrics.pairing import Pairing
from lfsgg_core.metrics.recall import DEFAULT_K, Recall
from lfsgg_core.metrics.stack import Stack
from lfsgg_core.metrics.zero_shot import Seen, seen_triplets

WHOLE_KEYS = ("precision", "recall", "F1")


def score(
    pairing: Pairing,
    *,
    k: Sequence[int] = DEFAULT_K,
    seen: Seen | None = None,
    branching: int | None = None,
    budget: int = DEFAULT_BUDGET,
    merge_boxes: bool = False,
) -> Figures:
    searches = [Search(cut_off, branching, budget) for cut_off in (*k, None)]
    recall = Recall(pairing, k, seen_triplets(pairing, seen))
    totals = _Totals(pairing, len(k))
    prepare = merge_overlapping_instances if merge_boxes else None
    for truth, prediction in pairing.chunks(prepare_truth=prepare):
        truth, prediction = truth.distinct(), prediction.distinct()
        longest = np.diff(prediction.relation_starts).max()
        matches: list[Matches] = []
        for search, earlier in zip(searches, (-1, *k), strict=True):
            # A cut-off past the longest list changes nothing.
            same = longest <= earlier
            matches.append(matches[-1] if same else match_batch(truth, prediction, search))
        recall.add(truth, np.column_stack([at_k.true_hit for at_k in matches[:-1]]))
        totals.add(truth, prediction, matches)

    figures = recall.figures() | totals.whole_predictions(pairing)
    if branching is None:
        figures.notes.append("Instances are matched exactly; a repeated relation counts once.")
    else:
        figures.notes.append(
            f"Instances are matched by Algorithm 1 with branching {branching}, which can miss "
            "hits; a repeated relation counts once."
        )
    return figures | totals.what_is_unproved(figures, k, exact=branching is None)


def precision_recall_f1(sums: NDArray) -> Floats:
    """[..., 3] from sums [..., 3] of hits, predicted relations and true relations."""
    hits, predicted, true = np.moveaxis(sums, -1, 0)
    scores = ratio(hits, predicted), ratio(hits, true), ratio(2 * hits, predicted + true)
    return np.stack(scores, axis=-1)


class _Totals:
    """What recall at K leaves out. The last of the M matches of a scene is of its whole list."""

    def __init__(self, pairing: Pairing, cut_offs: int) -> None:
        scenes = len(pairing.truths)
        self._group, groups = deal(scenes)
        self._by_group = np.zeros((groups, 3))  # hits, predicted, true
        self._by_predicate = np.zeros((len(pairing.joint_vocabulary.predicates), 3))
        self._by_image = np.empty((scenes, len(WHOLE_KEYS)))
        self._unfinished = np.empty(scenes, dtype=bool)
        # What the upper bounds would add: to the sum of recalls at each K, and to the whole's hits.
        self._recall_gaps, self._hit_gap = np.zeros(cut_offs), 0
        self._scenes = self._unproved = 0

    def add(self, truth: Stack, prediction: Stack, matches: Sequence[Matches]) -> None:
        whole, own = matches[-1], slice(self._scenes, self._scenes + len(truth))
        self._scenes = own.stop
        sums = np.column_stack([whole.hits, whole.predicted_count, whole.true_count])
        np.add.at(self._by_group, self._group[own], sums)
        self._by_image[own] = precision_recall_f1(sums)
        columns = truth.predicates[whole.true_hit], prediction.predicates, truth.predicates
        for column, predicates in zip(self._by_predicate.T, columns, strict=True):
            column += np.bincount(predicates, minlength=len(column))
        self._unfinished[own] = ~np.all([each.finished for each in matches], axis=0)
        gaps = np.array([each.upper_bound - each.hits for each in matches])
        self._recall_gaps += (gaps[:-1] / whole.true_count).sum(axis=1)
        self._hit_gap += int(gaps[-1].sum())
        self._unproved += int(gaps.any(axis=0).sum())

    def whole_predictions(self, pairing: Pairing) -> Figures:
        figures = Figures()
        figures.record(WHOLE_KEYS, *estimate(precision_recall_f1, self._by_group))
        figures.per_image.update(zip(WHOLE_KEYS, self._by_image[: self._scenes].T, strict=True))
        by_predicate = precision_recall_f1(self._by_predicate).tolist()
        for predicate in np.flatnonzero(self._by_predicate[:, 2]):
            name = pairing.vocabulary.predicates[predicate]
            figures.per_predicate[name] = dict(
                zip(WHOLE_KEYS, by_predicate[predicate], strict=True)
            )
        figures.notes.append(
            "Precision, recall and F1 take every prediction, with no K, and are pooled over the "
            "scored images. Precision and F1 suit only a truth that lists every relation."
        )
        return figures

    def what_is_unproved(self, found: Figures, k: Sequence[int], *, exact: bool) -> Figures:
        unfinished = self._unfinished[: self._scenes]
        figures = Figures(counts={"images_at_the_search_budget": int(unfinished.sum())})
        if unfinished.any():
            figures.per_image["at_budget"] = unfinished.astype(np.intp)
            figures.notes.append("Where the search ran out of budget, its best mapping is scored.")
        if not exact:
            return figures
        figures.counts["unproved_images"] = self._unproved
        if self._unproved:
            shares = (self._recall_gaps / self._scenes).tolist()
            for cut_off, share in zip(k, shares, strict=True):
                key = f"R@{cut_off}"
                figures.metrics[f"{key}_upper_bound"] = found.metrics[key] + share
            sums = self._by_group.sum(axis=0) + np.array([self._hit_gap, 0, 0])
            at_best = precision_recall_f1(sums)
            for key, value in zip(WHOLE_KEYS, at_best.tolist(), strict=True):
                figures.metrics[f"{key}_upper_bound"] = value
            figures.notes.append("With more budget, a figure could rise as far as its upper bound.")
        return figures
