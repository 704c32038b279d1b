"""The pieces that the explanatory figures share. Everything is measured in points."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.path import Path
from numpy.typing import NDArray
from PIL import Image

from lfsgg_core.drawing.canvas import Canvas, Panel, text_width
from lfsgg_core.drawing.photo_panel import rounded
from lfsgg_core.drawing.style import GREY, INK, PAPER, RULE, SLATE, Line

FONT, SMALL, LEADING = 9.5, 8, 10.5


class Stage(NamedTuple):
    """A part of a network, as its box shows it."""

    name: str
    facts: Sequence[str]

    @property
    def width(self) -> float:
        facts = (text_width(fact, SMALL) for fact in self.facts)
        return max(1.1 * text_width(self.name, FONT), *facts) + 14

    @property
    def height(self) -> float:
        return 26 + LEADING * len(self.facts)

    def paint(self, canvas: Canvas, x: float, middle: float, width: float | None = None) -> None:
        width, top = width or self.width, middle - self.height / 2
        card(canvas, x, top, width, self.height, PAPER, SLATE)
        canvas.text(x + width / 2, top + 12, self.name, FONT, INK, weight="bold")
        caption(canvas, x + width / 2, top + 25, self.facts, SLATE)


def card(
    canvas: Canvas, x: float, y: float, width: float, height: float, fill: str, rim: str = "none"
) -> None:
    outline = rounded(np.array([x, y, x + width, y + height]), min(4, width / 2, height / 2))
    canvas.shape(outline, fill, rim, 0.8)


def chip(
    canvas: Canvas, x: float, y: float, width: float, text: str, fill: str, colour: str = INK
) -> None:
    """A token or a name, from `x` rightwards and centred on `y`."""
    card(canvas, x, y - 8.5, width, 17, fill, RULE if fill in ("white", PAPER) else "none")
    canvas.text(x + width / 2, y, text, FONT, colour)


def widest(texts: Sequence[str], size: float = FONT) -> float:
    """The width of a chip that holds any of these."""
    return max(text_width(text, size) for text in texts) + 11


def caption(
    canvas: Canvas, x: float, y: float, lines: Sequence[str], colour: str = GREY, **more: Any
) -> None:
    for row, line in enumerate(lines):
        canvas.text(x, y + row * LEADING, line, SMALL, colour, **more)


def arrow(
    canvas: Canvas, *points: tuple[float, float], colour: str = SLATE, line: Line = "solid"
) -> None:
    tip = np.array(points[-1], dtype=float)
    back = (points[-2] - tip) / np.hypot(*(points[-2] - tip))
    side = 2.5 * np.array([-back[1], back[0]])
    canvas.line(np.array([*points[:-1], tip + 4 * back]), colour, 1, line)
    canvas.shape(
        Path([tip, tip + 6 * back + side, tip + 6 * back - side, tip], closed=True), colour
    )


def bar(canvas: Canvas, x: float, y: float, width: float, share: float, colour: str) -> None:
    """A probability: its bar, and then its number, which takes 24 more points."""
    canvas.line([(x, y), (x + width, y)], RULE, 5, solid_capstyle="butt")
    canvas.line([(x, y), (x + width * share, y)], colour, 5, solid_capstyle="butt")
    canvas.text(x + width + 4, y, f"{share:.2f}", 8.5, INK, ha="left")


def picture(canvas: Canvas, image: Image.Image, x: float, y: float, side: float) -> None:
    """Squashed to a square, as the models see it."""
    canvas.moved(x, y).image(image, side, side)


def feature_colours(features: NDArray[np.floating]) -> list[Image.Image]:
    """[V, C, h, w] feature maps, with their first three principal components as colours."""
    views, channels, height, width = features.shape
    cells = features.transpose(0, 2, 3, 1).reshape(-1, channels)
    components = np.linalg.svd(cells - cells.mean(0), full_matrices=False).U[:, :3]
    components = np.pad(components, ((0, 0), (0, 3 - components.shape[1])))
    levels = (components - components.min(0)) / np.ptp(components, axis=0).clip(min=1e-9)
    pixels = np.rint(45 + 200 * levels).astype(np.uint8).reshape(views, height, width, 3)
    return [Image.fromarray(own).resize((480, 480), Image.Resampling.NEAREST) for own in pixels]


def in_steps(panels: Sequence[Panel]) -> list[Panel]:
    """One row: the panels' titles level, and an arrow from each to the next."""
    height = max(panel.height for panel in panels)

    def centred(panel: Panel) -> Panel:
        top = (height - panel.height) / 2
        return panel._replace(height=height, paint=lambda own: panel.paint(own.moved(0, top)))

    between = Panel(20, height, lambda canvas: arrow(canvas, (0, height / 2), (20, height / 2)))
    row = [centred(panels[0])]
    for panel in panels[1:]:
        row += [between, centred(panel)]
    return row
