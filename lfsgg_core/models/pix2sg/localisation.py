"""How often Pix2SG's attention points at the right object, though it never saw a box."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.errors import InputError
from lfsgg_core.graph import OBJECT, SUBJECT
from lfsgg_core.models.base import Batch
from lfsgg_core.models.pix2sg.attention import attention, peaks
from lfsgg_core.models.pix2sg.model import Pix2SG


@dataclass(frozen=True)
class Localisation:
    """Shares of the true entities that take part in a relation."""

    entities: int
    inside: float  # whose point lies in their own box
    raw: float  # the same for the peak of the raw attention
    chance: float  # for a point drawn at random: the mean area of a box


def localise(model: Pix2SG, scenes: Iterable[Batch]) -> Localisation:
    """Read each one-scene batch's true relations, and check the points in the first view."""
    rows = []
    for batch in scenes:
        (truth,) = batch.graphs
        truth = truth.top().without_unrelated_objects()
        if truth.boxes is None or not truth.has_boxes:
            continue
        maps = attention(model, batch, truth)
        raw = np.zeros_like(maps.entities)
        np.add.at(raw, truth.relations[:, [SUBJECT, OBJECT]], maps.raw[:, :2])
        inside = [_inside(peaks(x[:, :1]), truth.boxes) for x in (maps.entities, raw)]
        corners = truth.boxes.clip(0, 1)
        rows.append(np.stack([*inside, (corners[:, 2:] - corners[:, :2]).prod(axis=1)], axis=1))
    if not sum(map(len, rows)):
        raise InputError("no scene has both relations and boxes to check the points against")
    return Localisation(sum(map(len, rows)), *np.concatenate(rows).mean(axis=0).tolist())


def _inside(points: NDArray[np.float64], boxes: NDArray[np.float64]) -> NDArray[np.bool_]:
    """[N, 3] and fractional [N, 4] -> [N]"""
    return np.all((boxes[:, :2] <= points[:, 1:]) & (points[:, 1:] <= boxes[:, 2:]), axis=1)
