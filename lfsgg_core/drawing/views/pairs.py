"""Any ordered pair of a scene: its two masks, and the Bayes head's factors multiplied out."""

from base64 import b64encode
from typing import Any

import numpy as np

from lfsgg_core.drawing.factors import Factors
from lfsgg_core.drawing.style import printable
from lfsgg_core.drawing.views.view import View, embedded_objects, embedded_photo
from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph

MOST_OBJECTS = 25
_LISTED = 3  # predicates of a super-category, besides any true ones


def pairs_view(scene: SceneGraph, factors: Factors) -> View:
    """`scene` gives the photo, boxes and true relations, in the vocabulary of `factors`."""
    if not 2 <= len(scene.labels) <= MOST_OBJECTS or not scene.has_boxes:
        raise InputError(f"scene {scene.id!r}: this view needs 2 to {MOST_OBJECTS} boxed objects")
    scores, labelled = factors.scores(), factors.labelled_pairs(scene.relations)

    def group(pair: int, index: int) -> list[Any]:
        listed = [
            [p, _short(factors.conditional[pair, p]), _short(scores[pair, p])]
            for place, p in enumerate(factors.ranked(pair, index))
            if place < _LISTED or p in labelled[pair]
        ]
        return [_short(factors.groups[pair, index]), listed]

    levels = np.rint(255 * factors.masks).astype(np.uint8)
    masks: dict[str, int] = {}  # an object has the same mask in all its pairs, as a rule
    own_masks = [
        [masks.setdefault(b64encode(mask.tobytes()).decode(), len(masks)) for mask in ends]
        for ends in levels
    ]
    data = {
        "photo": embedded_photo(scene),
        "objects": embedded_objects(scene),
        "masks": list(masks),
        "width": levels.shape[-1],
        "predicates": list(map(printable, scene.vocabulary.predicates)),
        "groups": factors.group_names,
        "first": factors.closest_call(),
        "pairs": [
            [
                *ends,
                own_masks[pair],
                _short(factors.connectivity[pair]),
                labelled[pair],
                [group(pair, index) for index in range(len(factors.group_names))],
            ]
            for pair, ends in enumerate(factors.pairs.tolist())
        ],
    }
    return View("pairs", "One pair through the Bayes head", data)


def _short(chance: float) -> float:
    return float(f"{chance:.4g}")
