"""One drawing a class. Each faces right and stands on (0, 0), in a world 96 units square.

A pose is the set of predicates that change how a thing looks: a person who is `holding` something
has an arm out, and a box with something `in` it is open.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from lfsgg_core.datasets.toy.pen import Box, Pen, arc, shade

Pose = frozenset[str]

INK, WHITE, PINK, LEAF, WOOD = "#2b2a3d", "#fffdf7", "#f59aa5", "#3f9b57", "#7a4f35"
SKIN_AND_HAIR = (
    ("#f9cfae", "#8a4a26"),
    ("#e3a877", "#2f2630"),
    ("#a86b45", "#241d26"),
    ("#f7d3b8", "#d9962f"),
)
SHIRTS = ("#ee5d50", "#2f7fd6", "#f5a623", "#14a39a", "#e2609b")


def _person(pen: Pen, colour: str, pose: Pose) -> None:
    skin, hair, shirt = colour.split()
    trousers = "#34446e"
    if "riding" in pose:
        pen.curve(trousers, 2.2, (-2, 11), (4, 10.5), (3, 4))
        pen.limb(INK, (2.6, 2), (5, 2), 1.4)
    else:
        pen.limb(trousers, (-2.4, 11), (-2.4, 2.6), 2)
        pen.limb(INK, (-3.2, 1.3), (-1.2, 1.3), 1.3)
        if "kicking" in pose:
            pen.limb(trousers, (2.4, 10.5), (9.5, 7), 2)
            pen.limb(INK, (10.6, 5.8), (11.8, 8.4), 1.4)
        else:
            pen.limb(trousers, (2.4, 11), (2.4, 2.6), 2)
            pen.limb(INK, (1.8, 1.3), (4, 1.3), 1.3)
    back_hand = (-9, 16.5) if "kicking" in pose else (-6.9, 12.4)
    front_hand = (11, 18) if pose & {"holding", "feeding"} else (6.9, 12.4)
    if "feeding" in pose:
        pen.limb(LEAF, (10.5, 18), (8.6, 21.4), 0.6, 1)
        pen.limb("#ff7f11", (12, 18.6), (18, 20.6), 2, 0.6)
    for shoulder, hand in (((-4.2, 19.3), back_hand), ((4.2, 19.3), front_hand)):
        pen.limb(shade(shirt, -0.14), shoulder, hand, 1.7, 1.4)
        pen.oval(skin, hand, 1.7)
    pen.block(shirt, (-4.9, 9.8, 4.9, 21.6), 2.4)
    pen.oval(hair, (-0.4, 27.8), 6.3, 6.2)
    pen.oval(skin, (0.5, 26.4), 5.4, 5.3)
    pen.blob(hair, (-6, 25), (-3, 27), (-1.5, 30), (4, 29.2), (6.6, 28), (5, 33), (-4.5, 33.6))
    for x in (-0.5, 3.4):
        pen.oval(INK, (x, 26.6), 0.7, 0.85)
    pen.polygon("#b8434a", arc((1.5, 24.4), 1.4, 180, 360))


def _cat(pen: Pen, fur: str, pose: Pose) -> None:
    dark, pale = shade(fur, -0.25), shade(fur, 0.75)
    pen.curve(dark, 1.15, (-3, 1.4), (-8, 1.6), (-6.4, 6), (-7.6, 8.4))
    pen.blob(fur, (-5.6, 0), (-5.6, 0), (-4.6, 7), (0.5, 12), (5, 8), (5.4, 0), (5.4, 0))
    pen.oval(pale, (1.4, 4.4), 2.2, 3.4)
    for side in (-1, 1):
        pen.oval(pale, (1.2 + 1.9 * side, 0.9), 1.5, 0.9)
        pen.polygon(fur, (1 + 4.9 * side, 12), (1 + 4.5 * side, 17.2), (1 + 0.6 * side, 14.4))
        pen.polygon(PINK, (1 + 4 * side, 13.4), (1 + 3.9 * side, 15.9), (1 + 2 * side, 14.3))
    pen.oval(fur, (1, 11), 5.3, 4.1)
    for side in (-1, 1):
        pen.limb(dark, (1 + side * 0.8, 14.5), (1 + side * 0.7, 13.3), 0.35)
        pen.oval("#f4f7b8", (1.2 + 2.2 * side, 11.3), 1.05)
        pen.oval(INK, (1.35 + 2.2 * side, 11.3), 0.55, 0.85)
    pen.oval(pale, (1.2, 9), 1.9, 1.3)
    pen.polygon("#e0607a", (0.4, 10), (2, 10), (1.2, 9))


def _dog(pen: Pen, patch: str, pose: Pose) -> None:
    far = shade(WHITE, -0.16)
    pen.curve(patch, 1, (-7, 8), (-9.6, 9.4), (-9.2, 12.6))
    for x, colour in ((-3.8, far), (1.2, far), (-6.4, WHITE), (3.6, WHITE)):
        pen.limb(colour, (x, 6), (x, 1.3), 1.5, 1.3)
    pen.block(WHITE, (-8, 3.8, 5.4, 10.4), 3.2)
    pen.polygon(patch, arc((-2.8, 10.4), 3.5, 180, 360))
    pen.limb("#e5484d", (1.6, 9.2), (5.2, 7.4), 0.9)
    pen.oval(WHITE, (4.8, 12), 4.1, 3.9)
    pen.limb(WHITE, (5.5, 11), (8.8, 10.8), 2.2, 1.9)
    pen.limb(patch, (2.8, 14.2), (1.3, 10.4), 1.7, 2)
    pen.oval(INK, (6.2, 12.9), 0.7, 0.8)
    pen.oval(INK, (10, 11.6), 1.05, 0.9)
    pen.limb(PINK, (7.6, 9.1), (7.5, 8.1), 0.75)


def _horse(pen: Pen, coat: str, pose: Pose) -> None:
    mane, far = shade(coat, -0.62), shade(coat, -0.22)
    pen.blob(mane, (-12, 18.5), (-17.5, 19), (-18, 11), (-17, 6), (-17, 6), (-14, 11))
    for x, colour in ((-7.6, far), (1, far), (-11.4, coat), (4.6, coat)):
        pen.limb(colour, (x, 12), (x, 2), 2.2, 1.35)
        pen.block(mane, (x - 1.5, 0, x + 1.7, 2), 0.5)
    pen.curve(mane, 2, (1.2, 19), (3.6, 25), (8, 27.6))
    pen.block(coat, (-14, 8.6, 7.4, 19), 5)
    pen.limb(coat, (3.4, 15), (8.4, 24), 4.3, 3)
    pen.blob(coat, (6.6, 26), (7.6, 30.6), (7.6, 30.6), (10.2, 26.6))
    pen.limb(coat, (9.4, 24.6), (14, 21.2), 3.5, 2.6)
    pen.oval(shade(coat, 0.5), (14.3, 21), 2.6)
    pen.oval(mane, (15.2, 21.5), 0.5)
    pen.oval(WHITE, (10.4, 25), 1.05)
    pen.oval(INK, (10.6, 25), 0.7)


def _bird(pen: Pen, feathers: str, pose: Pose) -> None:
    wing, beak = shade(feathers, -0.25), "#f2641f"
    if "above" in pose:
        pen.blob(wing, (-1, 5), (0.4, 12.4), (0.4, 12.4), (3.6, 7))
    else:
        for x in (-0.8, 1.6):
            pen.limb(beak, (x, 3), (x, 0.45), 0.45)
            pen.limb(beak, (x, 0.45), (x + 1.2, 0.45), 0.45)
    pen.polygon(wing, (-2, 4), (-7.4, 6), (-6.4, 8.6), (-2, 7))
    pen.polygon(beak, (5, 9.6), (8, 8.4), (5, 7.2))
    pen.oval(feathers, (0, 5.6), 4.8, 3.6)
    pen.oval(feathers, (2.6, 8.4), 3.2)
    if "above" in pose:
        pen.blob(wing, (-3, 4.6), (-5, 13.4), (-5, 13.4), (0, 10), (1.6, 5))
    else:
        pen.blob(wing, (-4.4, 6), (-4.4, 6), (0.6, 8), (2, 4.6), (-1.6, 3))
    pen.oval(INK, (3.6, 9), 0.7)


def _hat(pen: Pen, felt: str, pose: Pose) -> None:
    pen.block(felt, (-4.8, 1, 4.8, 11), 1.5)
    pen.block(shade(felt, 0.22), (-3.4, 5.6, -2.2, 9.6), 0.6)
    pen.block("#ffd65c", (-4.8, 2.2, 4.8, 4.4))
    pen.block(shade(felt, -0.2), (-7.6, 0, 7.6, 2.4), 1.2)


def _cup(pen: Pen, glaze: str, pose: Pose) -> None:
    pen.curve(shade(glaze, -0.15), 0.95, (2.4, 8.4), (6.4, 8.6), (6.4, 3), (2.4, 2.8))
    pen.block(glaze, (-6, 0, 3, 10), 2.2)
    pen.block(glaze, (-6, 5, 3, 9.6))
    pen.block(WHITE, (-6, 4, 3, 5.8))
    pen.oval(shade(glaze, 0.6), (-1.5, 9.6), 4.5, 1.5)
    pen.oval("#5d3a28", (-1.5, 9.6), 3.5, 0.9)


def _ball(pen: Pen, colour: str, pose: Pose) -> None:
    for panel, fill in enumerate((colour, WHITE, "#2453b3", WHITE) * 2):
        pen.polygon(fill, (0.9, 6.9), arc((0, 5.8), 5.8, 45 * panel + 12, 45 * panel + 57))
    pen.oval(colour, (0.9, 6.9), 1.3)


def _apple(pen: Pen, peel: str, pose: Pose) -> None:
    pen.limb(WOOD, (0, 8), (-0.5, 11.2), 0.5)
    for side in (-1, 1):
        pen.oval(peel, (1.6 * side, 4.8), 4, 4.8)
    pen.blob("#8fd14f", (0, 9.6), (0, 9.6), (1.2, 12.2), (4.6, 11.8), (4.6, 11.8), (3, 9.2))
    pen.limb(shade(peel, 0.55), (-3.4, 5.4), (-2.6, 7), 0.7)


def _balloon(pen: Pen, rubber: str, pose: Pose) -> None:
    pen.curve("#5b5870", 0.35, (0, 6), (1.2, 4), (-1, 2), (0, 0.35))
    pen.polygon(shade(rubber, -0.2), (0, 7.4), (-1.3, 5), (1.3, 5))
    pen.blob(rubber, (0, 5), (-6, 10), (-5.6, 18.6), (5.6, 18.6), (6, 10))
    pen.limb(shade(rubber, 0.6), (-3.2, 13.6), (-2, 15.8), 0.8)


def _flower(pen: Pen, petals: str, pose: Pose) -> None:
    pen.limb(LEAF, (0, 4), (0, 10), 0.65)
    pen.polygon("#c9603a", (-2.8, 0), (2.8, 0), (3.7, 4.4), (-3.7, 4.4))
    pen.block("#e07a4f", (-4.3, 3.8, 4.3, 5.6), 0.6)
    for x, y in arc((0, 11.6), 3.5, 0, 360)[:-1:6]:
        pen.oval(petals, (x, y), 2.15)
    pen.oval("#ffc933", (0, 11.6), 2.2)


def _box(pen: Pen, card: str, pose: Pose) -> None:
    pen.block(card, (-10, 0, 10, 14), 0.7)
    pen.block(shade(card, -0.14), (5.5, 0, 10, 14), 0.7)
    pen.block(WHITE, (-8, 2, -3, 5.2), 0.4)
    if "in" in pose:
        for side in (-1, 1):
            flap = [(9.4, 14), (12.6, 17.4), (13.8, 16), (10, 12)]
            pen.polygon(shade(card, -0.25), [(x * side, y) for x, y in flap])
        pen.polygon(shade(card, 0.3), (-10, 14), (10, 14), (8.6, 10), (-8.6, 10))
    else:
        pen.block(shade(card, -0.25), (-10, 12.2, 10, 14), 0.5)
        pen.block(shade(card, 0.5), (-3.6, 8, -0.4, 14))


def _table(pen: Pen, wood: str, pose: Pose) -> None:
    for side in (-1, 1):
        pen.limb(shade(wood, -0.25), (12.8 * side, 19), (14 * side, 1.1), 1.5, 1.1)
    pen.block(shade(wood, -0.25), (-13, 18, 13, 20))
    pen.block(wood, (-16, 19.2, 16, 22.4), 1.2)


def _tree(pen: Pen, leaves: str, pose: Pose) -> None:
    pen.polygon(WOOD, (-3.6, 0), (-2.2, 3), (-1.9, 18), (1.9, 18), (2.2, 3), (3.6, 0))
    for x, y, radius in ((-7.0, 21.0, 7.4), (7, 21, 7.4), (0, 20, 7)):
        pen.oval(shade(leaves, -0.16), (x, y), radius)
    for x, y, radius in ((-6.6, 25, 7.2), (6.4, 25.6, 7), (0, 30, 8), (0, 23, 6)):
        pen.oval(leaves, (x, y), radius)
    pen.limb(shade(leaves, 0.22), (-4.4, 32.4), (-1.6, 34.6), 1.2)


class Artwork(NamedTuple):
    draw: Callable[[Pen, str, Pose], None]
    colours: tuple[str, ...]


# Classes of a like size keep to their own hues, so that they stay apart at a few pixels.
ARTWORK = {
    "apple": Artwork(_apple, ("#e5322d", "#cf2338")),
    "cup": Artwork(_cup, ("#1e9be0", "#12a8b8", "#3b82f0")),
    "ball": Artwork(_ball, ("#ff7a1a", "#ffb300")),
    "hat": Artwork(_hat, ("#6a3fb5", "#4b3a9e", "#833a9e")),
    "flower": Artwork(_flower, ("#fff6fa", "#ffe3f1")),
    "balloon": Artwork(_balloon, ("#f24f9e", "#e04fd0")),
    "bird": Artwork(_bird, ("#ffd21f", "#ffc21a")),
    "cat": Artwork(_cat, ("#4f5468", "#737a8e", "#3d3c4c")),
    "dog": Artwork(_dog, ("#b0682f", "#7d4a2b", "#d18a3c")),
    "person": Artwork(
        _person, tuple(f"{skin} {hair} {shirt}" for skin, hair in SKIN_AND_HAIR for shirt in SHIRTS)
    ),
    "horse": Artwork(_horse, ("#a85a32", "#86503a", "#bf7440")),
    "box": Artwork(_box, ("#e0aa62", "#d69c55")),
    "table": Artwork(_table, ("#c2553f", "#b0633c", "#a8484a")),
    "tree": Artwork(_tree, ("#2f9158", "#27855f", "#45984a")),
}


def sketch(name: str, colour: str, pose: Pose) -> Pen:
    pen = Pen()
    ARTWORK[name].draw(pen, colour, pose)
    return pen


@cache
def bounds(name: str, pose: Pose) -> Box:
    return sketch(name, ARTWORK[name].colours[0], pose).bounds()
