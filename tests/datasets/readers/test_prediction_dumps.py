from dataclasses import replace

import layouts
import numpy as np
import pytest
from layouts import save_json
from PIL import Image

from lfsgg_core import Graphs, InputError, SceneGraph, evaluate, read_graphs


@pytest.fixture
def dump(tmp_path):
    """The second pair has the lower predicate score, but the surer objects."""
    info = {
        "idx_to_files": ["/another/machine/7.jpg"],
        "ind_to_classes": ["__background__", "hat", "horse", "man"],
        "ind_to_predicates": ["__background__", "riding", "wearing"],
    }
    image = {
        "bbox": [[0, 0, 800, 600], [80, 60, 400, 300], [8, 6, 40, 30]],
        "bbox_labels": [3, 2, 1],
        "bbox_scores": [1.0, 0.8, 0.1],
        "rel_pairs": [[0, 2], [0, 1]],
        "rel_labels": [2, 1],
        "rel_scores": [0.9, 0.5],
        "rel_all_scores": [[0.05, 0.05, 0.9], [0.25, 0.5, 0.25]],
    }
    save_json(tmp_path / "custom_data_info.json", info)
    return save_json(tmp_path / "custom_prediction.json", {"0": image})


def test_scene_graph_benchmark_is_ranked_again_with_the_object_scores(dump):
    graph = read_graphs(dump.parent)["7.jpg"]

    assert graph.triplets() == [("man", "riding", "horse"), ("man", "wearing", "hat")]
    np.testing.assert_allclose(graph.scores, [0.4, 0.09])


def test_unconstrained_reading_adds_each_pairs_other_predicates(dump):
    graph = read_graphs(dump, unconstrained=True)[0]

    assert graph.triplets()[:2] == [("man", "riding", "horse"), ("man", "wearing", "horse")]
    np.testing.assert_allclose(graph.scores, [0.4, 0.2, 0.09, 0.005])


def test_boxes_on_a_resized_photo_of_unknown_size_are_not_passed_off_as_pixels(dump):
    assert read_graphs(dump)[0].boxes is None


def test_boxes_return_to_the_pixels_of_the_photo(dump):
    Image.new("RGB", (400, 300)).save(dump.with_name("7.jpg"))

    assert read_graphs(dump)[0].boxes[1].tolist() == [40, 30, 200, 150]
    assert read_graphs(dump, resized_to=(1200, 2000))[0].boxes[1].tolist() == [20, 15, 100, 75]


def test_the_truth_gives_ids_and_sizes_and_a_wide_photo_is_limited_by_its_long_side(dump):
    truth = Graphs.of([replace(SceneGraph.from_triplets([], id="7"), size=(2000, 500))])

    assert read_graphs(dump, truth=truth)["7"].boxes[1].tolist() == [160, 120, 800, 600]


def sgbench_image(graph, as_the_parser_reads):
    boxes, labels = graph.boxes.tolist(), graph.labels.tolist()
    image = {"id": graph.id, "triplets": graph.relations[:, [0, 2, 1]].tolist()}
    if as_the_parser_reads:
        pairs = zip(boxes, labels, strict=True)
        return image | {"annotation": [{"bbox": box, "category": label} for box, label in pairs]}
    return image | {"bboxes": boxes, "categories": labels}


@pytest.mark.parametrize("as_the_parser_reads", [True, False])
def test_a_perfect_sgbench_submission_scores_one(drawn_scenes, tmp_path, as_the_parser_reads):
    truth = read_graphs(layouts.write_psg(drawn_scenes, tmp_path))
    images = [sgbench_image(graph, as_the_parser_reads) for graph in drawn_scenes]
    file = save_json(tmp_path / "triplets.json", {"version": 1, "images": images})

    assert evaluate(truth, read_graphs(file, truth=truth), "boxes").metrics["R@20"] == 1
    with pytest.raises(InputError, match="has label ids but no names"):
        read_graphs(file)
    assert read_graphs(file.rename(tmp_path / "psg/a.json"))[0].triplets() == truth[0].triplets()


def test_a_pickle_is_never_opened(tmp_path):
    (tmp_path / "eval_results.pytorch").write_bytes(b"anything")

    with pytest.raises(InputError, match="a pickle can run code"):
        read_graphs(tmp_path / "eval_results.pytorch")
