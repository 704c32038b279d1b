"""Protocol `boxes`: the standard recalls, as Scene-Graph-Benchmark computes them."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph
from lfsgg_core.metrics.box_matching import BoxMatcher
from lfsgg_core.metrics.figures import Figures
from lfsgg_core.metrics.pairing import Pairing, Translation
from lfsgg_core.metrics.recall import DEFAULT_K, Recall
from lfsgg_core.metrics.stack import Stack, occurrence
from lfsgg_core.metrics.zero_shot import Seen, seen_triplets


def score(
    pairing: Pairing,
    *,
    k: Sequence[int] = DEFAULT_K,
    per_pair: int | None = 1,
    seen: Seen | None = None,
) -> Figures:
    """R, mR and zR with `per_pair` predicates a pair (0 or None: no limit), and the ng- forms."""
    limit = _pair_limit(per_pair)
    known = seen_triplets(pairing, seen)
    constrained = Recall(pairing, k, known, all_predicates=True)
    unconstrained = Recall(pairing, k, known, name="ng-{}", all_predicates=True)
    for truth, prediction in pairing.chunks(ranking=partial(contenders, k=max(k))):
        matcher = BoxMatcher(truth, prediction, pairing.sources)
        distinct = prediction.distinct()
        for recall, most in (constrained, limit), (unconstrained, None):
            first_hits = matcher.first_hits(shortlist(distinct, max(k), most))
            recall.add(truth, first_hits[:, None] < k)
    allowed = f"at most {limit}" if limit else "any number"
    notes = [
        "A hit has the same three labels and an IoU of 0.5 or more for both boxes.",
        f"Predicates ranked for each ordered pair: {allowed}; in the ng- figures, any number.",
    ]
    return Figures(notes=notes) | constrained.figures() | unconstrained.figures()


def shortlist(prediction: Stack, k: int, per_pair: int | None) -> Stack:
    """Each scene's first `k` relations, with at most `per_pair` for an ordered pair."""
    if per_pair is not None:
        prediction = prediction.select(occurrence(prediction.pair_keys()) < per_pair)
    return prediction.top(k)


def contenders(graph: SceneGraph, k: int) -> NDArray[np.intp]:
    """The head of `graph.ranking()`, long enough for any shortlist of `k`.

    A model may score every predicate of every pair, and sorting them all would take most of the
    time. Nothing below the `k`th distinct pair can make the list.
    """
    depth = 4 * k
    while graph.scores is not None and 2 * depth < len(graph.scores):
        rows = np.flatnonzero(graph.scores >= np.partition(graph.scores, -depth)[-depth])
        pairs = graph.relations[rows] @ [len(graph.labels), 0, 1]
        if len(set(pairs.tolist())) >= k:
            return rows[graph.select_relations(rows).ranking()]
        depth *= 4
    return graph.ranking()


class BoxHits(NamedTuple):
    true_hit: NDArray[np.bool_]  # [true relations] whether a ranked prediction hits it
    ranked: NDArray[np.intp]  # [at most k] rows of the predicted relations, best first
    ranked_hit: NDArray[np.bool_]  # [at most k] whether it hits a true relation


def box_hits(
    truth: SceneGraph, prediction: SceneGraph, k: int | None = None, per_pair: int | None = 1
) -> BoxHits:
    """What the `boxes` protocol counts in one scene, for drawing."""
    translate = Translation(prediction.vocabulary, truth.vocabulary)
    predicted = translate(Stack.of([prediction], SceneGraph.ranking)).distinct()
    ranked = shortlist(predicted, len(predicted.scene) if k is None else k, _pair_limit(per_pair))
    true_hit, ranked_hit = np.zeros(len(truth.relations), bool), np.zeros(len(ranked.rows), bool)
    rows = Translation(truth.vocabulary, truth.vocabulary)(Stack.of([truth]))
    for true, hitting in BoxMatcher(rows, predicted).hits(ranked):
        true_hit[true] = ranked_hit[hitting] = True
    return BoxHits(true_hit, ranked.rows, ranked_hit)


def _pair_limit(per_pair: int | None) -> int | None:
    if per_pair is not None and not (isinstance(per_pair, Integral) and per_pair >= 0):
        raise InputError(f"per_pair must be a whole number, or 0 for no limit, not {per_pair!r}")
    return per_pair or None
