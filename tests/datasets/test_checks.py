import json

from PIL import ExifTags, Image

from lfsgg_core import read_graphs
from lfsgg_core.datasets.checks import image_problems


def dataset(folder, **scenes):
    lines = (
        json.dumps({"id": name, "image": f"{name}.jpg", "objects": [], "relations": []} | fields)
        for name, fields in scenes.items()
    )
    (folder / "graphs.jsonl").write_text("\n".join(lines))
    return read_graphs(folder)


def test_every_bad_image_is_listed_at_once(tmp_path):
    photo, exif = Image.effect_noise((64, 32), 50), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    for name in ("good", "resized", "swapped", "other", "outside", "view", "depth"):
        photo.save(tmp_path / f"{name}.jpg")
    photo.save(tmp_path / "turned.jpg", exif=exif)
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "text.jpg").write_text("<html>")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "good.jpg").read_bytes()[:-200])
    faults = {
        "empty": ({}, "the image file is empty"),
        "missing": ({}, "the image is missing"),
        "swapped": ({"size": [32, 64]}, "width and height are swapped: the photo is 64 x 32"),
        "turned": ({"size": [64, 32]}, "--ignore-exif"),
        "other": ({"size": [64, 64]}, "the photo is 64 x 32, but the annotations say 64 x 64"),
        "outside": ({"objects": [{"label": "a", "box": [0, 40, 9, 60]}]}, "wholly outside"),
        "text": ({}, "is not an image"),
        "cut": ({}, "cannot be decoded"),
        "view": ({"image": ["view.jpg", "second.jpg"]}, "second.jpg"),
        "depth": ({"depth": "far.png"}, "far.png"),
    }
    scenes = {name: fields for name, (fields, _) in faults.items()}

    problems = image_problems(dataset(tmp_path, good={}, resized={"size": [640, 321]}, **scenes))

    for problem, (name, (_, cause)) in zip(problems, faults.items(), strict=True):
        assert f"scene {name!r}" in str(problem)
        assert cause in str(problem)


def test_annotations_without_any_photo_are_one_problem(tmp_path):
    (problem,) = image_problems(dataset(tmp_path, a={}, b={}))

    assert f"none of the photos was found, such as {tmp_path / 'a.jpg'}" in str(problem)


def test_a_name_that_two_folders_have_is_not_guessed(tmp_path):
    for folder in ("june", "july"):
        (tmp_path / folder).mkdir()
        Image.new("RGB", (8, 8)).save(tmp_path / folder / "7.jpg")
    (tmp_path / "a.csv").write_text("image,subject,predicate,object\n7.jpg,man,on,horse\n")

    (problem,) = image_problems(read_graphs(tmp_path))

    assert "write which of july/7.jpg and june/7.jpg is meant" in str(problem)
