"""Running the rows of an ablation, and telling their differences from noise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lfsgg_core.collection import Graphs
from lfsgg_core.drawing.table import Cell, Table
from lfsgg_core.metrics import Evaluation, evaluate
from lfsgg_core.suite.saved_predictions import predicted
from lfsgg_core.suite.study import Study
from lfsgg_core.suite.tables import about, metric_names
from lfsgg_core.suite.trainings import Model
from lfsgg_core.suite.variants import Trainings, Variants

if TYPE_CHECKING:
    from lfsgg_core.models.base import Mode

Predictions = dict[str, list[Graphs]]  # each row's, for each seed

_NORMAL_95 = 1.96
SATURATED = 0.98  # a score above this leaves little to tell rows apart by


def retrained(
    study: Study, planned: Trainings, scenes: Graphs, mode: "Mode | None" = None
) -> Predictions:
    return {
        name: [predicted(study.trained(training), scenes, mode) for training in seeds]
        for name, seeds in planned.items()
    }


def rerun(
    study: Study, model: Model, variants: Variants, scenes: Graphs, mode: "Mode | None" = None
) -> Predictions:
    """The main run's weights under each row's settings. A decoder that samples runs once a seed."""
    run, predictions = study.trained(model), {}
    for name, changes in variants.items():
        if isinstance(changes, str):
            continue
        settings = run.record.recipe.model.changed(changes).flat()
        seeds: list[dict[str, int]] = [{}]
        if settings.get("decoding.method", "greedy") != "greedy":
            first = settings["decoding.seed"]
            seeds = [{"decoding.seed": first + n} for n in range(study.settings.suite.seeds)]
        predictions[name] = [predicted(run, scenes, mode, {**changes, **seed}) for seed in seeds]
    return predictions


class Difference(NamedTuple):
    value: float
    noise: float  # half of a 95% interval

    @property
    def clear(self) -> bool:
        return abs(self.value) > self.noise

    def __str__(self) -> str:
        verdict = "beyond noise" if self.clear else "within noise"
        return f"{100 * self.value:+.1f} ± {100 * self.noise:.1f}, {verdict}"


@dataclass(frozen=True)
class Ablation:
    """Each row's scores for each seed, to be compared with the first row's on `metric`."""

    scores: Mapping[str, Sequence[Evaluation]]
    metric: str
    about: str = ""
    skipped: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        study: Study,
        scenes: Graphs,
        predictions: Predictions,
        metric: str,
        protocol: str = "location-free",
        **options: Any,
    ) -> "Ablation":
        scores = {
            name: [evaluate(scenes, graphs, protocol, k=study.k, **options) for graphs in seeds]
            for name, seeds in predictions.items()
        }
        return cls(scores, metric, about(study, next(iter(scores.values()))[0], scenes))

    def noting_skipped(self, variants: Variants) -> "Ablation":
        reasons = {name: reason for name, reason in variants.items() if isinstance(reason, str)}
        return replace(self, skipped=reasons)

    def values(self, metric: str | None = None) -> dict[str, list[float]]:
        """Each row's figure for each seed."""
        key = metric or self.metric
        return {name: [one.metrics[key] for one in seeds] for name, seeds in self.scores.items()}

    def means(self) -> dict[str, float]:
        return {name: float(np.mean(values)) for name, values in self.values().items()}

    def figures(self, name: str) -> dict[str, float]:
        """One row's figures, each the mean over seeds."""
        seeds = self.scores[name]
        shared = (key for key in seeds[0].metrics if all(key in one.metrics for one in seeds))
        return {key: float(np.mean([one.metrics[key] for one in seeds])) for key in shared}

    def differences(self) -> dict[str, Difference]:
        """Each later row less the first. Noise is that of the seeds and of the choice of scenes."""
        first, *others = self.scores
        means = self.means()
        return {
            name: Difference(
                means[name] - means[first],
                float(np.hypot(self._seed_noise(first, name), self._scene_noise(first, name))),
            )
            for name in others
        }

    def table(self, *metrics: str, task: str = "", note: str = "") -> Table:
        """`metrics` are names such as `F1`, or `R@K` for each K."""
        first, change = next(iter(self.scores.values()))[0], f"change in {self.metric}"
        columns = {key: self.values(key) for key in metric_names(first, metrics)}
        rows: dict[str, dict[str, Cell]] = {
            name: {key: values[name] for key, values in columns.items()} for name in self.scores
        }
        for name, difference in self.differences().items():
            rows[name][change] = str(difference)
        rows |= {name: {change: f"skipped: {reason}"} for name, reason in self.skipped.items()}
        heading = f"{task}: {self.about}" if task else self.about
        return Table(heading, rows, f"{note} {self._how_to_read()}".strip())

    def summary(self) -> str:
        differences, first = self.differences(), next(iter(self.scores))
        clear = [f"“{name}” ({100 * d.value:+.1f})" for name, d in differences.items() if d.clear]
        unclear = [f"“{name}”" for name, d in differences.items() if not d.clear]
        sentences = [f"“{first}” has {self.metric} {self.means()[first]:.1%}."]
        if clear:
            sentences.append(f"Beyond noise, in points: {', '.join(clear)}.")
        if unclear:
            sentences.append(f"Within noise of it: {', '.join(unclear)}.")
        if self.means()[first] > SATURATED:
            sentences.append("So near 100%, a row has little room to be better.")
        return " ".join(sentences)

    def _how_to_read(self) -> str:
        if any(len(seeds) > 1 for seeds in self.scores.values()):
            return (
                "Cells are the mean ± the standard deviation over seeds. A change is against the "
                "first row, with a 95% margin for the seeds and the choice of scenes."
            )
        return (
            "Each row is one run. A change is against the first row, and its 95% margin covers "
            "only the choice of scenes."
        )

    def _seed_noise(self, *names: str) -> float:
        """The variance is pooled over all rows, since each has too few seeds to give its own."""
        from scipy.special import stdtrit

        rows = self.values()
        freedom = sum(len(values) - 1 for values in rows.values())
        if not freedom:
            return 0.0
        variance = sum(len(values) * np.var(values) for values in rows.values()) / freedom
        # A row that is run once among repeated ones does not depend on the seed.
        shares = sum(1 / len(rows[name]) for name in names if len(rows[name]) > 1)
        return float(stdtrit(freedom, 0.975) * np.sqrt(variance * shares))

    def _scene_noise(self, first: str, second: str) -> float:
        """Scene by scene if the metric has a value for each, and else from the rows' intervals."""
        both = self.scores[first], self.scores[second]
        if both[0][0].images < 2:
            return 1.0
        if self.metric in both[0][0].per_image:
            a, b = (np.mean([one.per_image[self.metric] for one in row], axis=0) for row in both)
            return float(_NORMAL_95 * np.std(a - b, ddof=1) / np.sqrt(len(a)))
        widths = (np.mean([np.ptp(one.intervals[self.metric]) for one in row]) for row in both)
        return float(np.hypot(*widths) / 2)
