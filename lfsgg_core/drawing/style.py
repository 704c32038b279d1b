"""The one palette and matplotlib style. Importing this module does not load matplotlib."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal

Line = Literal["solid", "dashed", "dotted"]

# After Okabe and Ito's colour-blind safe set, darkened where text would be faint on white.
BLUE, VERMILION, GREEN, PURPLE = "#0072b2", "#c85200", "#00825e", "#b0588e"
AMBER, SKY = "#e69f00", "#56b4e9"
INK, SLATE, GREY, RULE, PAPER = "#1f2430", "#46536b", "#6f7683", "#dde1e8", "#f2f4f8"

SERIES = (BLUE, VERMILION, GREEN, PURPLE, AMBER, SKY, SLATE)
GROUP_COLOURS = {"geometric": BLUE, "possessive": VERMILION, "semantic": GREEN}
VERDICTS: dict[str, tuple[str, Line]] = {
    "hit": (GREEN, "solid"),
    "missed": (VERMILION, "dashed"),
    "extra": (GREY, "dotted"),
}
# Paul Tol's light scheme, for boxes and for fills under dark text.
OBJECT_COLOURS = (
    *("#eedd88", "#99ddff", "#ffaabb", "#44bb99"),
    *("#ee8866", "#77aadd", "#bbcc33", "#dddddd"),
)

LONGEST_LABEL = 48

# The first three share their letter widths, so Graphviz and matplotlib agree on sizes. The rest
# fill in other scripts.
_FONTS = (
    *("Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"),
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Arial Unicode MS", "Microsoft YaHei"),
)


@contextmanager
def plot_style() -> Iterator[None]:
    """The project's look, for a `with` block or as a decorator. Nothing outside it changes.

    `$x$` stays text under it, so a log axis needs `figure.log_scale` for its tick labels.
    """
    from matplotlib import style

    with style.context(["default", _settings()]):
        yield


def printable(label: str) -> str:
    """A label on one line, with nothing that a file format forbids, and cut short if very long."""
    text = " ".join(label.split())
    if len(text) > LONGEST_LABEL:
        text = f"{text[: LONGEST_LABEL - 9]}…{text[-8:]}"  # the end holds the instance number
    return "".join("�" if _is_forbidden(letter) else letter for letter in text) or "?"


def _is_forbidden(letter: str) -> bool:
    return unicodedata.category(letter) in ("Cc", "Cs") or letter in "\ufffe\uffff"


@cache
def _settings() -> dict[str, Any]:
    from matplotlib import rcsetup
    from matplotlib.font_manager import get_font_names

    installed = set(get_font_names())
    return {
        "font.family": [name for name in _FONTS if name in installed],
        "font.size": 10,
        "text.parse_math": False,
        "text.color": INK,
        "text.hinting": "none",
        "figure.figsize": (6.4, 3.4),
        "figure.constrained_layout.use": True,
        "axes.prop_cycle": rcsetup.cycler(color=SERIES),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "axes.labelcolor": INK,
        "axes.titlesize": 11,
        "axes.titleweight": "bold",
        "axes.titlelocation": "left",
        "axes.grid": True,
        "axes.grid.axis": "y",
        "axes.axisbelow": True,
        "grid.color": RULE,
        "grid.linewidth": 0.6,
        **{f"{axis}tick.color": GREY for axis in "xy"},
        **{f"{axis}tick.labelcolor": INK for axis in "xy"},
        **{f"{axis}tick.labelsize": 9 for axis in "xy"},
        "lines.linewidth": 1.8,
        "legend.frameon": False,
        "legend.fontsize": 9,
        "svg.fonttype": "none",
        "svg.hashsalt": "lfsgg",
        "pdf.fonttype": 42,
    }
