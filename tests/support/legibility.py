"""Reading a drawing back."""

from itertools import combinations
from xml.etree import ElementTree

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text


def texts_of(drawing):
    """The strings that an SVG viewer would show."""
    root = ElementTree.fromstring(drawing.svg())
    return [element.text for element in root.iter("{http://www.w3.org/2000/svg}text")]


def assert_legible(plot):
    """By matplotlib's own measure, every text is inside the figure and clear of every other."""
    renderer = FigureCanvasAgg(plot).get_renderer()
    texts = [artist for artist in plot.artists if isinstance(artist, Text)]
    boxes = [(text.get_text(), text.get_window_extent(renderer).padded(-0.5)) for text in texts]
    assert boxes
    for name, box in boxes:
        assert plot.bbox.count_contains(box.corners()) == 4, name
    for (name, box), (other_name, other) in combinations(boxes, 2):
        assert not box.overlaps(other), (name, other_name)
