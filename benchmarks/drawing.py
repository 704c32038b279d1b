"""CPU time to draw a scene graph, beside NetworkX with matplotlib.

python -m benchmarks.drawing
"""

from functools import partial
from io import BytesIO

import networkx  # torch depends on it
import numpy as np
from matplotlib.figure import Figure

from benchmarks.measuring import measure
from benchmarks.tables import duration, figure, print_table
from lfsgg_core import SceneGraph
from lfsgg_core.datasets.toy import VOCABULARY
from lfsgg_core.drawing import draw_graph


def random_graph(relations: int) -> SceneGraph:
    """Distinct pairs, so that neither side can save work by sharing an edge."""
    rng, objects = np.random.default_rng(0), max(4, relations // 3)
    pairs = rng.permutation(np.argwhere(~np.eye(objects, dtype=bool)))[:relations]
    predicates = rng.integers(len(VOCABULARY.predicates), size=relations)
    rows = np.column_stack([pairs[:, 0], predicates, pairs[:, 1]]).astype(np.int32)
    labels = rng.integers(len(VOCABULARY.classes), size=objects, dtype=np.int32)
    return SceneGraph(VOCABULARY, labels, rows)


def with_lfsgg(graph: SceneGraph, format: str) -> None:
    draw_graph(graph).render(format)


def with_networkx(graph: SceneGraph, format: str) -> None:
    """The usual recipe. Its canvas stays small and lets labels overlap, where ours grows."""
    labels = {(subject, object_): predicate for subject, predicate, object_ in graph.triplets()}
    network = networkx.DiGraph(list(labels))
    places = networkx.spring_layout(network, seed=0)
    plot = Figure()
    axes = plot.subplots()
    axes.set_axis_off()
    networkx.draw_networkx(network, places, ax=axes)
    networkx.draw_networkx_edge_labels(network, places, labels, ax=axes)
    plot.savefig(BytesIO(), format=format, dpi=192)


def compare(relations: int, format: str) -> list[object]:
    graph = random_graph(relations)
    ours, theirs = (
        measure(partial(draw, graph, format), repeats=3)[1].cpu
        for draw in (with_lfsgg, with_networkx)
    )
    return [relations, format.upper(), duration(ours), duration(theirs), figure(theirs / ours)]


def main() -> None:
    print_table(
        ["Relations", "Format", "lfsgg", "NetworkX and matplotlib", "Times faster"],
        (compare(relations, format) for relations in (3, 20, 100) for format in ("svg", "png")),
    )


if __name__ == "__main__":
    main()
