"""Plots of what a dataset holds."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from lfsgg_core.collection import Graphs
from lfsgg_core.drawing.figure import Plot, log_scale
from lfsgg_core.drawing.style import GROUP_COLOURS, SLATE, plot_style, printable
from lfsgg_core.errors import InputError
from lfsgg_core.graph import PREDICATE, SceneGraph

MOST_NAMED = 80  # predicates; a longer tail shows ranks in place of names


@plot_style()
def predicate_tail(graphs: Iterable[SceneGraph]) -> Plot:
    """How often each predicate occurs, commonest first, coloured by its super-category."""
    scenes = Graphs.of(graphs)
    counts = Counter(p for graph in scenes for p in graph.relations[:, PREDICATE].tolist())
    if not counts:
        raise InputError(f"{scenes.source}: there are no relations to count")
    ids, heights = zip(*counts.most_common(), strict=True)
    names = [scenes.vocabulary.predicates[predicate] for predicate in ids]
    hierarchy = scenes.vocabulary.hierarchy
    groups = [hierarchy.predicates.get(name, "") if hierarchy else "" for name in names]
    colours = [GROUP_COLOURS.get(group, SLATE) for group in groups]

    named, ranks = len(names) <= MOST_NAMED, np.arange(1, len(names) + 1)
    plot = Plot(figsize=(np.clip(1 + 0.13 * len(names), 6.4, 11.4) if named else 6.4, 3.4))
    axes = plot.subplots()
    if named:
        axes.bar(ranks, heights, color=colours, width=0.76)
        labels = [printable(name) for name in names]
        axes.set_xticks(ranks, labels, ha="right", va="center", rotation_mode="anchor")
        axes.tick_params(axis="x", length=0, pad=6, rotation=40 if len(names) <= 25 else 90)
    else:
        axes.vlines(ranks, 0, heights, colors=colours, linewidth=max(0.5, 400 / len(names)))
        axes.set_xlabel("predicate, by rank")
    axes.set(ylabel="relations", xlim=(0.3, len(names) + 0.7))
    if heights[0] > 100 * heights[-1]:
        log_scale(axes)
        axes.set(ylabel="relations (log scale)", ylim=(0.6 * heights[-1], None))
    else:
        axes.yaxis.set(major_locator=MaxNLocator(5, integer=True))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))

    shares = {
        group: sum(n for n, own in zip(heights, groups, strict=True) if own == group) / sum(heights)
        for group in GROUP_COLOURS
        if group in groups
    }
    keys = [
        Patch(color=GROUP_COLOURS[g], label=f"{g} ({share:.0%})") for g, share in shares.items()
    ]
    if keys:
        axes.legend(handles=keys, loc="upper right", frameon=True, edgecolor="none", framealpha=1)
    return plot


@plot_style()
def instance_counts(graphs: Iterable[SceneGraph]) -> Plot:
    """Objects and relations a scene, and how often a class repeats, which matching must resolve."""
    counts = np.array(
        [
            (len(g.labels), len(g.relations), np.bincount(g.labels, minlength=1).max())
            for g in graphs
        ]
    )
    if not len(counts):
        raise InputError("there are no scenes to count")
    plot = Plot(figsize=(8.4, 2.6))
    row = plot.subplots(1, 3)
    labels = "objects", "relations", "instances of the commonest class"
    for axes, values, label in zip(row, counts.T, labels, strict=True):
        _histogram(axes, values)
        axes.set_xlabel(label)
    row[0].set_ylabel("scenes")
    return plot


def _histogram(axes: Axes, values: np.ndarray) -> None:
    """Bars a whole number wide, so that none holds more values than its neighbour."""
    step = 1 + np.ptp(values) // 40
    bins = np.arange(values.min(), values.max() + step + 1, step) - 0.5
    shares = np.full(len(values), 1 / len(values))
    axes.hist(values, bins.tolist(), weights=shares, rwidth=0.8, color=SLATE)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
