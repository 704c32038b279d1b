"""Groups: a few related things, each placed so that its relation is plain to see.

Every relation adds one new thing, the guest, to a host that is already there. Things that are not
related never touch, so the graph holds every relation that the picture shows.
"""

from dataclasses import dataclass, field
from itertools import combinations
from random import Random

from lfsgg_core.datasets.toy.clipart import ARTWORK, Pose, bounds
from lfsgg_core.datasets.toy.pen import Box
from lfsgg_core.datasets.toy.rules import WEIGHTS, Triplet

SUBJECT_IS_HOST = frozenset({"wearing", "has", "holding", "kicking", "eating"})
CLEARANCE = 2  # between unrelated things of one group
STEP = 6  # how much farther `behind` is, and how much nearer `in front of`

_POSES = {
    "person": {"holding", "kicking", "riding", "feeding"},
    "bird": {"above"},
    "box": {"in"},
}
_CROWNS = {"person": (0, 30.6), "cat": (1, 13.6), "dog": (4.6, 14.6), "horse": (9, 26.8)}
# x, y and turn of the things that are not simply held by their side
_GRIPS = {
    "cup": (17, 12.6, -1),
    "hat": (17.6, 17, 1),
    "balloon": (12.2, 17, 1),
    "flower": (15.6, 14.6, 1),
}
_TUCKED_IN = {"horse": 3, "table": 6, "tree": 3}  # so that the two outlines really overlap


@dataclass(eq=False, slots=True)
class Thing:
    name: str
    colour: str
    pose: Pose = frozenset()
    x: float = 0
    y: float = 0  # of its feet in the picture, upwards
    ground: float = 0  # y of the ground beneath it, which grows with distance
    facing: int = 1  # -1 is mirrored
    layer: int = 0  # the order of drawing among things equally far away

    @property
    def box(self) -> Box:
        left, bottom, right, top = bounds(self.name, self.pose)
        if self.facing < 0:
            left, right = -right, -left
        return self.x + left, self.y + bottom, self.x + right, self.y + top


@dataclass(slots=True)
class Group:
    things: list[Thing]
    relations: list[tuple[Thing, str, Thing]] = field(default_factory=list)

    @property
    def box(self) -> Box:
        lefts, bottoms, rights, tops = zip(*(thing.box for thing in self.things), strict=True)
        return min(lefts), min(bottoms), max(rights), max(tops)

    def move(self, right: float, up: float) -> None:
        for thing in self.things:
            thing.x += right
            thing.y += up
            thing.ground += up


def lone_thing(random: Random, name: str) -> Group:
    thing = _new_thing(random, name)
    thing.facing = random.choice((-1, 1))
    return Group([thing])


def grow_group(random: Random, first: Triplet, extra: int) -> Group:
    """A group that shows `first`, and up to `extra` further relations if there is room for them."""
    while True:
        group = lone_thing(random, _host_and_guest(first)[0])
        _add(random, group, group.things[0], first)
        for _ in range(extra):
            options = [(host, t) for host in group.things for t in _HOSTED[host.name]]
            if options:
                _add(random, group, *random.choices(options, [WEIGHTS[t] for _, t in options])[0])
        # Poses change outlines, so nothing is placed until every relation is known.
        for subject, predicate, object_ in group.relations:
            ends = (subject, object_) if predicate in SUBJECT_IS_HOST else (object_, subject)
            _place(random, predicate, *ends)
        if _is_clear(group):
            return group
        extra -= random.random() < 0.3


def gaps(a: Box, b: Box) -> tuple[float, float]:
    """The horizontal and the vertical space between two boxes; negative where they overlap."""
    return max(a[0] - b[2], b[0] - a[2]), max(a[1] - b[3], b[1] - a[3])


def _host_and_guest(triplet: Triplet) -> tuple[str, str]:
    subject, predicate, object_ = triplet
    return (subject, object_) if predicate in SUBJECT_IS_HOST else (object_, subject)


_HOSTED = {name: [t for t in WEIGHTS if _host_and_guest(t)[0] == name] for name in ARTWORK}


def _new_thing(random: Random, name: str) -> Thing:
    return Thing(name, random.choice(ARTWORK[name].colours))


def _add(random: Random, group: Group, host: Thing, triplet: Triplet) -> None:
    predicate, guest = triplet[1], _new_thing(random, _host_and_guest(triplet)[1])
    subject, object_ = (host, guest) if predicate in SUBJECT_IS_HOST else (guest, host)
    posed = object_ if predicate == "in" else subject
    if predicate in _POSES.get(posed.name, ()):
        posed.pose |= {predicate}
    group.things.append(guest)
    group.relations.append((subject, predicate, object_))


def _place(random: Random, predicate: str, host: Thing, guest: Thing) -> None:
    """Work as if the host stood at the origin and faced right, then move to where it is."""
    back, _, _, roof = bounds(host.name, host.pose)
    left, bottom, right, top = bounds(guest.name, guest.pose)
    middle = (bottom + top) / 2
    x, y, farther, turn, layer = 0.0, 0.0, 0.0, 1, 1
    match predicate:
        case "on":
            x = random.uniform(-4, 4) if host.name == "table" else 0
            y = bounds(host.name, frozenset())[3] - 0.3
        case "under":
            x = -(left + right) / 2
        case "in" if host.name == "box":
            y, layer = 14 - 0.3 * top, -1
        case "in" | "has":
            x, y = random.uniform(-3, 3), 24 - middle
        case "above":
            y = roof + 6 - bottom
        case "next to":
            x, turn = back - 0.5 + left, -1
        case "behind" | "in front of":
            farther = STEP if predicate == "behind" else -STEP
            x, y, turn = back + _TUCKED_IN.get(host.name, 0), farther, -1
        case "wearing":
            x, y = _CROWNS[host.name]
        case "holding":
            x, y, turn = _GRIPS.get(guest.name, (11 - left, 19 - middle, 1))
            layer = -1
        case "kicking":
            x, y = 12.6 - left, 3.6
        case "eating":
            x, y, layer = 14 - left, 18.5 - middle, -1
        case "riding":
            x, y = -5.5, 9 if guest.name == "person" else 18.5
        case "feeding":
            x, turn = 33.5, -1
    guest.x, guest.y, guest.ground = host.x + host.facing * x, host.y + y, host.ground + farther
    guest.facing, guest.layer = host.facing * turn, host.layer + layer


def _is_clear(group: Group) -> bool:
    for subject, predicate, object_ in group.relations:
        stands_beside = predicate in ("next to", "behind", "in front of")
        if stands_beside and object_.y != object_.ground:
            return False
        if predicate == "kicking" and subject.y != subject.ground:
            return False
    related = {frozenset((subject, object_)) for subject, _, object_ in group.relations}
    for a, b in combinations(group.things, 2):
        if frozenset((a, b)) in related:
            continue
        across, up = gaps(a.box, b.box)
        both_stand = a.y == a.ground and b.y == b.ground
        if max(across, up) < (3 * CLEARANCE if both_stand else CLEARANCE):
            return False
    return True
