import pytest
from safetensors.torch import load_file

from lfsgg_core.suite.presets import load_preset
from lfsgg_core.training.runs import WEIGHTS


@pytest.fixture
def toy(tmp_path):
    return load_preset("smoke").dataset(None, tmp_path / "toy")


@pytest.fixture
def recipe():
    def build(overrides=None, model="pix2sg"):
        return getattr(load_preset("smoke"), model).changed(overrides or {})

    return build


@pytest.fixture
def same_weights():
    def compare(*folders):
        one, other = (load_file(folder / WEIGHTS) for folder in folders)
        return one.keys() == other.keys() and all(one[name].equal(other[name]) for name in one)

    return compare
