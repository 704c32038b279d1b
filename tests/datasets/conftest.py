import layouts
import pytest

from lfsgg_core import read_graphs


@pytest.fixture(scope="session")
def drawn_scenes(tmp_path_factory):
    """Thirteen scenes with images and boxes, in three splits."""
    return layouts.toy_graphs(tmp_path_factory.mktemp("drawn"))


@pytest.fixture
def problems_of():
    """Read to the end: the graphs that remain, and every problem's message."""

    def read(path, **options):
        problems = []
        graphs = read_graphs(path, on_problem=problems.append, **options)
        return graphs, [str(problem) for problem in problems]

    return read
