"""A model against the frequency prior on a dataset's test split, as a mean over seeds.

    python -m benchmarks.accuracy pix2sg|hiermotif [DATASET] [--preset photos] [--seeds 3]

It trains once a seed, which takes minutes; `--runs DIR` keeps the runs for the next call. Figures
are percentages: location-free for Pix2SG, and for HierMotif under the `boxes` protocol at one
predicate a pair. In SGCls and SGDet the prior ranks the same detections as the model.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import numpy as np

from benchmarks.measuring import measure
from benchmarks.tables import duration, print_table
from lfsgg_core import Graphs, evaluate
from lfsgg_core.models.base import Mode, SceneGraphModel
from lfsgg_core.models.prior import LocationFreePrior, PairPrior
from lfsgg_core.settings import parse_overrides
from lfsgg_core.suite.presets import load_preset
from lfsgg_core.training.prediction import predict
from lfsgg_core.training.train import train

FIGURES = ("R@20", "R@50", "R@100", "mR@50")
TIMED_PHOTOS = 32


def contestants(model: SceneGraphModel, dataset: Graphs) -> Iterator[tuple[str, Graphs]]:
    training, test = dataset.split("train"), dataset.split("test")
    if model.name == "pix2sg":
        yield "Prior", LocationFreePrior(training).predict(test)
        yield "Pix2SG", predict(model, test, cached=True)
        return
    prior = PairPrior(training)
    for mode in get_args(Mode):
        ours = predict(model, test, mode, cached=True)
        yield f"Prior, {mode}", prior.predict(ours)
        yield f"HierMotif, {mode}", ours


def mean_and_range(seeds: Sequence[float]) -> str:
    spread = f" ({min(seeds):.1f} to {max(seeds):.1f})" if np.ptp(seeds) else ""
    return f"{np.mean(seeds):.1f}{spread}"


def print_speed(model: SceneGraphModel, photos: Graphs) -> None:
    mode: Mode | None = None if model.name == "pix2sg" else "sgdet"
    _, together = measure(lambda: predict(model, photos, mode))
    _, alone = measure(lambda: [predict(model, [photo], mode) for photo in photos])
    times = (duration(cost.wall / len(photos)) for cost in (together, alone))
    print("From a photo's file to its graph: {} in batches, {} one at a time.".format(*times))


def report(arguments: argparse.Namespace, runs: Path) -> None:
    preset = load_preset(arguments.preset, parse_overrides(arguments.parameters))
    dataset, recipe = preset.dataset(arguments.dataset), getattr(preset, arguments.model)
    protocol = "location-free" if arguments.model == "pix2sg" else "boxes"
    rows, seconds = defaultdict(list), []
    for seed in range(arguments.seeds):
        run = train(recipe, dataset, runs / f"{arguments.model}-{seed}", seed=seed, progress=False)
        seconds.append(run.record.seconds)
        for name, predictions in contestants(run.model, dataset):
            metrics = evaluate(dataset, predictions, protocol).metrics
            rows[name].append([100 * metrics[figure] for figure in FIGURES])
    print_table(
        ["Mean of the seeds (and range)", *FIGURES],
        ([name, *map(mean_and_range, zip(*seeds, strict=True))] for name, seeds in rows.items()),
    )
    print(f"\nTraining: {', '.join(map(duration, seconds))}.")
    print_speed(run.model, dataset.split("test")[:TIMED_PHOTOS])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", choices=["pix2sg", "hiermotif"])
    parser.add_argument("dataset", nargs="?", help="leave it out for a preset's toy world")
    parser.add_argument("--preset", default="photos")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--runs", type=Path)
    parser.add_argument("-p", dest="parameters", action="append", default=[], metavar="NAME=VALUE")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        report(arguments, arguments.runs or Path(scratch))


if __name__ == "__main__":
    main()
