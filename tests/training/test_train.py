from dataclasses import replace

import pytest

from lfsgg_core import InputError
from lfsgg_core.training.runs import RECORD, WEIGHTS, load_run
from lfsgg_core.training.train import train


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


def test_a_misspelt_figure_is_refused_before_training(toy, recipe, tmp_path):
    with pytest.raises(InputError, match="did you mean 'R@20'"):
        train(recipe({"training.keep_best": "R20"}), toy, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_validation_scene_without_boxes_is_refused_before_training(toy, recipe, tmp_path):
    scenes = toy.map(lambda scene: replace(scene, boxes=None) if scene.split == "val" else scene)
    with pytest.raises(InputError, match=r"val-00000.*has no box"):
        train(recipe(model="hiermotif"), scenes, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_second_training_is_kept_out_of_a_folder_in_use(toy, recipe, tmp_path):
    def intrude(history):
        with pytest.raises(InputError, match="another training is writing"):
            train(recipe(), toy, tmp_path / "run", seed=1, overwrite=True)

    assert train(recipe(), toy, tmp_path / "run", on_point=intrude).record.seed == 0


def test_weights_are_as_readable_as_any_other_file(toy, recipe, tmp_path):
    out = train(recipe(), toy, tmp_path / "run").folder
    assert (out / WEIGHTS).stat().st_mode == (out / RECORD).stat().st_mode


def test_all_bad_photos_are_listed_before_training(toy, recipe, tmp_path):
    train(recipe(), toy, tmp_path / "while-sound")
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


@pytest.mark.parametrize(
    ("model", "setting"),
    [
        ("pix2sg", {}),
        ("hiermotif", {"model.refiner.share": 0.5}),
        ("hiermotif", {"model.network": "paper"}),
    ],
)
def test_mixed_precision_trains_and_validates(toy, recipe, tmp_path, model, setting):
    mixed, full = (
        train(recipe(setting | {"training.precision": name}, model), toy, tmp_path / name)
        for name in ("bf16", "no")
    )
    ours, theirs = (run.record.history[-1] for run in (mixed, full))
    assert ours.losses != theirs.losses
    assert ours.losses == pytest.approx(theirs.losses, rel=0.1)
    assert ours.validation["R@20"] > 0
    assert (mixed.model.full_precision, full.model.full_precision) == (False, True)
