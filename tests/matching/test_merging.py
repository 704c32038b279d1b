from dataclasses import replace

import numpy as np
import pytest

from lfsgg_core import SceneGraph
from lfsgg_core.matching import merge_overlapping_instances

HAT = [0, 0, 10, 10]


def men_with_a_hat(*boxes):
    graph = SceneGraph.from_triplets([(f"man#{i}", "has", "hat") for i in range(len(boxes))])
    return replace(graph, boxes=np.array([*boxes, HAT], dtype=float))


@pytest.mark.parametrize(
    ("boxes", "men"),
    [
        ([HAT, [0, 0, 10, 6]], ["man", "man"]),
        ([HAT, [0, 0, 10, 5]], ["man#1", "man#2"]),  # exactly a half
        ([[0, 0, 10, 4], [0, 0, 10, 6], HAT], ["man#1", "man#2", "man#2"]),  # no chains
        ([HAT, [np.nan] * 4], ["man#1", "man#2"]),
        ([[5, 5, 5, 5], [5, 5, 5, 5]], ["man#1", "man#2"]),
    ],
)
def test_boxes_of_one_class_merge_above_half_overlap(boxes, men):
    merged = merge_overlapping_instances(men_with_a_hat(*boxes))
    assert merged.triplets() == [(man, "has", "hat") for man in men]
    assert len(merged.boxes) == len(merged.labels)


def test_a_graph_without_boxes_or_relations_is_unchanged():
    graph = men_with_a_hat(HAT, HAT)
    for unchanged in (replace(graph, boxes=None), replace(graph, relations=graph.relations[:0])):
        assert len(merge_overlapping_instances(unchanged).labels) == 3


def test_merging_does_not_depend_on_any_order(graphs):
    def rows(graph):
        merged = merge_overlapping_instances(graph)
        ends = np.column_stack([merged.labels, merged.boxes]).tolist()
        assert len(ends) < len(graph.labels)
        return sorted((ends[s], p, ends[o]) for s, p, o in merged.relations.tolist())

    for _ in range(40):
        corners = graphs.random.integers(0, 4, (12, 2))
        graph = replace(graphs.new(12, 20), boxes=np.hstack([corners, corners + 8.0]))
        assert rows(graph) == rows(graphs.renumbered(graph, reorder=True))
