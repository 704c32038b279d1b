import json
import subprocess
import sys
from dataclasses import replace
from io import BytesIO
from itertools import combinations
from shutil import which

import numpy as np
import pygraphviz
import pytest
from PIL import Image

from lfsgg_core import InputError, SceneGraph
from lfsgg_core.drawing import check_drawing, dot, draw_graph
from lfsgg_core.drawing.style import GROUP_COLOURS

RIDER = SceneGraph.from_triplets(
    [("man#1", "riding", "horse"), ("man#1", "on", "horse"), ("man#2", "near", "horse")],
    scores=[0.5, 0.93, 0.1],
)
AWKWARD = ["<b>", 'a"b', "$x$", "\\N", "a:b", "猫", "a\\", "&amp;", "&#65;", "]]>", "a'b", "{a|b}"]


def random_graph(objects, relations):
    rng = np.random.default_rng(0)
    ends = rng.integers(0, objects, (relations, 2))
    return SceneGraph.from_triplets((f"c{s}", f"p{n}", f"c{o}") for n, (s, o) in enumerate(ends))


def arrows(picture):
    """Read back from the DOT which object each predicate's arrow leaves, and which it points at."""
    graph, found = pygraphviz.AGraph(string=picture.dot()), set()
    for middle in (node for node in graph if node.startswith("r")):
        (before,), (after,) = graph.in_edges(middle), graph.out_edges(middle)
        left, right = int(before[0][1:]), int(after[1][1:])
        assert (before.attr["dir"], after.attr["dir"]) in (("none", ""), ("back", "none"))
        found.add((right, left) if before.attr["dir"] == "back" else (left, right))
    return found


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.dot", b"digraph")],
)
@pytest.mark.parametrize("photo", [False, True])
def test_the_extension_chooses_the_format(toy, tmp_path, name, start, photo):
    path = draw_graph(toy[0], photo=photo).save(tmp_path / "new" / name)
    assert path.read_bytes().startswith(start)


def test_an_unknown_extension_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(InputError, match=r"a\.jpg.*\.svg, \.png, \.pdf, \.dot"):
        draw_graph(RIDER).save(tmp_path / "a.jpg")
    assert not list(tmp_path.iterdir())


def test_an_empty_graph_draws(texts_of):
    picture = draw_graph(SceneGraph.from_triplets([]))
    assert texts_of(picture) == ["no objects"]
    assert Image.open(BytesIO(picture.png())).width > 50


def test_objects_without_relations_are_shown(texts_of):
    lonely = replace(RIDER, relations=RIDER.relations[:0], scores=None)
    assert sorted(texts_of(draw_graph(lonely))) == ["horse", "man#1", "man#2"]


def test_predicates_of_one_pair_share_an_edge_best_first():
    edges = draw_graph(RIDER, scores=True).diagram.edges
    assert [[label.text for label in edge.labels] for edge in edges] == [
        ["on (0.93)", "riding (0.5)"],
        ["near (0.1)"],
    ]


def test_k_keeps_the_best_relations_with_their_instance_numbers_and_says_so(texts_of):
    assert sorted(texts_of(draw_graph(RIDER, k=1))) == ["1 of 3 relations", "horse", "man#1", "on"]


def test_arrows_point_from_subject_to_object_through_cycles_and_loops():
    graph = random_graph(objects=6, relations=25)
    assert arrows(draw_graph(graph)) == {(s, o) for s, _, o in graph.relations.tolist()}


def test_edges_take_the_colour_of_their_super_category_and_the_legend_names_it(toy, texts_of):
    for graph in toy[:4]:
        picture, group_of = draw_graph(graph), graph.vocabulary.hierarchy.predicates
        for (label,) in (edge.labels for edge in picture.diagram.edges):
            assert label.colour == GROUP_COLOURS[group_of[label.text]]
            assert group_of[label.text] in " ".join(texts_of(picture))


@pytest.mark.parametrize(("objects", "relations"), [(3, 3), (25, 100), (150, 100)])
def test_no_two_labels_overlap(objects, relations):
    source = draw_graph(random_graph(objects, relations)).dot()
    nodes = json.loads(dot.run_graphviz(source, "json"))["objects"]
    centres = [np.array(node["pos"].split(","), dtype=float) for node in nodes]
    halves = [36 * np.array([node["width"], node["height"]], dtype=float) for node in nodes]
    for a, b in combinations(range(len(nodes)), 2):
        assert (abs(centres[a] - centres[b]) >= halves[a] + halves[b]).any()


@pytest.mark.parametrize("look", ["alone", "on the photo", "beside the photo"])
def test_awkward_labels_stay_text(toy, texts_of, look):
    graph = SceneGraph.from_triplets(
        zip(AWKWARD[::2], AWKWARD[1::2], [*AWKWARD[2::2], "z"], strict=True)
    )
    swapped = SceneGraph.from_triplets([(p, s, "z") for s, p, _ in graph.triplets()])
    for scene in graph, swapped:
        corners = np.array([(20 + 60 * (n % 3), 10 + 60 * (n // 3)) for n in range(7)], dtype=float)
        boxes = np.hstack([corners, corners + 20]) if look == "on the photo" else None
        scene = replace(scene, images=toy[0].images, boxes=boxes)
        assert sorted(texts_of(draw_graph(scene, photo=look != "alone"))) == sorted([*AWKWARD, "z"])


@pytest.mark.skipif(not which("pdftotext"), reason="needs pdftotext")
@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("photo", [False, True])
def test_awkward_labels_stay_text_in_a_pdf(toy, photo):
    labels = [label for label in AWKWARD if label.isascii()]
    graph = SceneGraph.from_triplets((label, "on", "z") for label in labels)
    pdf = draw_graph(replace(graph, images=toy[0].images), photo=photo).render("pdf")
    text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True)
    assert set(labels) <= set(text.stdout.decode().split())


def test_control_characters_and_very_long_labels_are_tamed(texts_of):
    graph = SceneGraph.from_triplets([("a\x00b\ud800", "x" * 9000, "y" * 9000 + "#2")])
    assert sorted(map(len, texts_of(draw_graph(graph)))) == [4, 48, 48]


def test_a_graph_too_large_to_lay_out_is_refused_until_k_is_given():
    graph = random_graph(objects=80, relations=5000)
    with pytest.raises(InputError, match=r"5,000 relations.*--k"):
        draw_graph(graph)
    assert "20 of 5,000 relations" in draw_graph(graph, k=20).svg()


def test_k_also_cures_too_many_unrelated_objects(texts_of):
    crowd = replace(RIDER, labels=np.resize(RIDER.labels, 1000))
    with pytest.raises(InputError, match=r"1,000 objects.*--k"):
        draw_graph(crowd)
    assert "3 of 1,000 objects" in texts_of(draw_graph(crowd, k=20))


@pytest.mark.parametrize(("relations", "dpi"), [(2, 192), (100, 120)])
def test_a_large_png_gives_up_sharpness_only_down_to_a_floor(relations, dpi):
    picture = draw_graph(random_graph(25, relations))
    points = float(picture.svg().partition('width="')[2].partition("pt")[0])
    assert Image.open(BytesIO(picture.png())).width == pytest.approx(points * dpi / 72, abs=3)


def test_a_very_wide_graph_still_makes_a_png_of_bounded_size():
    names = [f"{'wide ' * 8}{number}" for number in range(61)]
    chain = SceneGraph.from_triplets((names[n], "on", names[n + 1]) for n in range(60))
    assert 10_000 < Image.open(BytesIO(draw_graph(chain).png())).width < 32_000


def test_a_missing_system_library_is_named(monkeypatch, tmp_path):
    (tmp_path / "pygraphviz.py").write_text("raise ImportError('libX11.so.6: cannot open')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "pygraphviz")
    dot._engine.cache_clear()
    with pytest.raises(InputError, match=r"libX11\.so\.6.*apt-get install"):
        check_drawing()


def test_a_notebook_gets_an_image(toy):
    from IPython.core.formatters import DisplayFormatter

    show = DisplayFormatter().format
    assert "image/svg+xml" in show(RIDER)[0]
    assert "image/svg+xml" in show(draw_graph(RIDER))[0]
    assert "image/png" in show(draw_graph(toy[0], photo=True))[0]


def test_a_graph_alone_is_drawn_quietly_and_without_heavy_imports():
    script = (
        "import sys; from lfsgg_core.drawing import check_drawing; check_drawing();"
        "print(*{'torch', 'matplotlib', 'pandas'} & set(sys.modules), end='')"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert (result.stdout, result.stderr) == (b"", b"")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have fonts of their own")
def test_a_machine_without_any_font_gets_a_message_and_no_row_of_boxes(tmp_path, monkeypatch):
    (tmp_path / "fonts.conf").write_text("<fontconfig/>")
    monkeypatch.setenv("FONTCONFIG_FILE", str(tmp_path / "fonts.conf"))
    script = "from lfsgg_core.drawing import check_drawing; check_drawing()"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "no font is installed" in result.stderr
