import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from lfsgg_core import InputError, Vocabulary, read_graphs, write_graphs
from lfsgg_core.cli import app
from lfsgg_core.suite.presets import load_preset
from lfsgg_core.training.runs import Run


def lfsgg(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return load_preset("smoke").dataset(None, tmp_path_factory.mktemp("data") / "toy")


@pytest.fixture(scope="module")
def runs(toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for model in ("pix2sg", "hiermotif"):
        lfsgg("train", model, "--preset=smoke", "--data", toy.source, "--out", folder / model)
    return folder


@pytest.mark.parametrize("model", ["pix2sg", "hiermotif"])
def test_a_folder_of_photos_gives_a_graph_and_a_picture_each(toy, runs, tmp_path, model):
    photos, out = tmp_path / "photos", tmp_path / "out"
    photos.mkdir()
    shutil.copy(toy[0].images[0], photos / "b.jpg")
    Image.new("RGB", (90, 60), "white").save(photos / "a.PNG")
    (photos / "notes.txt").write_text("not a photo")
    said = lfsgg("predict", runs / model, photos, "--draw", out)
    assert list(read_graphs(out / "predictions.jsonl").ids) == ["a.PNG", "b.jpg"]
    assert sorted(path.name for path in out.glob("*.png")) == ["a.PNG.graph.png", "b.jpg.graph.png"]
    assert "only the toy world" in said


def test_a_turned_or_transparent_photo_gives_the_plain_photos_graph(toy, runs, tmp_path):
    photo, exif = Image.open(toy[0].images[0]), Image.Exif()
    exif[0x0112] = 6
    photo.save(tmp_path / "plain.png")
    photo.convert("RGBA").save(tmp_path / "rgba.png")
    photo.rotate(90).save(tmp_path / "turned.png", exif=exif)
    lfsgg("predict", runs / "pix2sg", tmp_path, "--out", tmp_path / "out.jsonl")
    plain, *others = read_graphs(tmp_path / "out.jsonl")
    for other in others:
        assert other.triplets() == plain.triplets() != []
        np.testing.assert_allclose(other.scores, plain.scores, rtol=1e-4)


def test_predictions_of_a_dataset_are_its_test_split_and_can_be_scored(toy, runs, tmp_path):
    said = lfsgg("predict", runs / "hiermotif", toy.source, "--out", tmp_path / "out.jsonl")
    predictions = read_graphs(tmp_path / "out.jsonl")
    assert "toy world" not in said
    assert list(predictions.ids) == list(toy.split("test").ids)
    np.testing.assert_array_equal(predictions[0].boxes, toy[predictions.ids[0]].boxes)
    assert "8 images" in lfsgg("evaluate", toy.source, tmp_path / "out.jsonl", "--protocol=boxes")


def test_labels_are_matched_by_name(toy, runs, tmp_path):
    words = toy.vocabulary
    backwards = Vocabulary(words.classes[::-1], words.predicates[::-1])
    write_graphs([graph.in_vocabulary(backwards) for graph in toy], tmp_path / "backwards.jsonl")
    results = []
    for source in (toy.source, tmp_path / "backwards.jsonl"):
        lfsgg("predict", runs / "hiermotif", source, "--out", tmp_path / "out.jsonl")
        results.append([graph.triplets() for graph in read_graphs(tmp_path / "out.jsonl")])
    assert results[0] == results[1]

    scene = toy[0]
    classes = list(words.classes)
    classes[scene.labels[0]] = "unicorn"
    strange = replace(scene, vocabulary=Vocabulary(tuple(classes), words.predicates))
    write_graphs([strange], tmp_path / "strange.jsonl")
    with pytest.raises(InputError, match="unicorn"):
        lfsgg("predict", runs / "hiermotif", tmp_path / "strange.jsonl", "--draw", tmp_path / "x")


def test_predictions_never_replace_the_annotations(toy, runs):
    folder = toy[0].images[0].parent.parent
    for source in (toy.source, folder):
        with pytest.raises(InputError, match="dataset's own graphs"):
            lfsgg("predict", runs / "pix2sg", source, "--out", toy.source)


@pytest.mark.parametrize("model", ["pix2sg", "hiermotif"])
def test_predictions_left_among_the_photos_hide_no_new_photo(toy, runs, tmp_path, model):
    for count, name in enumerate(["a.jpg", "b.jpg"], start=1):
        shutil.copy(toy[count].images[0], tmp_path / name)
        lfsgg("predict", runs / model, tmp_path, "--draw", tmp_path)
        assert list(read_graphs(tmp_path / "predictions.jsonl").ids) == ["a.jpg", "b.jpg"][:count]


def test_annotations_among_the_photos_are_read_and_kept(toy, runs, tmp_path):
    photo = Path(shutil.copy(toy[0].images[0], tmp_path))
    write_graphs([replace(toy[0], images=(photo,), split=None)], tmp_path / "labels.jsonl")
    with pytest.raises(InputError, match="dataset's own graphs"):
        lfsgg("predict", runs / "hiermotif", tmp_path, "--out", tmp_path / "labels.jsonl")


def test_a_detectors_boxes_or_a_list_of_splits_is_not_taken_for_predictions(toy, runs, tmp_path):
    photo, own = Path(shutil.copy(toy[0].images[0], tmp_path)), tmp_path / "own.jsonl"
    scene = replace(toy[0], images=(photo,), split=None).select_relations(np.arange(0))
    boxes = replace(scene, object_scores=np.full(len(scene.labels), 0.9))
    listed = replace(scene.without_unrelated_objects(), split="test")
    for graph in (boxes, listed):
        write_graphs([graph], own)
        with pytest.raises(InputError, match="dataset's own graphs"):
            lfsgg("predict", runs / "hiermotif", tmp_path, "--out", own)


def test_a_bad_photo_is_refused_before_the_model_is_loaded(toy, runs, tmp_path, monkeypatch):
    monkeypatch.setattr(Run, "model_with", lambda *_: pytest.fail("the model was loaded"))
    (tmp_path / "z.jpg").touch()
    with pytest.raises(InputError, match=r"z\.jpg.*empty"):
        lfsgg("predict", runs / "pix2sg", toy[0].images[0], tmp_path / "z.jpg", "--draw", tmp_path)


def test_several_photos_can_be_named_but_bring_no_boxes(toy, runs, tmp_path):
    photos, out = [toy[0].images[0], toy[1].images[0]], tmp_path / "out.jsonl"
    lfsgg("predict", runs / "hiermotif", *photos, "--out", out)
    assert list(read_graphs(out).ids) == [photo.name for photo in photos]
    with pytest.raises(InputError, match="predcls needs boxes"):
        lfsgg("predict", runs / "hiermotif", *photos, "--out", out, "--mode=predcls")
    with pytest.raises(InputError, match="one folder or dataset"):
        lfsgg("predict", runs / "hiermotif", photos[0], toy.source, "--out", out)


def test_three_photos_and_a_table_with_new_predicates_train_pix2sg(toy, tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    for index, name in enumerate("abc"):
        shutil.copy(toy[index].images[0], data / f"{name}.jpg")
    labels = {
        "a.jpg": ("robot", "polishing", "kettle"),
        "b.jpg": ("kettle", "scalding", "robot"),
        "c.jpg": ("robot#1", "polishing", "robot#2"),
    }
    rows = [";".join((name, *triplet)) for name, triplet in labels.items()]
    (data / "labels.csv").write_text("\n".join(["image;subject;predicate;object", *rows]))
    longer = ["-p", "training.epochs=60", "-p", "training.learning_rate=0.01"]
    lfsgg("train", "pix2sg", "--preset=smoke", "--data", data, "--out", tmp_path / "run", *longer)
    lfsgg("predict", tmp_path / "run", data, "--split=train", "--out", tmp_path / "out.jsonl")
    predictions = read_graphs(tmp_path / "out.jsonl")
    assert len(predictions) >= 2
    for graph in predictions:
        assert graph.top(1).without_unrelated_objects().triplets() == [labels[graph.id]]
