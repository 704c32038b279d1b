"""Algorithm 1's recall and time as its branching factor grows."""

import time
from collections.abc import Iterable

from lfsgg_core.collection import Graphs
from lfsgg_core.matching import Search, match_batch
from lfsgg_core.metrics.pairing import Pairing

_LEAST_SECONDS = 0.05  # a search that is over sooner is repeated, and its best time kept


def sweep(
    truths: Graphs, predictions: Graphs, k: int, factors: Iterable[int] = range(1, 6)
) -> dict[int | None, tuple[float, float]]:
    """R@`k` and the seconds a scene for each branching factor. `None` is exact."""
    pairing = Pairing(truths, predictions)
    chunks = [(truth.distinct(), own.distinct().top(k)) for truth, own in pairing.chunks()]
    scenes, results = max(len(pairing.ids), 1), {}
    for branching in (*factors, None):
        rounds: list[float] = []
        while sum(rounds) < _LEAST_SECONDS:
            started = time.perf_counter()
            found = [match_batch(*chunk, Search(k, branching)) for chunk in chunks]
            rounds.append(time.perf_counter() - started)
        recalls = sum(float((one.hits / one.true_count).sum()) for one in found)
        results[branching] = recalls / scenes, min(rounds) / scenes
    return results
