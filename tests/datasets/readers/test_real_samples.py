"""The publishers' own files. Expected counts are the publishers', or taken here with `json`."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from lfsgg_core import Graphs, Vocabulary, evaluate, read_graphs, write_graphs
from lfsgg_core.datasets.hierarchies import with_hierarchy

SAMPLES = [
    "vrd-800",
    *(
        f"formats/{name}"
        for name in ("4d-or", "gqa", "visual-genome", "vg150-layout", "open-images")
    ),
]


def relation_count(graphs):
    return sum(len(graph.relations) for graph in graphs)


def test_vrd(real_data):
    graphs = read_graphs(real_data / "vrd-800")
    test = json.loads((real_data / "vrd-800/json_dataset/annotations_test.json").read_text())

    assert graphs.split("test").ids == list(test)
    assert relation_count(graphs.split("test")) == sum(map(len, test.values()))
    assert sum(len(graph.relations) > 0 for graph in graphs.split("train")) == 613
    assert all(graph.images[0].is_file() for graph in graphs)
    assert len(with_hierarchy(graphs).vocabulary.hierarchy.classes) == 100


def test_4d_or(real_data):
    graphs = read_graphs(real_data / "formats/4d-or")

    assert (len(graphs), relation_count(graphs)) == (1332, 20_756)
    assert sum(len(graph.labels) * (len(graph.labels) - 1) for graph in graphs) == 79_958
    assert graphs.vocabulary.predicates == tuple(
        (real_data / "formats/4d-or/relationships.txt").read_text().split()
    )


def test_gqa(real_data):
    graphs = read_graphs(real_data / "formats/gqa")
    images = json.loads((real_data / "formats/gqa/val_sceneGraphs.json").read_text())
    objects = [item for image in images.values() for item in image["objects"].values()]

    assert graphs.ids == list(images)
    assert sum(len(graph.labels) for graph in graphs) == len(objects)
    assert relation_count(graphs) == sum(len(item["relations"]) for item in objects)


def test_visual_genome(real_data):
    graphs = read_graphs(real_data / "formats/visual-genome")
    entries = json.loads((real_data / "formats/visual-genome/relationships.json").read_text())

    assert graphs.ids == [str(entry["image_id"]) for entry in entries]
    assert relation_count(graphs) == sum(len(entry["relationships"]) for entry in entries)
    assert graphs["1"].triplets()[0] == ("shade", "on", "sidewalk#1")
    assert graphs["1"].images[0].is_file()


def test_another_dataset_in_the_vg150_layout(real_data):
    graphs = read_graphs(real_data / "formats/vg150-layout")

    assert (len(graphs), relation_count(graphs)) == (7306, 110_772)
    assert "1592" in graphs.positions
    assert relation_count(graphs.split("train")) > 0


def test_open_images(real_data):
    graphs = read_graphs(real_data / "formats/open-images")
    with (real_data / "formats/open-images/challenge-2019-validation-vrd.csv").open() as file:
        rows = list(csv.DictReader(file))

    assert graphs.ids == list(dict.fromkeys(row["ImageID"] for row in rows))
    assert relation_count(graphs) == sum(row["RelationshipLabel"] != "is" for row in rows)
    assert sum(graph.images[0].is_file() for graph in graphs) == 4
    assert with_hierarchy(graphs).vocabulary.hierarchy.predicates["inside_of"] == "geometric"


def test_the_shipped_vg150_hierarchy_has_the_real_vocabulary(real_data, drawn_scenes):
    names = json.loads(
        (real_data / "formats/vg150-vocabulary/VG-SGG-dicts-with-attri.json").read_text()
    )
    classes, predicates = tuple(names["label_to_idx"]), tuple(names["predicate_to_idx"])
    vocabulary = Vocabulary(classes, predicates)

    hierarchy = with_hierarchy(replace(drawn_scenes, vocabulary=vocabulary)).vocabulary.hierarchy

    groups = list(hierarchy.predicates.values())
    assert [groups.count(name) for name in ("geometric", "possessive", "semantic")] == [15, 11, 24]
    assert len(hierarchy.classes) == 150


def noisy(graph, random):
    relations = random.permutation(graph.relations)[:30]
    wrong = random.random(len(relations)) < 0.4
    relations[wrong, 1] = random.integers(len(graph.vocabulary.predicates), size=wrong.sum())
    boxes = graph.boxes
    if boxes is not None:
        boxes = boxes + np.tile(boxes[:, 2:] - boxes[:, :2], 2) * random.uniform(
            0, 0.25, (len(boxes), 1)
        )
    return replace(graph, relations=relations, boxes=boxes)


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
@pytest.mark.parametrize("sample", SAMPLES)
def test_converting_changes_no_metric(real_data, tmp_path, sample, suffix):
    graphs = read_graphs(real_data / sample)
    # A table holds only the predicates in use, and 4D-OR's metric counts them all.
    truth = graphs if "4d-or" in sample else graphs[:: max(1, len(graphs) // 40)]
    random = np.random.default_rng(0)
    predictions = Graphs.of(noisy(graph, random) for graph in truth)
    protocols = ["location-free"]
    if "4d-or" in sample:
        protocols += ["4d-or", "pix2sg-paper"]
    elif suffix == "jsonl":
        protocols += ["boxes", "open-images", "pix2sg-paper"]

    write_graphs(truth, tmp_path / f"truth.{suffix}")
    converted = read_graphs(tmp_path / f"truth.{suffix}")

    assert (converted.ids, converted.splits) == (truth.ids, truth.splits)
    for protocol in protocols:
        before, after = (evaluate(one, predictions, protocol).metrics for one in (truth, converted))
        assert any(0 < value < 1 for value in before.values())
        assert after == pytest.approx(before, abs=1e-12)
