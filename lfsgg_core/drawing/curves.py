"""Training curves."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from lfsgg_core.drawing.figure import Plot, log_scale
from lfsgg_core.drawing.style import GREY, plot_style

Curves = Mapping[float, Mapping[str, float]]  # named values, by epoch

_MARKERS = "osD^v"


@plot_style()
def training_curves(losses: Curves, validation: Curves, finished: bool = True) -> Plot:
    """Each term of the loss, beside the validation figures, which are fractions."""
    plot = Plot(figsize=(8.4, 2.9))
    left, right = plot.subplots(1, 2, sharex=True, gridspec_kw={"wspace": 0.05})
    for number, (name, points) in enumerate(_by_name(losses).items()):
        line = "solid" if number < 7 else "dashed"  # the palette has seven colours
        left.plot(
            *zip(*points, strict=True), label=name, lw=1.4, ls=line, marker="." * (len(points) < 5)
        )
    for marker, (name, points) in zip(_MARKERS, _by_name(validation).items(), strict=False):
        right.plot(*zip(*points, strict=True), label=name, marker=marker, ms=4, clip_on=False)
    values = [value for terms in losses.values() for value in terms.values() if value > 0]
    if values and max(values) > 100 * min(values):
        log_scale(left)
        left.set_ylim(bottom=max(min(values), max(values) / 1e4) / 1.5)
    else:
        left.set_ylim(0, 1.08 * max(values, default=1))
    left.set(title="Training loss", xlabel="epoch", xlim=(0, None))
    best = max((value for own in validation.values() for value in own.values()), default=0)
    right.set(title="Validation", xlabel="epoch", ylim=(0, min(1, 1.15 * best + 0.01)))
    right.yaxis.set_major_formatter(PercentFormatter(1))
    if len(left.lines) > 1:
        _legend(left)
    if validation:
        _legend(right)
    else:
        note = "not scored" if finished else "not scored yet"
        right.text(0.5, 0.5, note, color=GREY, ha="center", transform=right.transAxes)
        right.set_yticks([])
    return plot


def _by_name(curves: Curves) -> dict[str, list[tuple[float, float]]]:
    """Curves that coincide share a line and a label, since one would hide the others."""
    points: dict[str, list[tuple[float, float]]] = {}
    for epoch, values in curves.items():
        for name, value in values.items():
            points.setdefault(name, []).append((epoch, value))
    names: dict[tuple[tuple[float, float], ...], list[str]] = {}
    for name, own in points.items():
        names.setdefault(tuple(own), []).append(name)
    return {"\n".join(alike): list(own) for own, alike in names.items()}


def _legend(axes: Axes) -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.3, borderaxespad=0.3)
