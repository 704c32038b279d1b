"""A prediction and the truth as one diagram, in which a relation is a hit, missed or extra."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import partial

import numpy as np

from lfsgg_core.collection import Graphs
from lfsgg_core.drawing.diagram import (
    MOST_RELATIONS,
    Diagram,
    Label,
    best_relations,
    check_size,
    nodes_of,
    predicate_texts,
    related_objects,
    shared_edges,
)
from lfsgg_core.drawing.style import VERDICTS
from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph
from lfsgg_core.matching import match
from lfsgg_core.vocabulary import LabelIds, Vocabulary


def compared(
    prediction: SceneGraph,
    truth: SceneGraph,
    k: int | None = None,
    scores: bool = False,
    mapping: Mapping[int, int] | None = None,
) -> Diagram:
    """True objects keep their indices and names; predicted ones with no partner come after."""
    prediction, total = best_relations(prediction, k)
    truth = truth.top()
    if len(truth.relations) > MOST_RELATIONS:
        raise InputError(
            f"scene {truth.id!r}: {len(truth.relations):,} true relations are too many to draw "
            f"(the limit is {MOST_RELATIONS})"
        )
    check_size(prediction, len(prediction.relations), len(related_objects(prediction)))
    classes = LabelIds()
    true_labels, labels = (
        [classes[graph.vocabulary.classes[label]] for label in graph.labels]
        for graph in (truth, prediction)
    )
    note = f"best {len(prediction.relations)} of {total:,} predictions"
    notes = [note] * (len(prediction.relations) < total)
    if mapping is None:
        result = match(truth, prediction)
        mapping = _with_leftovers_paired(result.mapping, prediction, truth, labels, true_labels)
        notes += ["the matching is not proved best"] * (not result.optimal)
    elif len(set(mapping.values())) < len(mapping) or not all(
        0 <= own < len(labels) and 0 <= true < len(true_labels) and labels[own] == true_labels[true]
        for own, true in mapping.items()
    ):
        raise InputError(
            "mapping must pair predicted objects with distinct true ones of their class"
        )

    invented = [own for own in related_objects(prediction) if own not in mapping]
    place = {**mapping, **{own: len(true_labels) + n for n, own in enumerate(invented)}}
    all_labels = np.array(true_labels + [labels[own] for own in invented], dtype=np.int32)
    together = SceneGraph(Vocabulary(tuple(classes.names), ()), all_labels, truth.relations[:0])
    relations = _verdicts(prediction, truth, place, scores)
    nodes = nodes_of(together.object_names(), sorted({end for r in relations for end in r[1::2]}))
    check_size(prediction, len(relations), len(nodes))

    counts = Counter(verdict for verdict, *_ in relations)
    return Diagram(
        {i: node._replace(invented=i >= len(true_labels)) for i, node in nodes.items()},
        shared_edges((s, Label(text, *VERDICTS[verdict]), o) for verdict, s, text, o in relations),
        [Label(f"{verdict} ({counts[verdict]})", *look) for verdict, look in VERDICTS.items()],
        "; ".join(notes),
    )


def true_partner(truths: Graphs, predictions: Graphs, scene_id: str) -> SceneGraph:
    """The true scene that `evaluate` pairs this prediction with: `7` may stand for `7.jpg`."""
    from lfsgg_core.metrics.partners import find_partners  # a plain picture needs no metrics

    partners, _ = find_partners(truths, predictions)
    found = np.flatnonzero(partners == predictions.positions[scene_id])
    return truths[int(found[0]) if len(found) else scene_id]


def relation_hits(
    truth: SceneGraph, prediction: SceneGraph, mapping: Mapping[int, int]
) -> list[tuple[int, int]]:
    """The true and predicted rows that agree under a mapping of predicted to true objects."""
    true_rows = {tuple(row): number for number, row in enumerate(truth.relations.tolist())}
    true_ids = truth.vocabulary.predicate_ids(prediction.vocabulary.predicates).tolist()
    renamed = [
        (mapping.get(s), true_ids[p], mapping.get(o)) for s, p, o in prediction.relations.tolist()
    ]
    return [(true_rows[row], number) for number, row in enumerate(renamed) if row in true_rows]


def _verdicts(
    prediction: SceneGraph, truth: SceneGraph, place: Mapping[int, int], scores: bool
) -> list[tuple[str, int, str, int]]:
    """The verdict, subject, text and object of each relation on either side, true ones first."""
    true_ids = truth.vocabulary.predicate_ids(prediction.vocabulary.predicates).tolist()
    rows = [(place[s], true_ids[p], place[o]) for s, p, o in prediction.relations.tolist()]
    predicted = list(zip(rows, predicate_texts(prediction, scores), strict=True))
    true = dict(
        zip(map(tuple, truth.relations.tolist()), predicate_texts(truth, False), strict=True)
    )
    found = dict(predicted)
    return [
        *(("hit", row[0], text, row[2]) for row, text in predicted if row in true),
        *(("missed", row[0], text, row[2]) for row, text in true.items() if row not in found),
        *(("extra", row[0], text, row[2]) for row, text in predicted if row not in true),
    ]


def _with_leftovers_paired(
    mapping: Mapping[int, int],
    prediction: SceneGraph,
    truth: SceneGraph,
    labels: list[int],
    true_labels: list[int],
) -> dict[int, int]:
    """Also pair objects that earn no hit, so that a wrong predicate lies beside the right one."""
    paired = dict(mapping)
    true_pairs = {(s, o) for s, _, o in truth.relations.tolist()}
    pairs = [(s, o) for s, _, o in prediction.relations.tolist()]

    def agreement(own: int, true: int) -> int:
        trial = {**paired, own: true}
        return sum((trial.get(s), trial.get(o)) in true_pairs for s, o in pairs)

    related, used = set(related_objects(truth)), set(paired.values())
    free: defaultdict[int, list[int]] = defaultdict(list)  # true objects by class
    for true in sorted(set(range(len(true_labels))) - used):
        free[true_labels[true]].append(true)
    for own in related_objects(prediction):
        if own not in paired and (alike := free[labels[own]]):
            likely = [true for true in alike if true in related] or alike[:1]
            paired[own] = max(likely, key=partial(agreement, own))
            alike.remove(paired[own])
    return paired
