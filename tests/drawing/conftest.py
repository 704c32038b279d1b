from itertools import combinations
from xml.etree import ElementTree

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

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
    """The strings that an SVG viewer would show."""

    def texts(drawing):
        root = ElementTree.fromstring(drawing.svg())
        return [element.text for element in root.iter("{http://www.w3.org/2000/svg}text")]

    return texts


@pytest.fixture(scope="session")
def assert_legible():
    """By matplotlib's own measure, every text is inside the figure and clear of every other."""

    def check(plot):
        renderer = FigureCanvasAgg(plot).get_renderer()
        texts = [artist for artist in plot.artists if isinstance(artist, Text)]
        boxes = [(text.get_text(), text.get_window_extent(renderer).padded(-0.5)) for text in texts]
        assert boxes
        for name, box in boxes:
            assert plot.bbox.count_contains(box.corners()) == 4, name
        for (name, box), (other_name, other) in combinations(boxes, 2):
            assert not box.overlaps(other), (name, other_name)

    return check
