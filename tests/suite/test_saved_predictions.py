import shutil

import pytest

from lfsgg_core import read_graphs
from lfsgg_core.suite import saved_predictions
from lfsgg_core.suite.saved_predictions import predicted
from lfsgg_core.suite.study import Study
from lfsgg_core.training import prediction
from lfsgg_core.training.runs import load_run


@pytest.fixture
def run(smoke_report, tmp_path):
    trained, skipped = smoke_report / "runs/smoke-hiermotif", shutil.ignore_patterns("predictions")
    return load_run(shutil.copytree(trained, tmp_path / "run", ignore=skipped))


def test_an_interrupted_prediction_goes_on_from_its_last_piece(run, monkeypatch):
    scenes, stream, asked = Study("smoke").test, prediction.stream_predictions, []
    expected = prediction.predict(run.model, scenes, "predcls")

    def interrupted_once(model, piece, *arguments, **options):
        asked.append(scenes.positions[piece.ids[0]])
        if len(asked) == 3:
            raise KeyboardInterrupt
        return stream(model, piece, *arguments, **options)

    monkeypatch.setattr(saved_predictions, "_PIECE", 3)
    monkeypatch.setattr(prediction, "stream_predictions", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        predicted(run, scenes, "predcls")
    for _ in range(2):
        graphs = predicted(run, scenes, "predcls")
    assert asked == [0, 3, 6, 6]
    assert list(graphs.ids) == list(scenes.ids)
    for graph, whole in zip(graphs, expected, strict=True):
        assert graph.scores == pytest.approx(whole.scores, rel=1e-3)
    assert [path.suffix for path in (run.folder / "predictions").iterdir()] == [".jsonl"]


def test_saved_predictions_follow_a_dataset_that_has_moved(run, tmp_path):
    folder = shutil.copytree(Study("smoke").test[0].images[0].parents[1], tmp_path / "data")
    predicted(run, read_graphs(folder / "graphs.jsonl")[:2], "predcls")
    moved = read_graphs(folder.rename(tmp_path / "moved") / "graphs.jsonl")[:2]
    assert [graph.images for graph in predicted(run, moved, "predcls")] == [s.images for s in moved]
    assert len(list((run.folder / "predictions").iterdir())) == 1
