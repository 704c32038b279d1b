from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from lfsgg_core.models.hiermotif.targets import Targets, dynamic_batches


def relations_of(targets):
    ends = targets.pairs[targets.rows].tolist()
    return sorted((s, p, o) for (s, o), p in zip(ends, targets.predicates.tolist(), strict=True))


def test_every_ordered_pair_is_learned_from_and_a_loop_is_not(random_batch):
    first, second = random_batch(2, 3).graphs
    first = replace(first, relations=np.array([[1, 5, 0], [1, 6, 0], [0, 7, 0]], np.int32))
    second = replace(second, relations=np.array([[0, 4, 2]], np.int32))
    targets = Targets.of([first, second])
    assert [*map(tuple, targets.pairs.tolist())] == [(0, 1), (1, 0), *permutations([2, 3, 4], 2)]
    assert targets.pairs[targets.related].tolist() == [[1, 0], [2, 4]]
    assert relations_of(targets) == [(1, 5, 0), (1, 6, 0), (2, 4, 4)]


def test_drawn_unrelated_pairs_stand_for_all_of_them(random_batch):
    graphs = random_batch(8, 2).graphs
    whole, drawn = Targets.of(graphs), Targets.of(graphs, most_unrelated=5)
    assert len(drawn.pairs) == 7 + 5 + 2
    assert relations_of(drawn) == relations_of(whole)
    assert drawn.weights.sum().item() == pytest.approx(len(whole.pairs))


def test_dynamic_batches_follow_algorithm_one(random_batch):
    small, large = random_batch(2, 3).graphs
    large.boxes[:] = [[0, 0, 0.1, 0.1], [0, 0, 0.9, 0.9], [0, 0, 0.5, 0.5]]
    whole = Targets.of([small, large])
    (first, first_scenes), (second, second_scenes) = dynamic_batches(whole, [small, large])
    assert first.pairs.tolist() == [[0, 1], [1, 0], [3, 4], [4, 3]]
    assert second.pairs.tolist() == [[2, 3], [2, 4], [3, 2], [4, 2]]
    assert (first_scenes, second_scenes) == (2, 1)
    assert sorted(relations_of(first) + relations_of(second)) == relations_of(whole)
