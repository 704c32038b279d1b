"""The same scenes, saved in each publisher's layout, are read back as they were."""

import layouts
import numpy as np
import pytest

from lfsgg_core import read_graphs
from lfsgg_core.datasets.checks import image_problems
from lfsgg_core.datasets.hierarchies import with_hierarchy
from lfsgg_core.datasets.images import pixel_boxes
from lfsgg_core.datasets.photos import photo_stem


def located_relations(graph):
    names, boxes = graph.vocabulary, pixel_boxes(graph, (256, 192))
    labels = [
        (names.classes[s], names.predicates[p], names.classes[o])
        for s, p, o in graph.class_triplets()
    ]
    return labels, boxes[graph.relations[:, [0, 2]]]


@pytest.mark.parametrize(
    ("write", "validation", "keeps_unrelated"),
    [
        (layouts.write_vg150, "val", True),
        (layouts.write_open_images, "val", False),
        (layouts.write_pysgg, "val", True),
        (layouts.write_psg, "train", True),
        (layouts.write_coco, "val", True),
        (layouts.write_parquet, "val", True),
        (layouts.write_vrd, "train", False),
    ],
)
def test_a_layout_keeps_ids_splits_labels_and_boxes(
    drawn_scenes, tmp_path, write, validation, keeps_unrelated
):
    graphs = read_graphs(write(drawn_scenes, tmp_path))

    assert [photo_stem(scene_id) for scene_id in graphs.ids] == drawn_scenes.ids
    assert graphs.splits == [validation if s == "val" else s for s in drawn_scenes.splits]
    for graph, original in zip(graphs, drawn_scenes, strict=True):
        (labels, boxes), (true_labels, true_boxes) = map(located_relations, (graph, original))
        assert labels == true_labels
        np.testing.assert_allclose(boxes, true_boxes, atol=0.3)
        kept = original if keeps_unrelated else original.without_unrelated_objects()
        assert len(graph.labels) == len(kept.labels)
    if write is not layouts.write_parquet:
        assert image_problems(graphs) == []


@pytest.mark.parametrize(
    ("make", "views", "predicate", "group"),
    [
        (layouts.small_vg150, 1, "above", "geometric"),
        (layouts.small_open_images, 1, "contain", "possessive"),
        (layouts.small_4d_or, 4, "LyingOn", None),
    ],
)
def test_the_small_datasets_are_ready_to_train_on(tmp_path, make, views, predicate, group):
    graphs = with_hierarchy(read_graphs(make(tmp_path)))

    assert graphs.split_names == ("train", "val", "test")
    assert image_problems(graphs) == []
    assert {len(graph.images) for graph in graphs} == {views}
    assert group in (None, graphs.vocabulary.hierarchy.predicates[predicate])
