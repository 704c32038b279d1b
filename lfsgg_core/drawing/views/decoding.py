"""Pix2SG writing a sequence: each token's distribution, and where the decoder looked."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.drawing.style import printable
from lfsgg_core.drawing.views.view import View, embedded_photo
from lfsgg_core.graph import SceneGraph
from lfsgg_core.matching import match

_LISTED = 8  # options of one token


class Step(NamedTuple):
    """The writing of one token."""

    options: Sequence[str]  # all that its slot may hold
    chances: NDArray[np.floating]  # [options] that it was chosen from
    choice: int
    nucleus: int  # how many of the likeliest options it was drawn from; 0 if the best was taken
    attention: NDArray[np.floating]  # [views, h, w]


class Decoding(NamedTuple):
    """One sequence: five steps a relation, and one more if it ended by itself."""

    name: str
    steps: Sequence[Step]
    graph: SceneGraph  # its R relations, in the order of writing
    parts: NDArray[np.floating]  # [R, 3, views, h, w] for subject, object and predicate


def decoding_view(
    scene: SceneGraph, decodings: Sequence[Decoding], top_p: float, temperature: float
) -> View:
    """`scene` gives the photos and the true relations, if it has any."""
    views, _, width = decodings[0].steps[0].attention.shape
    data = {
        "photos": [embedded_photo(scene, view) for view in range(views)],
        "width": width,
        "topP": top_p,
        "temperature": temperature,
        "decodings": [
            {
                "name": decoding.name,
                "steps": list(map(_step, decoding.steps)),
                "parts": [list(map(_heat, parts)) for parts in decoding.parts],
                "verdicts": _verdicts(scene, decoding.graph),
            }
            for decoding in decodings
        ],
    }
    return View("decoding", "Pix2SG writes a graph, token by token", data)


def _step(step: Step) -> dict[str, Any]:
    order = [i for i in np.argsort(-step.chances, kind="stable").tolist() if step.chances[i] > 0]
    ranks = {option: rank for rank, option in enumerate(order)}
    listed = order[:_LISTED]
    if step.choice not in listed:
        listed[-1] = step.choice
    others = [option for option in order if option not in listed]
    return {
        "token": printable(step.options[step.choice]),
        "rank": ranks[step.choice],
        "nucleus": min(step.nucleus, len(order)),
        "options": [
            (printable(step.options[i]), float(f"{step.chances[i]:.4g}"), ranks[i]) for i in listed
        ],
        "others": (len(others), float(f"{step.chances[others].sum():.4g}")),
        "attention": _heat(step.attention),
    }


def _heat(weights: NDArray[np.floating]) -> str:
    """A byte a cell, on one scale for all views, so that a view that is ignored stays dark."""
    levels = np.rint(255 * weights / max(weights.max(), np.finfo(np.float32).tiny))
    return b64encode(levels.astype(np.uint8).tobytes()).decode()


def _verdicts(truth: SceneGraph, written: SceneGraph) -> list[str]:
    result = match(truth, written)
    wrong = "extra" if len(truth.relations) else ""
    return [
        "hit" if hit else wrong if counted else "repeat"
        for hit, counted in zip(result.predicted_hit, result.predicted_counted, strict=True)
    ]
