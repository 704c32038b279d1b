"""A scene: two or three groups, spread over the ground with clear space between them."""

from random import Random

from lfsgg_core.datasets.toy.groups import Group, gaps, grow_group, lone_thing
from lfsgg_core.datasets.toy.pen import Box
from lfsgg_core.datasets.toy.rules import HELD_OUT, HELD_OUT_SHARE, VOCABULARY, WEIGHTS

SIDE = 96  # of the world, in units
HORIZON = 68
FARTHEST = HORIZON - 5
BORDER = 2
GAP_ACROSS, GAP_UP = 9, 6  # groups are at least this far apart, one way or the other
MOST_THINGS = 7

_STANDS_ALONE = [name for name in VOCABULARY.classes if name != "balloon"]


def lay_out(random: Random, split: str) -> list[Group]:
    """The first two groups hold relations; a third may be one thing on its own."""
    novel = split == "test" and random.random() < HELD_OUT_SHARE
    while True:
        firsts = random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=3)
        if novel:
            firsts[0] = random.choice(HELD_OUT)
        groups = [grow_group(random, first, random.choice((0, 0, 1, 1))) for first in firsts[:2]]
        third = random.random()
        if third < 0.25:
            groups.append(grow_group(random, firsts[2], 0))
        elif third < 0.75:
            present = [t.name for group in groups for t in group.things if t.name in _STANDS_ALONE]
            groups.append(lone_thing(random, random.choice(present * 6 + _STANDS_ALONE)))
        if sum(len(group.things) for group in groups) <= MOST_THINGS and _spread(random, groups):
            return groups


def _spread(random: Random, groups: list[Group]) -> bool:
    """Move the groups to random places where they fit, or say that none was found."""
    boxes = [group.box for group in groups]
    ranges = [
        (BORDER - left, SIDE - BORDER - right, 2 * BORDER - bottom, min(SIDE - BORDER - top, limit))
        for (left, bottom, right, top), group in zip(boxes, groups, strict=True)
        for limit in [FARTHEST - max(thing.ground for thing in group.things)]
    ]
    if any(x_from > x_to or y_from > y_to for x_from, x_to, y_from, y_to in ranges):
        return False
    for _ in range(150):
        placed: list[Box] = []
        for (left, bottom, right, top), (x_from, x_to, y_from, y_to) in zip(
            boxes, ranges, strict=True
        ):
            x, y = random.uniform(x_from, x_to), random.uniform(y_from, y_to)
            box = left + x, bottom + y, right + x, top + y
            if not all(_are_apart(box, other) for other in placed):
                break
            placed.append(box)
        else:
            for group, old, new in zip(groups, boxes, placed, strict=True):
                group.move(new[0] - old[0], new[1] - old[1])
            return True
    return False


def _are_apart(a: Box, b: Box) -> bool:
    across, up = gaps(a, b)
    return across >= GAP_ACROSS or up >= GAP_UP
