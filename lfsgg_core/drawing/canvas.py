"""Figures made of photos and graphs, measured in points so that label sizes are known up front."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from numpy.typing import ArrayLike
from PIL import Image

from lfsgg_core.drawing.diagram import Label
from lfsgg_core.drawing.figure import Plot
from lfsgg_core.drawing.style import GREY, INK, Line

MARGIN, TITLE_HEIGHT, LEGEND_HEIGHT = 5, 16, 20
BASELINE = 0.32  # below the middle of a line, as a share of the font size


class Photo(Artist):
    """An image that Pillow scales. matplotlib would resample it as floats, far more slowly."""

    def __init__(self, image: Image.Image, frame: TransformedBbox) -> None:
        super().__init__()
        self.image, self.frame = image, frame

    def draw(self, renderer: RendererBase) -> None:
        width, height = np.rint(np.abs(self.frame.size) * renderer.get_image_magnification())
        scaled = self.image.resize((int(width) or 1, int(height) or 1), Image.Resampling.BICUBIC)
        pen, bottom_up = renderer.new_gc(), np.array(scaled.convert("RGBA"))[::-1]
        renderer.draw_image(pen, self.frame.xmin, self.frame.ymin, bottom_up)
        pen.restore()

    def get_window_extent(self, renderer: RendererBase | None = None) -> Bbox:
        return Bbox.from_extents(*self.frame.min, *self.frame.max)


class Canvas:
    """Part of a figure. x and y are points from its top left corner, and later marks lie on top."""

    def __init__(self, plot: Plot, x: float, y: float) -> None:
        self.plot, self.corner = plot, (x, y)
        to_inches = Affine2D().translate(x, y).scale(1 / 72, -1 / 72)
        self.transform = to_inches.translate(0, plot.get_figheight()) + plot.dpi_scale_trans

    def moved(self, x: float, y: float) -> "Canvas":
        """The part of this canvas whose top left corner is at (x, y)."""
        return Canvas(self.plot, self.corner[0] + x, self.corner[1] + y)

    def image(self, image: Image.Image, width: float, height: float) -> None:
        frame = TransformedBbox(Bbox.from_extents(0, 0, width, height), self.transform)
        self.plot.add_artist(Photo(image, frame))

    def text(self, x: float, y: float, text: str, size: float, colour: str, **more: Any) -> None:
        """Text centred on (x, y) by the height of a lower-case line, whatever its letters are."""
        more |= {"ha": more.get("ha", "center"), "transform": self.transform, "zorder": 1}
        self.plot.add_artist(Text(x, y + BASELINE * size, text, size=size, color=colour, **more))

    def line(
        self, points: ArrayLike, colour: str, width: float, line: Line = "solid", **more: Any
    ) -> None:
        x, y = np.transpose(points)
        more |= {"transform": self.transform, "zorder": 1}
        self.plot.add_artist(Line2D(x, y, color=colour, lw=width, ls=line, **more))

    def shape(
        self, outline: Path, fill: str, edge: str = "none", width: float = 0, **more: Any
    ) -> None:
        more |= {"transform": self.transform, "zorder": 1}
        self.plot.add_artist(PathPatch(outline, fc=fill, ec=edge, lw=width, **more))


class Panel(NamedTuple):
    width: float
    height: float
    paint: Callable[[Canvas], None]
    title: str = ""


def compose(rows: Sequence[Sequence[Panel]], legend: Sequence[Label] = (), gap: float = 10) -> Plot:
    """Set panels out as a table, with one legend beneath it."""
    blank = Panel(0, 0, lambda canvas: None)
    widths = [
        max(max(panel.width, text_width(panel.title, 10)) for panel in column)
        for column in zip_longest(*rows, fillvalue=blank)
    ]
    heads = [TITLE_HEIGHT * any(panel.title for panel in row) for row in rows]
    heights = [max(panel.height for panel in row) for row in rows]
    key_widths = [40 + text_width(key.text, 10) for key in legend]
    width = max(sum(widths) + gap * (len(widths) - 1), sum(key_widths)) + 2 * MARGIN
    height = sum(heads) + sum(heights) + gap * (len(rows) - 1) + 2 * MARGIN
    inches = width / 72, (height + LEGEND_HEIGHT * bool(legend)) / 72
    # With any layout engine, saving would draw it twice. matplotlib's stubs lack "none".
    plot = Plot(figsize=inches, layout="none")  # type: ignore[arg-type]

    y = float(MARGIN)
    for row, head, row_height in zip(rows, heads, heights, strict=True):
        x = float(MARGIN)
        for panel, column_width in zip(row, widths, strict=False):
            canvas = Canvas(plot, x, y + head + (row_height - panel.height) / 2)
            panel.paint(canvas)
            if panel.title:
                canvas.text(0, -9, panel.title, 10, INK, ha="left")
            x += column_width + gap
        y += head + row_height + gap

    canvas, x = Canvas(plot, (width - sum(key_widths)) / 2 + 7, height + 8), 0
    for key, key_width in zip(legend, key_widths, strict=True):
        canvas.line([(x, 0), (x + 21, 0)], key.colour, 1.6, key.line)
        canvas.text(x + 26, 0, key.text, 10, key.colour, ha="left")
        x += key_width
    return plot


def with_note(panel: Panel, note: str) -> Panel:
    """The panel with a line of small print under it."""

    def paint(canvas: Canvas) -> None:
        panel.paint(canvas)
        canvas.text(4, panel.height + 6, note, 8.5, GREY, ha="left")

    width = max(panel.width, text_width(note, 8.5) + 4)
    return Panel(width, panel.height + 13, paint, panel.title) if note else panel


@lru_cache(maxsize=4096)
def text_width(text: str, size: float) -> float:
    """In points. Call it under `plot_style()`, which chooses the fonts."""
    font = FontProperties(size=size)
    return _ruler().get_text_width_height_descent(text, font, ismath=False)[0] / 4 if text else 0


@cache
def _ruler() -> RendererAgg:
    return RendererAgg(1, 1, dpi=4 * 72)
