"""How a graph becomes a sequence, and the network that writes one."""

from collections.abc import Sequence
from math import ceil, sqrt

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lfsgg_core.drawing.canvas import Canvas, Panel, compose
from lfsgg_core.drawing.diagram import diagram_of, has_photo
from lfsgg_core.drawing.diagrams.parts import (
    SMALL,
    Stage,
    arrow,
    caption,
    chip,
    feature_colours,
    in_steps,
    picture,
    widest,
)
from lfsgg_core.drawing.figure import Plot
from lfsgg_core.drawing.graph_panel import graph_panel
from lfsgg_core.drawing.photo_panel import boxed_panel, load_photo
from lfsgg_core.drawing.style import GREY, OBJECT_COLOURS, PAPER, plot_style, printable
from lfsgg_core.graph import SceneGraph

_SLOTS = ("subject", "instance", "object", "instance", "predicate")
_SIDE, _GAP = 80, 18


@plot_style()
def sequence_diagram(scene: SceneGraph, tokens: Sequence[tuple[str, int]]) -> Plot:
    """`tokens` are names and ids: the start, five for each of the scene's relations, the end."""
    diagram = diagram_of(scene)
    names = [printable(name) for name, _ in tokens]
    widths = [
        widest([_SLOTS[slot], *names[1 + slot :: 5], *names[:1] * (slot == 0)]) for slot in range(5)
    ]
    lefts = np.cumsum([0, *(width + 3 for width in widths)])
    fills = [
        diagram.nodes[end].colour if slot < 4 else PAPER
        for subject, _, object_ in scene.relations.tolist()
        for slot, end in enumerate((subject, subject, object_, object_, -1))
    ]
    rows, pitch = len(scene.relations) + 2, 30

    def paint(canvas: Canvas) -> None:
        for slot, name in enumerate(_SLOTS):
            canvas.text(lefts[slot] + widths[slot] / 2, 5, name, SMALL, GREY)
        places = [(0, 0), *(divmod(place + 5, 5) for place in range(len(tokens) - 1))]
        looks = zip(places, names, tokens, ["white", *fills, "white"], strict=True)
        for (row, slot), name, (_, token), fill in looks:
            chip(canvas, lefts[slot], 21 + pitch * row, widths[slot], name, fill)
            canvas.text(lefts[slot] + widths[slot] / 2, 35 + pitch * row, str(token), 7, GREY)

    graph = graph_panel(diagram, 0.82, beside_photo=True)
    panels = [
        graph._replace(title="Its graph, with no locations"),
        Panel(lefts[-1], 10 + pitch * rows, paint, "Its tokens and their ids, read row by row"),
    ]
    if has_photo(scene):
        panels.insert(0, boxed_panel(scene, diagram, 175, 8)._replace(title="The labelled scene"))
    return compose([in_steps(panels)], diagram.legend, gap=8)


@plot_style()
def architecture_diagram(
    scene: SceneGraph,
    features: NDArray[np.floating],
    stages: tuple[Stage, Stage, Stage],
    written: Sequence[tuple[str, float]],
) -> Plot:
    """`features` are [V, C, h, w] and `stages` the backbone, encoder and decoder.

    `written` holds the first tokens that the model wrote for the scene, with their probabilities.
    """
    backbone, encoder, decoder = stages
    views, channels, height, width = features.shape
    outputs = [printable(name) for name, _ in written]
    inputs = ["<start>", *outputs[:-1]]
    slots = [_SLOTS[place % 5] for place in range(len(outputs))]
    column = max(widest([*inputs, *outputs]), widest(slots, SMALL) - 4)
    pitch = max(column + 5, (decoder.width + 5) / len(outputs))
    spans = [_SIDE, backbone.width, _SIDE, encoder.width, pitch * len(outputs) - 5]
    lefts, middle = np.cumsum([0, *(span + _GAP for span in spans)]), 62 + decoder.height / 2
    top, bottom = middle - decoder.height / 2, middle + decoder.height / 2

    def paint(canvas: Canvas) -> None:
        for x in lefts[1:-1]:
            arrow(canvas, (x - _GAP + 2, middle), (x - 2, middle))
        _tiles(canvas, [load_photo(scene, view) for view in range(views)], lefts[0], middle)
        _tiles(canvas, feature_colours(features), lefts[2], middle)
        under = middle + _SIDE / 2 + 10
        caption(canvas, _SIDE / 2, under, ["photo" if views == 1 else f"{views} views"])
        shape = " × ".join(map(str, [views] * (views > 1) + [height, width, channels]))
        caption(canvas, lefts[2] + _SIDE / 2, under, ["feature map", shape])
        backbone.paint(canvas, lefts[1], middle)
        encoder.paint(canvas, lefts[3], middle)
        decoder.paint(canvas, lefts[4], middle, spans[4])
        for place, (_, chance) in enumerate(written):
            x = lefts[4] + pitch * place + (pitch - 5 - column) / 2
            centre = x + column / 2
            caption(canvas, centre, top - 56, [slots[place], f"p = {chance:.2f}"])
            chip(canvas, x, top - 28, column, outputs[place], _fill(place))
            arrow(canvas, (centre, top - 1), (centre, top - 18))
            chip(canvas, x, bottom + 28, column, inputs[place], _fill(place - 1))
            arrow(canvas, (centre, bottom + 18), (centre, bottom + 1))
        note = "each token that is written is read back at the next step"
        caption(canvas, lefts[4] + spans[4], bottom + 47, [note], ha="right")

    return compose([[Panel(lefts[-1] - _GAP, bottom + 53, paint)]])


def _fill(place: int) -> str:
    return "white" if place < 0 else (*OBJECT_COLOURS[:2], PAPER)[place % 5 // 2]


def _tiles(canvas: Canvas, images: Sequence[Image.Image], x: float, middle: float) -> None:
    across = ceil(sqrt(len(images)))
    pitch = (_SIDE + 2) / across
    top = middle - (pitch * ceil(len(images) / across) - 2) / 2
    for number, image in enumerate(images):
        row, column = divmod(number, across)
        picture(canvas, image, x + pitch * column, top + pitch * row, pitch - 2)
