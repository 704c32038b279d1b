from fractions import Fraction

import numpy as np
import pytest

from lfsgg_core import SceneGraph, Vocabulary
from lfsgg_core.vocabulary import LabelIds


def _boxed(objects, relations, predicates=(), **fields):
    """Objects are (label, box), or a bare label, which gets a box that is apart from the others.

    Relations are (subject, predicate, object), with a score after them or without.
    """
    objects = [
        (item, [100 * index, 0, 100 * index + 49, 49]) if isinstance(item, str) else item
        for index, item in enumerate(objects)
    ]
    class_ids, predicate_ids = LabelIds(), LabelIds(predicates)
    labels = [class_ids[label] for label, _ in objects]
    rows = [(row[0], predicate_ids[row[1]], row[2]) for row in relations]
    scores = [row[3] for row in relations if len(row) == 4]
    return SceneGraph(
        Vocabulary(tuple(class_ids.names), tuple(predicate_ids.names)),
        labels=np.array(labels, dtype=np.int32),
        relations=np.array(rows, dtype=np.int32).reshape(-1, 3),
        boxes=np.array([box for _, box in objects], dtype=float).reshape(-1, 4),
        scores=np.array(scores, dtype=float) if scores else None,
        **fields,
    )


@pytest.fixture
def boxed():
    return _boxed


@pytest.fixture(params=range(12))
def crowded_scenes(request):
    """Truths and predictions with few labels and places, so with many near misses and ties."""
    random = np.random.default_rng(request.param)
    classes, predicates = ["man", "woman", "hat"], ["on", "near", "has", "in"]

    def scene(number, objects, relations, scored):
        corners = random.integers(0, 3, (objects, 2)) * 2
        boxes = np.hstack([corners, corners + random.choice([7, 11, 15], (objects, 2))]).tolist()
        rows = [
            (random.integers(objects), random.choice(predicates), random.integers(objects))
            + (random.integers(1, 50) / 50,) * scored
            for _ in range(relations)
        ]
        labels = random.choice(classes, objects).tolist()
        return _boxed(list(zip(labels, boxes, strict=True)), rows, predicates, id=str(number))

    truths = [scene(number, 4, random.integers(1, 8), False) for number in range(8)]
    predictions = [
        scene(number, random.choice([2, 6, 14]), random.choice([0, 5, 60, 900]), True)
        for number in range(8)
    ]
    return truths, predictions


class Plainly:
    """The definitions, one relation at a time and in exact arithmetic."""

    @staticmethod
    def rows(graph):
        """(names, subject box, object box, pair, score) of each relation, best first."""
        classes, predicates = graph.vocabulary.classes, graph.vocabulary.predicates
        scores = [0] * len(graph.relations) if graph.scores is None else graph.scores.tolist()
        boxes = graph.boxes.astype(int).tolist()
        rows = [
            (
                (classes[graph.labels[s]], predicates[p], classes[graph.labels[o]]),
                boxes[s],
                boxes[o],
                (s, o),
                score,
            )
            for (s, p, o), score in zip(graph.relations.tolist(), scores, strict=True)
        ]
        return sorted(rows, key=lambda row: -row[4])

    @classmethod
    def ranked(cls, graph, per_pair):
        kept, offered = [], {}
        for row in cls.rows(graph):
            earlier = offered.setdefault(row[3], [])
            if row[0] not in earlier and len(earlier) < per_pair:
                earlier.append(row[0])
                kept.append(row)
        return kept

    @staticmethod
    def iou(first, second):
        first, second = (
            {(x, y) for x in range(x1, x2 + 1) for y in range(y1, y2 + 1)}
            for x1, y1, x2, y2 in (first, second)
        )
        return Fraction(len(first & second), len(first | second))

    @classmethod
    def overlap(cls, true, predicted):
        return min(cls.iou(true[1], predicted[1]), cls.iou(true[2], predicted[2]))

    @classmethod
    def is_hit(cls, true, ranked):
        return any(true[0] == row[0] and cls.overlap(true, row) >= 0.5 for row in ranked)


@pytest.fixture
def plainly():
    return Plainly
