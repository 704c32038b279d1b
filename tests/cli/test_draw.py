import pytest
from typer.testing import CliRunner

from lfsgg_core import InputError, SceneGraph, read_graphs, write_graphs
from lfsgg_core.cli import app
from lfsgg_core.datasets.toy import ToyWorld, write_toy_world


@pytest.fixture
def toy(tmp_path):
    return write_toy_world(tmp_path / "toy", ToyWorld(train=2, val=0, test=0))


def draw(*arguments):
    return CliRunner().invoke(app, ["draw", *map(str, arguments)], catch_exceptions=False)


def test_without_an_id_the_first_scene_is_drawn_and_named(toy, tmp_path):
    result = draw(toy, "--photo", "--out", tmp_path / "a.svg")
    assert "'train-00000' (the first of 2; choose with --id)" in result.output
    assert "<image" in (tmp_path / "a.svg").read_text()


def test_a_prediction_is_compared_with_the_true_scene_of_its_id(toy, tmp_path):
    truth = read_graphs(toy)[1]
    triplets = [truth.triplets()[0], ("yak", "on", "ice"), ("yak", "near", "ice")]
    write_graphs([SceneGraph.from_triplets(triplets, id=truth.id)], tmp_path / "guess.jsonl")
    draw(tmp_path / "guess.jsonl", "--against", toy, "--k", 2, "--out", tmp_path / "a.dot")
    source = (tmp_path / "a.dot").read_text()
    for key in ("hit (1)", f"missed ({len(truth.relations) - 1})", "extra (1)"):
        assert key in source


def test_a_prediction_named_by_its_photo_finds_the_true_scene_as_in_evaluate(toy, tmp_path):
    truth = read_graphs(toy)[1]
    guess = SceneGraph.from_triplets(truth.triplets(), id=f"images/{truth.id}.jpg")
    write_graphs([guess], tmp_path / "guess.jsonl")
    draw(tmp_path / "guess.jsonl", "--against", toy, "--out", tmp_path / "a.dot")
    assert f"hit ({len(truth.relations)})" in (tmp_path / "a.dot").read_text()


def test_an_unknown_id_is_named(toy, tmp_path):
    with pytest.raises(InputError, match=r"graphs\.jsonl: no scene has the id '7'"):
        draw(toy, "--id", 7, "--out", tmp_path / "a.svg")


def test_a_picture_never_replaces_an_image_of_its_scene(toy):
    depth = read_graphs(toy)[0].depth
    before = depth.read_bytes()
    with pytest.raises(InputError, match="choose another --out"):
        draw(toy, "--out", depth)
    assert depth.read_bytes() == before
