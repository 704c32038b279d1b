"""Scoring predicted scene graphs against true ones, under a named protocol."""

import inspect
from collections.abc import Iterable
from importlib import import_module
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from lfsgg_core.errors import InputError
from lfsgg_core.metrics.box_matching import box_iou
from lfsgg_core.metrics.boxes import BoxHits, box_hits
from lfsgg_core.metrics.evaluation import Evaluation
from lfsgg_core.metrics.pairing import Pairing, Scenes

__all__ = ["BOX_PROTOCOLS", "PROTOCOLS", "BoxHits", "Evaluation", "box_hits", "box_iou", "evaluate"]

MAX_K = 10**9
MAX_CUT_OFFS = 100  # each is matched anew, and has sums of its own

# Each module has `score(pairing, *, its options) -> Figures`, and is imported when asked for.
PROTOCOLS = {
    "location-free": "location_free",
    "pix2sg-paper": "pix2sg_paper",
    "boxes": "boxes",
    "hiermotif-paper": "hiermotif_paper",
    "open-images": "open_images",
    "4d-or": "four_d_or",
}
BOX_PROTOCOLS = ("boxes", "hiermotif-paper", "open-images")


def evaluate(
    truths: Scenes,
    predictions: Scenes,
    protocol: str = "location-free",
    *,
    k: int | Iterable[int] | None = None,
    split: str | None = None,
    **options: Any,
) -> Evaluation:
    """Score predictions against the truth. Scenes pair by id, or by position if they have none.

    `k` is (20, 50, 100) unless given, in the protocols that take it. `split` is `test` where the
    truth has one; `all` scores every scene. The other options belong to the protocol, such as
    `seen`: the training graphs, or class triplets by name, that zero-shot recall leaves out.
    """
    if protocol not in PROTOCOLS:
        raise InputError.unknown("protocol", protocol, PROTOCOLS)
    score = import_module(f"{__name__}.{PROTOCOLS[protocol]}").score
    _, *parameters = inspect.signature(score).parameters.values()
    defaults = {parameter.name: parameter.default for parameter in parameters}
    if k is not None:
        options["k"] = _cut_offs(k)
    for name in options:
        if name not in defaults:
            taken = ", ".join(defaults) or "none"
            raise InputError(f"protocol {protocol} has no option {name!r}; it takes {taken}")

    pairing = Pairing(truths, predictions, split)
    figures = score(pairing, **options)
    figures.counts = pairing.counts | figures.counts
    if pairing.counts["unknown_label_relations"]:
        examples = ", ".join(map(repr, pairing.unknown_labels()[:5]))
        figures.notes.append(f"Predicted labels that the truth lacks include {examples}.")
    if pairing.has_scores == [True, False]:
        figures.notes.insert(0, "Only the truth has scores. Were the two sides swapped?")
    if not pairing.ids:
        figures.notes.insert(0, "No true scene has a relation, so the figures say nothing.")
    if len(pairing.ids) < 2:
        figures.intervals = {}
    settings = {
        name: np.asarray(value).tolist()  # plain Python values, for JSON
        for name, value in (defaults | options).items()
        if name != "seen"
    }
    return Evaluation(
        protocol=protocol, split=pairing.split, ids=pairing.ids, settings=settings, **vars(figures)
    )


def _cut_offs(k: int | Iterable[int]) -> tuple[int, ...]:
    values = list(islice(k, MAX_CUT_OFFS + 1)) if isinstance(k, Iterable) else [k]
    if len(values) > MAX_CUT_OFFS:
        raise InputError(f"k is over the limit of {MAX_CUT_OFFS} cut-offs")
    if not values or not all(
        isinstance(value, Integral) and 1 <= int(value) <= MAX_K for value in values
    ):
        raise InputError(f"k must be one or more whole numbers from 1 to {MAX_K:,}, not {k!r}")
    return tuple(sorted(set(map(int, values))))
