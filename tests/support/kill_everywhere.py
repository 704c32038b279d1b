"""Train again and again, killed one moment later each time, until a training gets to its end.

    python kill_everywhere.py DATASET OUT [NAME=VALUE ...]

The moments are every opening, renaming and removal of a file in the run's folder, and the middle
of every save. Training N is left in OUT/N.
"""

import os
import signal
import sys
from itertools import count
from pathlib import Path

import torch._dynamo  # noqa: F401 (the optimiser would import it again in every child)

import lfsgg_core.models.pix2sg.model  # noqa: F401
from lfsgg_core.settings import parse_overrides
from lfsgg_core.suite.presets import load_preset
from lfsgg_core.training import checkpoints
from lfsgg_core.training.train import train


def train_until(last, data, folder, overrides):
    moments, save_file = count(), checkpoints.save_file

    def on_event(event, arguments):
        changes = event in ("open", "os.rename", "os.remove")
        if changes and str(arguments[0]).startswith(str(folder)) and next(moments) == last:
            os.kill(os.getpid(), signal.SIGKILL)

    def save_in_halves(tensors, path, metadata):
        save_file(tensors, path, metadata)
        if next(moments) == last:
            os.truncate(path, path.stat().st_size // 2)
            os.kill(os.getpid(), signal.SIGKILL)

    checkpoints.save_file = save_in_halves
    sys.addaudithook(on_event)
    preset = load_preset("smoke")
    train(preset.pix2sg.changed(overrides), preset.dataset(data), folder)


if __name__ == "__main__":
    data, out, *assignments = sys.argv[1:]
    for moment in count():
        if not (child := os.fork()):
            train_until(moment, data, Path(out, str(moment)), parse_overrides(assignments))
            os._exit(0)
        if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
            sys.exit(status)
