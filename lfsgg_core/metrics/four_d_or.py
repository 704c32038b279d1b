"""Protocol `4d-or`: every ordered pair of entities is a sample with one predicate, or `none`."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.errors import InputError
from lfsgg_core.graph import OBJECT, PREDICATE, SUBJECT
from lfsgg_core.matching import DEFAULT_BUDGET, Matches, Search, match_batch
from lfsgg_core.metrics.bootstrap import deal, estimate
from lfsgg_core.metrics.figures import Figures
from lfsgg_core.metrics.location_free import WHOLE_KEYS, precision_recall_f1
from lfsgg_core.metrics.pairing import Pairing
from lfsgg_core.metrics.stack import Stack, occurrence

FEWEST_ENTITIES = 3
MOST_TRUE_RELATIONS = 128  # in one scene, as _count_none grows with the square; 4D-OR has 30
NONE = "none"
_ANY_PREDICATE = -1


def score(pairing: Pairing, *, budget: int = DEFAULT_BUDGET) -> Figures:
    small = _leave_out_small_scenes(pairing)
    predicates = pairing.vocabulary.predicates
    written_none = pairing.joint_vocabulary.predicate_ids([NONE])[0]
    classes = [index for index in range(len(predicates)) if index != written_none]
    width = len(pairing.joint_vocabulary.predicates) + 1
    group, groups = deal(len(pairing.truths), width)
    # Hits, predicted and true samples, for each predicate that either side has and then `none`.
    sums = np.zeros((groups, width, 3))
    by_image, unfinished, scenes = [np.empty((0, 3), dtype=np.int64)], 0, 0

    for truth, prediction in pairing.chunks(keep_empty=True):
        truth = truth.select(truth.predicates != written_none).distinct()
        _check_truth(truth, pairing.sources[0])
        first_of_pair = occurrence(prediction.pair_keys()) == 0
        is_sample = (prediction.subjects != prediction.objects) & first_of_pair
        prediction = prediction.select(is_sample & (prediction.predicates != written_none))
        best = match_batch(truth, prediction, Search(budget=budget))
        none, finished = _count_none(truth, prediction, best, budget)

        own, scenes = group[scenes : scenes + len(truth)], scenes + len(truth)
        for column, side in enumerate((truth.select(best.true_hit), prediction, truth)):
            np.add.at(sums[..., column], (own[side.scene], side.predicates), 1)
        np.add.at(sums[:, -1], own, none)
        by_image.append(np.column_stack([best.hits, best.predicted_count, best.true_count]))
        unfinished += int((~(best.finished & finished)).sum())

    sums = sums[:, [*classes, -1]]
    figures = Figures(
        counts={
            "images_with_fewer_than_three_entities_left_out": small,
            "images_at_the_search_budget": unfinished,
        },
        notes=[
            "Every ordered pair of entities is a sample, and samples are pooled over images.",
            f"Figures are unweighted means over {len(classes) + 1} classes: each predicate of "
            "the vocabulary, and none. A class with nothing to divide by counts 0.",
            "Entities of one class, such as people, are paired so that the most relations agree; "
            "4D-OR's own evaluator pairs people by their positions.",
        ],
    )
    figures.record(WHOLE_KEYS, *estimate(lambda each: precision_recall_f1(each).mean(axis=1), sums))
    names = [*(predicates[index] for index in classes), NONE]
    for name, totals in zip(names, sums.sum(axis=0), strict=True):
        scores = zip(WHOLE_KEYS, precision_recall_f1(totals).tolist(), strict=True)
        figures.per_predicate[name] = {"true_relations": int(totals[2]), **dict(scores)}
    columns = "hits", "predicted_relations", "true_relations"
    figures.per_image.update(zip(columns, np.concatenate(by_image).T, strict=True))
    return figures


def _leave_out_small_scenes(pairing: Pairing) -> int:
    large = np.array([len(truth.labels) >= FEWEST_ENTITIES for truth in pairing.truths])
    if not large.any():
        raise InputError(
            f"{pairing.sources[0]}: protocol 4d-or needs a scene of {FEWEST_ENTITIES} entities"
        )
    pairing.keep(large)
    return int((~large).sum())


def _check_truth(truth: Stack, source: str) -> None:
    if len(beyond := truth.scene[truth.ranks >= MOST_TRUE_RELATIONS]):
        cause = f"protocol 4d-or takes at most {MOST_TRUE_RELATIONS} true relations a scene"
        raise InputError.at(source, f"scene {truth.graphs[beyond[0]].id!r}", cause)
    wrong = (occurrence(truth.pair_keys()) > 0) | (truth.subjects == truth.objects)
    if wrong.any():
        graph, row = truth.graphs[truth.scene[wrong][0]], truth.rows[wrong][0]
        raise InputError.at(
            source,
            f"scene {graph.id!r}",
            f"{' '.join(graph.triplets()[row])!r} is a loop or a second predicate for its pair, "
            "which protocol 4d-or cannot score; use location-free",
        )


def _count_none(
    truth: Stack, prediction: Stack, best: Matches, budget: int
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Each scene's hits, predicted and true samples of `none` [S, 3], and whether proved [S].

    A wrong predicate costs `none` a hit only if it falls on an unrelated pair, and that depends on
    the mapping. So, of the mappings that keep the hits, take one that puts the most wrong
    predicates on related pairs. Enough copies of each hit make it outweigh all of those.
    """
    copies = np.minimum(best.true_count, best.predicted_count) - best.hits + 1
    second = match_batch(
        _with_bare_pairs(truth, copies[truth.scene]),
        _with_bare_pairs(prediction, copies[prediction.scene] * best.predicted_hit),
        Search(budget=budget, paper_repeats=True),
    )
    both_related = second.hits - copies * best.hits
    is_paired = _paired_entities(truth, prediction, second.mapping >= 0)
    inside = is_paired[prediction.subjects] & is_paired[prediction.objects]
    predicted = np.bincount(prediction.scene[inside], minlength=len(truth))
    entities = np.diff(truth.object_starts)
    pairs = entities * (entities - 1)
    neither = pairs - best.true_count - predicted + both_related
    return np.column_stack([neither, pairs - predicted, pairs - best.true_count]), second.finished


def _with_bare_pairs(side: Stack, copies: NDArray[np.int64]) -> Stack:
    """Each relation `copies` [R] times over, and once more without its predicate."""
    rows = np.repeat(np.arange(len(copies)), copies + 1)
    repeated = side.select(rows)
    repeated.relations[np.cumsum(copies + 1) - 1, PREDICATE] = _ANY_PREDICATE
    return repeated


def _paired_entities(
    truth: Stack, prediction: Stack, is_mapped: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """[N predicted] the mapped entities, then others by rank while their class has room."""
    is_paired = is_mapped.copy()
    for scene in range(len(truth)):
        own = slice(*prediction.object_starts[scene : scene + 2])
        labels, paired = prediction.labels[own], is_paired[own]
        spare = Counter(truth.labels[slice(*truth.object_starts[scene : scene + 2])].tolist())
        spare.subtract(labels[paired].tolist())
        rows = prediction.relations[slice(*prediction.relation_starts[scene : scene + 2])]
        for entity in rows[:, [SUBJECT, OBJECT]].flat:
            if not paired[entity] and spare[labels[entity]] > 0:
                paired[entity] = True
                spare[labels[entity]] -= 1
    return is_paired
