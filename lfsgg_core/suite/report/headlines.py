"""The few figures that open a study's report, each beside what it has to beat."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from lfsgg_core.suite.tables import TASKS


class Headline(NamedTuple):
    title: str
    value: float
    rival: str
    rival_value: float


def headlines(metrics: Mapping[str, Any], k: int, complete_labels: bool) -> Iterator[Headline]:
    """`metrics` are by dotted name. A figure that was not measured has no headline."""
    recall = f"R@{k}"
    own = "F1" if complete_labels else recall
    control = "pix2sg.prior", "frequency prior"
    if complete_labels:
        control = "pix2sg.shuffled", "photos shuffled"
    rows = [
        (f"Pix2SG, location-free {own}", own, "pix2sg.model", *control),
        (
            "Weighted attention inside the box",
            "inside",
            "attention.evidence",
            "attention.chance",
            "chance",
        ),
        (f"Several views, {own} (ablation)", own, "views.several", "views.one", "one view"),
    ]
    for mode, name in TASKS.items():
        both = f"hiermotif.{mode}.model", f"hiermotif.{mode}.prior"
        rows.append((f"HierMotif, {name} {recall}", recall, *both, "frequency prior"))
    for title, key, ours, theirs, rival in rows:
        if key in metrics.get(ours, {}) and key in metrics.get(theirs, {}):
            yield Headline(title, metrics[ours][key], rival, metrics[theirs][key])
