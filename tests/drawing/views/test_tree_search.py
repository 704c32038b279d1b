import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lfsgg_core import SceneGraph, match
from lfsgg_core.drawing.views import tree_search_view
from lfsgg_core.errors import InputError

names = st.sampled_from(["a#1", "a#2", "a#3", "b#1", "b#2", "c"])
triplets = st.lists(st.tuples(names, st.sampled_from(["on", "by"]), names), min_size=1, max_size=7)
graphs = triplets.map(SceneGraph.from_triplets)


@given(graphs, graphs)
@settings(max_examples=25)
def test_the_marked_relations_add_up_to_the_librarys_hits(truth, prediction):
    data = tree_search_view(truth, prediction).data
    assert len(data["exact"]["hits"]) == match(truth, prediction).hits
    for branching, search in enumerate(data["searches"], start=1):
        totals = {-1: 0}
        for index, (parent, *_, hits, added) in enumerate(search["choices"]):
            totals[index] = totals[parent] + len(added)
            assert totals[index] == hits
        expected = match(truth, prediction, branching=branching).hits
        assert max(totals.values()) == len(search["best"]["hits"]) == expected
    for relation in data["truth"]["relations"]:
        assert (len(relation["curves"]), len(relation["heads"])) == (2, 1)


def test_a_large_tree_keeps_its_result_and_the_page_stays_small():
    ring = SceneGraph.from_triplets([(f"a#{n}", "on", f"a#{(n + 1) % 9}") for n in range(9)])
    view = tree_search_view(ring, ring)
    widest = view.data["searches"][-1]
    assert (widest["choices"], len(widest["best"]["hits"])) == ([], 9)
    assert len(view.html()) < 100_000


@pytest.mark.parametrize("count", [0, 31])
def test_an_empty_or_large_graph_is_refused(count):
    graph = SceneGraph.from_triplets([("a", "on", f"b{n}") for n in range(count)])
    with pytest.raises(InputError, match=f"true graph has {count} relations.*1 to 30"):
        tree_search_view(graph, graph)
