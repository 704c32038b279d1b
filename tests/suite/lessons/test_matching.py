import subprocess
import sys
from itertools import permutations

import pytest

from lfsgg_core import SceneGraph, match
from lfsgg_core.errors import InputError
from lfsgg_core.suite import lessons

PEOPLE, HORSES = ("person#1", "person#2", "person#3"), ("horse#1", "horse#2")


def test_the_teaching_pair_defeats_greedy_and_every_best_hungarian_assignment():
    truth, prediction = lessons.teaching_pair()
    true, own = truth.triplets(), prediction.triplets()

    def near(triplets, name):
        outwards = {(p, o.split("#")[0], "to") for s, p, o in triplets if s == name}
        return outwards | {(p, s.split("#")[0], "from") for s, p, o in triplets if o == name}

    def overlap(names):
        return sum(len(near(own, a) & near(true, b)) for a, b in names.items())

    def hits(names):
        return sum((names[s], p, names[o]) in true for s, p, o in own)

    everyone = [
        dict(zip((*PEOPLE, *HORSES, "hat"), (*people, *horses, "hat"), strict=True))
        for people in permutations(PEOPLE)
        for horses in permutations(HORSES)
    ]
    best = [names for names in everyone if overlap(names) == max(map(overlap, everyone))]
    mapping = lessons.hungarian_mapping(truth, prediction)
    assert {
        prediction.object_names()[a]: truth.object_names()[b] for a, b in mapping.items()
    } in best
    assert (max(map(hits, best)), max(map(hits, everyone))) == (2, 4)
    assert [match(truth, prediction, branching=b).hits for b in (1, 2, 3)] == [2, 3, 4]
    assert lessons.matching_hits() == {"greedy": 2, "hungarian": 2, "exact": 4, "branching": 3}


def test_hungarian_pairs_only_objects_of_one_class():
    truth = SceneGraph.from_triplets([("cat", "on", "mat")])
    prediction = SceneGraph.from_triplets([("dog", "on", "Mat")])
    assert lessons.hungarian_mapping(truth, prediction) == {1: 1}
    assert lessons.hungarian_mapping(truth, SceneGraph.from_triplets([])) == {}


def test_the_figure_gives_each_matching_its_hits():
    svg = lessons.good_and_bad_matching().svg()
    for title in ("exactly: 4 of 5", "Hungarian alike: 2 of 5", "B = 2: 3 of 5"):
        assert title in svg


def test_one_graph_alone_is_refused():
    with pytest.raises(InputError, match="both"):
        lessons.tree_search(lessons.teaching_pair()[0])


def test_the_matching_lessons_do_not_load_torch():
    lesson = "from lfsgg_core.suite import lessons; lessons.tree_search()"
    check = "import sys; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", f"{lesson}; {check}"], check=True)
