"""Confidence intervals for any figure that is a function of sums over scenes.

Scenes are dealt at random into a few hundred groups, and the groups are reweighted. That has the
same variance as reweighting the scenes, at a cost that does not grow with their number. Weights
are exponential (the Bayesian bootstrap), so no rare predicate ever drops out of a resample.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

LEVEL = 0.95
_SEED = 0
_BLOCKS, _RESAMPLES_A_BLOCK = 20, 50
_MOST_GROUPS, _FEWEST_GROUPS, _MOST_CELLS = 512, 32, 250_000

Floats = NDArray[np.float64]


def deal(scenes: int, width: int = 1) -> tuple[NDArray[np.int16], int]:
    """Each scene's group [scenes], and the number of groups: fewer if each holds `width` sums."""
    affordable = max(_FEWEST_GROUPS, _MOST_CELLS // max(width, 1))
    groups = max(1, min(scenes, _MOST_GROUPS, affordable))
    in_turn = np.resize(np.arange(groups, dtype=np.int16), scenes)
    return np.random.default_rng(_SEED).permutation(in_turn), groups


def estimate(statistic: Callable[..., Floats], *sums: Floats) -> tuple[Floats, Floats]:
    """The figures [F] and their intervals [F, 2], from arrays of sums [groups, ...].

    `statistic` gets each array's weighted totals [resamples, ...] and returns [resamples, F].
    """

    def weighted(weights: Floats) -> Floats:
        return statistic(*(np.tensordot(weights, array, axes=1) for array in sums))

    random, groups = np.random.default_rng(_SEED), len(sums[0])
    resampled = [
        weighted(random.exponential(size=(_RESAMPLES_A_BLOCK, groups))) for _ in range(_BLOCKS)
    ]
    tail = (1 - LEVEL) / 2
    intervals = np.quantile(np.concatenate(resampled), [tail, 1 - tail], axis=0).T
    return weighted(np.ones((1, groups)))[0], intervals


def ratio(part: ArrayLike, whole: ArrayLike) -> Floats:
    """`part / whole`, and 0 where the whole is empty."""
    return np.divide(part, np.where(np.equal(whole, 0), np.inf, whole))
