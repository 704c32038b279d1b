"""Algorithm 1's recall and time as its branching factor grows."""

import time
from collections.abc import Iterable

from lfsgg_core.collection import Graphs
from lfsgg_core.matching import match
from lfsgg_core.metrics.partners import find_partners
from lfsgg_core.scene_ids import ABSENT


def sweep(
    truths: Graphs, predictions: Graphs, k: int, factors: Iterable[int] = range(1, 6)
) -> dict[int | None, tuple[float, float]]:
    """R@`k` and the seconds a scene for each branching factor. `None` is the exact search."""
    related = truths.select([i for i, truth in enumerate(truths) if len(truth.relations)])
    partners = find_partners(related, predictions)[0].tolist()
    # A scene without a prediction adds nothing to the sum, and still counts in the mean.
    pairs = [
        (related[i], predictions[own].top(k)) for i, own in enumerate(partners) if own != ABSENT
    ]
    results = {}
    for branching in (*factors, None):
        started = time.thread_time()
        recalls = sum(match(truth, graph, branching=branching).recall for truth, graph in pairs)
        seconds = time.thread_time() - started
        results[branching] = recalls / max(len(related), 1), seconds / max(len(pairs), 1)
    return results
