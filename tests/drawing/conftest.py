import legibility
import pytest

from lfsgg_core.datasets.jsonl import read_jsonl
from lfsgg_core.datasets.toy import ToyWorld, write_toy_world


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    return read_jsonl(write_toy_world(tmp_path_factory.mktemp("toy"), ToyWorld(12, 0, 0)))


@pytest.fixture(scope="session")
def two_views(tmp_path_factory):
    world = ToyWorld(2, 0, 0, views=2)
    return read_jsonl(write_toy_world(tmp_path_factory.mktemp("views"), world))


@pytest.fixture(scope="session")
def texts_of():
    return legibility.texts_of


@pytest.fixture(scope="session")
def assert_legible():
    return legibility.assert_legible
