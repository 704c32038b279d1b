import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from lfsgg_core import Graphs, SceneGraph, Vocabulary, evaluate, write_graphs

graph = SceneGraph.from_triplets
RIDING, WEARING = ("man", "riding", "horse"), ("man", "wearing", "hat")


def test_recall_at_k_is_a_mean_over_images_and_plain_recall_is_pooled():
    nine = graph([(f"cup#{number}", "on", "table") for number in range(9)])
    result = evaluate([graph([RIDING]), nine], [graph([RIDING]), graph([WEARING])])
    assert result.metrics["R@20"] == 0.5
    assert [result.metrics[key] for key in ("precision", "recall", "F1")] == [0.5, 0.1, 2 / 12]
    assert result.per_image["R@20"].tolist() == result.per_image["F1"].tolist() == [1, 0]
    assert "per image, then averaged" in result.to_text()
    assert "pooled over the scored images" in result.to_text()


def test_mean_recall_averages_the_predicates_of_the_scored_split_and_says_so():
    train = replace(graph([("man", "near", "hat"), RIDING], id="a"), split="train")
    test = replace(graph([RIDING, WEARING], id="b"), split="test")
    result = evaluate([train, test], [test])
    assert result.metrics["mR@20"] == 1
    assert "2 of the vocabulary's 3" in result.to_text()
    assert evaluate([train, test], [graph([RIDING], id="b")]).metrics["zR@20"] == 0
    assert evaluate([train, test], [graph([WEARING], id="b")]).metrics["zR@20"] == 1


def test_repeats_count_once_on_both_sides():
    once = evaluate(graph([RIDING, WEARING]), graph([RIDING, WEARING]), k=(1, 2)).metrics
    repeated = graph([RIDING] * 100 + [WEARING])
    assert evaluate(repeated, repeated, k=(1, 2)).metrics == once
    assert (once["R@1"], once["R@2"], once["precision"]) == (0.5, 1, 1)


def test_skipped_and_missing_images_and_unknown_labels_are_counted():
    truths = [graph([RIDING], id="a"), graph([], id="b"), graph([RIDING], id="c")]
    result = evaluate(truths, [graph([("elk", "riding", "horse"), RIDING], id="a")])
    assert (result.images, result.metrics["R@20"], result.metrics["precision"]) == (2, 0.5, 0.5)
    for count in ("skipped_images", "missing_predictions", "unknown_label_relations"):
        assert result.counts[count] == 1


def test_a_truth_without_relations_scores_nothing():
    result = evaluate(graph([]), graph([RIDING]))
    assert (result.images, set(result.metrics.values())) == (0, {0})


def test_f1_takes_predictions_beyond_every_k():
    result = evaluate(graph([RIDING]), graph([WEARING, RIDING]), k=1)
    assert (result.metrics["R@1"], result.metrics["F1"]) == (0, 2 / 3)
    assert result.per_predicate["riding"]["precision"] == 1


def test_boxes_are_dropped_unless_merging_is_asked_for(boxed):
    men = [("man", [0, 0, 9, 9]), ("man", [0, 0, 9, 8])]
    truth = boxed([*men, "hat", "horse"], [(0, "wearing", 2), (1, "riding", 3)])
    prediction = boxed(["horse", "hat", "man"], [(2, "wearing", 1), (2, "riding", 0)])
    assert evaluate(truth, prediction).metrics["R@20"] == 0.5
    assert evaluate(truth, prediction, merge_boxes=True).metrics["R@20"] == 1


@pytest.mark.parametrize(("first", "second"), [(RIDING, WEARING), (WEARING, RIDING)])
def test_of_equally_good_mappings_the_better_ranked_prediction_wins(first, second):
    truth = graph([("man#1", "riding", "horse"), ("man#2", "wearing", "hat")])
    by_predicate = evaluate(truth, graph([first, second])).per_predicate
    assert (by_predicate[first[1]]["R@20"], by_predicate[second[1]]["R@20"]) == (1, 0)


@pytest.mark.parametrize("protocol", ["location-free", "4d-or"])
def test_no_figure_changes_with_numbering_row_order_or_vocabulary_order(protocol):
    random = np.random.default_rng(0)
    names = Vocabulary(("man", "hat"), ("on", "near", "has"))

    def scene(objects, relations):
        pairs = random.permutation(np.argwhere(~np.eye(objects, dtype=bool)))[:relations]
        rows = np.insert(pairs, 1, random.integers(0, 3, relations), axis=1)
        return SceneGraph(names, random.integers(0, 2, objects).astype(np.int32), rows)

    def shuffled(g, reorder):
        new_index, rows = random.permutation(len(g.labels)), g.relations.copy()
        rows[:, [0, 2]] = new_index[rows[:, [0, 2]]]
        rows = random.permutation(rows) if reorder else rows
        g = replace(g, labels=g.labels[np.argsort(new_index)], relations=rows)
        return g.in_vocabulary(Vocabulary(names.classes[::-1], names.predicates[::-1]))

    truths, predictions = [scene(6, 7) for _ in range(150)], [scene(7, 12) for _ in range(150)]
    options = {"k": (4, 9), "seen": [("man", "on", "hat")]} if protocol == "location-free" else {}
    before = evaluate(Graphs.of(truths), Graphs.of(predictions), protocol, **options)
    truths = [shuffled(truth, reorder=True) for truth in truths]
    predictions = [shuffled(prediction, reorder=False) for prediction in predictions]
    after = evaluate(truths, predictions, protocol, **options)
    assert after.metrics == pytest.approx(before.metrics, abs=1e-12)
    assert after.per_predicate == before.per_predicate


def test_an_unproved_scene_is_reported_as_an_interval():
    chain = graph([(f"box#{i}", "on", f"box#{i + 1}") for i in range(30)])
    triangles = graph([(f"box#{i}", "on", f"box#{i - i % 3 + (i + 1) % 3}") for i in range(30)])
    result = evaluate([chain, chain], [triangles, chain], k=50, budget=10**6)
    optimum = (20 / 30 + 1) / 2  # a chain covers two sides of each triangle
    for key in ("R@50", "recall", "F1"):
        assert result.metrics[key] - 1e-9 <= optimum < result.metrics[f"{key}_upper_bound"] <= 1
    assert result.counts["unproved_images"] == 1
    assert result.per_image["at_budget"].tolist() == [1, 0]
    assert "R@50_upper_bound" not in evaluate(chain, chain, k=50).metrics


def test_branching_scores_with_algorithm_1():
    truth = graph([WEARING, ("man", "holding", "cup"), ("man#2", "riding", "horse")])
    assert evaluate(truth, graph([RIDING])).metrics["R@20"] == 1 / 3
    assert evaluate(truth, graph([RIDING]), branching=3).metrics["R@20"] == 0


def test_scoring_files_loads_no_heavy_library(tmp_path):
    path = tmp_path / "graphs.jsonl"
    write_graphs([graph([RIDING])], path)
    command = [sys.executable, "-X", "importtime", "-m", "lfsgg_core", "evaluate", path, path]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"torch", "scipy", "pandas", "matplotlib"}
