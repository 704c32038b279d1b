"""Finding room on a photo for names and predicates, so that no label covers another."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Size = tuple[float, float]

_SPOTS = 6000  # places tried for each label
_SHORTLIST = 300  # of those, how many have their arrow traced
_CROWD = 30  # objects; with more, each name tries the shortlist around its box first
_ALONG = np.linspace(0, 1, 81)[:, None]


class NoRoom(Exception):
    """The photo is too small for its labels."""


class Placer:
    """Gives each label in turn the best spot that is still free. Rectangles are x1, y1, x2, y2."""

    def __init__(self, width: float, height: float, boxes: Array) -> None:
        step = np.sqrt(width * height / _SPOTS)
        grid = np.meshgrid(np.arange(0, width, step), np.arange(0, height, step))
        self.spots = np.stack(grid, axis=-1).reshape(-1, 2)  # [S, 2]
        self.size = np.array([width, height])
        self.boxes = boxes  # [N, 4] the objects, which labels had better not hide
        self.taken = np.empty((0, 4))
        self.arrows = np.empty((0, 2))  # points along the arrows so far
        self.tangled = False  # some arrow runs under a label that is not its own

    def place_name(self, size: Size, box: Array, related: Sequence[Array] = ()) -> Array:
        """A spot on the outline of `box`, an arrow's length from the `related` names."""
        rectangles = self._free(size, box if len(self.boxes) > _CROWD else None)
        centres = _centres(rectangles)
        cost = _off_outline(rectangles, box) + self._hiding(rectangles)
        # A name that touches another object's outline could be taken for that one's.
        cost += 5 * (_distance(rectangles[:, None], self.boxes) == 0).sum(axis=1)
        for other in related:
            cost += 1.2 * (62 - _distance(rectangles, other)).clip(min=0)
            near = np.flatnonzero(cost < cost.min() + 80)
            lines = centres[near, None] + _ALONG[::8] * (_centres(other) - centres[near, None])
            cost[near] += self._crossing(lines).clip(max=80)
        return self._take(rectangles[cost.argmin()])

    def place_predicate(self, size: Size, start: Array, end: Array) -> tuple[Array, Array]:
        """A label, and the [P, 2] arrow that runs through it from one name to the other."""
        rectangles = self._free(size)
        a, b = _centres(start), _centres(end)
        cost = 0.5 * np.hypot(*(_centres(rectangles) - (a + b) / 2).T) + self._hiding(rectangles)
        for name, room in ((start, 9), (end, 15)):
            cost += 6 * (room - _distance(rectangles, name)).clip(min=0)
        best = np.argsort(cost, kind="stable")[:_SHORTLIST]
        rectangles, cost = rectangles[best], cost[best]

        curves = _curves(a, _centres(rectangles), b)  # [S, P, 2]
        others = self.taken[(self.taken != start).any(axis=1) & (self.taken != end).any(axis=1)]
        showing = ~(_holds(start, curves) | _holds(_grown(end, 1), curves))
        tangled = (
            _holds(_grown(others, 1), curves[:, ::2, None]).any(axis=(1, 2))
            | _holds(_grown(rectangles, 1)[:, None], self.arrows).any(axis=1)
            | (np.diff(showing, axis=1).sum(axis=1) > 2)  # it doubles back under one of its names
            | (_distance(rectangles, end) < 9)  # no room for the arrowhead
            | ((curves < 0) | (curves > self.size)).any(axis=(1, 2))
        )
        choice = (cost + self._crossing(curves[:, ::4]) + 1e6 * tangled).argmin()
        self.tangled |= bool(tangled[choice])
        curve = curves[choice, showing[choice]]
        self.arrows = np.vstack([self.arrows, curve])
        return self._take(rectangles[choice]), curve

    def _free(self, size: Size, near: Array | None = None) -> Array:
        """[S, 4] places that no label has taken: if it can, only some around the box `near`."""
        spots = self.spots[(self.spots + size <= self.size).all(axis=1)]
        tries = [np.hstack([spots, spots + size])]
        if near is not None:
            tries.insert(0, tries[0][np.argsort(_off_outline(tries[0], near))[:_SHORTLIST]])
        for rectangles in tries:
            free = (_distance(rectangles[:, None], self.taken) >= 3).all(axis=1)
            if free.any():
                return rectangles[free]
        raise NoRoom

    def _hiding(self, rectangles: Array) -> Array:
        """[S] a cost that grows with the share of each object that a label would cover."""
        width, height = (np.maximum(-gap, 0) for gap in _gaps(rectangles[:, None], self.boxes))
        areas = np.prod(self.boxes[:, 2:] - self.boxes[:, :2], axis=1).clip(min=1)
        return 220 * (width * height / areas).sum(axis=1)

    def _crossing(self, lines: Array) -> Array:
        """[S] a cost for each of [S, P, 2] lines that runs over objects, most over small ones."""
        steps = np.linalg.norm(np.diff(lines, axis=1), axis=2)
        areas = np.prod(self.boxes[:, 2:] - self.boxes[:, :2], axis=1).clip(min=400)
        return (steps * (_holds(self.boxes, lines[:, 1:, None]) @ (2500 / areas))).sum(axis=1) / 2

    def _take(self, rectangle: Array) -> Array:
        self.taken = np.vstack([self.taken, rectangle])
        return rectangle


def _off_outline(rectangles: Array, box: Array) -> Array:
    """[S] a cost that is least on the outline of `box`, at the middle of its top."""
    centres = _centres(rectangles)
    inside = np.minimum(centres - box[:2], box[2:] - centres).min(axis=1).clip(min=0)
    from_top = np.hypot(*(centres - ((box[0] + box[2]) / 2, box[1])).T)
    return 4 * _distance(rectangles, _grown(box, -1)) + 0.8 * inside + 0.1 * from_top


def _centres(rectangles: Array) -> Array:
    return (rectangles[..., :2] + rectangles[..., 2:]) / 2


def _grown(rectangle: Array, margin: float) -> Array:
    return rectangle + margin * np.array([-1, -1, 1, 1])


def _gaps(a: Array, b: Array) -> tuple[Array, Array]:
    """The space between rectangles, across and down; negative by as much as they overlap."""
    across = np.maximum(a[..., 0], b[..., 0]) - np.minimum(a[..., 2], b[..., 2])
    down = np.maximum(a[..., 1], b[..., 1]) - np.minimum(a[..., 3], b[..., 3])
    return across, down


def _distance(a: Array, b: Array) -> Array:
    return np.maximum(*_gaps(a, b)).clip(min=0)


def _holds(rectangles: Array, points: Array) -> NDArray[np.bool_]:
    x1, y1, x2, y2 = np.moveaxis(rectangles, -1, 0)
    x, y = np.moveaxis(points, -1, 0)
    return (x >= x1) & (x <= x2) & (y >= y1) & (y <= y2)


def _curves(start: Array, through: Array, end: Array) -> Array:
    """[S, P, 2] parabolas, each with its midpoint at one of the [S, 2] points `through`."""
    bulge = through[:, None] - (start + end) / 2
    return start + _ALONG * (end - start) + 4 * _ALONG * (1 - _ALONG) * bulge
