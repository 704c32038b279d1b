"""Figures: what a protocol returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(eq=False, repr=False, kw_only=True)
class Figures:
    """Scores as fractions, with what is needed to read them. `a | b` joins two sets."""

    metrics: dict[str, float] = field(default_factory=dict)
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)  # by metric
    counts: dict[str, int] = field(default_factory=dict)
    per_predicate: dict[str, dict[str, float]] = field(default_factory=dict)
    per_image: dict[str, NDArray] = field(default_factory=dict)  # columns [images]
    notes: list[str] = field(default_factory=list)  # sentences on what the numbers mean

    def record(
        self, keys: Sequence[str], values: NDArray[np.float64], intervals: NDArray[np.float64]
    ) -> None:
        """Add figures [F] and their intervals [F, 2], as `bootstrap.estimate` gives them."""
        for key, value, (low, high) in zip(keys, values.tolist(), intervals.tolist(), strict=True):
            self.metrics[key] = value
            self.intervals[key] = (min(low, value), max(high, value))

    def __or__(self, other: "Figures") -> "Figures":
        return Figures(
            metrics=self.metrics | other.metrics,
            intervals=self.intervals | other.intervals,
            counts=self.counts | other.counts,
            per_predicate={
                name: self.per_predicate.get(name, {}) | other.per_predicate.get(name, {})
                for name in self.per_predicate | other.per_predicate
            },
            per_image=self.per_image | other.per_image,
            notes=list(dict.fromkeys(self.notes + other.notes)),
        )
