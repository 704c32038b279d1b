"""A matplotlib figure that keeps the project's style, with no pyplot state."""

from io import BytesIO
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from lfsgg_core.drawing.output import Drawing, dpi_for
from lfsgg_core.drawing.style import plot_style

_OPTIONS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {
        "pil_kwargs": {"compress_level": 3}
    },  # much faster than 6 on a photo, and little larger
}


class Plot(Drawing, Figure):
    """Build it under `plot_style()`. It saves itself and shows in a notebook."""

    def render(self, format: str) -> bytes:
        file = BytesIO()
        with plot_style():  # ticks are made, and fonts chosen, only when the figure is drawn
            dpi = dpi_for(*self.get_size_inches())
            self.savefig(file, format=format, dpi=dpi, **_OPTIONS.get(format, {}))
        return file.getvalue()


def log_scale(axes: Axes, which: str = "y") -> None:
    """Make the `x` or `y` axis logarithmic, with plain numbers for labels."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axis.set_minor_formatter(NullFormatter())
