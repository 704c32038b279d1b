import pytest

from lfsgg_core.suite.presets import load_preset


@pytest.fixture
def toy(tmp_path):
    return load_preset("smoke").dataset(None, tmp_path / "toy")


@pytest.fixture
def recipe():
    def build(overrides=None, model="pix2sg"):
        return getattr(load_preset("smoke"), model).changed(overrides or {})

    return build
