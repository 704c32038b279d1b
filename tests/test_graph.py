from dataclasses import replace

import numpy as np
import pytest

from lfsgg_core import Graphs, InputError, SceneGraph, Vocabulary

RIDERS = [("man#2", "near", "horse"), ("man#1", "riding", "horse")]


@pytest.mark.parametrize("triplets", [[], RIDERS, [("gate #4#1", "near", "Boeing 747")]])
def test_triplets_come_back_as_given(triplets):
    assert SceneGraph.from_triplets(triplets).triplets() == triplets


def test_case_spaces_and_a_missing_number_do_not_make_a_new_object():
    graph = SceneGraph.from_triplets([("man", "next to", "dog"), (" MAN #1", "Next  To", "cat")])
    assert graph.triplets() == [("man", "next to", "dog"), ("man", "next to", "cat")]


@pytest.mark.parametrize("triplet", ["abc", ("man", "riding"), ("man", " ", "horse"), (1, 2, 3)])
def test_a_triplet_must_be_three_names(triplet):
    with pytest.raises(InputError, match="triplet 1"):
        SceneGraph.from_triplets([triplet])


def test_top_ranks_by_score_and_counts_a_repeat_once():
    a, b, c = ("a", "on", "b"), ("b", "on", "c"), ("c", "on", "a")
    graph = SceneGraph.from_triplets([a, b, b, c], scores=[0.1, 0.9, 0.8, 0.5])
    assert graph.top(2).triplets() == [b, c]
    assert graph.top(2).scores.tolist() == [0.9, 0.5]


def test_dropping_unrelated_objects_keeps_boxes_on_their_objects():
    graph = SceneGraph.from_triplets([("a", "on", "b"), ("b", "on", "c")])
    graph = replace(graph, boxes=np.arange(12.0).reshape(3, 4)).select_relations(np.array([1]))
    trimmed = graph.without_unrelated_objects()
    assert trimmed.triplets() == [("b", "on", "c")]
    assert trimmed.boxes[:, 0].tolist() == [4, 8]


def test_objects_can_be_reordered_or_dropped_with_their_relations():
    rows = [("a", "on", "b"), ("b", "on", "c"), ("c", "on", "a")]
    chosen = SceneGraph.from_triplets(rows, scores=[1, 2, 3]).select_objects(np.array([2, 1]))
    assert chosen.object_names() == ["c", "b"]
    assert (chosen.triplets(), chosen.scores.tolist()) == ([("b", "on", "c")], [2])


def test_another_vocabulary_is_matched_by_name():
    other = Vocabulary(("horse", "dog", "man"), ("riding", "near"))
    assert SceneGraph.from_triplets(RIDERS).in_vocabulary(other).triplets() == RIDERS
    with pytest.raises(InputError, match="unknown class 'hors'; did you mean 'horse'"):
        SceneGraph.from_triplets([("man", "near", "hors")]).in_vocabulary(other)


def test_a_collection_joins_vocabularies_and_is_indexed_by_id_and_position():
    hat = [("hat", "on", "man")]
    graphs = Graphs.of([SceneGraph.from_triplets(RIDERS), SceneGraph.from_triplets(hat, id="x")])
    assert graphs["0"].triplets() == RIDERS
    assert graphs["x"].triplets() == graphs[-1].triplets() == graphs[1:][0].triplets() == hat
    assert ("x" in graphs, "y" in graphs) == (True, False)
    assert graphs[0].vocabulary is graphs[1].vocabulary


def test_a_collection_refuses_a_repeated_id():
    with pytest.raises(InputError, match="two scenes have the id 'x'"):
        Graphs.of([SceneGraph.from_triplets(RIDERS, id="x")] * 2)
