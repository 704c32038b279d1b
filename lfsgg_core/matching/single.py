"""Matching one prediction against one true graph."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.errors import InputError
from lfsgg_core.graph import PREDICATE, SceneGraph
from lfsgg_core.matching._hts import ffi, lib
from lfsgg_core.matching.library import (
    DEFAULT_BUDGET,
    DEFAULT_DEPTH_LIMIT,
    Search,
    check,
    run_in_threads,
)
from lfsgg_core.vocabulary import Vocabulary

MAX_TREE_CHOICES = 100_000


class Choice(NamedTuple):
    """One step of Algorithm 1. A choice that is no other's parent ends a whole mapping."""

    parent: int  # position in the tree, or -1 at the top level
    true_object: int
    predicted_object: int  # -1 where no candidate was left
    overlap: int  # neighbourhood entries that the two objects share
    degree: int  # entries in the true object's neighbourhood
    hits: int  # of the mapping so far


@dataclass(eq=False, slots=True)
class Match:
    """The best mapping found. Masks follow each graph's own rows; a repeat is not counted."""

    hits: int
    upper_bound: int  # no mapping has more hits
    mapping: dict[int, int]  # predicted object index -> true object index
    finished: bool  # False if the budget ended the search or its tie-break
    steps: int
    true_counted: NDArray[np.bool_] = field(repr=False)  # [R true]
    true_hit: NDArray[np.bool_] = field(repr=False)  # [R true]
    predicted_counted: NDArray[np.bool_] = field(repr=False)  # [R predicted] among the first k
    predicted_hit: NDArray[np.bool_] = field(repr=False)  # [R predicted]
    tree: tuple[Choice, ...] = field(repr=False)  # depth first; empty unless asked for

    @property
    def optimal(self) -> bool:
        """Whether it is proved that no mapping has more hits."""
        return self.hits == self.upper_bound

    @property
    def recall(self) -> float:
        return self.hits / max(int(self.true_counted.sum()), 1)


def match(
    truth: SceneGraph,
    prediction: SceneGraph,
    k: int | None = None,
    branching: int | None = None,
    *,
    budget: int = DEFAULT_BUDGET,
    depth_limit: int = DEFAULT_DEPTH_LIMIT,
    record_tree: bool = False,
) -> Match:
    """Pair objects of equal class so that the best `k` distinct predictions hit the most.

    Labels are compared by name, and boxes are ignored. The search is exact, unless `branching`
    asks for the paper's Algorithm 1, whose choices `record_tree` keeps. After `budget` steps,
    either returns the best that it has.
    """
    if record_tree and branching is None:
        raise InputError("only Algorithm 1 records its tree; give branching too")
    options = Search(k, branching, budget, depth_limit).to_c()
    ranking = prediction.ranking()
    true_graph, _true_buffers = _to_c(truth, truth.relations, truth.vocabulary)
    predicted_graph, _predicted_buffers = _to_c(
        prediction, prediction.relations.take(ranking, axis=0), truth.vocabulary
    )
    mapping = ffi.new("int32_t[]", len(prediction.labels))
    true_outcomes = np.empty(len(truth.relations), dtype=np.uint8)
    ranked_outcomes = np.empty(len(ranking), dtype=np.uint8)
    outcomes = [ffi.from_buffer("uint8_t[]", side) for side in (true_outcomes, ranked_outcomes)]
    details = ffi.new("hts_details *", [mapping, *outcomes])
    choices = np.empty((MAX_TREE_CHOICES if record_tree else 0, len(Choice._fields)), np.int32)
    tree = ffi.new("hts_tree *", [ffi.from_buffer("hts_choice[]", choices), len(choices)])
    result = ffi.new("hts_result *")

    def run(_: object = None) -> None:
        status = lib.hts_match(true_graph, predicted_graph, options, result, details, tree)
        check(status, truth.id)

    # A thread costs more than most matches, and the default budget is soon spent.
    if budget <= DEFAULT_BUDGET:
        run()
    else:
        run_in_threads(run, [None], options)
    if record_tree and tree.count > MAX_TREE_CHOICES:
        raise InputError(
            f"the search tree has {tree.count:,} choices, and at most {MAX_TREE_CHOICES:,} are "
            "recorded; lower branching or depth_limit"
        )
    predicted_outcomes = np.empty_like(ranked_outcomes)
    predicted_outcomes[ranking] = ranked_outcomes
    partners = ffi.unpack(mapping, len(mapping))
    return Match(
        hits=result.hits,
        upper_bound=result.upper_bound,
        mapping={predicted: true for predicted, true in enumerate(partners) if true >= 0},
        finished=bool(result.finished),
        steps=result.steps,
        true_counted=true_outcomes != lib.HTS_UNCOUNTED,
        true_hit=true_outcomes == lib.HTS_HIT,
        predicted_counted=predicted_outcomes != lib.HTS_UNCOUNTED,
        predicted_hit=predicted_outcomes == lib.HTS_HIT,
        tree=tuple(map(Choice._make, choices[: tree.count].tolist())),
    )


def _to_c(graph: SceneGraph, relations: NDArray[np.int32], target: Vocabulary) -> tuple[Any, Any]:
    """An hts_graph in `target`'s ids, and the buffers that must outlive it."""
    classes, predicates = _translation(graph.vocabulary, target)
    rows = np.array(relations, dtype=np.int32, order="C").reshape(-1, 3)
    rows[:, PREDICATE] = predicates.take(rows[:, PREDICATE])
    buffers = [ffi.from_buffer("int32_t[]", part) for part in (classes.take(graph.labels), rows)]
    return ffi.new("hts_graph *", [*buffers, len(graph.labels), len(rows)]), buffers


@lru_cache(maxsize=16)
def _translation(
    source: Vocabulary, target: Vocabulary
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """`target`'s id for each class and predicate. What it lacks gets a negative id of its own."""

    def ids(known: NDArray[np.int32], own: NDArray[np.int32]) -> NDArray[np.int32]:
        return np.where(known >= 0, known, -1 - own)

    return (
        ids(target.class_ids(source.classes), source.class_ids(source.classes)),
        ids(target.predicate_ids(source.predicates), source.predicate_ids(source.predicates)),
    )
