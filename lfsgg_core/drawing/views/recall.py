"""Recall at K under each candidates-a-pair rule, as the `boxes` protocol counts it."""

from typing import Any

import numpy as np

from lfsgg_core.drawing.diagram import has_photo
from lfsgg_core.drawing.style import printable
from lfsgg_core.drawing.views.view import View, embedded_objects, embedded_photo
from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph
from lfsgg_core.metrics import box_hits

LARGEST_K = 100
RULES = {"one": 1, "three": 3, "unlimited": 0}


def recall_view(truth: SceneGraph, prediction: SceneGraph) -> View:
    """Both graphs need boxes. The rules differ only if a pair has several predicted relations."""
    for side, graph in ("true", truth), ("predicted", prediction):
        if not len(graph.relations) or not graph.has_boxes:
            raise InputError(f"scene {truth.id!r}: the {side} graph needs relations and boxes")
    data = {
        "photo": embedded_photo(truth) if has_photo(truth) else None,
        "truth": {
            "objects": embedded_objects(truth),
            "relations": _rows(truth, np.arange(len(truth.relations))),
        },
        "objects": embedded_objects(prediction),
        "rules": [{"name": name} | _ranked(truth, prediction, n) for name, n in RULES.items()],
    }
    return View("recall", "Recall at K, and how many predicates a pair may enter", data)


def _ranked(truth: SceneGraph, prediction: SceneGraph, per_pair: int) -> dict[str, Any]:
    hits = box_hits(truth, prediction, LARGEST_K, per_pair)
    first_hits = np.zeros(len(truth.relations), int)  # the least K that hits each; 0 for none
    for k in np.flatnonzero(hits.ranked_hit)[::-1].tolist():
        first_hits[box_hits(truth, prediction, k + 1, per_pair).true_hit] = k + 1
    scores = prediction.scores
    return {
        "relations": _rows(prediction, hits.ranked),
        "scores": None if scores is None else [f"{score:.2g}" for score in scores[hits.ranked]],
        "hits": hits.ranked_hit.tolist(),
        "firstHits": first_hits.tolist(),
    }


def _rows(graph: SceneGraph, rows: np.ndarray) -> list[tuple[int, str, int]]:
    predicates = graph.vocabulary.predicates
    return [(s, printable(predicates[p]), o) for s, p, o in graph.relations[rows].tolist()]
