"""A diagram as DOT, and Graphviz's engine, which lays it out in this process."""

import html
import json
import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from math import sqrt
from pathlib import Path
from typing import Any

import graphviz

from lfsgg_core.drawing.diagram import Diagram, Edge, Label
from lfsgg_core.drawing.output import dpi_for
from lfsgg_core.drawing.style import GREY, INK, PAPER, RULE, SLATE
from lfsgg_core.errors import InputError

FONT = "Arial,Liberation Sans,Helvetica,sans-serif"
_LINE_SAMPLES = {"solid": "——", "dashed": "\u2013 \u2013 \u2013", "dotted": "· · · · ·"}
_INVENTED = {"fillcolor": "white", "color": "#c3c8d1", "fontcolor": GREY}
_FRAMED = {"color": RULE, "margin": "0.06,0.03"}  # so that two lists do not read as one
_DENSE = 30  # edges
# Compressing a PNG takes longer than all else. Past a screenful, it gives up sharpness, but a
# predicate keeps a type size of 18 pixels.
_SCREENFUL, _LEAST_DPI = 1_000_000, 120


def to_dot(diagram: Diagram, *, beside_photo: bool = False, legend: bool = True) -> str:
    """A predicate is a small node on its arrow, so it can overlap nothing and has a clear owner.

    `beside_photo` fills each object with the colour of its box.
    """
    dense = len(diagram.edges) > _DENSE
    dot = graphviz.Digraph("scene")
    dot.attr(rankdir="LR", ranksep="0.3", nodesep="0.07" if dense else "0.14", pad="0.08")
    dot.attr(fontname=FONT, fontsize="10", fontcolor=GREY, outputorder="edgesfirst", margin="0")
    dot.attr("node", fontname=FONT, fontsize="12", fontcolor=INK, color=SLATE, penwidth="0.9")
    dot.attr("node", shape="box", width="0.5", height="0.32", margin="0.11,0.04")
    dot.attr("edge", arrowsize="0.65", penwidth="1.3")
    if dense or len(diagram.nodes) > _DENSE:
        # Cap the engine's two searches, and set unconnected parts side by side.
        dot.attr(nslimit="2", mclimit="0.5", pack="10", packmode="node")
    for index, node in diagram.nodes.items():
        fill = node.colour if beside_photo else PAPER
        look = _INVENTED if node.invented else {"fillcolor": fill}
        dot.node(f"o{index}", f"<{_text(node.name)}>", style="rounded,filled", **look)
    if not diagram.nodes:
        dot.node("empty", "no objects", shape="plaintext", fontcolor=GREY)

    dot.attr("node", color="transparent", fontsize="11")
    dot.attr("node", width="0", height="0", margin="0.03,0.01")
    for number, (edge, backwards) in enumerate(_without_cycles(diagram.edges)):
        middle, (_, colour, line) = f"r{number}", edge.labels[0]
        lines = [_coloured(label.text, label.colour) for label in edge.labels]
        dot.node(middle, f"<{'<br/>'.join(lines)}>", **(_FRAMED if len(lines) > 1 else {}))
        subject, object_ = f"o{edge.subject}", f"o{edge.object}"
        if backwards:
            dot.edge(object_, middle, dir="back", color=colour, style=line)
            dot.edge(middle, subject, dir="none", color=colour, style=line)
        else:
            dot.edge(subject, middle, dir="none", color=colour, style=line)
            dot.edge(middle, object_, color=colour, style=line)
    if legend and (diagram.legend or diagram.note):
        dot.attr(label=_legend(diagram.legend, diagram.note))
    return dot.source


def run_graphviz(source: str, format: str) -> bytes:
    graph = _engine().AGraph(string=source)
    if format in ("png", "pdf") and not _has_font():
        raise InputError(
            "no font is installed, so labels would be empty boxes. On Debian or Ubuntu, "
            "apt-get install fonts-liberation"
        )
    if format != "png":
        return graph.draw(format=format, prog="dot")
    graph.layout("dot")  # the size decides the resolution
    _, _, width, height = map(float, graph.graph_attr["bb"].split(","))
    width, height = width / 72, height / 72
    enough = max(sqrt(_SCREENFUL / (width * height)), _LEAST_DPI)
    graph.graph_attr["dpi"] = min(enough, dpi_for(width, height))
    return graph.draw(format="png")


def laid_out(diagram: Diagram, beside_photo: bool = False) -> dict[str, Any]:
    """Graphviz's JSON, without the legend. `bb` is left, bottom, right and top, with y upwards."""
    source = to_dot(diagram, beside_photo=beside_photo, legend=False)
    layout = json.loads(run_graphviz(source, "json"))
    return layout | {"bb": tuple(map(float, layout["bb"].split(",")))}


@cache
def _engine() -> Any:
    try:
        import pygraphviz
    except ImportError as error:
        raise InputError(
            f"drawing needs Graphviz's engine, which did not load: {error}. On Debian or Ubuntu, "
            "apt-get install libglib2.0-0 libexpat1 libx11-6 libxext6 libxrender1"
        ) from error
    # The wheel's own Fontconfig warns, once, about harmless lines in a newer system's settings.
    with os.fdopen(os.dup(2), "wb") as stderr, Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            pygraphviz.AGraph(string="digraph {a}").layout("dot")
        finally:
            os.dup2(stderr.fileno(), 2)
    return pygraphviz


@cache
def _has_font() -> bool:
    """With none, every letter is a box of the same width."""
    graph = _engine().AGraph(string=f'digraph {{node [fontname="{FONT}"]; {"i" * 20}; {"W" * 20}}}')
    graph.layout("dot")
    return len({node.attr["width"] for node in graph.nodes()}) > 1


def _without_cycles(edges: list[Edge]) -> Iterable[tuple[Edge, bool]]:
    """Say which edges must point leftwards. The engine would turn only half of such an arrow."""
    rightwards: defaultdict[int, set[int]] = defaultdict(set)  # all that lies right of a node
    for edge in edges:
        backwards = edge.subject in rightwards[edge.object]
        left, right = (edge.object, edge.subject) if backwards else (edge.subject, edge.object)
        beyond = rightwards[right] | {right}
        rightwards[left] |= beyond
        for reached in rightwards.values():
            if left in reached:
                reached |= beyond
        yield edge, backwards


def _legend(keys: list[Label], note: str) -> str:
    cells = [_coloured(f"{_LINE_SAMPLES[key.line]} {key.text}", key.colour) for key in keys]
    rows = [f"<tr><td>{row}</td></tr>" for row in ("      ".join(cells), _text(note)) if row]
    return (
        f'<<table border="0" cellpadding="1"><tr><td height="4"></td></tr>{"".join(rows)}</table>>'
    )


def _coloured(text: str, colour: str) -> str:
    return f'<font color="{colour}">{_text(text)}</font>'


def _text(text: str) -> str:
    # Even inside an HTML-like label, Graphviz expands \N and its kin.
    return html.escape(text.replace("\\", "\\\\"))
