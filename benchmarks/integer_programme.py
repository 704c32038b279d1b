"""Matching as an integer programme for SciPy: the baseline, and the tests' second opinion."""

from collections import defaultdict
from itertools import product

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array

from lfsgg_core import SceneGraph


def most_hits(truth: SceneGraph, prediction: SceneGraph, seconds: float = np.inf) -> int | None:
    """The optimum for graphs without repeats, or None if it is not proved in time.

    There is a variable for each pair of relations that could agree, and one for each pair of
    objects at their ends. The first kind is limited by the second, which must be one to one.
    """
    true_rows, predicted_rows = _by_names(truth), _by_names(prediction)
    pairs = [
        pair for names, rows in true_rows.items() for pair in product(rows, predicted_rows[names])
    ]
    if not pairs:
        return 0
    object_pairs: dict[tuple[int, int], int] = {}
    constraints: dict[tuple, dict[int, int]] = defaultdict(dict)
    for variable, rows in enumerate(pairs):
        for end, side in product((0, 2), (0, 1)):
            objects = rows[0][end], rows[1][end]
            paired = object_pairs.setdefault(objects, len(pairs) + len(object_pairs))
            constraints["relation", side, rows[side], end, paired] |= {variable: 1, paired: -1}
            constraints["object", side, objects[side]][paired] = 1
    row, column, value = np.transpose(
        [(at, *term) for at, terms in enumerate(constraints.values()) for term in terms.items()]
    )
    limits = [name[0] == "object" for name in constraints]
    is_hit = np.arange(len(pairs) + len(object_pairs)) < len(pairs)
    solution = milp(
        -1.0 * is_hit,
        constraints=LinearConstraint(coo_array((value, (row, column))), ub=limits),
        integrality=~is_hit,
        bounds=Bounds(0, 1),
        options={"time_limit": seconds},
    )
    return round(-solution.fun) if solution.success else None


def _by_names(graph: SceneGraph) -> dict[tuple[str, str, str], list[tuple[int, ...]]]:
    classes, predicates = graph.vocabulary.classes, graph.vocabulary.predicates
    rows = defaultdict(list)
    for row, (s, p, o) in zip(graph.relations.tolist(), graph.class_triplets(), strict=True):
        rows[classes[s], predicates[p], classes[o]].append(tuple(row))
    return rows
