from itertools import permutations

import numpy as np
import pytest

from lfsgg_core import InputError, SceneGraph, evaluate

graph = SceneGraph.from_triplets
KEYS = ("precision", "recall", "F1")


def scores(figures):
    return [figures[key] for key in KEYS]


def test_a_worked_case(boxed):
    """Twelve pairs. One holding is right and one is called cutting; closeto is in a wrong place."""
    truth = boxed(
        ["human", "human", "saw", "table"],
        [(0, "holding", 2), (1, "holding", 3), (1, "closeto", 0)],
        predicates=["holding", "closeto", "cutting", "drilling"],
    )
    prediction = graph(
        [
            ("human#2", "holding", "saw"),
            ("human#1", "cutting", "table"),
            ("saw", "closeto", "table"),
            ("human#2", "drilling", "saw"),  # a pair's second predicate is not a sample
            ("saw", "drilling", "saw"),  # nor is a loop
        ]
    )
    result = evaluate(truth, prediction, "4d-or")
    assert scores(result.per_predicate["holding"]) == pytest.approx([1, 1 / 2, 2 / 3])
    assert scores(result.per_predicate["none"]) == pytest.approx([8 / 9] * 3)
    assert scores(result.metrics) == pytest.approx((np.array([1, 1 / 2, 2 / 3]) + 8 / 9) / 5)


def test_scenes_without_relations_count_and_those_with_two_entities_do_not(boxed):
    empty = boxed(["human", "saw", "table"], [], predicates=["holding"], id="empty")
    small = boxed(["human", "saw"], [(0, "holding", 1)], id="small")
    prediction = graph([("human", "holding", "saw"), ("saw", "none", "table")], id="empty")
    result = evaluate([empty, small], [prediction], "4d-or")
    assert result.ids == ["empty"]
    assert scores(result.per_predicate["none"]) == pytest.approx([1, 5 / 6, 10 / 11])
    assert result.counts["images_with_fewer_than_three_entities_left_out"] == 1


def test_a_relation_of_an_entity_that_is_not_there_costs_its_predicate_precision(boxed):
    truth = boxed(["human", "saw", "table"], [(0, "holding", 1)])
    prediction = graph([("human#1", "holding", "table"), ("human#2", "holding", "saw")])
    result = evaluate(truth, prediction, "4d-or")
    assert scores(result.per_predicate["holding"])[:2] == [0.5, 1]
    assert scores(result.per_predicate["none"]) == [1, 1, 1]


def test_figures_equal_a_confusion_matrix_under_the_best_renaming_of_people(boxed):
    random, names = np.random.default_rng(0), ["holding", "closeto", "cutting"]
    entities = ["human"] * 4 + ["saw", "table"]
    pairs = list(permutations(range(6), 2))

    def labels():
        chosen = random.permutation(pairs)[: random.integers(0, 12)].tolist()
        return {(s, o): int(random.integers(3)) for s, o in chosen}

    def renamings(predicted):
        for people in permutations(range(4)):
            index = (*people, 4, 5)
            yield {(index[s], index[o]): label for (s, o), label in predicted.items()}

    scenes = [(labels(), labels()) for _ in range(60)]
    confusion = np.zeros((4, 4))
    for true, predicted in scenes:

        def merit(renamed, true=true):
            hits = [true.get(pair) == label for pair, label in renamed.items()]
            return sum(hits), hits, len(renamed.keys() & true.keys())

        best = max(renamings(predicted), key=merit)
        for pair in pairs:
            confusion[true.get(pair, 3), best.get(pair, 3)] += 1
    precision, recall = (confusion.diagonal() / confusion.sum(axis) for axis in (0, 1))
    f1 = 2 * precision * recall / (precision + recall)

    truths, predictions = (
        [boxed(entities, [(s, names[p], o) for (s, o), p in each.items()], names) for each in side]
        for side in zip(*scenes, strict=True)
    )
    found = evaluate(truths, predictions, "4d-or").metrics
    assert scores(found) == pytest.approx([precision.mean(), recall.mean(), f1.mean()])


@pytest.mark.parametrize(
    ("triplets", "cause"),
    [
        ([("a", "on", "b"), ("a", "near", "b"), ("a", "on", "c")], "'a near b' is a loop or a"),
        ([(f"cup#{number}", "on", "table") for number in range(129)], "at most 128 true"),
    ],
)
def test_a_truth_that_does_not_fit_the_protocol_is_refused(triplets, cause):
    truth = graph(triplets, id="7")
    with pytest.raises(InputError, match=f"scene '7': .*{cause}"):
        evaluate(truth, truth, "4d-or")
