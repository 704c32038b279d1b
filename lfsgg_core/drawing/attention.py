"""Where a model looked, as heat over the photo."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from lfsgg_core.datasets.images import pixel_boxes
from lfsgg_core.drawing.canvas import Canvas, Panel, compose
from lfsgg_core.drawing.figure import Plot
from lfsgg_core.drawing.photo_panel import fitted, load_photo, paint_box
from lfsgg_core.drawing.style import INK, plot_style, printable
from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph

_SIDE = 140
_NIGHT, _LAMP = (16, 24, 58), (255, 222, 70)


class Attention(NamedTuple):
    """One token's attention over every view of a scene."""

    scene: SceneGraph  # gives the photos, and the box of `target`
    weights: ArrayLike  # [views, h, w], each map covering its whole photo
    title: str = ""
    point: tuple[float, float] | None = None  # x, y as shares, in the view with the highest peak
    target: int | None = None  # the index of the true object, whose box goes on the first view


@plot_style()
def attention_maps(rows: Sequence[Sequence[Attention]]) -> Plot:
    """A row for each relation, usually its subject, object and predicate."""
    if not rows or not all(rows):
        raise InputError("there are no attention maps to draw")
    panels = [[panel for attention in row for panel in _panels(attention)] for row in rows]
    return compose(panels, gap=6)


def _panels(attention: Attention) -> list[Panel]:
    weights = np.asarray(attention.weights, dtype=np.float32)
    if weights.ndim != 3 or not np.isfinite(weights).all():
        raise InputError(
            f"attention must be finite and [views, h, w]; its shape is {weights.shape}"
        )
    # One scale for all the views, so that a view that the model ignores stays dark.
    heat = weights / max(weights.max(), np.finfo(np.float32).tiny)
    return [_panel(attention, heat, view) for view in range(len(heat))]


def _panel(attention: Attention, heat: NDArray[np.float32], view: int) -> Panel:
    scene, _, title, point, target = attention
    photo = load_photo(scene, view)
    width, height = fitted(photo, _SIDE)
    image = _heated(photo.resize((round(2.7 * width), round(2.7 * height))), heat[view])

    def paint(canvas: Canvas) -> None:
        canvas.image(image, width, height)
        if target is not None and view == 0:
            box = pixel_boxes(scene, (1, 1))[target].clip(0, 1) * (width, height, width, height)
            if not np.isnan(box).any():
                paint_box(canvas, box, "white", 1.1)
        if point is not None and view == heat.max(axis=(1, 2)).argmax():
            spot = [(point[0] * width, point[1] * height)]
            canvas.line(spot, "white", 0, marker="o", markersize=5, mec=INK, mew=1)

    parts = [printable(title)] * bool(title) + [f"view {view + 1}"] * (len(heat) > 1)
    return Panel(width, height, paint, ", ".join(parts))


def _heated(photo: Image.Image, heat: NDArray[np.float32]) -> Image.Image:
    """The photo lies in shadow, and glows where the attention falls."""
    smooth = Image.fromarray(heat).resize(photo.size, Image.Resampling.BICUBIC)
    level = np.asarray(smooth).clip(0, 1)[..., None]  # [H, W, 1]
    shadow = 0.42 * np.asarray(photo) + 0.58 * np.array(_NIGHT)
    glow = 0.48 * np.asarray(photo) + 0.52 * np.array(_LAMP)
    return Image.fromarray(np.rint(shadow + level**0.8 * (glow - shadow)).astype(np.uint8))
