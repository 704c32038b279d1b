"""From a laid-out scene to pixels: the picture, its depth map and the boxes."""

from functools import cache, lru_cache
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from lfsgg_core.datasets.toy.clipart import WHITE, Pose, sketch
from lfsgg_core.datasets.toy.groups import Group, Thing
from lfsgg_core.datasets.toy.layout import HORIZON, SIDE
from lfsgg_core.datasets.toy.pen import Box, Pen, shade

# sky, hills, ground
_LANDSCAPES = (
    ("#d3ecf7", "#b5dcc3", "#c3e2a4"),
    ("#dcecfa", "#bcdcd0", "#b9dfae"),
    ("#fdebd7", "#cfdfb8", "#cde3a3"),
)
BACKDROPS = 24
_SHADOW = (38, 74, 56)
_FOOTPRINTS = {"person": 7.5, "tree": 10, "horse": 14}  # half-widths, where not the outline's


def photograph(things: list[Thing], backdrop: int, size: int, hidden: Group | None) -> Image.Image:
    """One view of the scene, with a screen in front of the `hidden` group."""
    scale = size / SIDE
    image = _backdrop(backdrop, size).copy()
    for thing in things:
        if thing.y == thing.ground:
            left, _, right, _ = thing.box
            shadow = _shadow(round(_FOOTPRINTS.get(thing.name, (right - left) / 2)), scale)
            centre = thing.x if thing.name == "person" else (left + right) / 2
            x, y = centre * scale - shadow.width / 2, (SIDE - thing.y) * scale - shadow.height / 2
            image.paste(_SHADOW, (round(x), round(y)), shadow)
    for thing in _far_to_near(things):
        sprite = _sprite(thing.name, thing.colour, thing.pose, thing.facing, scale)
        image.paste(sprite, _corner(thing.box, scale), sprite)
    if hidden:
        screen, corner = _screen_before(hidden, scale)
        image.paste(screen, corner, screen)
    return image


def depth_map(things: list[Thing], size: int, hidden: Group | None) -> Image.Image:
    """Brighter is nearer. A thing is a flat cut-out, as far away as the ground beneath it."""
    scale = size / SIDE
    image = _ground_depth(size).copy()
    for thing in _far_to_near(things):
        sprite = _sprite(thing.name, thing.colour, thing.pose, thing.facing, scale)
        image.paste(_nearness(thing.ground), _corner(thing.box, scale), sprite)
    if hidden:
        screen, corner = _screen_before(hidden, scale)
        image.paste(_nearness(hidden.box[1] - 3), corner, screen)
    return image


def pixel_box(thing: Thing, size: int) -> tuple[int, int, int, int]:
    """x1, y1, x2, y2 of the whole thing, with any part of it that is covered."""
    sprite = _sprite(thing.name, thing.colour, thing.pose, thing.facing, size / SIDE)
    x, y = _corner(thing.box, size / SIDE)
    return x, y, x + sprite.width, y + sprite.height


def _far_to_near(things: list[Thing]) -> list[Thing]:
    return sorted(things, key=lambda thing: (-thing.ground, thing.layer))


def _corner(box: Box, scale: float) -> tuple[int, int]:
    return round(box[0] * scale), round((SIDE - box[3]) * scale)


def _nearness(ground: float) -> int:
    return round(255 - 215 * ground / HORIZON)


@lru_cache(maxsize=2048)
def _sprite(name: str, colour: str, pose: Pose, facing: int, scale: float) -> Image.Image:
    if facing < 0:
        return ImageOps.mirror(_sprite(name, colour, pose, 1, scale))
    return _sketch(name, colour, pose).image(scale)


_sketch = cache(sketch)


@lru_cache(maxsize=64)
def _shadow(radius: int, scale: float) -> Image.Image:
    width, height, blur = (2 * radius + 2) * scale, (2.4 + radius / 6) * scale, 0.6 * scale
    mask = Image.new("L", (round(width + 6 * blur), round(height + 6 * blur)))
    ImageDraw.Draw(mask).ellipse((3 * blur, 3 * blur, 3 * blur + width, 3 * blur + height), 62)
    return mask.filter(ImageFilter.GaussianBlur(blur))


@lru_cache(maxsize=BACKDROPS)
def _backdrop(number: int, size: int) -> Image.Image:
    random, pen = Random(number), Pen()
    sky, hills, ground = _LANDSCAPES[number % len(_LANDSCAPES)]
    pen.block(sky, (0, 0, SIDE, SIDE))
    for x in (random.uniform(8, 36), random.uniform(60, 88)):
        y, cloud = random.uniform(82, 89), shade(sky, 0.65)
        pen.limb(cloud, (x - 6, y), (x + 6, y), 2)
        pen.oval(cloud, (x - 1.5, y + 1.8), 3.4)
        pen.oval(cloud, (x + 2.8, y + 1), 2.6)
    for colour, height in ((shade(hills, 0.35), 11), (hills, 7)):
        for x in (random.uniform(0, 35), random.uniform(60, SIDE)):
            pen.oval(colour, (x, HORIZON - 6), random.uniform(26, 40), 6 + height)
    for y in range(HORIZON, 0, -2):
        pen.block(shade(ground, 0.3 * y / HORIZON), (0, 0, SIDE, y))
    return pen.image(size / SIDE, (0, 0, SIDE, SIDE)).convert("RGB")


@lru_cache(maxsize=2)
def _ground_depth(size: int) -> Image.Image:
    heights = SIDE * (1 - (np.arange(size) + 0.5) / size)
    rows = np.array([_nearness(y) if y < HORIZON else 0 for y in heights], dtype=np.uint8)
    return Image.fromarray(np.repeat(rows[:, None], size, axis=1))


def _screen_before(group: Group, scale: float) -> tuple[Image.Image, tuple[int, int]]:
    left, bottom, right, top = group.box
    width, height = 4 * int((right - left) / 4 + 2), 2 * int((top - bottom) / 2 + 3.5)
    left = (left + right - width) / 2
    return _screen(width, height, scale), _corner((left, 0, 0, bottom - 3 + height), scale)


@lru_cache(maxsize=512)
def _screen(width: int, height: int, scale: float) -> Image.Image:
    """A folding screen of paper panels."""
    pen, panels = Pen(), max(2, round(width / 10))
    pen.block("#b99a7c", (0, 0, width, height), 1)
    step = (width - 1) / panels
    for panel in range(panels):
        paper = shade(WHITE, -0.04 - 0.06 * (panel % 2))
        pen.block(paper, (1 + panel * step, 3, (panel + 1) * step, height - 1), 0.5)
    return pen.image(scale)
