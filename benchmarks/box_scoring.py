"""Time and memory of the box protocols on generated scenes with VG150's label counts.

    python benchmarks/box_scoring.py [--truth DATASET --predictions FILE] [--peer-ms MS]

Times are CPU times for the whole of `evaluate`, intervals included, with graphs already read.
Memory is the peak that `evaluate` allocates, traced in a second run.
"""

import argparse
import time
import tracemalloc
from dataclasses import replace
from itertools import permutations

import numpy as np

from lfsgg_core import Graphs, SceneGraph, Vocabulary, evaluate, read_graphs

VOCABULARY = Vocabulary(
    tuple(f"class {label}" for label in range(150)),
    tuple(f"predicate {label}" for label in range(50)),
)
TRUE_OBJECTS, TRUE_RELATIONS = 12, 9
DISTINCT_SCENES = 200  # larger sets repeat these under new ids, so the input takes little memory


def long_tailed(random: np.random.Generator, labels: int, count: int) -> np.ndarray:
    weights = 1 / np.arange(1, labels + 1)
    return random.choice(labels, count, p=weights / weights.sum()).astype(np.int32)


def random_graph(random: np.random.Generator, objects: int, relations: int | None) -> SceneGraph:
    """With `relations=None`, every ordered pair gets three predicates."""
    pairs = np.array(list(permutations(range(objects), 2)), dtype=np.int32)
    pairs = pairs.repeat(3, axis=0) if relations is None else random.choice(pairs, relations)
    predicates = long_tailed(random, len(VOCABULARY.predicates), len(pairs))
    corners = random.uniform(0, 400, (objects, 2))
    return SceneGraph(
        VOCABULARY,
        labels=long_tailed(random, len(VOCABULARY.classes), objects),
        relations=np.column_stack([pairs[:, 0], predicates, pairs[:, 1]]),
        boxes=np.hstack([corners, corners + random.uniform(30, 200, (objects, 2))]),
    )


def detect(
    random: np.random.Generator, truth: SceneGraph, objects: int, relations: int | None
) -> SceneGraph:
    """The truth with jittered boxes, among false objects and relations."""
    noise = random_graph(random, objects, relations)
    noise.labels[:TRUE_OBJECTS] = truth.labels
    noise.boxes[:TRUE_OBJECTS] = truth.boxes + random.uniform(-14, 14, (TRUE_OBJECTS, 4))
    noise.relations[:TRUE_RELATIONS] = truth.relations
    scores = random.uniform(0, 1, len(noise.relations))
    scores[:TRUE_RELATIONS] **= TRUE_RELATIONS / len(scores)
    return replace(noise, scores=scores)


def generate(scenes: int, objects: int, relations: int | None) -> tuple[Graphs, Graphs, Graphs]:
    """True scenes, predictions for them, and training scenes for zero-shot recall."""
    random = np.random.default_rng(0)
    truths, training = (
        [random_graph(random, TRUE_OBJECTS, TRUE_RELATIONS) for _ in range(DISTINCT_SCENES)]
        for _ in range(2)
    )
    predictions = [detect(random, truth, objects, relations) for truth in truths]

    def repeated(graphs: list[SceneGraph]) -> Graphs:
        ids = [str(index) for index in range(scenes)]
        return Graphs(
            VOCABULARY,
            ids,
            [None] * scenes,
            lambda index: replace(graphs[index % len(graphs)], id=ids[index]),
        )

    return repeated(truths), repeated(predictions), Graphs.of(training)


def measure(name: str, peer_ms: float | None, *sides: Graphs, **options: object) -> None:
    start = time.process_time()
    result = evaluate(*sides, **options)
    ms = 1000 * (time.process_time() - start) / result.images
    tracemalloc.start()
    evaluate(*sides, **options)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    against = f"{peer_ms / ms:.0f}x" if peer_ms else ""
    cells = name, result.protocol, f"{result.images:,}", f"{ms:.3f}", against, f"{megabytes:.0f}"
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--truth", help="also time a real dataset")
    parser.add_argument("--predictions", help="the predictions for --truth")
    parser.add_argument(
        "--peer-ms",
        type=float,
        help="what another evaluator takes on this machine for a photo with 100 predictions",
    )
    arguments = parser.parse_args()
    if bool(arguments.truth) != bool(arguments.predictions):
        parser.error("--truth and --predictions go together")

    print("| Input | Protocol | Scenes | CPU ms a scene | Against the peer | Peak MB |")
    print("|---|---|---|---|---|---|")
    peer_ms, usual = arguments.peer_ms, "20 boxes, 100 predictions"
    if arguments.truth:
        paths = arguments.truth, arguments.predictions
        sides = [Graphs.of(list(read_graphs(path))) for path in paths]
        measure("the given files", peer_ms, *sides, protocol="boxes")
    for scenes in 2_600, 26_000:
        *sides, seen = generate(scenes, 20, 100)
        measure(usual, peer_ms, *sides, protocol="boxes", seen=seen)
    measure(usual, None, *sides, protocol="hiermotif-paper", seen=seen)
    measure(usual, None, *sides, protocol="open-images")
    *sides, seen = generate(5_000, 80, None)
    measure("80 boxes, 18,960 predictions", None, *sides, protocol="boxes", seen=seen)


if __name__ == "__main__":
    main()
