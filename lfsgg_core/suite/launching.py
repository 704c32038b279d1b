"""Training a study's main run in several processes, from a notebook, which has only one."""

import json
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from tempfile import TemporaryFile
from typing import Any

import msgspec

from lfsgg_core.errors import InputError
from lfsgg_core.training.runs import Point

# What the workers' own lines begin with, among all that the libraries print.
HISTORY, PROBLEM = "lfsgg-history ", "lfsgg-problem "

_LOOPBACK = ("--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1")


def launch(
    parameters: Mapping[str, Any],
    model: str,
    processes: int,
    on_point: Callable[[Sequence[Point]], None],
) -> None:
    """`parameters` are a study's, which each process makes again."""
    launcher = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={processes}"]
    command = [
        *launcher,
        *_LOOPBACK,
        "-m",
        "lfsgg_core.suite.worker",
        model,
        json.dumps(parameters),
    ]
    problem = ""
    with (
        TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as workers,
    ):
        try:
            for line in workers.stdout or ():
                if line.startswith(HISTORY):
                    on_point(msgspec.json.decode(line.removeprefix(HISTORY), type=list[Point]))
                elif line.startswith(PROBLEM):
                    problem = json.loads(line.removeprefix(PROBLEM))
        except BaseException:  # an interrupted cell must not leave them training
            workers.terminate()
            raise
        if workers.wait():
            log.seek(0)
            raise InputError(problem) if problem else RuntimeError(log.read())
