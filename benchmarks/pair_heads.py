"""Time and memory of HierMotif's pair networks at the paper's size, against one pass per pair.

    python benchmarks/pair_heads.py [--objects 12 80]

Each scores every ordered pair of one scene, from a 256 x 32 x 32 feature map and a depth map, with
random weights. The plain network takes its pairs in batches, which is its best case. It costs the
same for every pair, so in a larger scene it is timed on 132 of them and scaled; the outputs are
compared on those. Memory is the rise in resident size during a call, above the weights (Linux).
"""

import argparse
import ctypes
import re
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from lfsgg_core import SceneGraph, Vocabulary
from lfsgg_core.models.hiermotif.predictor import Predictor, Seen
from lfsgg_core.models.pairs import ordered_pairs
from lfsgg_core.suite.presets import load_preset
from lfsgg_core.vocabulary import PREDICATE_GROUPS, Hierarchy

CLASSES, PREDICATES = tuple(map(str, range(150))), tuple(map(str, range(50)))
VOCABULARY = Vocabulary(
    CLASSES,
    PREDICATES,
    Hierarchy(
        {name: PREDICATE_GROUPS[int(name) % 3] for name in PREDICATES},
        {name: (str(int(name) % 17),) for name in CLASSES},
    ),
)
PLAIN_PAIRS, PLAIN_BATCH = 132, 44
STATUS = Path("/proc/self/status")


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


def resident_megabytes(field: str) -> float:
    return int(re.search(rf"{field}:\s*(\d+)", STATUS.read_text())[1]) / 1024


def measure(call: Callable[[], torch.Tensor], repeats: int = 1) -> tuple[torch.Tensor, float, str]:
    """The call's result, its best time, and its memory."""
    if STATUS.exists():
        # Memory that an earlier call freed would be reused, and would not show as a rise.
        getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
        STATUS.with_name("clear_refs").write_text("5")  # resets the peak
        before = resident_megabytes("VmRSS")
    seconds = []
    for _ in range(repeats):
        start = CLOCK()
        result = call()
        seconds.append(CLOCK() - start)
    memory = f"{resident_megabytes('VmHWM') - before:.0f} MB" if STATUS.exists() else "-"
    return result, min(seconds), memory


def compare(paper: Predictor, compact: Predictor, objects: int) -> None:
    seen = random_scene(objects)
    pairs = ordered_pairs(seen.graphs[0])
    sample = np.sort(np.random.default_rng(0).permutation(len(pairs))[:PLAIN_PAIRS])

    def one_pass_per_pair() -> torch.Tensor:
        parts = torch.from_numpy(pairs[sample]).split(PLAIN_BATCH)
        hidden = [paper.network.one_pass_per_pair(paper.inputs(seen, part)) for part in parts]
        return paper.head(torch.cat(hidden)).joint

    plain, plain_seconds, plain_memory = measure(one_pass_per_pair)
    plain_seconds *= len(pairs) / len(sample)
    exact, *exact_cost = measure(lambda: paper.believe(seen, [pairs]).joint)
    _, *compact_cost = measure(lambda: compact.believe(seen._replace(depth=None), [pairs]).joint, 5)
    for name, model, (seconds, memory), difference in [
        ("paper, one pass per pair", paper, (plain_seconds, plain_memory), "-"),
        ("paper, factorised", paper, exact_cost, f"{(exact[sample] - plain).abs().max():.0e}"),
        ("compact", compact, compact_cost, "-"),
    ]:
        weights = sum(weight.numel() for weight in model.parameters()) / 1e6
        print(
            f"| {objects} | {name} | {weights:.1f} M | {seconds:.3g} s "
            f"| {plain_seconds / seconds:,.1f}x | {memory} | {difference} |",
            flush=True,
        )


# On one thread CPU time is the same figure, and other programs do not disturb it.
CLOCK = time.process_time if torch.get_num_threads() == 1 else time.perf_counter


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
    print(f"{torch.get_num_threads()} thread(s)\n")
    print("| Objects | Network | Weights | Time | Speed-up | Memory | Largest change in log p |")
    print("|---:|---|---:|---:|---:|---:|---:|")
    for objects in counts:
        compare(paper, compact, objects)


if __name__ == "__main__":
    main()
