"""Time `match` at K = 100 on real graphs, beside SciPy's integer programming solver.

    python -m benchmarks.matching FOLDER [--peer-seconds vrd=128 gqa=87]

FOLDER holds NAME-truth.jsonl and NAME-predictions.jsonl for each set. Times are CPU times on one
core, with graphs already read and one `match` call a scene. The solver is slow, so it gets every
n-th scene, and its ratio is taken against `match` on those same scenes.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.integer_programme import most_hits
from benchmarks.measuring import measure
from benchmarks.tables import duration, figure, print_table
from lfsgg_core import SceneGraph, match, read_graphs

K = 100
SOLVER_SECONDS = 3.0  # for one scene

Pairs = list[tuple[SceneGraph, SceneGraph]]


def timed(function: Callable[..., Any], pairs: Pairs) -> tuple[float, list[Any]]:
    results, cost = measure(lambda: [function(*pair) for pair in pairs])
    return cost.cpu, results


def compare(pairs: Pairs, sample_size: int, peer_seconds: float | None) -> dict[str, str]:
    exact_seconds, exact = timed(partial(match, k=K), pairs)
    heuristic_seconds, heuristic = timed(partial(match, k=K, branching=3), pairs)
    stride = max(1, len(pairs) // sample_size)
    sample = [(truth.top(), prediction.top(K)) for truth, prediction in pairs[::stride]]
    sample_seconds, ours = timed(match, sample)
    solver_seconds, optima = timed(partial(most_hits, seconds=SOLVER_SECONDS), sample)
    for (truth, _), found, optimum in zip(sample, ours, optima, strict=True):
        if optimum is not None and not found.hits <= optimum <= found.upper_bound:
            raise SystemExit(f"scene {truth.id}: the solver finds {optimum} hits, against {found}")

    fewer = sum(a.hits < b.hits for a, b in zip(heuristic, exact, strict=True))
    column = {
        "Scenes": f"{len(pairs)}",
        "Exact search": duration(exact_seconds),
        "Scenes it leaves unproved": f"{sum(not result.optimal for result in exact)}",
        "Algorithm 1, B = 3": duration(heuristic_seconds),
        "Scenes it undercounts": f"{fewer}",
        "Solver's sample": f"{len(sample)} scenes, 1 in {stride}",
        "Solver on the sample": duration(solver_seconds),
        f"Scenes it gave up after {SOLVER_SECONDS:.0f} s": f"{optima.count(None)}",
        "Solver / exact search": figure(solver_seconds / sample_seconds),
    }
    if peer_seconds:
        column["Given peer / exact search"] = figure(peer_seconds / exact_seconds)
        column["Given peer / Algorithm 1"] = figure(peer_seconds / heuristic_seconds)
    return column


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=int, default=60, help="about how many the solver gets")
    parser.add_argument(
        "--peer-seconds", nargs="+", default=[], metavar="NAME=S", help="another matcher's times"
    )
    arguments = parser.parse_args()
    peer = {name: float(s) for name, s in (item.split("=") for item in arguments.peer_seconds)}

    columns = {}
    for path in sorted(arguments.folder.glob("*-truth.jsonl")):
        name = path.name.removesuffix("-truth.jsonl")
        predictions = read_graphs(path.with_name(f"{name}-predictions.jsonl"))
        pairs = [(truth, predictions[truth.id]) for truth in read_graphs(path)]
        columns[name] = compare(pairs, arguments.sample, peer.get(name))
    if not columns:
        parser.error(f"{arguments.folder} has no NAME-truth.jsonl")
    print_table(
        [f"K = {K}", *columns],
        (
            [row, *(column.get(row, "") for column in columns.values())]
            for row in max(columns.values(), key=len)
        ),
    )


if __name__ == "__main__":
    main()
