"""Flat shapes as coloured polygons, which can be measured exactly and drawn at any size."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageColor, ImageDraw

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # left, bottom, right, top: y points up

SUPERSAMPLING = 4


class Pen:
    """Collects shapes, back to front."""

    def __init__(self) -> None:
        self.shapes: list[tuple[str, NDArray[np.float64]]] = []  # colour, [P, 2] outline

    def polygon(self, colour: str, *points: ArrayLike) -> None:
        self.shapes.append((colour, np.vstack(points).astype(np.float64)))

    def oval(self, colour: str, centre: Point, radius: float, tall: float | None = None) -> None:
        self.polygon(colour, arc((0, 0), 1, 0, 360) * (radius, tall or radius) + centre)

    def block(self, colour: str, box: Box, rounding: float = 0) -> None:
        left, bottom, right, top = np.add(box, np.array([1, 1, -1, -1]) * rounding)
        corners = [(right, top), (left, top), (left, bottom), (right, bottom)]
        self.polygon(
            colour, *(arc(c, rounding, 90 * i, 90 * i + 90) for i, c in enumerate(corners))
        )

    def limb(self, colour: str, start: Point, end: Point, radius: float, tip: float = 0) -> None:
        """A line with round ends, which tapers to the radius `tip` if that is given."""
        heading = np.degrees(np.arctan2(end[1] - start[1], end[0] - start[0]))
        self.polygon(
            colour,
            arc(start, radius, heading + 90, heading + 270),
            arc(end, tip or radius, heading - 90, heading + 90),
        )

    def blob(self, colour: str, *points: Point) -> None:
        """A polygon with its corners smoothed away. A repeated point stays sharp."""
        outline = np.array(points, dtype=np.float64)
        for _ in range(3):
            outline = _cut_corners(np.vstack([outline, outline[:1]]))
        self.polygon(colour, outline)

    def curve(self, colour: str, radius: float, *points: Point) -> None:
        path = np.array(points, dtype=np.float64)
        for _ in range(2):
            path = np.vstack([path[:1], _cut_corners(path), path[-1:]])
        for start, end in pairwise(path.tolist()):
            self.limb(colour, start, end, radius)

    def bounds(self) -> Box:
        points = np.vstack([outline for _, outline in self.shapes])
        left, bottom = points.min(axis=0).tolist()
        right, top = points.max(axis=0).tolist()
        return left, bottom, right, top

    def image(self, scale: float, window: Box | None = None) -> Image.Image:
        """The shapes inside `window` (by default all of them) as RGBA, at `scale` pixels a unit."""
        left, bottom, right, top = window or self.bounds()
        size = np.maximum(np.rint(np.array([right - left, top - bottom]) * scale), 1).astype(int)
        large = Image.new("RGBA", tuple((size * SUPERSAMPLING).tolist()))
        stretch = size * SUPERSAMPLING / (right - left, bottom - top)
        draw = ImageDraw.Draw(large)
        for colour, outline in self.shapes:
            draw.polygon(((outline - (left, top)) * stretch).ravel().tolist(), fill=colour)
        return large.reduce(SUPERSAMPLING)


def arc(centre: Point, radius: float, start: float, end: float) -> NDArray[np.float64]:
    """[P, 2] points, anticlockwise between two angles in degrees."""
    angles = np.radians(np.linspace(start, end, 2 + int(abs(end - start) / 9)))
    return np.column_stack([np.cos(angles), np.sin(angles)]) * radius + centre


def shade(colour: str, amount: float) -> str:
    """Darker for a negative amount, lighter for a positive one."""
    rgb = np.array(ImageColor.getrgb(colour))
    target = 255 if amount > 0 else np.array([30, 20, 50])
    return "#{:02x}{:02x}{:02x}".format(*np.rint(rgb + abs(amount) * (target - rgb)).astype(int))


def _cut_corners(path: NDArray[np.float64]) -> NDArray[np.float64]:
    start, step = path[:-1], np.diff(path, axis=0)
    return np.stack([start + step / 4, start + 3 * step / 4], axis=1).reshape(-1, 2)
