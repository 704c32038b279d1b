"""The three views of models, from seeded random arrays in place of a model."""

from dataclasses import replace

import numpy as np

from lfsgg_core import read_graphs
from lfsgg_core.datasets.toy import ToyWorld, write_toy_world
from lfsgg_core.drawing.factors import Factors
from lfsgg_core.drawing.views import Decoding, Step, decoding_view, pairs_view, recall_view
from lfsgg_core.vocabulary import PREDICATE_GROUPS, Vocabulary


def with_awkward_labels(folder):
    """The scene has two views, and every label holds markup."""
    rng = np.random.default_rng(0)
    scene = read_graphs(write_toy_world(folder, ToyWorld(1, 0, 0, views=2)))[0]
    classes = tuple(f"<img src=x>{name}" for name in scene.vocabulary.classes)
    predicates = tuple(f'</script>"{name}' for name in scene.vocabulary.predicates)
    scene = replace(scene, vocabulary=Vocabulary(classes, predicates))

    def step(options, choice, nucleus):
        chances = rng.dirichlet(np.ones(len(options))) / 3
        chances[choice] += 2 / 3
        return Step(options, chances, choice, nucleus, rng.random((2, 6, 6)) ** 6)

    def decoding(name, nucleus):
        steps = []
        for s, p, o in scene.class_triplets():
            for label in (s, o):
                steps += [step(classes, label, nucleus), step(["#1", "#2"], 0, 0)]
            steps.append(step(predicates, p, 0))
        return Decoding(name, steps, scene, rng.random((len(scene.relations), 3, 2, 6, 6)) ** 6)

    pairs = np.argwhere(~np.eye(len(scene.labels), dtype=bool))
    group_of = np.arange(len(predicates)) % 3
    weights = rng.random((len(pairs), len(predicates)))
    factors = Factors(
        pairs,
        rng.random(len(pairs)),
        rng.dirichlet(np.ones(3), len(pairs)),
        weights / (weights @ (group_of[:, None] == group_of)),
        group_of,
        PREDICATE_GROUPS,
        rng.random((len(pairs), 2, 4, 4)).round(),
    )
    rows = np.array([(s, p, o) for s, o in pairs for p in range(len(predicates))], np.int32)
    return [
        decoding_view(scene, [decoding("nucleus", 3), decoding("greedy", 0)], 0.95, 1.75),
        pairs_view(scene, factors),
        recall_view(scene, replace(scene, relations=rows, scores=factors.scores().ravel())),
    ]
