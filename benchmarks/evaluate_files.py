"""Time and memory of `lfsgg evaluate` from files, at three K, as the number of scenes grows.

    python benchmarks/evaluate_files.py FOLDER [--scenes 1 2600 26000 260000]

The scenes of FOLDER's vrd-truth.jsonl and vrd-predictions.jsonl are repeated under new ids, with
every prediction filled up to 100 scored relations. The files go to a temporary folder and take
about 9 kB a scene. Each size runs in a process of its own, start-up included. Linux counts
this script's own memory towards that process's peak, so the smallest sizes read high.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from lfsgg_core import SceneGraph, read_graphs, write_graphs

PREDICTIONS = 100


def filled(graph: SceneGraph, random: np.random.Generator) -> SceneGraph:
    limits = len(graph.labels), len(graph.vocabulary.predicates), len(graph.labels)
    extra = random.integers(0, limits, (2 * PREDICTIONS, 3), dtype=np.int32)
    graph = replace(graph, relations=np.vstack([graph.top().relations, extra]), scores=None)
    graph = graph.top(PREDICTIONS)
    return replace(graph, scores=np.sort(random.random(len(graph.relations)))[::-1])


def write_repeated(graphs: list[SceneGraph], scenes: int, path: Path) -> None:
    """Each graph is encoded once; its copies differ only in the id, which opens the line."""
    write_graphs([replace(graph, id="") for graph in graphs], path)
    header, *lines = path.read_bytes().splitlines(keepends=True)
    with path.open("wb") as file:
        file.write(header)
        for number, line in enumerate(islice(cycle(lines), scenes)):
            file.write(b'{"id":%d,%s' % (number, line.partition(b",")[2]))


def measure(files: list[Path], scenes: int) -> str:
    command = [sys.executable, "-m", "lfsgg_core", "evaluate", *map(str, files), "--json"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    if status or json.loads(output)["images"] != scenes:
        raise SystemExit(f"{scenes} scenes were not scored")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    size = sum(file.stat().st_size for file in files) / 1e6
    cpu = usage.ru_utime + usage.ru_stime
    return f"| {scenes:,} | {size:,.0f} MB | {wall:.2f} s | {cpu:.2f} s | {peak:.0f} MB |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scenes", type=int, nargs="+", default=[1, 2_600, 26_000])
    arguments = parser.parse_args()

    truths = list(read_graphs(arguments.folder / "vrd-truth.jsonl"))
    predictions = read_graphs(arguments.folder / "vrd-predictions.jsonl")
    random = np.random.default_rng(0)
    sides = truths, [filled(predictions[truth.id], random) for truth in truths]
    print("| Scenes | Files | Wall time | CPU time | Peak memory |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, "truth.jsonl"), Path(scratch, "predictions.jsonl")]
        for scenes in arguments.scenes:
            for graphs, file in zip(sides, files, strict=True):
                write_repeated(graphs, scenes, file)
            print(measure(files, scenes), flush=True)


if __name__ == "__main__":
    main()
