from collections import Counter

import pytest
from matplotlib.colors import to_hex

from lfsgg_core import InputError, SceneGraph
from lfsgg_core.drawing.statistics import instance_counts, predicate_tail
from lfsgg_core.drawing.style import GROUP_COLOURS


def test_the_tail_has_a_bar_for_each_predicate_in_its_super_categorys_colour(toy):
    (axes,) = predicate_tail(toy).axes
    names = [label.get_text() for label in axes.get_xticklabels()]
    heights = [bar.get_height() for bar in axes.patches]
    assert dict(zip(names, heights, strict=True)) == Counter(
        predicate for graph in toy for _, predicate, _ in graph.triplets()
    )
    assert heights == sorted(heights, reverse=True)
    groups = [toy.vocabulary.hierarchy.predicates[name] for name in names]
    assert [to_hex(bar.get_facecolor()) for bar in axes.patches] == [
        GROUP_COLOURS[g] for g in groups
    ]


def test_a_steep_tail_has_plain_numbers_on_its_log_axis_and_keeps_labels_as_text(texts_of):
    graph = SceneGraph.from_triplets([("a", "$x$", "b")] * 1500 + [("a", "<b>", "b")])
    assert {"$x$", "<b>", "1", "10", "1,000"} <= set(texts_of(predicate_tail([graph])))


def test_a_tail_too_long_to_name_shows_ranks(texts_of):
    graph = SceneGraph.from_triplets(("a", f"p{number}", "b") for number in range(500))
    assert "predicate, by rank" in texts_of(predicate_tail([graph]))


def test_instance_counts_are_shares_of_scenes():
    twins = SceneGraph.from_triplets([("man#1", "near", "man#2")])
    plot = instance_counts([twins, twins, twins, SceneGraph.from_triplets([])])
    objects, relations, repeats = ([bar.get_height() for bar in axes.patches] for axes in plot.axes)
    assert (objects, relations, repeats) == ([0.25, 0, 0.75], [0.25, 0.75], [0.25, 0, 0.75])


@pytest.mark.parametrize("figure", [predicate_tail, instance_counts])
def test_nothing_to_count_is_said_plainly(figure):
    with pytest.raises(InputError, match="there are no"):
        figure([])
