from dataclasses import replace

import numpy as np
import pytest

from lfsgg_core import InputError, SceneGraph, evaluate

SIZE = (400, 200)
RIGHT = np.array([[40, 20, 120, 180], [60, 10, 100, 40]], dtype=float)
WRONG = np.array([[40, 20, 120, 180], [90, 10, 130, 40]], dtype=float)
FRAMES = {
    "pixels": (1, {}),
    "pixels and a size": (1, {"size": SIZE}),
    "resized": ([0.25, 0.5, 0.25, 0.5], {"size": (100, 100)}),
    "fractions": (1 / np.tile(SIZE, 2), {"fractional_boxes": True}),
    "fractions and a size": (1 / np.tile(SIZE, 2), {"fractional_boxes": True, "size": SIZE}),
}


@pytest.fixture
def framed(boxed):
    def build(frame, boxes=RIGHT):
        scale, fields = FRAMES[frame]
        objects = list(zip(["man", "hat"], boxes * scale, strict=True))
        return boxed(objects, [(0, "has", 1)], id="7", **fields)

    return build


def recall(truth, prediction):
    return evaluate(truth, prediction, "boxes").metrics["R@20"]


@pytest.mark.parametrize(
    ("true_frame", "predicted_frame"),
    [
        ("pixels", "pixels and a size"),
        ("pixels", "fractions and a size"),
        ("pixels and a size", "pixels"),
        ("pixels and a size", "resized"),
        ("pixels and a size", "fractions"),
        ("fractions", "fractions"),
        ("fractions", "fractions and a size"),
        ("fractions", "resized"),
        ("fractions and a size", "pixels"),
        ("fractions and a size", "fractions"),
    ],
)
def test_boxes_in_different_frames_are_compared_in_one(framed, true_frame, predicted_frame):
    truth = framed(true_frame)
    assert recall(truth, framed(predicted_frame, RIGHT + 2)) == 1
    assert recall(truth, framed(predicted_frame, WRONG)) == 0


@pytest.mark.parametrize("frames", [("pixels", "fractions"), ("fractions", "pixels")])
def test_fractions_against_pixels_need_a_size(framed, frames):
    with pytest.raises(InputError, match=r"scene '7'.*fractions.*pixels.*size"):
        recall(*map(framed, frames))


def test_fractional_truth_without_a_prediction_scores_zero(framed):
    truths = [framed("fractions"), replace(framed("fractions"), id="8")]
    assert recall(truths, truths[:1]) == 0.5


def test_unmarked_fractions_are_refused_on_either_side(framed):
    unmarked = replace(framed("fractions"), fractional_boxes=False)
    with pytest.raises(InputError, match="predictions: scene '7': its boxes look like fractions"):
        recall(framed("pixels"), unmarked)
    with pytest.raises(InputError, match="truth: scene '7': its boxes look like fractions"):
        recall(unmarked, unmarked)


def test_pixels_marked_as_fractions_are_refused(framed):
    with pytest.raises(InputError, match="look like pixels"):
        recall(framed("fractions"), replace(framed("pixels"), fractional_boxes=True))


def test_swapped_width_and_height_are_refused(framed):
    truth = framed("pixels and a size")
    with pytest.raises(InputError, match="rotated"):
        recall(truth, replace(truth, size=SIZE[::-1]))


def test_true_boxes_are_clipped_to_the_image_yet_still_match_themselves(boxed):
    truth = boxed([("sky", [0, 0, 999, 49]), "hat"], [(0, "over", 1)], size=(200, 100))
    visible_part = boxed([("sky", [0, 0, 199, 49]), "hat"], [(0, "over", 1)])
    assert recall(truth, visible_part) == 1
    assert recall(replace(truth, size=None), visible_part) == 0
    assert recall(truth, truth) == 1


@pytest.mark.parametrize("protocol", ["boxes", "hiermotif-paper", "open-images"])
def test_graphs_without_boxes_are_pointed_to_the_location_free_protocol(framed, protocol):
    boxless = SceneGraph.from_triplets([("man", "has", "hat")], id="7")
    with pytest.raises(
        InputError, match=r"predictions: scene '7': 'man' has no box.*location-free"
    ):
        evaluate(framed("pixels"), boxless, protocol)
    with pytest.raises(InputError, match="truth: scene '7': 'man' has no box"):
        evaluate(boxless, framed("pixels"), protocol)


def test_only_related_objects_need_a_box(boxed):
    things = ["man", "hat", ("dog", [np.nan] * 4)]
    truth = boxed(things, [(0, "has", 1)])
    assert recall(truth, truth) == 1
    with pytest.raises(InputError, match="'dog' has no box"):
        recall(truth, boxed(things, [(0, "has", 2)]))
