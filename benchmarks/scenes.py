"""Seeded scene graphs with VG150's label counts, and a good model's predictions for them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from lfsgg_core import Graphs, Hierarchy, SceneGraph, Vocabulary
from lfsgg_core.vocabulary import PREDICATE_GROUPS

_CLASSES = tuple(f"class {label} name" for label in range(150))
_PREDICATES = tuple(f"predicate {label}" for label in range(50))
VOCABULARY = Vocabulary(
    _CLASSES,
    _PREDICATES,
    Hierarchy(
        {name: PREDICATE_GROUPS[label % 3] for label, name in enumerate(_PREDICATES)},
        {name: (f"group {label % 17}",) for label, name in enumerate(_CLASSES)},
    ),
)

_DISTINCT = 1000  # larger sets repeat these under new ids, so that an input takes little memory
_MEAN_OBJECTS, _MEAN_RELATIONS = 10.6, 5.8  # VG150's


def random_graph(
    random: np.random.Generator, objects: int, relations: int, per_pair: int = 1
) -> SceneGraph:
    """Long-tailed labels and whole-pixel boxes, with as many of `relations` as the pairs hold."""
    pairs = np.argwhere(~np.eye(objects, dtype=bool)).repeat(per_pair, axis=0)
    pairs = random.permutation(pairs)[:relations]
    predicates = _long_tailed(random, len(_PREDICATES), len(pairs))
    corners = random.integers(20, 280, (objects, 2))
    return SceneGraph(
        VOCABULARY,
        labels=_long_tailed(random, len(_CLASSES), objects),
        relations=np.column_stack([pairs[:, 0], predicates, pairs[:, 1]]).astype(np.int32),
        boxes=np.hstack([corners, corners + random.integers(30, 200, (objects, 2))]).astype(float),
        size=(500, 500),
    )


def one_graph(relations: int) -> SceneGraph:
    """With an object for every two relations."""
    return random_graph(np.random.default_rng(0), max(4, relations // 2), relations)


def guess(
    random: np.random.Generator, truth: SceneGraph, objects: int, relations: int
) -> SceneGraph:
    """About half of the true relations, on jittered boxes, ranked among false ones."""
    noise = random_graph(random, max(objects, len(truth.labels)), relations, per_pair=3)
    assert noise.boxes is not None
    assert truth.boxes is not None
    places = random.permutation(len(noise.labels))[: len(truth.labels)]
    noise.labels[places] = truth.labels
    noise.boxes[places] = truth.boxes + random.uniform(-14, 14, truth.boxes.shape).round(1)
    found = truth.relations[::2][:relations].copy()
    found[:, [0, 2]] = places[found[:, [0, 2]]]
    noise.relations[: len(found)] = found
    scores = random.random(len(noise.relations))
    scores[: len(found)] **= 4 * len(found) / len(scores)
    return replace(noise, scores=scores)


def dataset(scenes: int) -> Graphs:
    """Of every ten scenes, seven are for training, one for validation and two for testing."""
    tenth = ["test", "val", "test", *["train"] * 7]
    splits = [tenth[index % 10] for index in range(scenes)]
    return _repeated(_annotated(0, min(scenes, _DISTINCT)), splits)


def truths(scenes: int, distinct: int = _DISTINCT) -> Graphs:
    """That many test scenes, and then as many training scenes for zero-shot recall."""
    test = _repeated(_annotated(0, min(scenes, distinct)), ["test"] * scenes)
    training = _repeated(_annotated(1, min(scenes, distinct)), ["train"] * scenes, first_id=scenes)
    return Graphs(
        VOCABULARY,
        [*test.ids, *training.ids],
        [*test.splits, *training.splits],
        lambda index: test[index] if index < scenes else training[index - scenes],
    )


def predictions(
    scenes: int, distinct: int = _DISTINCT, objects: int = 20, relations: int = 100
) -> Graphs:
    """One for each test scene of `truths`."""
    random = np.random.default_rng(2)
    annotated = _annotated(0, min(scenes, distinct))
    guesses = [guess(random, truth, objects, relations) for truth in annotated]
    return _repeated(guesses, [None] * scenes)


@cache
def _annotated(seed: int, scenes: int) -> list[SceneGraph]:
    random = np.random.default_rng(seed)
    return [
        random_graph(
            random, 2 + random.poisson(_MEAN_OBJECTS - 2), 1 + random.poisson(_MEAN_RELATIONS - 1)
        )
        for _ in range(scenes)
    ]


def _repeated(
    graphs: Sequence[SceneGraph], splits: Sequence[str | None], first_id: int = 0
) -> Graphs:
    ids = [str(first_id + index) for index in range(len(splits))]
    return Graphs(
        VOCABULARY,
        ids,
        splits,
        lambda index: replace(graphs[index % len(graphs)], id=ids[index], split=splits[index]),
    )


def _long_tailed(random: np.random.Generator, labels: int, count: int) -> NDArray[np.int32]:
    weights = 1 / np.arange(1, labels + 1)
    return random.choice(labels, count, p=weights / weights.sum()).astype(np.int32)
