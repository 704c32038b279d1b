"""Pix2SG's location-free recall on a dataset's test split, over seeds, beside the prior.

python benchmarks/pix2sg_accuracy.py DATASET [--preset photos] [--seeds 3]
"""

import argparse
import tempfile

import numpy as np

from lfsgg_core import evaluate
from lfsgg_core.models.prior import LocationFreePrior
from lfsgg_core.suite.presets import load_preset
from lfsgg_core.training.prediction import predict
from lfsgg_core.training.train import train

FIGURES = ("R@20", "R@50", "R@100")


def row(name, figures, seconds=""):
    print(f"| {name} | " + " | ".join(f"{100 * x:.1f}" for x in figures) + f" | {seconds} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    parser.add_argument("--preset", default="photos")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    preset = load_preset(arguments.preset)
    dataset = preset.dataset(arguments.data)
    test = dataset.split("test")

    def score(predictions):
        metrics = evaluate(dataset, predictions).metrics
        return [metrics[name] for name in FIGURES]

    print(f"| | {' | '.join(FIGURES)} | Training, s |\n|---|---|---|---|---|")
    row("Prior", score(LocationFreePrior(dataset.split("train")).predict(test)))
    results = []
    for seed in range(arguments.seeds):
        with tempfile.TemporaryDirectory() as folder:
            run = train(preset.pix2sg, dataset, folder, seed=seed, progress=False)
            results.append(score(predict(run.model, test, cached=True)))
        row(f"Seed {seed}", results[-1], f"{run.record.seconds:.0f}")
    row("Mean", np.mean(results, axis=0))
