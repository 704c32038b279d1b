"""Time and memory of HierMotif's pair networks at the paper's size, against one pass per pair.

    python -m benchmarks.pair_heads [--objects 12 80]

Each scores every ordered pair of one scene, from a 256 x 32 x 32 feature map and a depth map, with
random weights. The plain network takes its pairs in batches, which is its best case. It costs the
same for every pair, so in a larger scene it is timed on 132 of them and scaled; the outputs are
compared on those. Memory is the rise in resident size during a call, above the weights (Linux).
"""

import argparse
from collections.abc import Iterator

import numpy as np
import torch

from benchmarks.measuring import measure
from benchmarks.scenes import VOCABULARY
from benchmarks.tables import duration, figure, megabytes, print_table
from lfsgg_core import SceneGraph
from lfsgg_core.models.hiermotif.paper_network import PaperNetwork
from lfsgg_core.models.hiermotif.predictor import Predictor, Seen
from lfsgg_core.models.pairs import ordered_pairs
from lfsgg_core.suite.presets import load_preset

PLAIN_PAIRS, PLAIN_BATCH = 132, 44


def random_scene(objects: int) -> Seen:
    """Sides run from 10% to 80% of the image, so about two pairs in three overlap."""
    random = np.random.default_rng(objects)
    sizes = random.uniform(0.1, 0.8, (objects, 2))
    corners = random.random((objects, 2)) * (1 - sizes)
    labels, no_relations = (
        random.integers(150, size=objects, dtype=np.int32),
        np.empty((0, 3), np.int32),
    )
    graph = SceneGraph(
        VOCABULARY, labels, no_relations, boxes=np.hstack([corners, corners + sizes])
    )
    return Seen([graph], torch.randn(1, 256, 32, 32), torch.rand(1, 1, 32, 32))


def compare(paper: Predictor, compact: Predictor, objects: int) -> Iterator[list[object]]:
    seen = random_scene(objects)
    pairs = ordered_pairs(seen.graphs[0])
    sample = np.sort(np.random.default_rng(0).permutation(len(pairs))[:PLAIN_PAIRS])

    def one_pass_per_pair() -> torch.Tensor:
        parts = torch.from_numpy(pairs[sample]).split(PLAIN_BATCH)
        assert isinstance(paper.network, PaperNetwork)
        hidden = [paper.network.one_pass_per_pair(paper.inputs(seen, part)) for part in parts]
        return paper.head(torch.cat(hidden)).joint

    plain, plain_cost = measure(one_pass_per_pair)
    plain_cost = plain_cost._replace(wall=plain_cost.wall * len(pairs) / len(sample))
    exact, exact_cost = measure(lambda: paper.believe(seen, [pairs]).joint)
    _, compact_cost = measure(lambda: compact.believe(seen._replace(depth=None), [pairs]).joint, 5)
    for name, cost, difference in [
        ("The paper's, one pass per pair", plain_cost, ""),
        ("The paper's, factorised", exact_cost, f"{(exact[sample] - plain).abs().max():.0e}"),
        ("Compact", compact_cost, ""),
    ]:
        speed_up = figure(plain_cost.wall / cost.wall)
        yield [objects, name, duration(cost.wall), speed_up, megabytes(cost.rise), difference]


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--objects", type=int, nargs="+", default=[12, 80])
    counts = parser.parse_args().objects
    torch.manual_seed(0)
    paper, compact = (
        Predictor(load_preset(name).hiermotif.model, VOCABULARY, channels=256).eval()
        for name in ("paper-vg150", "photos")
    )
    print_table(
        ["Objects", "Network", "Time", "Speed-up", "Memory", "Largest change in log p"],
        (row for objects in counts for row in compare(paper, compact, objects)),
    )


if __name__ == "__main__":
    main()
