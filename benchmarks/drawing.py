"""CPU time to draw a scene graph, beside NetworkX with matplotlib, and to write the toy world.

Run: python benchmarks/drawing.py
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from io import BytesIO
from statistics import median

import networkx  # torch depends on it
import numpy as np
from matplotlib.figure import Figure

from lfsgg_core import SceneGraph, read_graphs
from lfsgg_core.datasets.toy import VOCABULARY, ToyWorld, write_toy_world
from lfsgg_core.drawing import draw_graph


def random_graph(relations: int) -> SceneGraph:
    """Distinct pairs, so that neither side can save work by sharing an edge."""
    rng, objects = np.random.default_rng(0), max(4, relations // 3)
    pairs = rng.permutation(np.argwhere(~np.eye(objects, dtype=bool)))[:relations]
    predicates = rng.integers(len(VOCABULARY.predicates), size=relations)
    rows = np.column_stack([pairs[:, 0], predicates, pairs[:, 1]]).astype(np.int32)
    labels = rng.integers(len(VOCABULARY.classes), size=objects, dtype=np.int32)
    return SceneGraph(VOCABULARY, labels, rows)


def with_lfsgg(graph: SceneGraph, format: str, photo: bool = False) -> None:
    draw_graph(graph, photo=photo).render(format)


def with_networkx(graph: SceneGraph, format: str) -> None:
    """The usual recipe. Its canvas stays small and lets labels overlap, where ours grows."""
    labels = {(subject, object_): predicate for subject, predicate, object_ in graph.triplets()}
    network = networkx.DiGraph(list(labels))
    places = networkx.spring_layout(network, seed=0)
    figure = Figure()
    axes = figure.subplots()
    axes.set_axis_off()
    networkx.draw_networkx(network, places, ax=axes)
    networkx.draw_networkx_edge_labels(network, places, labels, ax=axes)
    figure.savefig(BytesIO(), format=format, dpi=192)


def milliseconds(job: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(1000 * (time.process_time() - start))
    return median(times)


def main() -> None:
    print(
        "| Picture | lfsgg, CPU ms | NetworkX and matplotlib, CPU ms | Ratio |\n|---|---|---|---|"
    )
    for relations in (3, 20, 100):
        graph = random_graph(relations)
        for format in ("svg", "png"):
            ours = milliseconds(partial(with_lfsgg, graph, format))
            theirs = milliseconds(partial(with_networkx, graph, format))
            name = f"{relations} relations, {format.upper()}"
            print(f"| {name} | {ours:.0f} | {theirs:.0f} | {theirs / ours:.1f} |")
    with tempfile.TemporaryDirectory() as folder:
        world = partial(write_toy_world, folder, ToyWorld())
        writing, reuse = milliseconds(world, repeats=1), milliseconds(world)
        scenes = read_graphs(world())
        on_photo = milliseconds(partial(with_lfsgg, scenes[0], "png", photo=True))
    print(f"| A toy scene over its photo, PNG | {on_photo:.0f} | | |")
    print(f"| The toy world, {len(scenes):,} scenes written | {writing:,.0f} | | |")
    print(f"| The toy world, found and reused | {reuse:.0f} | | |")


if __name__ == "__main__":
    main()
