"""Counting labels, and cutting an open vocabulary down to its most frequent ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.splits import training_scenes
from lfsgg_core.errors import InputError
from lfsgg_core.graph import PREDICATE, SceneGraph
from lfsgg_core.vocabulary import Vocabulary


def label_counts(graphs: Graphs) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """[C] objects of each class and [P] relations of each predicate."""
    classes = np.zeros(len(graphs.vocabulary.classes), dtype=np.int64)
    predicates = np.zeros(len(graphs.vocabulary.predicates), dtype=np.int64)
    for graph in graphs:
        np.add.at(classes, graph.labels, 1)
        np.add.at(predicates, graph.relations[:, PREDICATE], 1)
    return classes, predicates


def with_top_labels(graphs: Graphs, classes: int | None, predicates: int | None) -> Graphs:
    """Keep the classes and predicates most frequent in training, and relations among those."""
    if classes is None and predicates is None:
        return graphs
    if any(count is not None and count < 1 for count in (classes, predicates)):
        raise InputError("--top-classes and --top-predicates must be 1 or more")
    class_counts, predicate_counts = label_counts(training_scenes(graphs) or graphs)
    class_names, class_ids = _top(graphs.vocabulary.classes, class_counts, classes)
    predicate_names, predicate_ids = _top(
        graphs.vocabulary.predicates, predicate_counts, predicates
    )
    vocabulary = Vocabulary(class_names, predicate_names, graphs.vocabulary.hierarchy)

    def cut(graph: SceneGraph) -> SceneGraph:
        labels, relations = class_ids[graph.labels], graph.relations.copy()
        relations[:, PREDICATE] = predicate_ids[relations[:, PREDICATE]]
        graph = replace(graph, vocabulary=vocabulary, labels=labels, relations=relations)
        graph = graph.select_relations(relations[:, PREDICATE] >= 0)
        return graph.select_objects(np.flatnonzero(labels >= 0))

    return graphs.map(cut, vocabulary)


def _top(
    names: Sequence[str], counts: NDArray[np.int64], limit: int | None
) -> tuple[tuple[str, ...], NDArray[np.int32]]:
    """The kept names in their old order, and each old id's new one or -1. Ties go by name."""
    kept = sorted(sorted(range(len(names)), key=lambda i: (-counts[i], names[i]))[:limit])
    new_ids = np.full(len(names), -1, dtype=np.int32)
    new_ids[kept] = np.arange(len(kept))
    return tuple(names[index] for index in kept), new_ids
