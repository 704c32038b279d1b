import os
import subprocess
import sys
from importlib.util import find_spec
from unittest.mock import Mock

import pytest
import torch

from lfsgg_core import InputError
from lfsgg_core.training import checkpoints, loop
from lfsgg_core.training.runs import CHECKPOINT, RECORD, WEIGHTS, load_run
from lfsgg_core.training.train import train

FOUR_STEPS = {
    "training.epochs": 2,
    "training.max_steps": 4,
    "training.validations": 2,
    "training.flip": True,
    "training.recolour": True,
}


def stop_at(step):
    def on_point(history):
        if history[-1].step == step:
            raise KeyboardInterrupt

    return on_point


@pytest.mark.parametrize(
    ("model", "more"),
    [
        ("pix2sg", {}),
        ("pix2sg", {"training.optimiser": "sgd", "training.keep_best": "R@20"}),
        ("hiermotif", {"training.accumulate": 2, "model.dynamic_batching": True}),
    ],
)
def test_two_steps_stop_resume_two_steps_equals_four(
    toy, recipe, same_weights, tmp_path, model, more
):
    settings = recipe(FOUR_STEPS | more, model)
    whole = train(settings, toy, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(settings, toy, tmp_path / "broken", on_point=stop_at(3))
    with pytest.raises(InputError, match="has not finished"):
        load_run(tmp_path / "broken")
    steps = []
    resumed = train(settings, toy, tmp_path / "broken", on_point=lambda h: steps.append(h[-1].step))
    assert steps == [3, 4]
    assert same_weights(whole.folder, resumed.folder)
    assert [p.losses for p in resumed.record.history] == [p.losses for p in whole.record.history]


def test_a_full_disk_keeps_the_last_good_save(toy, recipe, same_weights, tmp_path, monkeypatch):
    def fill_disk(history):
        def fail(tensors, path, metadata):
            path.write_bytes(b"half a file")
            raise OSError("No space left on device")

        if history[-1].step == 2:
            monkeypatch.setattr(checkpoints, "save_file", fail)

    with pytest.raises(OSError, match=r"No space left.*last good save is kept"):
        train(recipe(FOUR_STEPS), toy, tmp_path / "run", on_point=fill_disk)
    monkeypatch.undo()
    assert {path.name for path in (tmp_path / "run").iterdir()} == {".lock", RECORD, CHECKPOINT}
    resumed = train(recipe(FOUR_STEPS), toy, tmp_path / "run")
    assert same_weights(resumed.folder, train(recipe(FOUR_STEPS), toy, tmp_path / "whole").folder)


def test_a_loss_that_is_not_finite_stops_before_anything_is_saved(toy, recipe, tmp_path):
    wild = recipe({"training.learning_rate": 1e30, "training.warmup": 0})
    with pytest.raises(InputError, match="not finite"):
        train(wild, toy, tmp_path / "run")
    assert {path.name for path in (tmp_path / "run").iterdir()} == {".lock", RECORD}


def test_a_late_loss_that_is_not_finite_keeps_the_last_good_save(
    toy, recipe, same_weights, tmp_path, monkeypatch
):
    settings, out = recipe(FOUR_STEPS), tmp_path / "run"
    with monkeypatch.context() as patch:
        rate = loop._rate
        patch.setattr(loop, "_rate", lambda s, step, n: rate(s, step, n) if step < 2 else 1e40)
        with pytest.raises(InputError, match="not finite by step 3"):
            train(settings, toy, out)
    assert same_weights(
        train(settings, toy, out).folder, train(settings, toy, tmp_path / "b").folder
    )


def test_a_full_gpu_names_the_setting_that_helps(toy, recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(loop.Loop, "_step", Mock(side_effect=torch.OutOfMemoryError))
    with pytest.raises(InputError, match=r"out of memory.*training\.accumulate"):
        train(recipe(), toy, tmp_path / "run")


def test_amending_goes_on_from_the_last_save_and_is_recorded(toy, recipe, tmp_path):
    out, frozen = tmp_path / "run", recipe(FOUR_STEPS | {"training.learning_rate": 0})
    with pytest.raises(KeyboardInterrupt):
        train(recipe(FOUR_STEPS), toy, out, on_point=stop_at(3))
    saved = checkpoints.read_checkpoint(out / CHECKPOINT).model["network.project.weight"]
    with pytest.raises(InputError, match=r"differs in training\.learning_rate.*--amend"):
        train(frozen, toy, out)
    with pytest.raises(InputError, match="cannot change seed"):
        train(recipe(FOUR_STEPS), toy, out, seed=1, amend=True)
    run = train(frozen, toy, out, amend=True)
    assert run.model.network.project.weight.cpu().equal(saved)
    assert run.record.amended == ["training.learning_rate was 0.001 until step 2"]


def test_a_long_stretch_between_validations_is_saved_too(toy, recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_SAVE_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train(recipe(FOUR_STEPS), toy, tmp_path / "run", on_point=stop_at(1))
    assert checkpoints.read_progress(tmp_path / "run" / CHECKPOINT).step == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")
def test_a_run_killed_at_any_moment_resumes_to_the_same_weights(
    toy, recipe, same_weights, tmp_path
):
    overrides = FOUR_STEPS | {"training.keep_best": "R@20", "training.validation_scenes": 1}
    script = [sys.executable, find_spec("kill_everywhere").origin, toy.source, tmp_path / "runs"]
    subprocess.run([*script, *(f"{name}={value}" for name, value in overrides.items())], check=True)
    *killed, whole = sorted((tmp_path / "runs").iterdir(), key=lambda folder: int(folder.name))

    def left(folder):
        return {path.name.split("-")[-1] for path in folder.glob(".partial-*")}

    assert set().union(*map(left, killed)) == {RECORD, CHECKPOINT, WEIGHTS}
    for folder in killed:
        train(recipe(overrides), toy, folder)
        assert same_weights(folder, whole), folder.name
        assert {path.name for path in folder.iterdir()} == {".lock", RECORD, WEIGHTS}
