import json
import os
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from lfsgg_core import InputError
from lfsgg_core.training import checkpoints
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


def same_weights(one, other):
    one, other = load_file(one / WEIGHTS), load_file(other / WEIGHTS)
    return all(torch.equal(one[name], other[name]) for name in one)


@pytest.mark.parametrize(
    ("model", "more"),
    [
        ("pix2sg", {}),
        ("pix2sg", {"training.optimiser": "sgd", "training.keep_best": "R@20"}),
        ("hiermotif", {"training.accumulate": 2, "model.dynamic_batching": True}),
    ],
)
def test_two_steps_stop_resume_two_steps_equals_four(toy, recipe, tmp_path, model, more):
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


def test_a_full_disk_keeps_the_last_good_save(toy, recipe, tmp_path, monkeypatch):
    def fill_disk(history):
        def fail(tensors, path, metadata):
            path.write_bytes(b"half a file")
            raise OSError("No space left on device")

        if history[-1].step == 2:
            monkeypatch.setattr(checkpoints, "save_file", fail)

    with pytest.raises(OSError, match=r"No space left.*last good save is kept"):
        train(recipe(FOUR_STEPS), toy, tmp_path / "run", on_point=fill_disk)
    monkeypatch.undo()
    assert {path.name for path in (tmp_path / "run").iterdir()} == {RECORD, CHECKPOINT}
    resumed = train(recipe(FOUR_STEPS), toy, tmp_path / "run")
    assert same_weights(resumed.folder, train(recipe(FOUR_STEPS), toy, tmp_path / "whole").folder)


def test_a_loss_that_is_not_finite_stops_before_anything_is_saved(toy, recipe, tmp_path):
    wild = recipe({"training.learning_rate": 1e30, "training.warmup": 0})
    with pytest.raises(InputError, match="not finite"):
        train(wild, toy, tmp_path / "run")
    assert [path.name for path in (tmp_path / "run").iterdir()] == [RECORD]


def test_patience_stops_early(toy, recipe, tmp_path):
    stuck = {"learning_rate": 0, "epochs": 4, "validations": 4, "keep_best": "F1", "patience": 1}
    overrides = {f"training.{name}": value for name, value in stuck.items()}
    run = train(recipe(overrides | {"model.decoding.min_score": 1}), toy, tmp_path / "run")
    assert run.record.history[-1].epoch == 2


def test_a_finished_run_is_reused_and_replaced_only_when_asked(toy, recipe, tmp_path):
    out = tmp_path / "run"
    train(recipe(), toy, out)
    first = (out / WEIGHTS).read_bytes()
    train(recipe(), toy, out, on_point=lambda _: pytest.fail("trained again"))
    with pytest.raises(InputError, match="differs in seed"):
        train(recipe(), toy, out, seed=1)
    with pytest.raises(InputError, match="differs in data"):
        train(recipe(), toy[1:], out)
    with pytest.raises(InputError, match="timm backbone"):
        train(recipe({"model.backbone.name": "no-such-net"}), toy, out, overwrite=True)
    assert (out / WEIGHTS).read_bytes() == first
    assert load_run(out).record.seed == 0
    train(recipe(), toy, out, seed=1, overwrite=True)
    assert (out / WEIGHTS).read_bytes() != first


def test_a_folder_that_is_not_ours_is_never_written_to(toy, recipe, tmp_path):
    with pytest.raises(InputError, match="not a saved run"):
        train(recipe(), toy, tmp_path, overwrite=True)


def test_all_bad_photos_are_listed_before_training(toy, recipe, tmp_path):
    toy[0].images[0].write_bytes(b"")
    toy[1].images[0].unlink()
    with pytest.raises(InputError, match=r"(?s)train-00000.*empty.*train-00001.*missing"):
        train(recipe(), toy, tmp_path / "run")


def test_a_newer_or_damaged_run_gets_a_message(toy, recipe, tmp_path):
    out = train(recipe(), toy, tmp_path / "run").folder
    (out / WEIGHTS).write_bytes((out / WEIGHTS).read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged"):
        load_run(out).model_with({})
    (out / RECORD).write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="newer lfsgg"):
        load_run(out)


@pytest.mark.parametrize("model", ["pix2sg", pytest.param("hiermotif", marks=pytest.mark.slow)])
def test_two_processes_share_training_and_count_each_scene_once(toy, tmp_path, model):
    from lfsgg_core.training.prediction import predict

    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = ["-m", "lfsgg_core", "train", model, "--preset=smoke", f"--data={toy.source}"]
    options = [f"--out={tmp_path / 'run'}", "-p", "training.validation_scenes=7"]
    if model == "hiermotif":
        options += ["-p", "model.dynamic_batching=true"]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    subprocess.run([*launch, *loopback, *command, *options], check=True, env=environment)

    last = json.loads((tmp_path / "run" / RECORD).read_text())["history"][-1]
    assert last["step"] == 2  # 24 scenes, 8 to each process
    trained, truths = load_run(tmp_path / "run").model, toy.split("val")[:7]
    assert last["validation"] == pytest.approx(trained.validate(truths, predict(trained, truths)))


@pytest.mark.parametrize(
    ("model", "setting"),
    [
        ("pix2sg", "model.decoding.method=ranked"),
        ("hiermotif", "model.refiner.share=0.5"),
        ("hiermotif", "model.network=paper"),
    ],
)
def test_mixed_precision_trains_and_validates(toy, tmp_path, model, setting):
    # In a process of its own, since Accelerate keeps one precision for a whole process.
    command = [sys.executable, "-m", "lfsgg_core", "train", model, "--preset=smoke"]
    options = ["--data", toy.source, "--out", tmp_path / "run", "-p", setting]
    subprocess.run([*command, *options, "-p", "training.precision=bf16"], check=True)
    assert load_run(tmp_path / "run").record.history[-1].validation["R@20"] > 0
