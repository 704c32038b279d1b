"""Matching many scenes at once, on every core, with no Python work for a relation or a scene."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.graph import SceneGraph
from lfsgg_core.matching._hts import ffi, lib
from lfsgg_core.matching.library import Search, check, run_in_threads

# Small enough that one hard scene does not keep many others waiting.
_SCENES_A_CALL = 32
_RESULT = np.dtype([(name, np.int64) for name, _ in ffi.typeof("hts_result").fields])


class FlatGraphs(Protocol):
    """S scenes end to end, with N objects and R relations in all."""

    @property
    def graphs(self) -> Sequence[SceneGraph]:
        """[S] only their ids are used, in messages."""

    @property
    def labels(self) -> NDArray[np.int32]:
        """[N]"""

    @property
    def object_starts(self) -> NDArray[np.intp]:
        """[S + 1]"""

    @property
    def relations(self) -> NDArray[np.int32]:
        """[R, 3] best first; the object indices count from each scene's start."""

    @property
    def relation_starts(self) -> NDArray[np.intp]:
        """[S + 1]"""


@dataclass(frozen=True, eq=False)
class Matches:
    """What `Match` says of one scene, for S scenes."""

    hits: NDArray[np.int64]  # [S]
    upper_bound: NDArray[np.int64]  # [S]
    true_count: NDArray[np.int64]  # [S] counted relations
    predicted_count: NDArray[np.int64]  # [S]
    finished: NDArray[np.bool_]  # [S]
    mapping: NDArray[np.int32]  # [N predicted] an index into the scene's true objects, or -1
    true_hit: NDArray[np.bool_]  # [R true]
    predicted_hit: NDArray[np.bool_]  # [R predicted]


def match_batch(truths: FlatGraphs, predictions: FlatGraphs, search: Search) -> Matches:
    """Match scene i of one with scene i of the other. Both must use the same label ids."""
    count, options = len(truths.graphs), search.to_c()
    sides = _buffers(truths, count), _buffers(predictions, count)
    results = np.zeros(count, dtype=_RESULT)
    mapping = np.full(len(predictions.labels), -1, dtype=np.int32)
    outcomes = [np.zeros(len(side.relations), dtype=np.uint8) for side in (truths, predictions)]
    details = ffi.new(
        "hts_details *",
        [
            ffi.from_buffer("int32_t[]", mapping),
            *(ffi.from_buffer("uint8_t[]", o) for o in outcomes),
        ],
    )

    def run(first: int) -> None:
        graphs = [
            ffi.new("hts_graphs *", [labels, relations, objects + first, rows + first])
            for labels, relations, objects, rows in sides
        ]
        own, done = results[first : first + _SCENES_A_CALL], ffi.new("int64_t *")
        status = lib.hts_match_batch(
            *graphs, len(own), options, ffi.from_buffer("hts_result[]", own), details, done
        )
        if status != lib.HTS_OK:
            check(status, truths.graphs[first + done[0]].id)

    run_in_threads(run, range(0, count, _SCENES_A_CALL), options)
    return Matches(
        hits=results["hits"],
        upper_bound=results["upper_bound"],
        true_count=results["true_count"],
        predicted_count=results["predicted_count"],
        finished=results["finished"] != 0,
        mapping=mapping,
        true_hit=outcomes[0] == lib.HTS_HIT,
        predicted_hit=outcomes[1] == lib.HTS_HIT,
    )


def _buffers(graphs: FlatGraphs, count: int) -> tuple[Any, Any, Any, Any]:
    # C cannot know how long the arrays are.
    starts = graphs.object_starts, graphs.relation_starts
    for side, length in zip(starts, (len(graphs.labels), graphs.relations.size // 3), strict=True):
        if len(side) != count + 1 or side.max() > length:
            raise ValueError(f"the starts do not describe {count} scenes within their arrays")
    return (
        ffi.from_buffer("int32_t[]", np.ascontiguousarray(graphs.labels, dtype=np.int32)),
        ffi.from_buffer("int32_t[]", np.ascontiguousarray(graphs.relations, dtype=np.int32)),
        ffi.from_buffer("int64_t[]", np.ascontiguousarray(starts[0], dtype=np.int64)),
        ffi.from_buffer("int64_t[]", np.ascontiguousarray(starts[1], dtype=np.int64)),
    )
