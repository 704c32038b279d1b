"""What a notebook shows while a model trains."""

import math
import os
import time
from collections.abc import Sequence

from IPython.display import DisplayHandle

from lfsgg_core.suite.outputs import KEY, UNATTENDED, Note, exhibit_metadata
from lfsgg_core.training.runs import Point, Run

_REDRAW_SECONDS = 3


class Monitor:
    """One output that is rewritten: a line of status or, with `curves`, the curves so far."""

    def __init__(self, name: str, curves: bool) -> None:
        self.name, self.curves = name, curves
        self.live = curves and UNATTENDED not in os.environ
        self.handle, self.shown, self.drawn_at = DisplayHandle(), False, -math.inf

    def start(self) -> None:
        self._status(f"training {self.name}")

    def update(self, history: Sequence[Point]) -> None:
        if not self.live:
            step, loss = history[-1].step, sum(history[-1].losses.values())
            self._status(f"training {self.name}: step {step:,}, loss {loss:.3f}")
        elif time.monotonic() - self.drawn_at > _REDRAW_SECONDS:
            self._show(self._plot(history))
            self.drawn_at = time.monotonic()

    def finish(self, run: Run) -> None:
        if self.curves:
            key = f"{run.record.recipe.flat()['kind']}-curves"
            self._show(self._plot(run.record.history), metadata=exhibit_metadata(key))
        elif self.shown:
            self._show({"text/plain": ""}, raw=True, metadata={KEY: {"status": ""}})

    def _plot(self, history: Sequence[Point]) -> object:
        from lfsgg_core.drawing.curves import training_curves

        return training_curves(
            {point.epoch: point.losses for point in history},
            {point.epoch: point.validation for point in history if point.validation},
        )

    def _status(self, text: str) -> None:
        self._show(Note(text), metadata={KEY: {"status": text}})

    def _show(self, item: object, **options: object) -> None:
        (self.handle.update if self.shown else self.handle.display)(item, **options)
        self.shown = True
