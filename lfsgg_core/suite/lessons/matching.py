"""Why matching two graphs takes a search."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from lfsgg_core.drawing.comparison import relation_hits
from lfsgg_core.drawing.diagrams.matching import matchings
from lfsgg_core.drawing.figure import Plot
from lfsgg_core.drawing.views import View, tree_search_view
from lfsgg_core.drawing.views.tree_search import MOST_BRANCHING
from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph
from lfsgg_core.matching import match
from lfsgg_core.vocabulary import label_key

if TYPE_CHECKING:
    from lfsgg_core.drawing.views.editor import TreeSearchEditor


def teaching_pair() -> tuple[SceneGraph, SceneGraph]:
    """A truth, and a prediction with one mistake: a rider is next to the wrong person.

    That makes the two riders look like each other's partners. Greedy and Hungarian matching both
    fall for it, and each step from B = 1 to 3 wins a hit back.
    """
    truth = [
        ("person#1", "riding", "horse#1"),
        ("person#2", "riding", "horse#2"),
        ("person#2", "next to", "person#1"),
        ("person#3", "feeding", "horse#2"),
        ("person#3", "wearing", "hat"),
    ]
    prediction = [
        ("person#1", "riding", "horse#2"),
        ("person#3", "riding", "horse#1"),
        ("person#3", "next to", "person#2"),
        ("person#2", "feeding", "horse#2"),
        ("person#2", "wearing", "hat"),
    ]
    return SceneGraph.from_triplets(truth), SceneGraph.from_triplets(prediction)


def tree_search(truth: SceneGraph | None = None, prediction: SceneGraph | None = None) -> View:
    return tree_search_view(*_given(truth, prediction))


def tree_search_editor(
    truth: SceneGraph | None = None, prediction: SceneGraph | None = None
) -> "TreeSearchEditor":
    from lfsgg_core.drawing.views.editor import TreeSearchEditor  # ipywidgets loads IPython

    return TreeSearchEditor(*_given(truth, prediction))


def good_and_bad_matching(
    truth: SceneGraph | None = None, prediction: SceneGraph | None = None
) -> Plot:
    truth, prediction = _given(truth, prediction)
    greedy, wider = (match(truth, prediction, branching=b).mapping for b in (1, 2))
    hungarian = hungarian_mapping(truth, prediction)
    mappings = {"Prediction, matched exactly": match(truth, prediction).mapping}
    if greedy == hungarian:
        mappings |= {"Greedy (B = 1) and Hungarian alike": greedy, "Tree search, B = 2": wider}
    else:
        mappings |= {"Greedy (B = 1)": greedy, "Hungarian": hungarian}
    return matchings(truth, prediction, mappings)


def matching_hits(
    truth: SceneGraph | None = None, prediction: SceneGraph | None = None
) -> dict[str, int]:
    """Each method's hits, and as `branching` the least B that equals `exact` (0 if none to 6)."""
    truth, prediction = _given(truth, prediction)
    exact, widths = match(truth, prediction).hits, range(1, MOST_BRANCHING + 1)
    enough = (b for b in widths if match(truth, prediction, branching=b).hits >= exact)
    return {
        "greedy": match(truth, prediction, branching=1).hits,
        "hungarian": len(relation_hits(truth, prediction, hungarian_mapping(truth, prediction))),
        "exact": exact,
        "branching": next(enough, 0),
    }


def hungarian_mapping(truth: SceneGraph, prediction: SceneGraph) -> dict[int, int]:
    """Predicted to true objects of one class, so that their neighbourhoods overlap most in sum.

    A neighbourhood is Algorithm 1's: each relation's predicate, direction and far class. It does
    not say which instance is at the far end, and that is what this method cannot see.
    """
    from scipy.optimize import linear_sum_assignment

    own, true = _neighbourhoods(prediction), _neighbourhoods(truth)
    # The 1 prefers any partner of the right class to none.
    worth = np.array(
        [[(a == b) * (1 + (near & other).total()) for b, other in true] for a, near in own]
    ).reshape(len(own), len(true))
    chosen = zip(*linear_sum_assignment(worth, maximize=True), strict=True)
    return {int(row): int(column) for row, column in chosen if worth[row, column]}


def _neighbourhoods(graph: SceneGraph) -> list[tuple[str, Counter[tuple[str, str, str]]]]:
    classes = [label_key(graph.vocabulary.classes[label]) for label in graph.labels]
    near = [Counter[tuple[str, str, str]]() for _ in classes]
    for subject, predicate, object_ in graph.top().relations.tolist():
        name = label_key(graph.vocabulary.predicates[predicate])
        near[subject][name, "to", classes[object_]] += 1
        near[object_][name, "from", classes[subject]] += 1
    return list(zip(classes, near, strict=True))


def _given(
    truth: SceneGraph | None, prediction: SceneGraph | None
) -> tuple[SceneGraph, SceneGraph]:
    if truth is None and prediction is None:
        return teaching_pair()
    if truth is None or prediction is None:
        raise InputError("give both the truth and the prediction, or neither")
    return truth.top(), prediction.top()
