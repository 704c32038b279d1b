from dataclasses import replace
from io import BytesIO

import matplotlib
import numpy as np
import pytest
from PIL import Image

from lfsgg_core import InputError, SceneGraph, read_graphs
from lfsgg_core.drawing import draw_graph
from lfsgg_core.drawing.attention import Attention, attention_maps
from lfsgg_core.drawing.canvas import MARGIN, Photo, compose
from lfsgg_core.drawing.diagram import diagram_of
from lfsgg_core.drawing.output import DPI
from lfsgg_core.drawing.photo_panel import image_panel, place_labels
from lfsgg_core.drawing.scenes import gallery, photo_and_depth
from lfsgg_core.drawing.style import plot_style


def photos_in(plot):
    return [np.asarray(artist.image) for artist in plot.artists if isinstance(artist, Photo)]


def test_relations_go_on_the_photo_with_each_label_once_and_legible(toy, texts_of, assert_legible):
    for graph in toy:
        picture = draw_graph(graph, photo=True)
        assert_legible(picture.figure)
        texts = texts_of(picture)
        assert all(texts.count(name) == 1 for name in graph.object_names())


def test_real_photos_are_legible(real_data, assert_legible):
    dense = max(read_graphs(real_data / "formats/gqa"), key=lambda graph: len(graph.relations))
    for graph in (*read_graphs(real_data / "vrd-800")[:8], dense):
        assert_legible(draw_graph(graph, photo=True, k=60).figure)


def test_labels_of_coinciding_boxes_do_not_overlap(toy, assert_legible):
    graph = SceneGraph.from_triplets((f"thing#{n}", "on", f"thing#{n + 1}") for n in range(1, 30))
    boxes = np.tile([90.0, 90, 90, 100], (30, 1))
    assert_legible(draw_graph(replace(graph, boxes=boxes, images=toy[0].images), photo=True).figure)


def test_an_arrow_runs_from_its_subject_through_its_label_to_its_object(toy):
    def distance(point, rectangle):
        return np.linalg.norm(point - point.clip(rectangle[:2], rectangle[2:]))

    for graph in toy:
        diagram = diagram_of(graph)
        with plot_style():
            overlay = place_labels(graph, diagram.nodes, diagram.edges, (384, 384), 10)
        assert np.allclose([overlay.boxes[index] for index in diagram.nodes], 2 * graph.boxes)
        for edge, (label, curve) in zip(diagram.edges, overlay.predicates, strict=True):
            assert distance(curve[0], overlay.names[edge.subject]) < 6
            assert distance(curve[-1], overlay.names[edge.object]) < 6
            assert min(distance(point, label) for point in curve) == 0


def test_a_box_is_drawn_around_its_object_on_an_upright_photo(tmp_path):
    photo = Image.new("RGB", (300, 200), "black")
    photo.paste("red", (30, 20, 120, 80))
    photo.save(tmp_path / "photo.png")
    graph = SceneGraph.from_triplets([("a", "on", "a")])
    graph = replace(
        graph,
        relations=graph.relations[:0],
        images=(tmp_path / "photo.png",),
        boxes=np.array([[0.1, 0.1, 0.4, 0.4]]),
        fractional_boxes=True,
    )
    pixels = np.asarray(Image.open(BytesIO(draw_graph(graph, photo=True).png())).convert("RGB"))
    rows, columns = np.nonzero((pixels == (255, 0, 0)).all(axis=2))
    assert rows.max() < len(pixels) / 2
    row = pixels[int(rows.mean())].tolist()
    for edge in columns.min(), columns.max():
        assert [0xEE, 0xDD, 0x88] in row[edge - 8 : edge + 8]


def test_without_boxes_the_graph_stands_beside_the_photo(toy, texts_of, assert_legible):
    picture = draw_graph(replace(toy[0], boxes=None), photo=True)
    assert set(toy[0].object_names()) <= set(texts_of(picture))
    assert picture.figure.get_figwidth() > 1.3 * picture.figure.get_figheight()
    assert_legible(picture.figure)


def test_every_view_is_shown(two_views):
    first, second = photos_in(draw_graph(two_views[0], photo=True).figure)
    assert (first != second).any()


def test_a_prediction_borrows_the_photo_of_the_truth(toy):
    prediction = SceneGraph.from_triplets([*toy[0].triplets(), ("yak", "on", "ice")])
    assert len(photos_in(draw_graph(prediction, against=toy[0], photo=True).figure)) == 1


def test_a_scene_without_a_photo_is_named(toy, tmp_path):
    with pytest.raises(InputError, match="'train-00000' has no image"):
        draw_graph(replace(toy[0], images=()), photo=True)
    with pytest.raises(InputError, match=r"gone\.jpg.*missing"):
        draw_graph(replace(toy[0], images=(tmp_path / "gone.jpg",)), photo=True)


def test_a_gallery_mixes_scenes_with_one_view_several_and_none(toy, two_views, assert_legible):
    plot = gallery([toy[0], two_views[1], replace(toy[2], images=())], titles=["$a$", "b", "c"])
    assert len(photos_in(plot)) == 3
    assert_legible(plot)


def test_a_gallery_finds_each_truth_by_id(toy):
    svg = gallery([toy[3], toy[1]], against=toy).svg()
    assert svg.count("stroke-dasharray") == 2  # only the legend's samples of missed and extra


def test_a_sheet_holds_every_photo_and_depth_map(toy):
    assert len(photos_in(photo_and_depth(toy[:3]))) == 6
    _, depth = photos_in(photo_and_depth(toy[:1]))
    assert depth[-1].mean() > 240 > 10 > depth[0].mean()


def test_drawing_leaves_matplotlibs_settings_alone(toy):
    before = dict(matplotlib.rcParams)
    gallery(toy[:1]).png()
    assert dict(matplotlib.rcParams) == before


def test_attention_lights_the_cell_and_the_view_that_have_the_weight(two_views):
    weights = np.zeros((2, 4, 4))
    dark = photos_in(attention_maps([[Attention(two_views[0], weights)]]))
    weights[1, 0, 3] = 0.2
    lit = photos_in(attention_maps([[Attention(two_views[0], weights, "a", (0.9, 0.1), 0)]]))
    gain = (lit[1].astype(int) - dark[1]).sum(axis=2)
    row, column = np.divide(np.unravel_index(gain.argmax(), gain.shape), gain.shape)
    assert row < 0.25 < 0.75 < column
    assert (lit[0] == dark[0]).all()


@pytest.mark.parametrize("weights", [np.ones((4, 4)), np.full((1, 2, 2), np.nan)])
def test_malformed_attention_is_refused(toy, weights):
    with pytest.raises(InputError, match=r"\[views, h, w\]"):
        attention_maps([[Attention(toy[0], weights)]])


@pytest.mark.parametrize("size", [(1, 1), (3000, 4), (4, 3000)])
def test_a_photo_of_any_shape_draws_with_or_without_objects(toy, tmp_path, assert_legible, size):
    Image.new("L", size).save(tmp_path / "photo.png")
    for graph in toy[0], SceneGraph.from_triplets([]):
        scene = replace(graph, images=(tmp_path / "photo.png",))
        assert_legible(draw_graph(scene, photo=True).figure)


def test_a_photo_is_drawn_upright_in_its_place(toy):
    plot = compose([[image_panel(Image.open(toy[0].images[0]), 108)]])
    sheet = Image.open(BytesIO(plot.png())).convert("RGB")
    margin = round(MARGIN * DPI / 72)
    drawn = sheet.crop((margin, margin, sheet.width - margin, sheet.height - margin))
    expected = Image.open(toy[0].images[0]).resize(drawn.size)
    assert np.abs(np.asarray(drawn, float) - np.asarray(expected)).mean() < 2
