"""Figures of scenes: photos with their boxes, views, depth and graphs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.images import load_depth
from lfsgg_core.drawing.canvas import Panel, compose, with_note
from lfsgg_core.drawing.comparison import compared
from lfsgg_core.drawing.diagram import Diagram, Label, diagram_of, has_photo
from lfsgg_core.drawing.figure import Plot
from lfsgg_core.drawing.graph_panel import graph_panel
from lfsgg_core.drawing.photo_panel import boxed_panel, image_panel, load_photo, relations_panel
from lfsgg_core.drawing.style import GROUP_COLOURS, VERDICTS, plot_style, printable
from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph


@plot_style()
def photo_with_graph(graph: SceneGraph, truth: SceneGraph | None, diagram: Diagram) -> Plot:
    """The relations on the photo if they can be drawn there clearly, or else beside its views."""
    scene = _pictured(graph, truth)
    joinable = truth is None and _shows_boxes(scene) and scene.has_boxes
    if joinable and (panel := relations_panel(scene, diagram)):
        return compose([[with_note(panel, diagram.note)]], diagram.legend)
    drawn = graph_panel(diagram, beside_photo=_shows_boxes(scene))
    side = max(260 if len(scene.images) <= 1 else 190, min(0.6 * drawn.height, 640))
    return compose([[*_views(scene, diagram, side, 9), drawn]], diagram.legend, gap=14)


@plot_style()
def gallery(
    graphs: Iterable[SceneGraph],
    *,
    against: Iterable[SceneGraph] | None = None,
    k: int | None = 8,
    columns: int = 2,
    titles: Sequence[str] | None = None,
) -> Plot:
    """Each scene's views, with any boxes, beside its best `k` relations.

    `against` holds the true graphs, which are found by id, or by position for a scene without
    one. A scene with no photo shows its graph alone.
    """
    graphs = _some(graphs)
    truths = None if against is None else Graphs.of(against)
    cells, keys = [], set[Label]()
    for number, graph in enumerate(graphs):
        truth = None if truths is None else truths[graph.id or number]
        diagram = diagram_of(graph, k) if truth is None else compared(graph, truth, k)
        scene = _pictured(graph, truth)
        views = _views(scene, diagram, 170, 7.5) if has_photo(scene) else []
        drawn = graph_panel(diagram, 0.8, beside_photo=bool(views) and _shows_boxes(scene))
        cell = [*views, drawn._replace(width=drawn.width + 12)]
        if titles is not None:
            cell[0] = cell[0]._replace(title=f"{printable(titles[number])}  {cell[0].title}")
        cells.append(cell)
        keys.update(Label(key.text.split(" (")[0], *key[1:]) for key in diagram.legend)
    order = [*GROUP_COLOURS, *VERDICTS]
    legend = sorted(keys, key=lambda key: order.index(key.text))
    return compose(_rows(cells, columns), legend)


@plot_style()
def photo_and_depth(graphs: Iterable[SceneGraph], *, columns: int = 2) -> Plot:
    """Each scene's photo beside its depth map."""
    cells: list[list[Panel]] = []
    for graph in _some(graphs):
        photo = load_photo(graph)
        depth = Image.fromarray(np.rint(255 * load_depth(graph)).astype(np.uint8))
        images = photo, depth.resize(photo.size, Image.Resampling.BICUBIC).convert("RGB")
        titles = ("photo", "depth (brighter is nearer)") if len(cells) < columns else ("", "")
        cells.append([image_panel(i, 150, title) for i, title in zip(images, titles, strict=True)])
    return compose(_rows(cells, columns), gap=6)


def _pictured(graph: SceneGraph, truth: SceneGraph | None) -> SceneGraph:
    """Whose photo and boxes to show. A comparison numbers its objects as the truth does."""
    if truth is None:
        return graph
    borrow = has_photo(graph) and not has_photo(truth)
    return replace(truth, images=graph.images) if borrow else truth


def _shows_boxes(graph: SceneGraph) -> bool:
    """Not with several views, where a box may mark something that only another view can see."""
    return len(graph.images) == 1 and graph.boxes is not None and not np.isnan(graph.boxes).all()


def _views(scene: SceneGraph, diagram: Diagram, side: float, font: float) -> list[Panel]:
    if len(scene.images) <= 1:
        return [boxed_panel(scene, diagram, side, font)]
    views = range(len(scene.images))
    return [image_panel(load_photo(scene, view), side, f"view {view + 1}") for view in views]


def _some(graphs: Iterable[SceneGraph]) -> list[SceneGraph]:
    if not (graphs := list(graphs)):
        raise InputError("there are no scenes to draw")
    return graphs


def _rows(cells: list[list[Panel]], columns: int) -> list[list[Panel]]:
    starts = range(0, len(cells), columns)
    return [
        [panel for cell in cells[start : start + columns] for panel in cell] for start in starts
    ]
