"""Graphviz's drawing of a graph, replayed in a matplotlib figure so that it stays vector art."""

from typing import Any

import numpy as np
from matplotlib.path import Path

from lfsgg_core.drawing.canvas import BASELINE, Canvas, Panel, with_note
from lfsgg_core.drawing.diagram import Diagram
from lfsgg_core.drawing.dot import laid_out

_TO_CENTRE = {"l": 0.5, "c": 0, "r": -0.5}


def graph_panel(diagram: Diagram, scale: float = 1, beside_photo: bool = False) -> Panel:
    layout = laid_out(diagram, beside_photo)
    left, bottom, right, top = layout["bb"]

    def paint(canvas: Canvas) -> None:
        for part in (*layout.get("edges", ()), *layout["objects"]):
            for piece in ("_draw_", "_hdraw_", "_tdraw_", "_ldraw_"):
                _replay(canvas, part.get(piece, []), (left, top), scale)

    return with_note(Panel((right - left) * scale, (top - bottom) * scale, paint), diagram.note)


def _replay(
    canvas: Canvas, steps: list[dict[str, Any]], corner: tuple[float, float], scale: float
) -> None:
    """Follow xdot's operations, in which y points up and a capital letter means filled."""
    ink, fill, line, width, size = "none", "none", "solid", 1.0, 12.0
    for step in steps:
        points = np.subtract(step.get("points") or step.get("pt", corner), corner) * (scale, -scale)
        match step:
            case {"op": "c"}:
                ink = step["color"]
            case {"op": "C"}:
                fill = step["color"]
            case {"op": "F"}:
                size = step["size"] * scale
            case {"op": "S", "style": "solid" | "dashed" | "dotted"}:
                line = step["style"]
            case {"op": "S", "style": style} if style.startswith("setlinewidth"):
                width = float(style.removeprefix("setlinewidth").strip("()"))
            case {"op": "T"}:
                x, baseline = points
                x += _TO_CENTRE[step["align"]] * step["width"] * scale
                text = step["text"].replace("\\\\", "\\")  # xdot escapes backslashes again
                canvas.text(x, baseline - BASELINE * size, text, size, ink)
            case {"op": "b" | "B" | "p" | "P" as kind}:
                if kind in "bB":
                    outline = Path(points, [Path.MOVETO] + [Path.CURVE4] * (len(points) - 1))
                else:
                    outline = Path([*points, points[0]], closed=True)
                face = fill if kind.isupper() else "none"
                canvas.shape(outline, face, ink, width * scale, linestyle=line)
