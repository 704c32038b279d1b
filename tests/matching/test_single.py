import csv
import runpy
from collections import Counter
from dataclasses import replace
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pytest

from lfsgg_core import InputError, SceneGraph, match, read_graphs
from lfsgg_core.matching import DEFAULT_BUDGET, Choice

graph = SceneGraph.from_triplets


def one_class(pairs):
    return graph([(f"box#{a}", "on", f"box#{b}") for a, b in pairs])


def hit_rows(truth, prediction, mapping):
    true_rows = set(map(tuple, truth.relations.tolist()))
    rows = prediction.relations.tolist()
    return [(mapping.get(s), p, mapping.get(o)) in true_rows for s, p, o in rows]


def every_mapping(truth, prediction):
    choices = [[None, *np.flatnonzero(truth.labels == label)] for label in prediction.labels]
    for partners in product(*choices):
        mapping = {index: true for index, true in enumerate(partners) if true is not None}
        if len(set(mapping.values())) == len(mapping):
            yield mapping


def algorithm_1(truth, prediction, branching, depth_limit):
    """The paper's pseudocode: every mapping that it reaches."""

    def neighbourhood(g, index):
        outgoing = [(p, g.labels[o], "out") for s, p, o in g.relations if s == index]
        return Counter(outgoing + [(p, g.labels[s], "in") for s, p, o in g.relations if o == index])

    def search(waiting, free, mapping, depth):
        if not waiting:
            return [mapping]
        true, *rest = waiting
        own = neighbourhood(truth, true)
        candidates = [index for index in free if prediction.labels[index] == truth.labels[true]]
        candidates.sort(key=lambda index: -(own & neighbourhood(prediction, index)).total())
        branches = [
            search(rest, [i for i in free if i != index], mapping | {index: true}, depth + 1)
            for index in candidates[: branching if depth <= depth_limit else 1]
        ]
        return [m for branch in branches for m in branch] or search(rest, free, mapping, depth + 1)

    related = [np.unique(g.relations[:, [0, 2]]).tolist() for g in (truth, prediction)]
    by_degree = sorted(related[0], key=lambda index: -neighbourhood(truth, index).total())
    return search(by_degree, related[1], {}, 0)


@pytest.mark.parametrize("branching", [None, 3])
@pytest.mark.parametrize("sides", [*product([[], [("a", "on", "b")]], [[], [("c", "on", "d")]])])
def test_graphs_with_nothing_in_common_have_no_hits(sides, branching):
    result = match(*map(graph, sides), branching=branching)
    assert (result.hits, result.optimal, result.mapping, result.recall) == (0, True, {}, 0)


def test_the_exact_search_leaves_an_instance_out_where_algorithm_1_cannot():
    truth = graph(
        [("man#1", "wearing", "hat"), ("man#1", "holding", "cup"), ("man#2", "riding", "horse")]
    )
    prediction = graph([("MAN", "riding ", "horse")])
    exact, heuristic = match(truth, prediction), match(truth, prediction, branching=9)
    names = truth.object_names(), prediction.object_names()
    assert {names[1][p]: names[0][t] for p, t in exact.mapping.items()} == {
        "MAN": "man#2",
        "horse": "horse",
    }
    assert exact.true_hit.tolist() == [False, False, True]
    assert (exact.optimal, heuristic.hits, heuristic.optimal) == (True, 0, False)


def test_k_counts_distinct_predictions_by_score_and_masks_follow_the_given_rows():
    right, wrong = ("man", "on", "horse"), ("man", "under", "horse")
    unknown = [("man", "over", "horse"), ("elk", "on", "horse"), ("yak", "on", "horse")]
    prediction = graph([right, wrong, wrong, *unknown], scores=[0, 5, 4, 3, 2, 1])
    assert match(graph([right]), prediction, k=4).hits == 0
    result = match(graph([right, right]), prediction, k=5)
    assert (result.recall, result.true_counted.tolist()) == (1, [True, False])
    assert result.predicted_hit.tolist() == [True] + [False] * 5
    assert result.predicted_counted.tolist() == [True, True, False, True, True, True]


def test_hits_and_tie_break_equal_brute_force(graphs):
    for size in range(150):
        truth, prediction = graphs.new(5, 3 + size % 12), graphs.new(5, 12).top()
        tried = (hit_rows(truth, prediction, m) for m in every_mapping(truth, prediction))
        best = max(tried, key=lambda rows: (sum(rows), rows))
        result = match(truth, prediction)
        assert result.predicted_hit.tolist() == best == hit_rows(truth, prediction, result.mapping)
        assert result.hits == result.upper_bound == sum(best)


def test_hits_equal_an_integer_programme_on_graphs_too_large_for_brute_force(graphs):
    script = Path(__file__).parents[2] / "benchmarks" / "integer_programme.py"
    most_hits = runpy.run_path(str(script))["most_hits"]
    for size in range(20):
        truth = graphs.new(12, 15 + size, 3, 2).top()
        prediction = graphs.new(16, 40, 3, 2).top()
        result = match(truth, prediction)
        assert result.hits == result.upper_bound == most_hits(truth, prediction)


@pytest.mark.parametrize(("budget", "finished"), [(DEFAULT_BUDGET, True), (30_000, False)])
def test_numbering_changes_nothing_even_at_the_budget(graphs, budget, finished):
    for _ in range(30):
        truth, prediction = graphs.new(12, 40), graphs.new(12, 40)
        first = match(truth, prediction, budget=budget)
        other_truth = graph(graphs.renumbered(truth, reorder=True).triplets())
        second = match(other_truth, graphs.renumbered(prediction), budget=budget)
        assert first.finished == finished
        assert first.predicted_hit.tolist() == second.predicted_hit.tolist()
        assert (first.upper_bound, first.steps) == (second.upper_bound, second.steps)


@pytest.mark.parametrize(("branching", "depth_limit"), [(1, 10), (2, 10), (3, 10), (3, 1)])
def test_algorithm_1_follows_the_pseudocode(graphs, branching, depth_limit):
    for _ in range(15):
        truth, prediction = graphs.new(6, 9).top(), graphs.new(7, 14).top()
        mappings = algorithm_1(truth, prediction, branching, depth_limit)
        hits = [sum(hit_rows(truth, prediction, mapping)) for mapping in mappings]
        result = match(
            truth, prediction, branching=branching, depth_limit=depth_limit, record_tree=True
        )
        assert (result.hits, result.mapping) == (max(hits), mappings[np.argmax(hits)])
        parents = {choice.parent for choice in result.tree}
        assert [c.hits for at, c in enumerate(result.tree) if at not in parents] == hits


def test_the_tree_records_overlaps_and_missing_candidates():
    truth = graph([("man", "on", "horse"), ("man", "has", "hat")])
    assert match(truth, graph([("man", "on", "horse")]), branching=2, record_tree=True).tree == (
        Choice(parent=-1, true_object=0, predicted_object=0, overlap=1, degree=2, hits=0),
        Choice(parent=0, true_object=1, predicted_object=1, overlap=1, degree=1, hits=1),
        Choice(parent=1, true_object=2, predicted_object=-1, overlap=0, degree=1, hits=1),
    )


HARD = {
    "chain": [(i, i + 1) for i in range(199)],
    "loops": [(i, i) for i in range(200)],
    "complete": list(permutations(range(200), 2)),
    "random": np.random.default_rng(0).integers(0, 200, (600, 2)).tolist(),
}


@pytest.mark.parametrize("shape", HARD)
def test_two_hundred_instances_of_one_class_match_their_own_shuffle(graphs, shape):
    truth = one_class(HARD[shape])
    result = match(truth, graphs.renumbered(truth, reorder=True))
    assert (result.recall, result.optimal) == (1, True)


@pytest.mark.parametrize("branching", [None, 200])
def test_a_search_that_cannot_finish_says_so_and_brackets_the_optimum(branching):
    triangles = one_class((3 * i + j, 3 * i + (j + 1) % 3) for i in range(66) for j in range(3))
    result = match(one_class(HARD["chain"]), triangles, branching=branching, budget=10**7)
    # A chain covers two sides of each triangle.
    assert 100 < result.hits <= 2 * 66 < result.upper_bound
    assert not result.finished
    assert result.steps < 1.01 * 10**7


def test_bad_input_is_refused_by_name():
    chain = replace(one_class((i, i + 1) for i in range(2048)), id="long")
    small = one_class(HARD["chain"][:12])
    with pytest.raises(InputError, match=r"'long'.*2048 related objects"):
        match(chain, small)
    with pytest.raises(InputError, match="refers to an object"):
        match(replace(small, labels=small.labels[:1]), small)
    with pytest.raises(InputError, match="at most 100,000 are recorded"):
        match(small, small, branching=3, record_tree=True)
    for name, value in [("k", -1), ("k", 2.5), ("branching", 0), ("budget", 0)]:
        with pytest.raises(InputError, match=f"{name} must be a whole number"):
            match(small, small, **{name: value})


@pytest.mark.parametrize("name", ["vrd", "4d-or", "gqa"])
def test_every_known_optimum_of_the_real_graphs_is_met_and_proved(real_data, name):
    folder = real_data / "matching"
    truths = read_graphs(folder / f"{name}-truth.jsonl")
    predictions = read_graphs(folder / f"{name}-predictions.jsonl")
    with (folder / "expected.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["set"] == name and row["optimum"]]
    assert len(rows) > 300
    for row in rows:
        result = match(truths[row["id"]], predictions[row["id"]], k=int(row["k"]))
        assert (result.hits, result.optimal, result.finished) == (int(row["optimum"]), True, True)
