import json
import tracemalloc
from dataclasses import replace
from itertools import permutations
from statistics import mean

import numpy as np
import pytest

from lfsgg_core import Graphs, InputError, SceneGraph, Vocabulary, evaluate, read_graphs
from lfsgg_core.metrics import box_hits, box_matching, pairing


def test_every_figure_agrees_with_scene_graph_benchmark(real_data):
    expected = json.loads((real_data / "boxes/expected.json").read_text())
    result = evaluate(
        read_graphs(real_data / "vrd-800"),
        read_graphs(real_data / "boxes/vrd-800-test-predictions.jsonl"),
        "boxes",
    )
    assert result.images == 154
    assert {key: result.metrics[key] for key in expected} == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("per_pair", [1, 3, 0])
def test_recalls_follow_their_definitions(crowded_scenes, plainly, per_pair, monkeypatch):
    monkeypatch.setattr(pairing, "CHUNK_SCENES", 3)
    monkeypatch.setattr(box_matching, "_PAIRS_A_BLOCK", 7)
    truths, predictions = crowded_scenes
    seen = [(s, p, o) for s in ("man", "hat") for p in ("on", "has") for o in ("man", "woman")]
    result = evaluate(truths, predictions, "boxes", k=[3, 30], per_pair=per_pair, seen=seen)

    def recall(k, limit, counts):
        per_image = [
            [plainly.is_hit(row, ranked) for row in plainly.rows(truth) if counts(row[0])]
            for truth, prediction in zip(truths, predictions, strict=True)
            for ranked in [plainly.ranked(prediction, limit)[:k]]
        ]
        return mean([mean(hits) for hits in per_image if hits] or [0])

    expected = {}
    for prefix, limit in ("", per_pair or 99), ("ng-", 99):
        for k in 3, 30:
            expected[f"{prefix}R@{k}"] = recall(k, limit, lambda names: True)
            expected[f"{prefix}zR@{k}"] = recall(k, limit, lambda names: names not in seen)
            expected[f"{prefix}mR@{k}"] = mean(
                recall(k, limit, lambda names, predicate=predicate: names[1] == predicate)
                for predicate in ("on", "near", "has", "in")
            )
    assert result.metrics == pytest.approx(expected)


def test_repeated_true_rows_each_count_and_one_prediction_hits_them_all(boxed):
    things = ["cup", "table", "room"]
    truths = [
        boxed(things, [(0, "on", 1), (0, "on", 1), (0, "near", 1), (2, "has", 1)]),
        boxed(things, [(0, "on", 1)]),
    ]
    metrics = evaluate(truths, [boxed(things, [(0, "on", 1)])] * 2, "boxes").metrics
    assert metrics["R@20"] == pytest.approx((2 / 4 + 1) / 2)
    assert metrics["mR@20"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(("per_pair", "hits"), [(1, 1), (3, 3), (0, 4), (None, 4)])
def test_per_pair_limits_the_predicates_of_an_ordered_pair(boxed, per_pair, hits):
    graph = boxed(["man", "horse"], [(0, name, 1) for name in ("on", "near", "riding", "has")])
    metrics = evaluate(graph, graph, "boxes", per_pair=per_pair).metrics
    assert (metrics["R@20"], metrics["ng-R@20"]) == (hits / 4, 1)


@pytest.mark.parametrize("per_pair", [-1, 1.5, "3"])
def test_a_senseless_pair_limit_is_refused(boxed, per_pair):
    graph = boxed(["man", "hat"], [(0, "has", 1)])
    with pytest.raises(InputError, match="per_pair must be"):
        evaluate(graph, graph, "boxes", per_pair=per_pair)


@pytest.mark.parametrize(("right_edge", "recall"), [(4, 1), (3, 0)])
def test_an_iou_of_exactly_one_half_hits(boxed, right_edge, recall):
    truth = boxed([("man", [0, 0, 9, 9]), "hat"], [(0, "has", 1)])
    prediction = boxed([("man", [0, 0, right_edge, 9]), "hat"], [(0, "has", 1)])
    assert evaluate(truth, prediction, "boxes").metrics["R@20"] == recall


def test_k_may_exceed_one_hundred(boxed):
    things = [f"thing {number}" for number in range(15)]
    graph = boxed(things, [(s, "near", o) for s, o in permutations(range(15), 2)])
    metrics = evaluate(graph, graph, "boxes", k=[105, 500]).metrics
    assert (metrics["ng-R@105"], metrics["ng-R@500"]) == (0.5, 1)


def test_all_six_ordered_pairs_of_three_objects_compete(boxed):
    things = ["man", "hat", "dog"]
    truth = boxed(things, [(0, "near", 1)])
    pairs = list(permutations(range(3), 2))
    for favourite in pairs:
        rows = [(s, "near", o, 0.9 if (s, o) == favourite else 0.5) for s, o in pairs]
        metrics = evaluate(truth, boxed(things, rows), "boxes", k=1).metrics
        assert metrics["R@1"] == (favourite == (0, 1))


@pytest.mark.parametrize("protocol", ["boxes", "hiermotif-paper", "open-images"])
def test_a_triplet_repeated_100_times_scores_as_it_does_once(boxed, protocol):
    things = ["man", "hat", "dog"]
    truth = boxed(things, [(0, "has", 1), (0, "near", 2), (2, "near", 1)])
    once, repeated = (
        evaluate(truth, boxed(things, [(0, "has", 1)] * times + [(0, "near", 2)]), protocol).metrics
        for times in (1, 100)
    )
    assert repeated == once
    assert once["R@50"] == pytest.approx(2 / 3)


def test_box_hits_names_the_true_rows_and_the_ranked_predictions_that_hit(boxed):
    things = ["man", "hat", "dog"]
    truth = boxed(things, [(0, "near", 2), (0, "has", 1), (0, "on", 1)])
    prediction = boxed(
        things, [(0, "on", 1, 0.5), (0, "has", 1, 0.6), (2, "bites", 0, 0.9), (0, "near", 2, 0.1)]
    )
    hits = box_hits(truth, prediction, k=2)
    assert hits.true_hit.tolist() == [False, True, False]
    assert (hits.ranked.tolist(), hits.ranked_hit.tolist()) == ([2, 1], [False, True])
    assert box_hits(truth, prediction, per_pair=None).true_hit.all()
    assert box_hits(boxed([], []), prediction).ranked_hit.tolist() == [False] * 3
    assert box_hits(truth, boxed([], [])).true_hit.tolist() == [False] * 3


def test_5000_images_with_80_boxes_each_score_in_bounded_memory():
    random = np.random.default_rng(0)
    vocabulary = Vocabulary(("thing",), ("near",))
    pairs = np.array(list(permutations(range(80), 2)), dtype=np.int32)
    corners = random.integers(0, 400, (80, 2))
    prediction = SceneGraph(
        vocabulary,
        labels=np.zeros(80, dtype=np.int32),
        relations=np.insert(pairs, 1, 0, axis=1),
        boxes=np.hstack([corners, corners + 20.0]),
        scores=random.uniform(size=len(pairs)),
    )
    truth = prediction.select_relations(prediction.ranking()[[0, 99, 100, 3000]])
    ids = [str(number) for number in range(5000)]

    def copies(graph):
        def load(index):
            return replace(graph, id=ids[index], relations=graph.relations.copy())

        return Graphs(vocabulary, ids, [None] * len(ids), load)

    tracemalloc.start()
    try:
        result = evaluate(copies(truth), copies(prediction), "boxes")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (result.images, result.metrics["R@100"]) == (5000, 0.5)
    assert peak < 20e6  # the predicted rows alone come to 380 MB
