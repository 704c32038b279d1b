"""Algorithm 1 step by step, for each branching factor, beside the exact answer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from lfsgg_core.drawing.comparison import relation_hits
from lfsgg_core.drawing.diagram import Diagram, Edge, Label, nodes_of
from lfsgg_core.drawing.dot import laid_out
from lfsgg_core.drawing.style import SLATE, printable
from lfsgg_core.drawing.views.view import View
from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph
from lfsgg_core.matching import Choice, match

MOST_RELATIONS = 30
MOST_BRANCHING = 6
MOST_CHOICES = 600  # a larger tree shows only its result
_BUDGET = 20_000_000  # steps for each branching factor, so that an edit is answered soon


def tree_search_view(truth: SceneGraph, prediction: SceneGraph) -> View:
    truth, prediction = (graph.top().without_unrelated_objects() for graph in (truth, prediction))
    for side, graph in ("true", truth), ("predicted", prediction):
        if not 1 <= len(graph.relations) <= MOST_RELATIONS:
            raise InputError(
                f"the {side} graph has {len(graph.relations):,} relations, "
                f"and this view takes 1 to {MOST_RELATIONS}"
            )
    # A wider search has no further candidates to try.
    widest = min(max(Counter(prediction.labels.tolist()).values()), MOST_BRANCHING)
    exact = match(truth, prediction)
    data = {
        "truth": _places(truth),
        "prediction": _places(prediction),
        "searches": [_search(truth, prediction, b) for b in range(1, widest + 1)],
        "exact": _state(truth, prediction, exact.mapping) | {"proved": exact.optimal},
    }
    return View("tree_search", "Heuristic Tree Search, step by step", data)


def _state(truth: SceneGraph, prediction: SceneGraph, mapping: Mapping[int, int]) -> dict[str, Any]:
    return {"pairs": list(mapping.items()), "hits": relation_hits(truth, prediction, mapping)}


def _search(truth: SceneGraph, prediction: SceneGraph, branching: int) -> dict[str, Any]:
    result = match(truth, prediction, branching=branching, budget=_BUDGET)
    tree: Sequence[Choice] = ()
    # A choice takes only a few steps, so a long search is not worth recording.
    if result.steps <= 100 * MOST_CHOICES:
        tree = match(truth, prediction, branching=branching, record_tree=True).tree
    mappings: list[dict[int, int]] = []
    choices = []
    for choice in tree if len(tree) <= MOST_CHOICES else ():
        mapping = dict(mappings[choice.parent]) if choice.parent >= 0 else {}
        if choice.predicted_object >= 0:
            mapping[choice.predicted_object] = choice.true_object
        mappings.append(mapping)
        # Each choice holds only the hits that it adds, which keeps the page small.
        added = [
            rows
            for rows in relation_hits(truth, prediction, mapping)
            if choice.predicted_object in prediction.relations[rows[1], ::2]
        ]
        choices.append([*choice, added])
    best = _state(truth, prediction, result.mapping)
    return {"choices": choices, "best": best, "finished": result.finished}


def _places(graph: SceneGraph) -> dict[str, Any]:
    """Graphviz's places, with y pointing down. An arrow is two curves and a head."""
    predicates = [printable(graph.vocabulary.predicates[p]) for _, p, _ in graph.relations]
    ends = graph.relations[:, ::2].tolist()
    edges = [Edge(s, o, [Label(p, SLATE)]) for (s, o), p in zip(ends, predicates, strict=True)]
    nodes = nodes_of(graph.object_names(), range(len(graph.labels)))
    layout = laid_out(Diagram(nodes, edges))
    left, bottom, right, top = layout["bb"]
    parts = {part["name"]: part for part in layout["objects"]}

    def place(part: dict[str, Any]) -> list[float]:
        x, y = map(float, part["pos"].split(","))
        return [round(value, 1) for value in (x - left, top - y, 72 * float(part["width"]))]

    def strokes(middle: dict[str, Any], kind: str) -> list[list[list[float]]]:
        return [
            [[round(x - left, 1), round(top - y, 1)] for x, y in step["points"]]
            for edge in layout["edges"]
            if middle["_gvid"] in (edge["tail"], edge["head"])
            for piece in ("_draw_", "_hdraw_", "_tdraw_")
            for step in edge.get(piece, ())
            if step["op"] == kind
        ]

    middles = [parts[f"r{number}"] for number in range(len(edges))]
    return {
        "size": [right - left, top - bottom],
        "objects": [{"name": n.name, "place": place(parts[f"o{i}"])} for i, n in nodes.items()],
        "relations": [
            {"name": name, "place": place(m), "curves": strokes(m, "b"), "heads": strokes(m, "P")}
            for name, m in zip(predicates, middles, strict=True)
        ],
    }
