"""What trips up the users of other scene graph tools, from the command that they would type.

Most such cases are tested beside their modules. These are the ones that cross several.
"""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

from lfsgg_core import InputError, read_graphs
from lfsgg_core.cli import app
from lfsgg_core.suite.presets import load_preset

MODELS = ["pix2sg", "hiermotif"]
OBJECTS = [{"label": "person", "box": [5, 5, 30, 40]}, {"label": "horse", "box": [20, 20, 60, 45]}]
RIDING = {"objects": OBJECTS, "relations": [{"subject": 0, "predicate": "riding", "object": 1}]}


def lfsgg(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def save_scenes(name, *scenes):
    Path(name).write_text("\n".join(map(json.dumps, scenes)), encoding="utf-8")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A run of each model, whose dataset has since been deleted."""
    folder = tmp_path_factory.mktemp("runs")
    toy = load_preset("smoke").dataset(None, folder / "toy")
    for model in MODELS:
        lfsgg("train", model, "--preset=smoke", "--data", toy.source, "--out", folder / model)
    shutil.rmtree(folder / "toy")
    return folder


@pytest.fixture(autouse=True)
def in_a_folder_with_one_photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LFSGG_CACHE", str(tmp_path / "cache"))
    Image.linear_gradient("L").resize((64, 48)).save("photo.jpg")


@pytest.mark.parametrize("model", MODELS)
def test_one_jpeg_and_a_run_give_json_and_a_picture_with_no_dataset(runs, model):
    lfsgg("predict", runs / model, "photo.jpg", "--draw", "out")
    (graph,) = read_graphs("out/predictions.jsonl")
    assert graph.id == "photo.jpg"
    assert graph.triplets()
    with Image.open("out/photo.jpg.graph.png") as picture:
        assert picture.width > 64


def test_an_empty_a_missing_and_a_transposed_photo_are_listed_before_training(tmp_path):
    (tmp_path / "empty.jpg").touch()
    scenes = [{"id": name, "image": f"{name}.jpg"} for name in ("empty", "missing", "photo")]
    save_scenes("data.jsonl", *(scene | RIDING | {"size": [48, 64]} for scene in scenes))
    listed = r"empty\.jpg.*is empty\n.*missing\.jpg.*is missing\n.*photo\.jpg.*swapped"
    with pytest.raises(InputError, match=listed):
        lfsgg("train", "hiermotif", "--preset=smoke", "--data=data.jsonl", "--out=run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("model", "image", "objects", "options"),
    [
        pytest.param("hiermotif", "photo.jpg", OBJECTS[:1], [], id="one object"),
        pytest.param(
            "hiermotif", "photo.jpg", [], ["-p", "detector.min_score=0.99"], id="none found"
        ),
        pytest.param("hiermotif", "blank.png", [], [], id="blank, hiermotif"),
        pytest.param("pix2sg", "blank.png", [], [], id="blank, pix2sg"),
    ],
)
def test_nothing_to_relate_gives_an_empty_graph_that_draws_and_scores(
    runs, tmp_path, model, image, objects, options
):
    Image.new("RGB", (64, 48), "white").save("blank.png")
    save_scenes("given.jsonl", {"id": 7, "image": image, "objects": objects, "relations": []})
    save_scenes("truth.jsonl", {"id": 7} | RIDING)

    lfsgg("predict", runs / model, "given.jsonl", "--draw", "out", *options)

    (graph,) = read_graphs("out/predictions.jsonl")
    assert (len(graph.labels), graph.triplets()) == (len(objects), [])
    assert len(list(tmp_path.glob("out/*.png"))) == 1
    for protocol in ("location-free", "boxes"):
        sides = "truth.jsonl", "out/predictions.jsonl"
        result = json.loads(lfsgg("evaluate", *sides, "--protocol", protocol, "--json"))
        assert (result["images"], result["metrics"]["R@20"]) == (1, 0)
