"""One pair's way through HierMotif, and the three hypotheses that each edge ends with."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lfsgg_core.datasets.images import pixel_boxes
from lfsgg_core.drawing.canvas import Canvas, Panel, compose
from lfsgg_core.drawing.diagram import Diagram, nodes_of
from lfsgg_core.drawing.diagrams.parts import (
    FONT,
    SMALL,
    Stage,
    arrow,
    bar,
    caption,
    card,
    chip,
    feature_colours,
    picture,
    widest,
)
from lfsgg_core.drawing.factors import Factors
from lfsgg_core.drawing.figure import Plot
from lfsgg_core.drawing.photo_panel import boxed_panel, load_photo, paint_box
from lfsgg_core.drawing.style import (
    GREY,
    GROUP_COLOURS,
    INK,
    OBJECT_COLOURS,
    PAPER,
    RULE,
    SLATE,
    plot_style,
    printable,
)
from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph

_SIDE, _GAP, _BAR = 84, 24, 44
_LISTED = 2  # predicates of a super-category


@plot_style()
def pipeline_diagram(
    scene: SceneGraph,
    factors: Factors,
    pair: int,
    features: NDArray[np.floating],
    depth: NDArray[np.floating] | None,
    stages: tuple[Stage, Stage],
) -> Plot:
    """`features` are [C, h, w], `depth` [H, W], and `stages` the backbone and the pair network."""
    backbone, network = stages
    ends = factors.pairs[pair].tolist()
    names = [printable(scene.object_names()[end]) for end in ends]
    colours, head = feature_colours(features[None])[0], _head_panel(scene, factors, pair)
    small, middle, named = 58, 80, widest(names)
    spans = [_SIDE, backbone.width, small, small, max(network.width, named)]
    width = max(head.width, sum(spans) + 4 * 1.6 * _GAP)
    gap = (width - sum(spans)) / 4
    lefts = np.cumsum([0, *(span + gap for span in spans)])
    upper, lower = middle - small - 5, middle + 5

    def paint(canvas: Canvas) -> None:
        picture(canvas, load_photo(scene), 0, middle - _SIDE / 2, _SIDE)
        boxes = pixel_boxes(scene, (_SIDE, _SIDE)).clip(0, _SIDE)
        for end, colour in zip(ends, OBJECT_COLOURS, strict=False):
            paint_box(canvas.moved(0, middle - _SIDE / 2), boxes[end], colour, 1.4)
        caption(
            canvas, _SIDE / 2, middle + _SIDE / 2 + 10, ["one pair of boxes,", "given or detected"]
        )
        arrow(canvas, (_SIDE + 3, middle), (lefts[1] - 3, middle))
        backbone.paint(canvas, lefts[1], middle)

        top = middle - small / 2 if depth is None else upper
        y, bend = top + small / 2, lefts[2] - gap / 2
        arrow(canvas, (bend - gap / 2 + 3, middle), (bend, middle), (bend, y), (lefts[2] - 3, y))
        picture(canvas, colours, lefts[2], top, small)
        channels, rows, columns = features.shape
        caption(
            canvas, lefts[2] + small / 2, top - 9, [f"features, {rows} × {columns} × {channels}"]
        )
        if depth is not None:
            grey = Image.fromarray(np.rint(255 * depth.clip(0, 1)).astype(np.uint8)).convert("RGB")
            picture(canvas, grey, lefts[2], lower, small)
            caption(canvas, lefts[2] + small / 2, lower + small + 9, ["and a depth map"])

        for end, (role, top) in enumerate((("subject", upper), ("object", lower))):
            y, fork = top + small / 2, lefts[3] - gap / 2
            arrow(
                canvas, (lefts[3] - gap + 3, middle), (fork, middle), (fork, y), (lefts[3] - 3, y)
            )
            picture(canvas, _masked(colours, factors.masks[pair, end]), lefts[3], top, small)
            frame = np.array([lefts[3], top, lefts[3] + small, top + small])
            paint_box(canvas, frame, OBJECT_COLOURS[end], 2)
            beside = top + small + 9 if end else top - 9
            caption(canvas, lefts[3] + small / 2, beside, [f"× the {role}'s mask"])
            join, entry = lefts[4] - gap / 2, middle + (9 if end else -9)
            arrow(canvas, (join - gap / 2 + 4, y), (join, y), (join, entry), (lefts[4] - 3, entry))

        centre, half = lefts[4] + spans[4] / 2, network.height / 2
        network.paint(canvas, lefts[4], middle, spans[4])
        for end, name in enumerate(names):
            y = middle - half - 44 + 19 * end
            chip(canvas, centre - named / 2, y, named, name, OBJECT_COLOURS[end])
        arrow(canvas, (centre, middle - half - 15), (centre, middle - half - 2))
        arrow(canvas, (centre, middle + half + 2), (centre, 164))
        card(canvas, 0, 166, width, head.height, PAPER, SLATE)
        head.paint(canvas.moved((width - head.width) / 2, 166))

    overhang = max(0, network.height / 2 + 54 - middle)
    whole = Panel(width, overhang + 166 + head.height, lambda own: paint(own.moved(0, overhang)))
    return compose([[whole]])


def _head_panel(scene: SceneGraph, factors: Factors, pair: int) -> Panel:
    predicates = [printable(name) for name in scene.vocabulary.predicates]
    listed = [factors.ranked(pair, group)[:_LISTED] for group in range(len(factors.group_names))]
    label = widest([predicates[p] for own in listed for p in own])
    group_label, gauge, pitch = widest(factors.group_names), _BAR + 24, 14 * _LISTED + 8
    spans = [gauge + 16, group_label + gauge + 12, max(label + gauge + 12, 122), label + gauge + 16]
    lefts, inner = np.cumsum([10, *(span + 20 for span in spans)]), pitch * len(listed) + 2
    titles = "p(related)", "p(super-category)", "p(predicate | super-category)", "hypotheses"

    def paint(canvas: Canvas) -> None:
        canvas.text(10, 13, "Bayes head", FONT, INK, weight="bold", ha="left")
        for x, span, title, sign in zip(lefts, spans, titles, "××= ", strict=False):
            canvas.text(x + span / 2, 30, title, SMALL, SLATE)
            card(canvas, x, 38, span, inner, "white", RULE)
            canvas.text(x + span + 10, 38 + inner / 2, sign.strip(), 13, INK)
        bar(canvas, lefts[0] + 9, 38 + inner / 2, _BAR, factors.connectivity[pair], SLATE)

        def row(column: int, y: float, name: str, share: float, colour: str, **more: str) -> None:
            canvas.text(lefts[column] + 8, y, name, FONT, colour, ha="left", **more)
            bar(canvas, lefts[column] + spans[column] - gauge - 4, y, _BAR, share, colour)

        for group, (name, own) in enumerate(zip(factors.group_names, listed, strict=True)):
            y, colour = 39 + pitch * (group + 0.5), GROUP_COLOURS.get(name, SLATE)
            row(1, y, name, factors.groups[pair, group], colour)
            for place, p in enumerate(own):
                offset = 13 * (place - (len(own) - 1) / 2)
                row(2, y + offset, predicates[p], factors.conditional[pair, p], colour)
            row(3, y, predicates[own[0]], factors.scores()[pair, own[0]], colour, weight="bold")

    return Panel(lefts[-1] - 10, inner + 48, paint)


def _masked(image: Image.Image, mask: NDArray[np.floating]) -> Image.Image:
    levels = Image.fromarray(np.rint(255 * mask).astype(np.uint8))
    dark = Image.new("RGB", image.size, INK)
    return Image.composite(image, dark, levels.resize(image.size, Image.Resampling.NEAREST))


@plot_style()
def hypotheses_diagram(scene: SceneGraph, factors: Factors, edges: int = 4) -> Plot:
    """The most confident pairs, each with the best predicate of every super-category."""
    if edges < 1:
        raise InputError(f"edges must be 1 or more, not {edges}")
    scores, labelled = factors.scores(), factors.labelled_pairs(scene.relations)
    shown = np.argsort(-scores.max(axis=1), kind="stable")[:edges].tolist()
    groups = range(len(factors.group_names))
    best = {pair: [factors.ranked(pair, group)[0] for group in groups] for pair in shown}
    predicates = [printable(name) for name in scene.vocabulary.predicates]
    nodes = nodes_of(scene.object_names(), np.unique(factors.pairs[shown]).tolist())

    def verdict(pair: int) -> str:
        missed = [predicates[p] for p in labelled[pair] if p not in best[pair]]
        return (
            f"missed: {', '.join(missed)}" if missed else "hit" if labelled[pair] else "unlabelled"
        )

    end = widest([node.name for node in nodes.values()])
    cell = max(widest([predicates[p] for own in best.values() for p in own]) + 10, 78)
    after = end + 14 + (cell + 4) * len(groups) - 4
    last, pitch = widest(list(map(verdict, shown)), SMALL), 40

    def paint(canvas: Canvas) -> None:
        for row, pair in enumerate(shown):
            y = 34 + pitch * row
            subject, object_ = (nodes[index] for index in factors.pairs[pair].tolist())
            arrow(canvas, (end, y), (after + 15, y))
            chip(canvas, 0, y, end, subject.name, subject.colour)
            chip(canvas, after + 16, y, end, object_.name, object_.colour)
            for group, p in enumerate(best[pair]):
                x, name = end + 14 + (cell + 4) * group, factors.group_names[group]
                colour, hit = GROUP_COLOURS.get(name, SLATE), p in labelled[pair]
                if row == 0:
                    canvas.text(x + cell / 2, 6, name, FONT, colour)
                card(canvas, x, y - 16, cell, 32, "white", colour if hit else RULE)
                if hit:
                    card(canvas, x, y - 16, cell, 16, colour)
                look = {"colour": "white", "weight": "bold"} if hit else {"colour": colour}
                canvas.text(x + cell / 2, y - 8, predicates[p], FONT, **look)
                bar(canvas, x + 7, y + 8, cell - 34, scores[pair, p], colour)
            tone = INK if labelled[pair] else GREY
            canvas.text(after + end + 24, y, verdict(pair), SMALL, tone, ha="left")
        note = "Bars are scores, and a filled hypothesis is a true relation."
        canvas.text(0, 24 + pitch * len(shown), note, SMALL, GREY, ha="left")

    table = Panel(after + end + 16 + last, 30 + pitch * len(shown), paint)
    return compose([[boxed_panel(scene, Diagram(nodes, []), 190, 8.5), table]], gap=14)
