"""Algorithm 1's recall and time as its branching factor grows."""

import time
from collections.abc import Iterable

from lfsgg_core.collection import Graphs
from lfsgg_core.matching import Search, match_batch
from lfsgg_core.metrics.pairing import Pairing

_LEAST_SECONDS = 0.02  # a search that is over sooner is repeated, to be timed well


def sweep(
    truths: Graphs, predictions: Graphs, k: int, factors: Iterable[int] = range(1, 6)
) -> dict[int | None, tuple[float, float]]:
    """R@`k` and the processor seconds a scene for each branching factor. `None` is exact."""
    pairing = Pairing(truths, predictions)
    chunks = [(truth.distinct(), own.distinct().top(k)) for truth, own in pairing.chunks()]
    scenes, results = max(len(pairing.ids), 1), {}
    for branching in (*factors, None):
        started, rounds = time.process_time(), 0
        while not rounds or time.process_time() - started < _LEAST_SECONDS:
            found = [match_batch(*chunk, Search(k, branching)) for chunk in chunks]
            rounds += 1
        seconds = (time.process_time() - started) / rounds
        recalls = sum(float((one.hits / one.true_count).sum()) for one in found)
        results[branching] = recalls / scenes, seconds / scenes
    return results
