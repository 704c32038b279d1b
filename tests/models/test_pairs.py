import numpy as np
import pytest

from lfsgg_core import SceneGraph, Vocabulary
from lfsgg_core.datasets.toy import VOCABULARY
from lfsgg_core.models.pairs import ordered_pairs, predicate_groups, with_ranked_relations
from lfsgg_core.vocabulary import Hierarchy

_, GROUPS = predicate_groups(VOCABULARY)


def scene(objects, **fields):
    return SceneGraph(VOCABULARY, np.zeros(objects, np.int32), np.empty((0, 3), np.int32), **fields)


def shortlist(relations, most, by_group=False):
    taken, kept = {}, []
    for subject, predicate, object_ in relations:
        key = subject, object_, by_group and GROUPS[predicate]
        taken[key] = taken.get(key, 0) + 1
        if taken[key] <= most:
            kept.append((subject, predicate, object_))
    return kept


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("most", "by_group"), [(1, False), (3, False), (14, False), (1, True)])
def test_the_first_k_are_those_of_the_whole_ranking_under_every_rule(seed, most, by_group):
    rng, graph, k = np.random.default_rng(seed), scene(9), 20
    pairs = ordered_pairs(graph)
    scores = rng.random((len(pairs), 1)) ** 8 * rng.random((len(pairs), 14))
    pair, predicate = np.unravel_index(np.argsort(-scores.ravel()), scores.shape)
    everything = np.column_stack([pairs[pair, 0], predicate, pairs[pair, 1]]).tolist()
    kept = with_ranked_relations(graph, pairs, scores, GROUPS, k).relations.tolist()
    assert len(kept) <= 6 * k
    assert shortlist(kept, most, by_group)[:k] == shortlist(everything, most, by_group)[:k]


def test_candidates_are_limited_and_object_scores_multiplied_in():
    graph = scene(2, object_scores=np.array([0.5, 0.2]))
    scores = np.zeros((2, 14))
    scores[0, [3, 4, 5]], scores[1, [0, 1]] = [0.2, 0.7, 0.1], [0.6, 0.4]
    ranked = with_ranked_relations(graph, ordered_pairs(graph), scores, GROUPS, 100, per_pair=2)
    assert ranked.relations.tolist() == [[0, 4, 1], [1, 0, 0], [1, 1, 0], [0, 3, 1]]
    assert ranked.scores == pytest.approx([0.07, 0.06, 0.04, 0.02])


def test_two_labels_of_one_detection_do_not_pair_but_two_given_objects_do():
    boxes = np.array([[0, 0, 1, 1], [0, 0, 1, 1], [0, 0, 2, 2]], float)
    assert len(ordered_pairs(scene(3, boxes=boxes))) == 6
    detected = ordered_pairs(scene(3, boxes=boxes, object_scores=np.ones(3)))
    assert detected.tolist() == [[0, 2], [1, 2], [2, 0], [2, 1]]


def test_a_super_category_without_a_predicate_is_left_out():
    hierarchy = Hierarchy({"eating": "semantic", "on": "geometric"})
    names, groups = predicate_groups(Vocabulary(("cat",), ("eating", "on"), hierarchy))
    assert (names, groups.tolist()) == (("geometric", "semantic"), [1, 0])
