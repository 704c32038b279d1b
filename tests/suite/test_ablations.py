import numpy as np
import pytest
from scipy import stats

from lfsgg_core import Graphs, SceneGraph
from lfsgg_core.metrics import Evaluation
from lfsgg_core.suite import branching, tables, variants
from lfsgg_core.suite.ablations import Ablation
from lfsgg_core.suite.saved_predictions import with_shuffled_photos
from lfsgg_core.suite.study import Study


def scored(recalls):
    recalls = np.array(recalls, dtype=float)
    return Evaluation(
        protocol="boxes",
        split="test",
        ids=list(map(str, range(len(recalls)))),
        settings={"k": [5]},
        metrics={"R@5": float(recalls.mean())},
        per_image={"R@5": recalls},
    )


def test_noise_from_seeds_alone_is_students_interval():
    base, other = [0.50, 0.54, 0.47], [0.61, 0.58, 0.66]
    rows = {"base": [scored([x] * 4) for x in base], "other": [scored([x] * 4) for x in other]}
    value, noise = Ablation(rows, "R@5").differences()["other"]
    assert (value - noise, value + noise) == pytest.approx(
        stats.ttest_ind(other, base).confidence_interval()
    )


def test_rows_that_do_not_differ_are_seldom_called_different_and_a_real_gap_is_found():
    random = np.random.default_rng(0)

    def verdict(gap):
        difficulty = random.uniform(0.2, 0.7, 100)
        rows = {
            name: [
                scored(random.random(100) < difficulty + lift + random.normal(0, 0.02))
                for _ in range(2)
            ]
            for name, lift in {"base": 0, "other": gap, "third": 0, "fourth": 0}.items()
        }
        return Ablation(rows, "R@5").differences()["other"].clear

    assert np.mean([verdict(0) for _ in range(200)]) <= 0.05
    assert np.mean([verdict(0.3) for _ in range(50)]) >= 0.9


def test_the_table_shows_spread_verdicts_and_skipped_rows():
    rows = {
        "base": [scored([0.4] * 3), scored([0.6] * 3)],
        "same": [scored([0.5] * 3), scored([0.54] * 3)],
    }
    ablation = Ablation(rows, "R@5").noting_skipped({"base": {}, "depth": "depth is off"})
    base, same, depth = ablation.table("R@K").text_rows()
    assert base == ["base", "50.0 ± 14.1", ""]
    assert same[2].startswith("+2.0 ± ")
    assert same[2].endswith("within noise")
    assert depth == ["depth", "", "skipped: depth is off"]
    assert "Within noise of it: “same”" in ablation.summary()


@pytest.mark.parametrize("model", ["pix2sg", "hiermotif"])
def test_each_row_differs_from_the_first_in_one_setting(model):
    study = Study("smoke", overrides={"suite.seeds": 2, "seed": 5})
    planned = variants.trainings(study, model, getattr(variants, f"{model}_training")(study))
    first, *others = (seeds[0].recipe.flat().items() for seeds in planned.values())
    assert [len(other - first) for other in others] == [1] * len(others)
    assert {tuple(one.seed for one in seeds) for seeds in planned.values()} == {(5, 6)}


def test_where_depth_is_off_its_row_is_skipped():
    study = Study("smoke", overrides={"hiermotif.model.depth": "off"})
    rows = variants.hiermotif_training(study)
    assert rows["No depth map"] == "depth is off in this run"
    assert "No depth map" not in variants.trainings(study, "hiermotif", rows)


def test_shuffling_leaves_no_scene_with_its_own_photo():
    scenes = Study("smoke").test
    shuffled = with_shuffled_photos(scenes)
    assert [scene.id for scene in shuffled] == list(scenes.ids)
    assert sorted(scene.images for scene in shuffled) == sorted(scene.images for scene in scenes)
    assert all(a.images != b.images for a, b in zip(scenes, shuffled, strict=True))


def test_the_sweep_shows_what_algorithm_1_misses_and_counts_a_missing_prediction():
    men = [("man#1", "wearing", "hat"), ("man#1", "holding", "cup"), ("man#2", "riding", "horse")]
    truths = Graphs.of(SceneGraph.from_triplets(men, id=name) for name in ("1.jpg", "2.jpg"))
    predictions = Graphs.of([SceneGraph.from_triplets([("man", "riding", "horse")], id="1")])
    sweep = branching.sweep(truths, predictions, 20, (1, 5))
    assert {factor: recall for factor, (recall, _) in sweep.items()} == {1: 0, 5: 0, None: 1 / 6}


def test_the_effort_is_42_seconds_an_object():
    study = Study("smoke")
    (row,) = tables.effort_table(study).rows.values()
    assert row["boxes"] == sum(own["objects"] for own in tables.split_table(study).rows.values())
    assert float(row["hours"]) == pytest.approx(row["boxes"] * 42 / 3600, abs=0.05)
