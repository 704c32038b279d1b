"""`stored/format-N` holds runs as that format was first saved, and what they then predicted."""

from pathlib import Path

import pytest

from lfsgg_core import read_graphs
from lfsgg_core.training.prediction import predict
from lfsgg_core.training.runs import FORMAT_VERSION, load_run

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("model", ["pix2sg", "hiermotif"])
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_run_opens_and_predicts_what_it_did(version, model):
    folder = STORED / f"format-{version}" / model
    run, (then,) = load_run(folder), read_graphs(folder / "predicted.jsonl")
    (now,) = predict(run.model, read_graphs(STORED / "test-00000.jpg"))
    assert len(run.record.history) == 12
    assert now.scores == pytest.approx(then.scores, rel=1e-2)
    assert now.triplets()[:2] == then.triplets()[:2]
