"""What the toy world promises, checked from its files alone."""

from collections import Counter
from itertools import pairwise, permutations
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

from lfsgg_core.datasets.jsonl import read_jsonl
from lfsgg_core.datasets.toy import HELD_OUT, ToyWorld, write_toy_world
from lfsgg_core.vocabulary import PREDICATE_GROUPS


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    settings = ToyWorld(train=600, val=100, test=300)
    return read_jsonl(write_toy_world(tmp_path_factory.mktemp("toy"), settings))


class Seen(NamedTuple):
    """An object as its box and the depth map show it, in pixels of a 96 px picture."""

    name: str
    label: int
    box: np.ndarray
    nearness: int
    stands: bool


def look_at(graph):
    depth = np.asarray(Image.open(graph.depth)).astype(int)
    ground = depth[:, 0]  # nothing stands at the very edge
    boxes = graph.boxes / 2
    rows, columns = np.indices(depth.shape) + 0.5
    inside = [
        (columns > x1) & (columns < x2) & (rows > y1) & (rows < y2) for x1, y1, x2, y2 in boxes
    ]
    alone = (np.sum(inside, axis=0) == 1) & (depth != ground[:, None])
    for label, box, mask in zip(graph.labels, boxes, inside, strict=True):
        pixels = depth[mask & alone] if (mask & alone).sum() > 20 else depth[mask]
        nearness = np.bincount(pixels).argmax()
        stands = abs(nearness - ground[int(box[3])]) <= 5
        yield Seen(graph.vocabulary.classes[label], label, box, nearness, stands)


def predicate_by_eye(a, b):
    """The visual rules of docs/toy-world.md, which know nothing of how a scene is laid out."""
    (ax1, ay1, ax2, ay2), (bx1, by1, bx2, by2) = a.box, b.box
    across, down = max(ax1 - bx2, bx1 - ax2), max(ay1 - by2, by1 - ay2)
    within = ax1 >= bx1 and ax2 <= bx2 and ay1 >= by1 and ay2 <= by2 + 1
    level = abs(a.nearness - b.nearness) < 6
    if a.stands and b.stands:
        if a.label >= b.label or across > 3 or down > 0:
            return None
        if not level:
            return "in front of" if a.nearness > b.nearness else "behind"
        if within:
            return "under"
        return "next to" if across > -1 else "feeding"
    if not level or across > 0.5:
        return None
    if a.name in ("bird", "balloon") and not a.stands and 4 < by1 - ay2 < 8:
        return "above" if b.name in ("box", "table") else None
    if down > 0.5:
        return None
    return predicate_of_touching(a, b, within)


def predicate_of_touching(a, b, within):
    (_, a_top, _, a_bottom), (_, b_top, _, b_bottom) = a.box, b.box
    if a.name == "tree" and b.name == "apple":
        return "has"
    if b.name == "tree":
        return "in" if within and a.name != "apple" else None
    if b.name in ("box", "table"):
        return "on" if a_bottom - b_top < 2 else "in"
    if b.name == "horse":
        return "riding" if a.name in ("person", "cat") else None
    if a.name not in ("person", "horse", "cat", "dog") or b.name in ("person", "cat", "dog"):
        return None
    if b.name == "hat" and b_top < a_top - 5:
        return "wearing"
    if a.name == "horse":
        return "eating"
    return "kicking" if a_bottom - b_bottom < 6 else "holding"


def test_a_relation_is_labelled_if_and_only_if_it_can_be_seen(world):
    for graph in world:
        things, names = list(look_at(graph)), graph.object_names()
        visible = {
            (names[a], predicate, names[b])
            for a, b in permutations(range(len(things)), 2)
            if (predicate := predicate_by_eye(things[a], things[b]))
        }
        assert visible == set(graph.triplets()), graph.id


def test_boxes_are_tight_around_everything_that_rises_from_the_ground(world):
    for graph in world[:100]:
        depth = np.asarray(Image.open(graph.depth)).astype(int)
        risen = depth != depth[:, :1]
        outside = risen.copy()
        for x1, y1, x2, y2 in np.rint(graph.boxes / 2).astype(int):
            outside[y1 - 1 : y2 + 1, x1 - 1 : x2 + 1] = False
            patch = risen[y1:y2, x1:x2]
            edges = patch[:2], patch[-3:], patch[:, :2], patch[:, -2:]
            assert all(edge.any() for edge in edges), graph.id
        assert not outside.any(), graph.id


def test_scenes_are_small_and_every_object_is_large_enough_to_see(world):
    for graph in world:
        assert 4 <= len(graph.labels) <= 7
        assert 2 <= len(graph.relations) <= 4
        assert ((graph.boxes >= 0) & (graph.boxes <= 192)).all()
        assert (graph.boxes[:, 2:] - graph.boxes[:, :2] >= 22).all()


def test_most_scenes_repeat_a_class(world):
    assert np.mean([len(set(graph.labels)) < len(graph.labels) for graph in world]) > 0.6


def test_predicates_have_a_long_tail_and_come_from_every_super_category(world):
    counts = Counter(predicate for graph in world for _, predicate, _ in graph.triplets())
    hierarchy = world.vocabulary.hierarchy
    assert len(counts) == len(world.vocabulary.predicates) >= 12
    assert max(counts.values()) > 10 * min(counts.values())
    assert {hierarchy.predicates[name] for name in counts} == set(PREDICATE_GROUPS)
    assert set(hierarchy.classes) == set(world.vocabulary.classes)


def named_triplets(graph):
    classes, predicates = graph.vocabulary.classes, graph.vocabulary.predicates
    return [(classes[s], predicates[p], classes[o]) for s, p, o in graph.class_triplets()]


def test_held_out_triplets_are_new_combinations_of_seen_parts(world):
    seen = {t for graph in world if graph.split != "test" for t in named_triplets(graph)}
    novel = [set(named_triplets(graph)) & set(HELD_OUT) for graph in world.split("test")]
    assert not seen & set(HELD_OUT)
    assert set().union(*novel) == set(HELD_OUT)
    assert 0.05 < np.mean([bool(triplets) for triplets in novel]) < 0.15
    assert {name for t in HELD_OUT for name in t} <= {name for t in seen for name in t}


def test_class_pairs_do_not_give_the_relations_away(world):
    classes, predicates = len(world.vocabulary.classes), len(world.vocabulary.predicates)
    counts, pairs = np.zeros((classes, predicates, classes)), np.ones((classes, classes))
    for graph in world.split("train"):
        np.add.at(counts, tuple(graph.class_triplets().T), 1)
        np.add.at(pairs, tuple(np.transpose(list(permutations(graph.labels, 2)))), 1)
    chance, best = counts.max(axis=1) / pairs, counts.argmax(axis=1)
    recalls = []
    for graph in world.split("test"):
        guesses = sorted(
            (-chance[first, second], a, best[first, second], b)
            for (a, first), (b, second) in permutations(enumerate(graph.labels), 2)
        )
        top = {guess[1:] for guess in guesses[:5]}
        recalls.append(np.mean([tuple(row) in top for row in graph.relations]))
    assert 0.2 < np.mean(recalls) < 0.6


def test_two_scenes_share_few_triplets(world):
    bags = [Counter(named_triplets(graph)) for graph in world]
    assert np.mean([2 * (a & b).total() / (a + b).total() for a, b in pairwise(bags)]) < 0.15


def test_each_view_hides_a_relation_and_the_two_together_show_everything(world, tmp_path):
    views = read_jsonl(write_toy_world(tmp_path, ToyWorld(train=40, val=0, test=0, views=2)))
    for graph in views:
        plain = world[graph.id]
        assert graph.triplets() == plain.triplets()
        whole = np.asarray(Image.open(plain.images[0])).astype(int)
        changed = [
            np.abs(np.asarray(Image.open(view)) - whole).max(axis=2) for view in graph.images
        ]
        shown = np.array(
            [
                [change[y1:y2, x1:x2].mean() < 5 for x1, y1, x2, y2 in graph.boxes.astype(int)]
                for change in changed
            ]
        )
        assert shown.any(axis=0).all(), graph.id
        assert (~shown[:, graph.relations[:, [0, 2]]]).all(axis=2).any(axis=1).all(), graph.id
