import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from lfsgg_core import SceneGraph
from lfsgg_core.training.batches import Batches
from lfsgg_core.training.loading import made_ahead
from lfsgg_core.training.pixels import Mirror
from lfsgg_core.training.runs import build_model


def test_a_mirror_swaps_sides_and_moves_boxes():
    graph = SceneGraph.from_triplets([("a", "on the left of", "b"), ("b", "on the right of", "a")])
    graph = replace(graph, boxes=np.array([[0, 0, 0.25, 1], [0.5, 0.1, 0.75, 0.2]]))
    mirrored = Mirror(graph.vocabulary)(graph)
    assert mirrored.triplets() == [("a", "on the right of", "b"), ("b", "on the left of", "a")]
    assert mirrored.boxes.tolist() == [[0.75, 0, 1, 1], [0.25, 0.1, 0.5, 0.2]]


@pytest.mark.parametrize(
    ("triplet", "possible"),
    [(("a", "on", "b"), True), (("a", "LeftOf", "b"), False), (("left hand", "on", "b"), False)],
)
def test_a_sided_label_without_its_opposite_rules_flips_out(triplet, possible):
    assert Mirror(SceneGraph.from_triplets([triplet]).vocabulary).possible == possible


def test_photo_depth_and_boxes_flip_together(toy, recipe):
    model = build_model(recipe(model="hiermotif"), toy.vocabulary, pretrained=False)
    batches = Batches(toy, model, flip=True)
    plain, mixed = batches[range(12), None], batches[range(12), 0]
    flips = [not torch.equal(a, b) for a, b in zip(plain.pixels, mixed.pixels, strict=True)]
    assert 0 < sum(flips) < 12
    for index, flipped in enumerate(flips):
        depth, boxes = plain.depth[index], plain.graphs[index].boxes
        assert torch.equal(mixed.depth[index], depth.flip(-1) if flipped else depth)
        lefts = 1 - boxes[:, 2] if flipped else boxes[:, 0]
        assert mixed.graphs[index].boxes[:, 0].tolist() == lefts.tolist()


def test_cached_features_are_never_stale(toy, recipe):
    def check(overrides, seed):
        torch.manual_seed(seed)
        settings = recipe({"model.backbone.frozen": 1} | overrides)
        model = build_model(settings, toy.vocabulary, pretrained=False).eval()
        cached = Batches(toy[:2], model, cached=True, flip=True)[[0, 1, 0, 1], 3]
        fresh = Batches(toy[:2], model, flip=True)[[0, 1, 0, 1], 3]
        assert cached.pixels is None
        maps = model.feature_maps(cached), model.feature_maps(fresh)
        torch.testing.assert_close(*maps, atol=1e-4, rtol=1e-3)

    check({}, seed=0)
    check({}, seed=1)
    check({"model.backbone.image_size": 64}, seed=0)
    shutil.copy2(toy[5].images[0], toy[0].images[0])
    check({}, seed=0)


def test_entries_that_go_missing_come_back_the_same(toy, recipe, tmp_path, monkeypatch):
    monkeypatch.setenv("LFSGG_CACHE", str(tmp_path / "cache"))
    model = build_model(recipe({"model.backbone.frozen": 1}), toy.vocabulary, pretrained=False)
    batches, key = Batches(toy, model, cached=True), (range(len(toy)), None)
    first = batches[key].features
    for entry in sorted(batches.features.folder.glob("*/*.npy"))[::3]:
        entry.unlink()
    assert Batches(toy, model, cached=True)[key].features.equal(first)
    shutil.rmtree(tmp_path / "cache")  # in the middle of training
    torch.testing.assert_close(batches[key].features, first)


def test_a_cache_that_cannot_fit_is_refused_at_once(toy, recipe, monkeypatch):
    model = build_model(recipe({"model.backbone.frozen": 1}), toy.vocabulary, pretrained=False)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(OSError, match=r"features need .* set LFSGG_CACHE"):
        Batches(toy, model, cached=True)


def test_threads_make_the_batches_that_one_thread_does(toy, recipe):
    model = build_model(recipe(model="hiermotif"), toy.vocabulary, pretrained=False)
    batches = Batches(toy, model, flip=True, recolour=True)
    keys = [(range(start, start + 5), start) for start in range(0, 35, 5)]
    threaded = made_ahead(batches._make, keys, torch.device("cuda"))
    for key, batch in zip(keys, threaded, strict=True):
        assert batch.pixels.equal(batches[key].pixels)
        assert not batch.pixels.equal(batches[key[0], None].pixels)
        assert batch.depth.equal(batches[key].depth)


def test_cached_midas_depth_is_what_the_network_gives(toy, recipe, small_dpt):
    settings = recipe({"model.depth": "midas"}, "hiermotif")
    model = build_model(settings, toy.vocabulary, pretrained=False).eval()
    model.depth.network.head.head[-2].bias.fill_(100)  # keeps the last ReLU open
    cached, fresh = (Batches(toy[:4], model, cached=on, flip=True)[range(4), 1] for on in (1, 0))
    assert cached.depth_pixels is fresh.depth is None
    assert cached.depth.std() > 0.1
    torch.testing.assert_close(cached.depth, model.look(fresh)[0].depth, atol=2e-3, rtol=0)
