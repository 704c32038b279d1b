from dataclasses import replace

import numpy as np
import pytest

from lfsgg_core import SceneGraph, Vocabulary

VOCABULARY = Vocabulary(("man", "hat", "cup"), ("on", "near", "has"))


class RandomGraphs:
    def __init__(self):
        self.random = np.random.default_rng(0)

    def new(self, objects, relations, classes=2, predicates=2):
        """Loops and repeats included."""
        rows = self.random.integers(0, [objects, predicates, objects], (relations, 3))
        labels = self.random.integers(0, classes, objects)
        return SceneGraph(VOCABULARY, labels.astype(np.int32), rows.astype(np.int32))

    def renumbered(self, graph, reorder=False):
        new_index = self.random.permutation(len(graph.labels))
        relations = graph.relations.copy()
        relations[:, [0, 2]] = new_index[relations[:, [0, 2]]]
        order = np.argsort(new_index)
        return replace(
            graph,
            labels=graph.labels[order],
            boxes=None if graph.boxes is None else graph.boxes[order],
            relations=self.random.permutation(relations) if reorder else relations,
        )


@pytest.fixture
def graphs():
    return RandomGraphs()
