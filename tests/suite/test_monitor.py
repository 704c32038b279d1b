from types import SimpleNamespace

import pytest

from lfsgg_core.drawing.figure import Plot
from lfsgg_core.suite import monitor, outputs
from lfsgg_core.suite.study import Study
from lfsgg_core.training.runs import Point

HISTORY = [Point(1, 0.5, 1, {"tokens": 3}), Point(2, 1, 2, {"tokens": 2}, {"F1": 0.5})]


@pytest.fixture
def cell(monkeypatch):
    """The outputs that a notebook's cell would hold."""
    shown = {}

    class Handle:
        def display(self, item, **_):
            shown[self] = item

        update = display

    monkeypatch.setattr(outputs, "DisplayHandle", Handle)
    monkeypatch.setattr(monitor, "_REDRAW_SECONDS", -1)
    return shown.values()


@pytest.mark.parametrize("unattended", [False, True])
def test_outputs_are_rewritten_and_curves_grow_only_if_watched(cell, monkeypatch, unattended):
    if unattended:
        monkeypatch.setenv(outputs.UNATTENDED, "1")
    watcher = monitor.Monitor(Study("smoke").training("pix2sg"), curves=True)
    for count in (1, 2):
        watcher.update(HISTORY[:count])
        line, *plots = cell
        assert f"Pix2SG for 1 epoch on 24 scenes: epoch {count / 2}, step {count}" in line.text
        drawn = [len(plot.axes[0].lines[0].get_xdata()) for plot in plots]
        assert drawn == ([] if unattended else [count])
    watcher.finish(SimpleNamespace(record=SimpleNamespace(history=HISTORY)))
    line, plot = cell
    assert line == {"text/plain": ""}
    assert isinstance(plot, Plot)
