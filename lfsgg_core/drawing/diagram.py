"""What a picture of a graph shows, before anything has a place: nodes, edges and a legend."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lfsgg_core.drawing.style import GROUP_COLOURS, OBJECT_COLOURS, SLATE, Line, printable
from lfsgg_core.errors import InputError
from lfsgg_core.graph import OBJECT, SUBJECT, SceneGraph

MOST_RELATIONS = 300
MOST_OBJECTS = 400


class Label(NamedTuple):
    text: str
    colour: str
    line: Line = "solid"


class Node(NamedTuple):
    name: str
    colour: str  # of its box, where there is a photo
    invented: bool = False  # predicted, with no partner in the truth


class Edge(NamedTuple):
    subject: int
    object: int
    labels: list[Label]  # best first; the first gives the arrow its colour and line


@dataclass
class Diagram:
    nodes: dict[int, Node]  # by object index
    edges: list[Edge]
    legend: list[Label] = field(default_factory=list)
    note: str = ""


def diagram_of(graph: SceneGraph, k: int | None = None, scores: bool = False) -> Diagram:
    """The best `k` relations. Unrelated objects are left out with the rest, or if too many."""
    shown, total = best_relations(graph, k)
    objects: Sequence[int] = range(len(graph.labels))
    note = ""
    if len(shown.relations) < total:
        objects, note = related_objects(shown), f"{len(shown.relations)} of {total:,} relations"
    elif k is not None and len(objects) > MOST_OBJECTS:
        objects = related_objects(shown)
        note = f"{len(objects)} of {len(graph.labels):,} objects"
    check_size(graph, len(shown.relations), len(objects))

    hierarchy = graph.vocabulary.hierarchy
    names = [graph.vocabulary.predicates[predicate] for _, predicate, _ in shown.relations]
    groups = [hierarchy.predicates.get(name, "") if hierarchy else "" for name in names]
    texts = predicate_texts(shown, scores)
    relations = (
        (subject, Label(text, GROUP_COLOURS.get(group, SLATE)), object_)
        for (subject, _, object_), text, group in zip(
            shown.relations.tolist(), texts, groups, strict=True
        )
    )
    return Diagram(
        nodes_of(graph.object_names(), objects),
        shared_edges(relations),
        [Label(group, colour) for group, colour in GROUP_COLOURS.items() if group in groups],
        note,
    )


def best_relations(graph: SceneGraph, k: int | None) -> tuple[SceneGraph, int]:
    """The top `k`, and how many distinct relations there are in all."""
    if k is not None and k < 1:
        raise InputError(f"k must be 1 or more, not {k}")
    ranked = graph.top()
    return ranked.select_relations(np.arange(len(ranked.relations))[:k]), len(ranked.relations)


def has_photo(graph: SceneGraph) -> bool:
    return bool(graph.images) and graph.images[0].is_file()


def related_objects(graph: SceneGraph) -> list[int]:
    return np.unique(graph.relations[:, [SUBJECT, OBJECT]]).tolist()


def check_size(graph: SceneGraph, relations: int, objects: int) -> None:
    if relations > MOST_RELATIONS or objects > MOST_OBJECTS:
        raise InputError(
            f"scene {graph.id!r}: {relations:,} relations and {objects:,} objects are too many to "
            f"draw (the limits are {MOST_RELATIONS} and {MOST_OBJECTS}); keep the best relations "
            "with --k N, or k=N in Python"
        )


def predicate_texts(graph: SceneGraph, scores: bool) -> list[str]:
    names = [printable(graph.vocabulary.predicates[p]) for _, p, _ in graph.relations]
    if not scores or graph.scores is None:
        return names
    return [f"{name} ({score:.2g})" for name, score in zip(names, graph.scores, strict=True)]


def nodes_of(names: list[str], objects: Iterable[int]) -> dict[int, Node]:
    return {
        index: Node(printable(names[index]), OBJECT_COLOURS[position % len(OBJECT_COLOURS)])
        for position, index in enumerate(objects)
    }


def shared_edges(relations: Iterable[tuple[int, Label, int]]) -> list[Edge]:
    """One edge for all the predicates of an ordered pair that have the same kind of line."""
    edges: dict[tuple[int, int, Line], Edge] = {}
    for subject, label, object_ in relations:
        key = subject, object_, label.line
        edges.setdefault(key, Edge(subject, object_, [])).labels.append(label)
    return list(edges.values())
