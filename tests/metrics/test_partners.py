from dataclasses import replace
from pathlib import Path

import pytest

from lfsgg_core import InputError, SceneGraph, evaluate


def scene(scene_id, predicate="wearing", **fields):
    return replace(SceneGraph.from_triplets([("man", predicate, "hat")], id=scene_id), **fields)


def paired(truth, predicted_id):
    result = evaluate([truth, scene("other")], [scene("other"), scene(predicted_id)])
    assert result.counts["respelt_ids"] + result.counts["missing_predictions"] == 1
    return result.metrics["R@20"] == 1


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("7.jpg", "7", True),
        ("img.jpg", "IMG.JPG", True),
        ("7.jpg", "C:\\photos\\7.jpg", True),
        ("june/7", "./all/june/7.png", True),
        ("june/7.jpg", "july/7.jpg", False),
        ("7.jpg", "7.png", False),
        ("take.1", "take", False),
        ("7", "07", False),
    ],
)
def test_ids_pair_when_one_only_says_less_than_the_other(one, other, same):
    assert paired(scene(one), other) == paired(scene(other), one) == same


def test_a_photos_file_name_finds_its_scene_but_a_bare_number_does_not():
    truth = scene("3", images=(Path("/coco/images/12.jpg"),))
    assert paired(truth, "images/12.jpg")
    assert not paired(truth, "12")


def test_frames_of_one_name_pair_by_their_folders():
    truths = [scene(f"video{n}/0.jpg", f"verb {n}") for n in range(30)]
    predictions = [scene(f"all/video{n}/0", f"verb {n}") for n in reversed(range(30))]
    assert evaluate(truths, predictions).metrics["R@20"] == 1


def test_an_exact_id_is_never_lent_to_another_scene():
    truths = [scene("7", split="train"), scene("7.jpg", split="test"), scene("8", split="test")]
    assert evaluate(truths, [scene("7"), scene("8")]).metrics["R@20"] == 0.5
    result = evaluate([scene("7.jpg")], [scene("june/7.jpg", "holding"), scene("7.jpg")])
    assert (result.metrics["R@20"], result.counts["extra_predictions"]) == (1, 1)


@pytest.mark.parametrize(
    ("true", "predicted", "message"),
    [
        (["a/7.jpg", "b/7.jpg"], ["7"], "may be the true scene 'a/7.jpg' or 'b/7.jpg'"),
        (["7.jpg"], ["7.jpg", "7"], "scene '7': this and '7.jpg' both name"),
        (["7"], ["7.jpg", "7.png"], "both name the true scene '7'"),
    ],
)
def test_ambiguous_ids_are_refused(true, predicted, message):
    with pytest.raises(InputError, match=message):
        evaluate(map(scene, true), map(scene, predicted))
