import pytest

from lfsgg_core import SceneGraph, evaluate

graph = SceneGraph.from_triplets
ON, NEAR, HAS = ("cup", "on", "table"), ("cup", "near", "table"), ("room", "has", "table")
WRONG = ("cup", "under", "table")


def metrics(truth, prediction, **options):
    return evaluate(truth, prediction, "pix2sg-paper", **options).metrics


def test_true_repeats_stay_in_the_denominator_and_mean_recall_pools():
    found = metrics([graph([ON, ON, NEAR, HAS]), graph([ON])], [graph([ON]), graph([ON])], k=20)
    assert found == pytest.approx({"R@20": (1 / 4 + 1) / 2, "mR@20": (2 / 3 + 0 + 0) / 3})


@pytest.mark.parametrize(
    ("predicted", "k", "hits"),
    [
        ([ON, ON, ON], 3, 2),  # too few distinct ones, so repeats stay and score
        ([ON, ON, WRONG], 2, 1),  # enough distinct ones, so repeats go
        ([WRONG, WRONG, WRONG, ON], 3, 0),  # repeats stay, and push a right one out
        ([WRONG, WRONG, WRONG, ON], 2, 1),
    ],
)
def test_predictions_keep_their_repeats_unless_k_are_distinct(predicted, k, hits):
    assert metrics(graph([ON, ON]), graph(predicted), k=k)[f"R@{k}"] == hits / 2


def test_the_heuristic_misses_what_the_exact_search_finds():
    truth = graph([ON, NEAR, ("cup#2", "in", "sink")])
    assert metrics(truth, graph([("cup", "in", "sink")]))["R@20"] == 0


def test_overlapping_true_boxes_are_one_instance_by_default(boxed):
    cups = [("cup", [0, 0, 9, 9]), ("cup", [0, 0, 9, 8])]
    truth = boxed([*cups, "table"], [(0, "on", 2), (1, "near", 2)])
    assert metrics(truth, graph([ON, NEAR]))["R@20"] == 1
    assert metrics(truth, graph([ON, NEAR]), merge_boxes=False)["R@20"] == 0.5
