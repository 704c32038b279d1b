"""Protocol `open-images`: R@50, weighted mean average precision, and their weighted sum."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.metrics.bootstrap import Floats, ratio
from lfsgg_core.metrics.box_matching import MIN_IOU, BoxMatcher, Rows
from lfsgg_core.metrics.boxes import contenders, shortlist
from lfsgg_core.metrics.figures import Figures
from lfsgg_core.metrics.pairing import Pairing
from lfsgg_core.metrics.recall import Recall
from lfsgg_core.metrics.stack import Stack, occurrence

PER_PAIR, PER_IMAGE, RECALL_K = 2, 100, 50
NEGLIGIBLE_SCORE = 1e-5
SCORE_WEIGHTS = {"R@50": 0.2, "wmAP_rel": 0.4, "wmAP_phr": 0.4}

# What average precision needs of each candidate, kept until every image has been seen.
_DETECTION = np.dtype([("score", "f8"), ("rel", "?"), ("phr", "?")])


def score(pairing: Pairing) -> Figures:
    """The research protocol of Open Images V6, as PySGG computes it."""
    recall = Recall(pairing, [RECALL_K], pooled=True, pooled_predicates=True)
    detections: dict[int, bytearray] = defaultdict(bytearray)  # by predicate; these grow in place
    unscored = negligible = 0
    for truth, prediction in pairing.chunks(ranking=partial(contenders, k=PER_IMAGE)):
        matcher = BoxMatcher(truth, prediction, pairing.sources)
        ranked = shortlist(prediction.distinct(), PER_IMAGE, PER_PAIR)
        scores, kept = _scores(ranked)
        ranked = ranked.select(kept)
        recall.add(truth, matcher.first_hits(ranked)[:, None] < RECALL_K)
        found = np.empty(len(ranked.scene), _DETECTION)
        found["score"] = scores[kept]
        found["rel"] = _true_positives(matcher, ranked, matcher.relation_iou)
        found["phr"] = _true_positives(matcher, ranked, matcher.phrase_iou)
        for predicate in np.unique(ranked.predicates).tolist():
            detections[predicate] += found[ranked.predicates == predicate].tobytes()
        negligible += int((~kept).sum())
        unscored += sum(g.scores is None and len(g.relations) > 0 for g in prediction.graphs)

    figures = recall.figures(("R",))
    _add_average_precisions(figures, detections, pairing)
    figures.metrics["score"] = sum(figures.metrics[key] * w for key, w in SCORE_WEIGHTS.items())
    figures.counts["relations_dropped_for_a_negligible_score"] = negligible
    figures.notes += [
        f"Each ordered pair offers {PER_PAIR} predicates, and each image {PER_IMAGE} relations.",
        "wmAP weights each predicate's average precision by its share of the true relations.",
        "The score is 0.2 R@50 + 0.4 wmAP_rel + 0.4 wmAP_phr.",
    ]
    if unscored:
        figures.notes.append(f"Predictions without scores, given 1 / rank instead: {unscored:,}.")
    return figures


def average_precision(correct: NDArray[np.bool_], true_relations: int) -> float:
    """The area under the precision envelope of detections [D], best first (all-points VOC)."""
    places = np.flatnonzero(correct) + 1
    precision = np.arange(1, len(places) + 1) / places
    return float(np.maximum.accumulate(precision[::-1]).sum() / true_relations)


def _scores(ranked: Stack) -> tuple[Floats, NDArray[np.bool_]]:
    """[R] each relation's score, and whether it is high enough to keep."""
    scores, kept = 1 / (1 + ranked.ranks), np.ones(len(ranked.scene), dtype=bool)
    starts = ranked.relation_starts
    for graph, start, end in zip(ranked.graphs, starts[:-1], starts[1:], strict=True):
        if graph.scores is not None:
            scores[start:end] = graph.scores[ranked.rows[start:end]]
            # The floor is meant for probabilities; it would drop every log-probability.
            if graph.scores.min(initial=0) >= 0:
                kept[start:end] = scores[start:end] > NEGLIGIBLE_SCORE
    return scores, kept


def _true_positives(
    matcher: BoxMatcher, ranked: Stack, iou: Callable[[Rows, Stack, Rows], NDArray[np.float32]]
) -> NDArray[np.bool_]:
    """[R] Each candidate claims the true row that it overlaps most; the first claim counts."""
    claim = np.full(len(ranked.scene), -1)
    for true, predicted in matcher.namesakes(ranked):
        overlap = iou(true, ranked, predicted)
        order = np.lexsort((-overlap, predicted))
        best = order[(occurrence(predicted[order]) == 0) & (overlap[order] > MIN_IOU)]
        claim[predicted[best]] = true[best]
    return (claim >= 0) & (occurrence(claim) == 0)


def _add_average_precisions(
    figures: Figures, detections: dict[int, bytearray], pairing: Pairing
) -> None:
    predicates = pairing.vocabulary.predicate_ids(figures.per_predicate).tolist()
    rows = figures.per_predicate.values()
    for predicate, row in zip(predicates, rows, strict=True):
        found = np.frombuffer(detections[predicate], _DETECTION)
        order = np.argsort(-found["score"], kind="stable")
        for kind in "rel", "phr":
            row[f"AP_{kind}"] = average_precision(found[kind][order], int(row["true_relations"]))
    for kind in "rel", "phr":
        weighted = sum(row["true_relations"] * row[f"AP_{kind}"] for row in rows)
        figures.metrics[f"wmAP_{kind}"] = float(ratio(weighted, figures.counts["true_relations"]))
