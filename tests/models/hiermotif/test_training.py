"""HierMotif through the training loop and back from disk."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from lfsgg_core import evaluate, read_graphs
from lfsgg_core.datasets.toy import ToyWorld, write_toy_world
from lfsgg_core.errors import InputError
from lfsgg_core.models.prior import PairPrior
from lfsgg_core.suite.presets import load_preset
from lfsgg_core.training.prediction import predict
from lfsgg_core.training.recipes import HierMotifRecipe
from lfsgg_core.training.settings import TrainingSettings
from lfsgg_core.training.train import train

ONE_STEP = TrainingSettings(max_steps=1, batch_size=4, validations=1)
PAPER = {"network": "paper", "loss": "balanced", "dynamic_batching": True}
TABLE_ROWS = {
    "final": {},
    "no rel-hierarchy": {"head": "flat", "ranking.candidates": 1},
    "no ins-hierarchy": {"class_groups": False},
    "no depth map": {"depth": "off"},
    "union bbox": {"masking": "union"},
    "add tf-enc s0.2": {"refiner.share": 0.2},
    "add tf-enc s0.5": {"refiner.share": 0.5},
    "top 3 inst labels": {"detector.labels_per_box": 3},
    "top 1 inst label": {"detector.labels_per_box": 1},
    "bbox nms 0.7": {"detector.nms": 0.7},
    "bbox nms 0.3": {"detector.nms": 0.3},
}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    return read_graphs(write_toy_world(folder, ToyWorld(train=160, val=2, test=30, size=48)))


@pytest.fixture
def few(world):
    return world.select([0, 1, 2, 3, 160, 161, 162, 163])


@pytest.mark.parametrize("network", [{}, PAPER], ids=["compact", "paper"])
@pytest.mark.parametrize("row", TABLE_ROWS.values(), ids=TABLE_ROWS)
def test_each_row_of_the_ablations_trains_and_predicts(tiny_settings, few, tmp_path, network, row):
    settings = tiny_settings.changed(network | {"detector.labels_per_box": 2} | row)
    run = train(HierMotifRecipe(model=settings, training=ONE_STEP), few, tmp_path, progress=False)
    for mode in "predcls", "sgcls", "sgdet":
        predictions = predict(run.model, few.split("test"), mode)
        assert all(
            len(graph.relations) and np.isfinite(graph.scores).all() for graph in predictions
        )
        assert evaluate(few, predictions, "hiermotif-paper").images == 2


def test_a_short_training_beats_the_prior_and_takes_a_bare_photo(tiny_settings, world, tmp_path):
    settings = tiny_settings.changed({"width": 64, "dropout": 0, "prior": True})
    training = TrainingSettings(epochs=6, batch_size=8, learning_rate=1e-2, validations=1)
    run = train(HierMotifRecipe(model=settings, training=training), world, tmp_path, progress=False)
    test, prior = world.split("test"), PairPrior(world.split("train"))
    ours, theirs = (
        evaluate(test, predictions, "boxes", k=5).metrics["R@5"]
        for predictions in (predict(run.model, test), prior.predict(test))
    )
    assert ours > theirs + 0.1
    assert np.array_equal(run.model.predictor.statistics.counts.triplets, prior.counts.triplets)

    (graph,) = predict(run.model, read_graphs(test[0].images[0]))
    assert len(graph.relations)
    assert np.isfinite(graph.scores).all()


@pytest.mark.parametrize("network", [{"prior": True}, PAPER], ids=["compact", "paper"])
def test_it_trains_and_predicts_in_mixed_precision(tiny_model, random_batch, network):
    model, batch = tiny_model(network | {"refiner.share": 0.5}), random_batch(4, 3)
    with torch.no_grad():
        expected = model.predict(batch)[0].scores[:10]
    with torch.autocast("cpu", torch.bfloat16):
        with torch.no_grad():
            assert model.predict(batch)[0].scores[:10] == pytest.approx(expected, rel=0.1)
            assert len(model.predict(batch, "sgdet")[0].relations)
        torch.clear_autocast_cache()
        loss = sum(model.train()(model.updates([batch])[0][0]).values())
    loss.backward()
    assert all(w.grad.isfinite().all() for w in model.predictor.parameters())


def test_the_refiner_leaves_the_local_network_alone(tiny_model, random_batch):
    model = tiny_model({"refiner.share": 0.5}).train()
    ((update,),) = model.updates([random_batch(4, 3)])
    model(update)["refiner"].backward()
    moved = {name.split(".")[1] for name, w in model.named_parameters() if w.grad is not None}
    assert moved == {"refiner"}


def test_the_prior_does_not_show_a_training_scene_its_own_answer(tiny_model, random_batch):
    statistics, graph = tiny_model().predictor.statistics, random_batch(5, seed=1).graphs[0]
    labels = torch.from_numpy(graph.class_triplets()[:, [0, 2]])
    unseen = replace(graph, relations=graph.relations[:0])
    left_out, counted = (
        statistics.prior([scene], labels, torch.zeros(4).long())[range(4), graph.relations[:, 1]]
        for scene in (graph, unseen)
    )
    assert (left_out < counted - 0.1).all()


def test_depth_from_a_dataset_that_has_none_is_refused(tiny_model, few):
    with pytest.raises(InputError, match="no training scene has a depth map"):
        tiny_model().prepare(few.map(lambda graph: replace(graph, depth=None)))


@pytest.mark.slow
def test_the_papers_architecture_trains_for_a_step_and_predicts(world, tmp_path, monkeypatch):
    """DETR-ResNet-101 at 1024 pixels, DPT-Large and the full pair network, from random weights."""
    from transformers import DPTConfig, DPTForDepthEstimation

    from lfsgg_core.models.depth import DPT_LARGE

    monkeypatch.setenv("LFSGG_CACHE", str(tmp_path / "cache"))
    DPTForDepthEstimation(DPTConfig(**DPT_LARGE)).save_pretrained(tmp_path / "midas")
    recipe = load_preset("paper-vg150").hiermotif.changed(
        {
            "model.backbone.pretrained": False,
            "model.midas_checkpoint": str(tmp_path / "midas"),
            "model.detector.max_objects": 4,
            "training.max_steps": 1,
        }
    )
    scenes = world.select([0, 160]).map(
        lambda g: g.top(int(g.split == "train")).without_unrelated_objects()
    )
    run = train(recipe, scenes, tmp_path / "run", progress=False)
    assert sum(weight.numel() for weight in run.model.predictor.parameters()) > 276e6
    assert {"related", "unrelated", "groups", "predicates", "boxes"} < {
        *run.record.history[0].losses
    }
    given, found = predict(run.model, [world[0], scenes[1]], cached=True)
    assert len(given.relations)
    assert np.isfinite(given.scores).all()
    assert found.object_scores is not None
