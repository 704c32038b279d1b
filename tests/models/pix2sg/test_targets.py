from collections import Counter, defaultdict
from itertools import permutations

import numpy as np
import pytest

from lfsgg_core import SceneGraph, match
from lfsgg_core.models.pix2sg.settings import Pix2SGSettings
from lfsgg_core.models.pix2sg.targets import training_sequences
from lfsgg_core.models.pix2sg.tokens import Tokens, to_graph, to_quintuples

CROWD = SceneGraph.from_triplets(
    [
        ("man#3", "near", "man#1"),
        ("man#1", "riding", "horse#2"),
        ("man#2", "near", "man#4"),
        ("man#2", "near", "horse#1"),
        ("horse#1", "near", "horse#1"),
    ]
)


def sequences(graph, instances=6, **settings):
    tokens = Tokens(graph.vocabulary, instances)
    rng = np.random.default_rng(0)
    return tokens, training_sequences([graph], tokens, Pix2SGSettings(**settings), rng)


def test_instances_are_numbered_by_first_appearance_subject_first():
    assert to_quintuples(CROWD)[:, [1, 3]].tolist() == [[0, 1], [1, 0], [2, 3], [2, 1], [1, 1]]


def test_a_sequence_gives_its_graph_back():
    quintuples = to_quintuples(CROWD, np.array([4, 2, 0, 3, 1]))
    assert match(CROWD, to_graph(quintuples, CROWD.vocabulary)).hits == 5


def test_the_filler_is_learned_as_the_paper_does():
    graph = SceneGraph.from_triplets([("man", "riding", "horse")])
    tokens, (inputs, targets, weights) = sequences(graph, filler=True, train_quintuples=2)
    names = tokens.names()
    learned = [
        (names[target], round(weight, 2)) if weight else None
        for target, weight in zip(targets[0, :, 0].tolist(), weights[0, :, 0].tolist(), strict=True)
    ]
    words = ["man", "#1", "horse", "#1", "riding"]
    assert [names[token] for token in inputs[0, :6]] == ["<start>", *words]
    assert learned[:5] == [(word, 1) for word in words]
    assert learned[5:] == [("<end>", 0.01), None, None, None, ("<noise>", 0.01), ("<end>", 0.01)]


@pytest.mark.parametrize(("most", "ends"), [(4, False), (5, True), (9, True)])
def test_only_a_whole_graph_is_followed_by_the_end_token(most, ends):
    tokens, (inputs, targets, weights) = sequences(CROWD, train_quintuples=most)
    assert inputs.shape[1] == 5 * min(most, 5) + 1
    assert bool(weights[0, -1, 0]) == ends
    assert (tokens.end in targets) == ends


def test_relations_past_the_instance_limit_are_dropped_not_spilled_into_other_tokens():
    tokens, (inputs, _, weights) = sequences(CROWD, instances=2, orders=20)
    ids = inputs[:, 1:].view(20, -1, 5)[..., [1, 3]]
    assert set(ids.flatten().tolist()) == {tokens.end + 1, tokens.end + 2}
    assert weights.sum() < 20 * 26


def test_soft_targets_are_the_mean_over_every_shuffle_with_the_same_prefix():
    tokens, (inputs, targets, weights) = sequences(CROWD, soft_targets=True, orders=30)
    shuffles = [
        (order, (to_quintuples(CROWD, np.array(order)) + tokens.offsets).ravel().tolist())
        for order in permutations(range(5))
    ]
    for row, sequence in enumerate(inputs[:, 1:].tolist()):
        order = next(order for order, written in shuffles if written == sequence)
        for position in range(25):
            whole = position // 5
            following = Counter(
                written[position]
                for other, written in shuffles
                if other[:whole] == order[:whole] and written[:position] == sequence[:position]
            )
            found = defaultdict(float)
            for token, weight in zip(targets[row, position], weights[row, position], strict=True):
                if weight:
                    found[token.item()] += weight.item()
            assert found == pytest.approx({t: n / following.total() for t, n in following.items()})
