from dataclasses import replace

import pytest

from lfsgg_core import Hierarchy, evaluate

THINGS = ["man", "horse", "hat"]


def scores(truth, prediction, **options):
    return evaluate(truth, prediction, "hiermotif-paper", **options).metrics


def test_triplets_compete_for_plain_slots_and_pairs_for_starred_ones(boxed):
    truth = boxed(THINGS, [(0, "riding", 1), (0, "wearing", 2), (0, "feeding", 1), (2, "on", 0)])
    prediction = boxed(
        THINGS,
        [
            (0, "on", 1, 0.9),
            (0, "near", 2, 0.8),
            (2, "on", 0, 0.7),  # the third triplet and the third pair
            (0, "has", 1, 0.6),
            (0, "riding", 1, 0.5),  # the fifth triplet, on the first pair
            (0, "feeding", 1, 0.4),  # a fourth guess for that pair
            (0, "wearing", 2, 0.3),  # the sixth triplet, on the second pair
        ],
    )
    metrics = scores(truth, prediction, k=[1, 2, 3, 5, 6, 20])
    assert [4 * metrics[f"R@{k}"] for k in (1, 2, 3, 5, 6, 20)] == [0, 0, 1, 2, 3, 3]
    assert [4 * metrics[f"R@{k}*"] for k in (1, 2, 3, 20)] == [1, 2, 3, 3]
    assert metrics["mR@2*"] == 0.5


def test_recalls_follow_their_definitions(crowded_scenes, plainly):
    plain, starred = [], []
    for truth, prediction in zip(*crowded_scenes, strict=True):
        ranked = plainly.ranked(prediction, 3)
        best_pairs = list(dict.fromkeys(row[3] for row in ranked))[:10]
        for true in plainly.rows(truth):
            plain.append(plainly.is_hit(true, ranked[:10]))
            starred.append(plainly.is_hit(true, [row for row in ranked if row[3] in best_pairs]))
    metrics = scores(*crowded_scenes, k=10, synonyms=False)
    assert metrics["R@10"] == pytest.approx(sum(plain) / len(plain))
    assert metrics["R@10*"] == pytest.approx(sum(starred) / len(starred))


@pytest.mark.parametrize("side", [0, 1])
def test_predicates_of_one_super_category_exclude_each_other(boxed, side):
    sides = [
        boxed(THINGS, [(0, "near", 1), (0, "riding", 1), (0, "feeding", 1), (0, "has", 1)]),
        boxed(THINGS, [(0, name, 1) for name in ("on", "near", "feeding", "riding", "has")]),
    ]
    assert evaluate(*sides, "hiermotif-paper").per_predicate["near"]["R@20"] == 1
    groups = {"on": "geometric", "near": "geometric", "has": "possessive"}
    hierarchy = Hierarchy(groups | {"riding": "semantic", "feeding": "semantic"})
    vocabulary = replace(sides[side].vocabulary, hierarchy=hierarchy)
    sides[side] = replace(sides[side], vocabulary=vocabulary)
    by_predicate = evaluate(*sides, "hiermotif-paper").per_predicate
    assert {name for name, row in by_predicate.items() if row["R@20"]} == {"feeding", "has"}


@pytest.mark.parametrize(
    ("true", "predicted", "accepted"),
    [
        ("man", "woman", True),
        ("Plane", "airplane", True),
        ("vehicle", "bus", True),
        ("bus", "vehicle", True),
        ("bus", "car", False),
        ("man", "plant", False),
    ],
)
def test_synonyms_match_but_two_children_of_a_parent_do_not(boxed, true, predicted, accepted):
    for row in (0, "near", 1), (1, "near", 0):
        sides = boxed([true, "sign"], [row]), boxed([predicted, "sign"], [row])
        assert scores(*sides)["R@20"] == accepted
        assert scores(*sides, synonyms=False)["R@20"] == 0


def test_zero_shot_recalls_count_only_unseen_class_triplets(boxed):
    rows = [(0, "riding", 1), (0, "near", 1), (0, "near", 2), (1, "near", 2), (0, "has", 2)]
    prediction = boxed(THINGS, [rows[0], rows[1], rows[4]])
    metrics = scores(boxed(THINGS, rows), prediction, seen=[("man", "riding", "horse")])
    assert metrics["zR@20"] == 2 / 4
    assert metrics["zmR@20"] == pytest.approx((1 / 3 + 1) / 2)
