import pytest

from lfsgg_core import SceneGraph
from lfsgg_core.drawing.views.editor import TreeSearchEditor, from_lines, to_lines
from lfsgg_core.errors import InputError

CLEAN = [("man#1", "next to", "man#2"), ("man#2", "has", "hat")]


@pytest.mark.parametrize(
    "text",
    [
        "man#1, next to, man#2\nman#2, has, hat",
        "\n  man ,next  to,Man #2 \r\n\r\nman#2,has,hat\r\n",
        "man#1\tnext to\tman#2\nman#2\thas\that\t\n",
        '"man#1", "next to", "man#2"\n,,\nman#2, has, hat,',
    ],
)
def test_lines_as_people_type_or_paste_them_give_the_same_graph(text):
    assert from_lines(text, "Truth").triplets() == CLEAN


@pytest.mark.parametrize("line", ["man has hat", "man, has", "man, , hat", "a, b, c, d"])
def test_a_bad_line_is_named(line):
    with pytest.raises(InputError, match="Truth: line 3: write it as subject, predicate, object"):
        from_lines(f"a, on, b\n\n{line}", "Truth")


def test_commas_and_quotes_in_labels_survive_the_text_box():
    graph = SceneGraph.from_triplets([("salt, coarse", 'a"b', "<b>")])
    assert from_lines(to_lines(graph), "").triplets() == graph.triplets()


def test_the_editor_shows_as_a_widget_and_as_its_view():
    graph = SceneGraph.from_triplets(CLEAN)
    bundle = TreeSearchEditor(graph, graph)._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in bundle
    assert 'data-view="tree_search"' in bundle["text/html"]
