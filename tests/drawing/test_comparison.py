from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lfsgg_core import InputError, SceneGraph, match
from lfsgg_core.drawing import draw_graph

TRUTH = SceneGraph.from_triplets([("man#1", "riding", "horse"), ("man#2", "wearing", "hat")])


def drawn(picture):
    nodes = picture.diagram.nodes
    return {
        (nodes[edge.subject].name, label.text, nodes[edge.object].name): label.line
        for edge in picture.diagram.edges
        for label in edge.labels
    }


def test_hits_misses_and_extras_differ_in_line_style_and_use_the_true_names():
    prediction = SceneGraph.from_triplets(
        [("Man#2", "Riding", "horse"), ("man#1", "holding", "hat"), ("dog", "near", "horse")]
    )
    picture = draw_graph(prediction, against=TRUTH)
    assert drawn(picture) == {
        ("man#1", "Riding", "horse"): "solid",
        ("man#2", "wearing", "hat"): "dashed",
        ("man#2", "holding", "hat"): "dotted",
        ("dog", "near", "horse"): "dotted",
    }
    assert [node.name for node in picture.diagram.nodes.values() if node.invented] == ["dog"]
    assert all(key in picture.svg() for key in ("hit (1)", "missed (1)", "extra (2)"))


def test_a_given_mapping_is_drawn_even_if_it_is_a_bad_one():
    crossed = {0: 1, 1: 0, 2: 2, 3: 3}  # the two men
    assert "solid" not in drawn(draw_graph(TRUTH, against=TRUTH, mapping=crossed)).values()


@pytest.mark.parametrize("mapping", [{0: 2}, {0: 0, 1: 0}, {9: 0}, {0: 9}, {0: -4}])
def test_an_impossible_mapping_is_refused(mapping):
    with pytest.raises(InputError, match="mapping"):
        draw_graph(TRUTH, against=TRUTH, mapping=mapping)


names = st.sampled_from(["man#1", "man#2", "man#3", "hat#1", "hat#2", "dog"])
triplets = st.tuples(names, st.sampled_from(["on", "near"]), names)
graphs = st.lists(triplets, max_size=9).map(SceneGraph.from_triplets)


@given(graphs, graphs, st.none() | st.integers(1, 6))
def test_the_picture_shows_the_counts_that_matching_gives(truth, prediction, k):
    result = match(truth, prediction, k=k)
    lines = Counter(drawn(draw_graph(prediction, against=truth, k=k)).values())
    assert lines["solid"] == result.hits
    assert lines["dashed"] == result.true_counted.sum() - result.hits
    assert lines["dotted"] == result.predicted_counted.sum() - result.hits
