from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from lfsgg_core import evaluate, read_graphs

THINGS = ["man", "horse", "hat"]


def scores(truth, prediction):
    return evaluate(truth, prediction, "open-images").metrics


def test_a_worked_case(boxed):
    truths = [
        boxed(THINGS, [(0, "on", 1), (2, "on", 0), (0, "wears", 2)]),
        boxed(THINGS, [(0, "on", 1)]),
    ]
    predictions = [
        boxed(THINGS, [(1, "on", 0, 0.9), (0, "on", 1, 0.7), (0, "wears", 2, 0.2)]),
        boxed(THINGS, [(0, "on", 1, 0.6), (1, "wears", 2, 0.5)]),
    ]
    # on: miss, hit, hit, of three; the envelope is 2/3 at both steps. wears: miss, hit, of one.
    weighted = 3 / 4 * (2 * (2 / 3) / 3) + 1 / 4 * (1 / 2)
    assert scores(truths, predictions) == pytest.approx(
        {"R@50": 0.75, "wmAP_rel": weighted, "wmAP_phr": weighted, "score": 0.15 + 0.8 * weighted}
    )


def test_figures_follow_their_definitions(crowded_scenes, plainly):
    def enclosing(row):
        return [*map(min, row[1][:2], row[2][:2]), *map(max, row[1][2:], row[2][2:])]

    def phrase_overlap(true, predicted):
        return plainly.iou(enclosing(true), enclosing(predicted))

    truths = [plainly.rows(truth) for truth in crowded_scenes[0]]
    ranked = [plainly.ranked(prediction, 2)[:100] for prediction in crowded_scenes[1]]
    support = Counter(row[0][1] for rows in truths for row in rows)
    hits = [plainly.is_hit(row, ranked[i][:50]) for i, rows in enumerate(truths) for row in rows]
    expected = {"R@50": sum(hits) / len(hits), "wmAP_rel": 0, "wmAP_phr": 0}
    everything = sorted(
        ((image, row) for image, rows in enumerate(ranked) for row in rows), key=lambda x: -x[1][4]
    )
    for key, overlap in ("wmAP_rel", plainly.overlap), ("wmAP_phr", phrase_overlap):
        for predicate, count in support.items():
            taken, curve = set(), []
            for image, row in everything:
                if row[0][1] == predicate:
                    overlaps = [overlap(t, row) if t[0] == row[0] else 0 for t in truths[image]]
                    if max(overlaps) > 0.5:
                        taken.add((image, overlaps.index(max(overlaps))))
                    curve.append((len(taken), len(taken) / (len(curve) + 1)))
            area = sum(
                max([precision for found, precision in curve if found >= step] or [0]) / count
                for step in range(1, count + 1)
            )
            expected[key] += area * count / support.total()
    metrics = scores(*crowded_scenes)
    assert {key: metrics[key] for key in expected} == pytest.approx(expected)


def test_an_overlap_of_one_half_is_enough_for_recall_but_not_for_precision(boxed):
    truth = boxed([("man", [0, 0, 9, 9]), "hat"], [(0, "wears", 1)])
    prediction = boxed([("man", [0, 0, 4, 9]), "hat"], [(0, "wears", 1, 0.9)])
    assert scores(truth, prediction) == pytest.approx(
        {"R@50": 1, "wmAP_rel": 0, "wmAP_phr": 1, "score": 0.6}
    )


@pytest.mark.parametrize(("score", "kept"), [(2e-5, 1), (1e-5, 0), (-30.0, 1)])
def test_negligible_probabilities_are_dropped_but_log_probabilities_are_not(boxed, score, kept):
    truth, prediction = boxed(THINGS, [(0, "on", 1)]), boxed(THINGS, [(0, "on", 1, score)])
    result = evaluate(truth, prediction, "open-images")
    assert result.metrics["score"] == pytest.approx(kept)
    assert result.counts["relations_dropped_for_a_negligible_score"] == 1 - kept


def test_predictions_without_scores_rank_by_position_and_the_output_says_so(boxed):
    truths = [boxed(THINGS, [(0, "on", 1)])] * 2
    predictions = [boxed(THINGS, [(0, "on", 1), (1, "on", 0)])] * 2
    result = evaluate(truths, predictions, "open-images")
    assert result.metrics["wmAP_rel"] == 1
    assert "without scores" in result.to_text()


def test_real_fractional_truth_scores_alike_against_fractions_and_pixels(real_data):
    truths = read_graphs(real_data / "formats/open-images")
    size = (1024, 768)
    in_pixels = truths.map(
        lambda graph: replace(
            graph,
            boxes=None if graph.boxes is None else graph.boxes * np.tile(size, 2),
            size=size,
            fractional_boxes=False,
        )
    )
    metrics = scores(truths, truths)
    assert metrics["score"] > 0.95
    assert scores(truths, in_pixels) == pytest.approx(metrics, abs=0.005)
