import pytest

from lfsgg_core import InputError
from lfsgg_core.suite.presets import load_preset

PAPER = ["paper-vg150", "paper-4d-or", "paper-open-images"]


@pytest.mark.parametrize("name", ["photos", *PAPER])
def test_presets_for_real_data_ask_for_it(name):
    with pytest.raises(InputError, match="--data"):
        load_preset(name).dataset(None)


def test_typed_text_becomes_the_settings_type():
    typed = {"seed": "3", "pix2sg.training.flip": "false", "pix2sg.training.clip": "1e-2"}
    assert [load_preset("demo", typed).flat()[name] for name in typed] == [3, False, 0.01]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("pix2sg.training.epoch", "3", "did you mean 'pix2sg.training.epochs'"),
        ("pix2sg.training.epochs", "many", "Expected `int`"),
        ("pix2sg.training.epochs", "0", ">= 1"),
        ("pix2sg.model.heads", "7", "multiple"),
        ("pix2sg.model.decoding.method", "beam", "'beam'"),
    ],
)
def test_a_bad_parameter_is_refused_by_name(name, value, message):
    with pytest.raises(InputError, match=message):
        load_preset("demo", {name: value})


def test_settings_that_depend_on_each_other_can_change_together():
    model = load_preset("smoke", {"pix2sg.model.heads": 7, "pix2sg.model.width": 28}).pix2sg.model
    assert (model.heads, model.width) == (7, 28)


def test_a_users_file_extends_a_preset(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('base = "demo"\r\n[pix2sg.training]\r\nepochs = 1\r\n', encoding="utf-8-sig")
    assert load_preset(str(path)) == load_preset("demo", {"pix2sg.training.epochs": 1})
