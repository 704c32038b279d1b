"""HierMotif against the frequency prior on a dataset's test split, as a mean over seeds.

    python benchmarks/hiermotif_accuracy.py [DATASET] [--preset photos] [--seeds 3] [--runs DIR]

It trains once a seed, which takes minutes; `--runs` keeps the runs for the next call. Figures are
percentages under the `boxes` protocol at one predicate a pair. In SGCls and SGDet the prior ranks
the same detections as the model.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from lfsgg_core import evaluate
from lfsgg_core.models.prior import PairPrior
from lfsgg_core.settings import parse_overrides
from lfsgg_core.suite.presets import load_preset
from lfsgg_core.training.prediction import predict
from lfsgg_core.training.train import train

FIGURES = ("R@5", "R@20", "R@50", "R@100", "mR@50")
TASKS = {"predcls": "PredCls", "sgcls": "SGCls", "sgdet": "SGDet"}
TIMED_PHOTOS = 16


def report(arguments: argparse.Namespace, runs: Path) -> None:
    preset = load_preset(arguments.preset, parse_overrides(arguments.parameters))
    dataset = preset.dataset(arguments.dataset)
    test, prior = dataset.split("test"), PairPrior(dataset.split("train"))
    rows, seconds = defaultdict(list), []
    for seed in range(arguments.seeds):
        run = train(preset.hiermotif, dataset, runs / f"seed-{seed}", seed=seed, progress=False)
        seconds.append(run.record.seconds)
        for mode, task in TASKS.items():
            ours = predict(run.model, test, mode, cached=True)
            for name, predictions in ("frequency prior", prior.predict(ours)), ("HierMotif", ours):
                metrics = evaluate(dataset, predictions, "boxes", k=(5, 20, 50, 100)).metrics
                rows[task, name].append([100 * metrics[figure] for figure in FIGURES])

    print(f"| Task | Model | {' | '.join(FIGURES)} |\n|---|---|{'---:|' * len(FIGURES)}")
    for (task, name), seeds in rows.items():
        cells = [
            f"{np.mean(own):.1f}" + (f" ({min(own):.1f} to {max(own):.1f})" if np.ptp(own) else "")
            for own in zip(*seeds, strict=True)
        ]
        print(f"| {task} | {name} | {' | '.join(cells)} |")

    photos, start, cpu_start = test[:TIMED_PHOTOS], time.perf_counter(), time.process_time()
    for photo in photos:
        predict(run.model, [photo], "sgdet")
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    print(f"\nMean of {arguments.seeds} seeds (and range). Longest training: {max(seconds):.0f} s.")
    print(
        f"SGDet from the file, one photo at a time: {wall / len(photos):.3f} s a photo "
        f"({cpu / len(photos):.3f} s of CPU)."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dataset", nargs="?", help="leave it out for a preset's toy world")
    parser.add_argument("--preset", default="photos")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--runs", type=Path)
    parser.add_argument("-p", dest="parameters", action="append", default=[], metavar="NAME=VALUE")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        report(arguments, arguments.runs or Path(scratch))


if __name__ == "__main__":
    main()
