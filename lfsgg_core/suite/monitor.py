"""What a notebook shows while a model trains."""

import math
import os
import time
from collections.abc import Sequence

from lfsgg_core.suite.outputs import UNATTENDED, Status, exhibit_metadata
from lfsgg_core.suite.trainings import Training
from lfsgg_core.training.runs import Point, Run

_REDRAW_SECONDS = 3


class Monitor:
    """A line of status and, with `curves`, the curves so far."""

    def __init__(self, training: Training, curves: bool) -> None:
        self.training, self.curves = training, curves
        self.live = curves and UNATTENDED not in os.environ
        self.line, self.picture, self.drawn_at = Status(), Status(), -math.inf

    def wait(self) -> None:
        self.line.say(f"waiting for another process that is training {self.training.name}")

    def start(self) -> None:
        self._say("getting ready")

    def update(self, history: Sequence[Point]) -> None:
        last = history[-1]
        self._say(
            f"epoch {last.epoch:.1f}, step {last.step:,}, loss {sum(last.losses.values()):.3f}"
        )
        if self.live and time.monotonic() - self.drawn_at > _REDRAW_SECONDS:
            self.picture.show(self._plot(history, finished=False))
            self.drawn_at = time.monotonic()

    def finish(self, run: Run) -> None:
        self.line.clear()
        if self.curves:
            metadata = exhibit_metadata(f"{self.training.kind}-curves")
            self.picture.show(self._plot(run.record.history), metadata=metadata)

    def _say(self, progress: str) -> None:
        self.line.say(f"training {self.training.name} for {self.training.length}: {progress}")

    def _plot(self, history: Sequence[Point], finished: bool = True) -> object:
        from lfsgg_core.drawing.curves import training_curves

        return training_curves(
            {point.epoch: point.losses for point in history},
            {point.epoch: point.validation for point in history if point.validation},
            finished,
        )
