"""The CUDA path: on a mock, or with ACCELERATE_USE_CPU=0 on a real GPU."""

import os
from contextlib import nullcontext

import pytest
import torch
from mock_cuda import CUDA, mock_cuda

from lfsgg_core.models import cuda_graphs
from lfsgg_core.training.prediction import predict
from lfsgg_core.training.runs import load_run
from lfsgg_core.training.train import train

REAL = os.environ["ACCELERATE_USE_CPU"] == "0"
gpu = nullcontext if REAL else mock_cuda
only_on_the_mock = pytest.mark.skipif(REAL, reason="it looks inside the mock")

PAPER = {"model.network": "paper", "model.dynamic_batching": True, "model.loss": "balanced"}
RECIPES = [
    ("pix2sg", {}),
    ("pix2sg", {"model.decoding.method": "nucleus", "model.decoding.stop": False}),
    ("pix2sg", {"model.backbone.frozen": 1, "model.filler": True, "training.keep_best": "F1"}),
    ("hiermotif", {"model.refiner.share": 0.3, "model.prior": True, "training.flip": True}),
    ("hiermotif", PAPER | {"model.masking": "union", "training.optimiser": "sgd"}),
]
MODES = {"pix2sg": [None], "hiermotif": ["predcls", "sgcls", "sgdet"]}


@pytest.mark.parametrize(("model", "overrides"), RECIPES)
def test_a_run_trained_on_a_gpu_predicts_the_same_on_a_cpu(toy, recipe, tmp_path, model, overrides):
    def predictions(trained):
        scenes, trained.full_precision = toy.split("test"), True
        return [g for mode in MODES[model] for g in predict(trained, scenes, mode)]

    with gpu(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        run = train(recipe(overrides, model), toy, tmp_path / "run")
        assert run.model.device == CUDA
        assert run.record.device != "cpu"
        on_gpu = predictions(run.model)
    on_cpu = predictions(load_run(run.folder).model.cpu())
    for there, here in zip(on_gpu, on_cpu, strict=True):
        assert there.scores[:5] == pytest.approx(here.scores[:5], rel=1e-2)


@pytest.mark.parametrize("method", ["greedy", "nucleus", "ranked"])
@pytest.mark.parametrize("stop", [False, True])
def test_a_replayed_decoder_writes_what_a_stepped_one_does(toy, recipe, tmp_path, method, stop):
    decoding = {"method": method, "stop": stop, "relations": 40, "sample_length": 40}
    changes = {f"decoding.{name}": value for name, value in decoding.items()}
    with gpu():
        run = train(
            recipe({"training.learning_rate": 0.05, "training.precision": "no"}),
            toy,
            tmp_path / "run",
        )
        replayed, stepped = (
            predict(run.model_with(changes | {"decoding.cuda_graph": on}), toy[:3])
            for on in (True, False)
        )
    for one, other in zip(replayed, stepped, strict=True):
        assert one.triplets() == other.triplets()
        assert one.scores == pytest.approx(other.scores, rel=1e-3)


@only_on_the_mock
def test_a_longer_sequence_waits_no_more_often_for_the_device(toy, recipe, tmp_path):
    run, counts = train(recipe(), toy, tmp_path / "run"), []
    for relations in (4, 70):
        changes = {"method": "nucleus", "stop": False, "relations": relations}
        with mock_cuda() as device:
            model = run.model_with({f"decoding.{name}": value for name, value in changes.items()})
            assert len(predict(model, toy[:2])[0].relations) == relations
        counts.append((device.waits, device.replays))
    (few_waits, few_replays), (more_waits, more_replays) = counts
    assert more_waits == few_waits
    assert (few_replays, more_replays) == (4 - 1, 70 - 3)  # each recording follows one real step


@only_on_the_mock
def test_the_mock_refuses_what_cuda_would():
    with mock_cuda():
        ones, calls = torch.ones(2, device=CUDA), []
        with pytest.raises(RuntimeError, match="same device"):
            ones + torch.ones(2)
        with pytest.raises(TypeError, match="NumPy"):
            (ones + 1).numpy()
        with pytest.raises(RuntimeError, match="capturing"):
            cuda_graphs.repeat(lambda: ones.sum().item(), 3, CUDA)
        cuda_graphs.repeat(lambda: calls.append(ones.mul_(2)), 5, CUDA)
        assert (ones.tolist(), len(calls)) == ([32, 32], 2)
