"""Two CPU processes, started as users start several GPUs."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from lfsgg_core import read_graphs
from lfsgg_core.training.prediction import predict
from lfsgg_core.training.runs import CHECKPOINT, load_run
from lfsgg_core.training.train import train

TORCHRUN = [sys.executable, "-m", "torch.distributed.run"]
ONE_MACHINE = [*TORCHRUN, "--nproc-per-node=2", "--rdzv-backend=c10d"]
ONE_MACHINE += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
# The paper's loss and steps, with no dropout or batch statistics to depend on how a batch is cut.
NO_CHANCE = {
    "model.network": "paper",
    "model.loss": "balanced",
    "model.dynamic_batching": True,
    "model.dropout": 0,
    "model.depth": "off",
    "model.detector.enabled": False,
    "model.backbone.frozen": 1,
    "training.optimiser": "sgd",
    "training.learning_rate": 0.01,
}
KILLED_AT_STEP_3 = """
import os, signal, sys
from lfsgg_core.cli import main
from lfsgg_core.training.loop import Loop

def step(loop, *arguments, real=Loop._step):
    if loop.progress.step == 2:
        os.kill(os.getpid(), signal.SIGKILL)
    real(loop, *arguments)

Loop._step = step
main()
"""


@pytest.fixture(autouse=True)
def one_thread_each(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def training(model, toy, *settings):
    return ["train", model, "--preset=smoke", f"--data={toy.source}", *(f"-p{s}" for s in settings)]


def check_validation(folder, truths):
    """The figures that the processes got together are those that one gets alone."""
    run = load_run(folder)
    alone = run.model.validate(truths, predict(run.model, truths))
    assert run.record.history[-1].validation == pytest.approx(alone)
    assert any(alone.values())


def test_torchrun_shares_training_validation_and_prediction(toy, tmp_path):
    lfsgg, out = [*ONE_MACHINE, "-m", "lfsgg_core"], tmp_path / "run"
    command = [*lfsgg, *training("pix2sg", toy, "training.validation_scenes=7"), f"--out={out}"]
    assert subprocess.check_output(command, text=True).count("trained in") == 1
    assert load_run(out).record.processes == 2
    check_validation(out, toy.split("val")[:7])

    # The second round of 33 scenes leaves one process nothing to do.
    scenes, file = toy[:33], tmp_path / "predicted.jsonl"
    for scene in scenes:
        (tmp_path / "photos").mkdir(exist_ok=True)
        (tmp_path / "photos" / scene.images[0].name).hardlink_to(scene.images[0])
    subprocess.run([*lfsgg, "predict", out, tmp_path / "photos", f"--out={file}"], check=True)
    alone = predict(load_run(out).model, read_graphs(tmp_path / "photos"))
    for shared, own in zip(read_graphs(file), alone, strict=True):
        assert shared.id == own.id
        assert shared.scores == pytest.approx(own.scores, rel=1e-3)


def test_accumulating_learns_what_a_whole_batch_does(toy, recipe, tmp_path):
    whole, divided, untrained = (
        train(recipe(NO_CHANCE | more, "hiermotif"), toy, tmp_path / str(index)).model.predictor
        for index, more in enumerate(
            [{}, {"training.accumulate": 3}, {"training.learning_rate": 0}]
        )
    )
    torch.testing.assert_close(divided.state_dict(), whole.state_dict())
    assert not torch.allclose(untrained.head.groups.weight, whole.head.groups.weight, atol=1e-3)


@pytest.mark.slow
def test_two_processes_of_accelerate_launch_learn_what_one_does(toy, recipe, tmp_path):
    launcher = [Path(sys.executable).with_name("accelerate"), "launch", "--multi_gpu"]
    launcher += ["--num_processes=2", f"--main_process_port={free_port()}", "-m", "lfsgg_core"]
    command = training("hiermotif", toy, *(f"{name}={value}" for name, value in NO_CHANCE.items()))
    subprocess.run([*launcher, *command, f"--out={tmp_path / 'shared'}"], check=True)
    shared = load_run(tmp_path / "shared")
    alone = train(recipe(NO_CHANCE, "hiermotif"), toy, tmp_path / "alone")
    assert shared.record.processes == 2
    torch.testing.assert_close(shared.model.state_dict(), alone.model.state_dict())
    check_validation(shared.folder, toy.split("val"))


@pytest.mark.slow
def test_two_machines_that_share_no_disk_resume_after_a_kill(toy, recipe, same_weights, tmp_path):
    overrides = {"training.epochs": 2, "training.validations": 3, "model.backbone.frozen": 1}
    command = training("pix2sg", toy, *(f"{name}={value}" for name, value in overrides.items()))
    (tmp_path / "killed.py").write_text(KILLED_AT_STEP_3)

    def on_both(program, out):
        launcher = [*TORCHRUN, "--nnodes=2", "--master-addr=127.0.0.1"]
        launcher += [f"--master-port={free_port()}"]
        machines = []
        for rank in "01":
            (disk := tmp_path / rank).mkdir(exist_ok=True)
            arguments = [*launcher, f"--node-rank={rank}", *program, *command, f"--out={out}"]
            environment = os.environ | {"LFSGG_CACHE": str(disk / "cache")}
            machines.append(subprocess.Popen(arguments, cwd=disk, env=environment))
        return [machine.wait() for machine in machines]

    assert on_both(["-m", "lfsgg_core"], "whole") == [0, 0]
    assert 0 not in on_both([tmp_path / "killed.py"], "broken")
    assert (tmp_path / "0" / "broken" / CHECKPOINT).exists()
    fewer, steps = shutil.copytree(tmp_path / "0" / "broken", tmp_path / "fewer"), []
    train(recipe(overrides), toy, fewer, on_point=lambda history: steps.append(history[-1].step))
    assert steps == [3, 4, 5, 6]
    assert on_both(["-m", "lfsgg_core"], "broken") == [0, 0]
    assert same_weights(tmp_path / "0" / "whole", tmp_path / "0" / "broken")
    assert [path.name for path in (tmp_path / "1").iterdir()] == ["cache"]
