"""Plots of results. Scores arrive as fractions and are shown in percent."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from statistics import fmean, median

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from lfsgg_core.drawing.figure import Plot, log_scale
from lfsgg_core.drawing.style import (
    BLUE,
    GREY,
    GROUP_COLOURS,
    SERIES,
    SLATE,
    VERMILION,
    plot_style,
    printable,
)

Sweep = Mapping[int | None, tuple[float, float]]  # recall and seconds, by branching; None is exact
Seeds = Mapping[str, Sequence[float]]  # each row's score for each seed

_MARKERS = "osD^vP"


@plot_style()
def branching_plot(sweeps: Mapping[str, Sweep], metric: str) -> Plot:
    """Algorithm 1 for each model's predictions, with the exact search as a dashed line."""
    plot = Plot(figsize=(8.4, 3.2))
    recall, time = plot.subplots(1, 2, gridspec_kw={"wspace": 0.06})
    keys = []
    for (name, sweep), colour, marker in zip(sweeps.items(), cycle(SERIES), cycle(_MARKERS)):
        factors = [factor for factor in sweep if factor is not None]
        for axes, column, scale in (recall, 0, 100), (time, 1, 1e6):
            values = [scale * sweep[factor][column] for factor in factors]
            (line,) = axes.plot(factors, values, color=colour, marker=marker, ms=4.5)
            axes.axhline(scale * sweep[None][column], color=colour, ls="dashed", lw=1)
            axes.set(xticks=factors, xlabel="branching factor B")
        line.set_label(printable(name))
        keys.append(line)
    recall.set(title="Recall", ylabel=f"{metric} (%)")
    time.set(title="Time", ylabel="microseconds a scene")
    seconds = [one for sweep in sweeps.values() for _, one in sweep.values()]
    if max(seconds) > 30 * min(seconds):
        log_scale(time)
    else:
        time.set_ylim(0, 1.1e6 * max(seconds))
    keys.append(Line2D([], [], color=GREY, ls="dashed", lw=1, label="exact search"))
    labels = [str(key.get_label()) for key in keys]
    plot.legend(keys, labels, loc="outside lower center", ncols=min(len(keys), 4))
    return plot


@plot_style()
def ablation_plot(
    values: Seeds, differences: Mapping[str, tuple[float, float]], metric: str
) -> Plot:
    """Each seed's score, beside each row's change from the first and that change's margin."""
    plot = Plot(figsize=(8.4, 1.1 + 0.3 * len(values)))
    scores, changes = plot.subplots(1, 2, sharey=True)
    for row, (name, seeds) in enumerate(values.items()):
        scores.plot(100 * np.array(seeds), [row] * len(seeds), "o", color=SLATE, ms=5, alpha=0.6)
        if name in differences:
            change, margin = (100 * value for value in differences[name])
            colour, fill = (BLUE, BLUE) if abs(change) > margin else (GREY, "white")
            changes.errorbar(change, row, xerr=margin, fmt="o", color=colour, mfc=fill, lw=1.4)
    scores.axvline(100 * fmean(next(iter(values.values()))), color=GREY, lw=0.8)
    changes.axvline(0, color=GREY, lw=0.8)
    scores.set_yticks(range(len(values)), [printable(name) for name in values])
    scores.set(title="Each seed", xlabel=f"{metric} (%)", ylim=(len(values) - 0.5, -0.5))
    changes.set(title="Change from the first row", xlabel="points; hollow is within noise")
    for axes in (scores, changes):
        axes.tick_params(axis="y", length=0)
        axes.spines.left.set_visible(False)
    return plot


@plot_style()
def rules_plot(scores: Mapping[str, Mapping[str, Seeds]]) -> Plot:
    """A panel for each metric, in which each candidate rule has a dot for each head and seed."""
    plot = Plot(figsize=(min(8.4, 1 + 2.8 * len(scores)), 3))
    panels = plot.subplots(1, len(scores), squeeze=False)[0]
    for axes, (metric, rules) in zip(panels, scores.items(), strict=True):
        heads = next(iter(rules.values()))
        for number, head in enumerate(heads):
            x = np.arange(len(rules)) + 0.16 * (number - (len(heads) - 1) / 2)
            seeds = 100 * np.array([rule[head] for rule in rules.values()])  # [rules, seeds]
            look = {"color": SERIES[number], "marker": _MARKERS[number]}
            axes.plot(x, seeds.mean(axis=1), lw=1.2, ms=0, **look)
            dots = axes.plot(x, seeds, ls="none", ms=4.5, alpha=0.7, **look)
            dots[0].set_label(head)
        axes.set_xticks(range(len(rules)), list(rules))
        axes.set(title=f"{metric} (%)", xlabel="predicates a pair", xlim=(-0.4, len(rules) - 0.6))
        axes.ticklabel_format(axis="y", useOffset=False)
    plot.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return plot


@plot_style()
def trade_off_plot(points: Mapping[float, tuple[float, float]], k: int, chosen: float) -> Plot:
    """Recall and mean recall at each `ranking.balance`, darker as it grows. `chosen` is ringed."""
    plot = Plot(figsize=(8.4, 2.8))
    balances, steps = sorted(points), np.arange(len(points))
    recall, mean_recall = 100 * np.array([points[balance] for balance in balances]).T
    shades = colormaps["Blues"](np.linspace(0.25, 1, len(points)))
    curves = {
        ("β", f"R@{k} (%)"): (steps, recall),
        ("β", f"mR@{k} (%)"): (steps, mean_recall),
        (f"R@{k} (%)", f"mR@{k} (%)"): (recall, mean_recall),
    }
    own = balances.index(chosen)
    for axes, ((across, up), (x, y)) in zip(plot.subplots(1, 3), curves.items(), strict=True):
        axes.plot(x, y, color=GREY, lw=1)
        axes.scatter(x, y, c=shades, edgecolors=BLUE, linewidths=0.6, zorder=3)
        axes.plot(x[own], y[own], "o", ms=12, mfc="none", mec=VERMILION, mew=1.3)
        axes.set(xlabel=across, ylabel=up)
        axes.margins(0.1)
        axes.ticklabel_format(useOffset=False)
        if across == "β":
            axes.set_xticks(steps, [f"{balance:g}" for balance in balances], rotation=45)
        else:
            axes.xaxis.set_major_locator(MaxNLocator(4))
    return plot


@plot_style()
def eased_tail(counts: Mapping[str, Mapping[str, int]]) -> Plot:
    """Each predicate's share of all relations, and of those of its own super-category."""
    plot = Plot(figsize=(7.2, 3.2))
    axes = plot.subplots()
    total, start = sum(sum(own.values()) for own in counts.values()), 0
    middles = []
    for group, own in counts.items():
        x, heights = start + np.arange(len(own)), np.array(list(own.values()))
        overall, within = heights / total, heights / heights.sum()
        colour, size = GROUP_COLOURS.get(group, SLATE), 6 if len(own) < 15 else 4
        axes.vlines(x, overall, within, color=colour, lw=1, alpha=0.45)
        axes.plot(x, overall, "o", color=colour, mfc="white", ms=size, mew=1)
        axes.plot(x, within, "o", color=colour, ms=size)
        shares = f"{median(overall):.2%} → {median(within):.2%}"
        middles.append((x.mean(), f"{group}\nmedian {shares}"))
        # Room for the label under a group of few predicates.
        start += len(own) + max(2, sum(map(len, counts.values())) // 5)
    axes.set_xticks(*zip(*middles, strict=True))
    axes.tick_params(axis="x", length=0, pad=6)
    log_scale(axes)
    _percent(axes)
    axes.set_ylabel("share (log scale)")
    fills = {"of all relations": "white", "of its super-category": SLATE}
    keys = [Line2D([], [], ls="none", marker="o", color=SLATE, mfc=fill) for fill in fills.values()]
    plot.legend(keys, list(fills), loc="outside upper right", ncols=2)
    return plot


def _percent(axes: Axes) -> None:
    low, high = axes.get_ylim()
    axes.set_ylim(min(low, 10 ** np.floor(np.log10(high)) / 10), max(high, 1.1))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.10g}%"))
