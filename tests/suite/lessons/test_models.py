"""The lessons show what the models really compute, and their diagrams can be read."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from legibility import assert_legible, texts_of

from lfsgg_core import SceneGraph
from lfsgg_core.errors import InputError
from lfsgg_core.suite import lessons
from lfsgg_core.suite.presets import load_preset
from lfsgg_core.training.prediction import predict
from lfsgg_core.training.train import train


@pytest.fixture(scope="module")
def preset():
    return load_preset("smoke", {"toy.views": 2, "pix2sg.model.views": 2})


@pytest.fixture(scope="module")
def scenes(preset):
    return preset.dataset(None)


@pytest.fixture(scope="module")
def scene(scenes):
    return lessons.teaching_scene(scenes, views=2)


@pytest.fixture(scope="module")
def pix2sg(preset, scenes, tmp_path_factory):
    return train(preset.pix2sg, scenes, tmp_path_factory.mktemp("run"), progress=False)


@pytest.fixture(scope="module")
def hiermotif(preset, scenes, tmp_path_factory):
    return train(preset.hiermotif, scenes, tmp_path_factory.mktemp("run"), progress=False).model


@pytest.mark.parametrize("stop", [False, True])
def test_decoding_replays_the_models_own_predictions(pix2sg, scene, stop):
    view = lessons.decoding(pix2sg.model_with({"decoding.stop": stop}), scene, relations=4)
    assert len(view.data["photos"]) == 2
    for written in view.data["decodings"]:
        changes = {"method": written["name"], "relations": 4, "stop": stop}
        model = pix2sg.model_with({f"decoding.{name}": value for name, value in changes.items()})
        triplets = predict(model, [scene])[0].triplets()
        expected = [
            token for s, p, o in triplets for token in (s.split("#")[0], o.split("#")[0], p)
        ]
        steps = written["steps"]
        tokens = [step["token"] for place, step in enumerate(steps) if place % 5 in (0, 2, 4)]
        assert tokens == expected + ["<end>"] * (len(triplets) < 4)
        assert len(written["parts"]) == len(written["verdicts"]) == len(triplets)
        for place, step in enumerate(steps):
            assert bool(step["nucleus"]) == (written["name"] == "nucleus" and place % 5 in (0, 2))
            assert step["rank"] < max(step["nucleus"], 1)


def test_a_model_that_ends_at_once_shows_its_one_step(pix2sg, scene):
    model = pix2sg.model_with({})
    with torch.no_grad():
        model.network.decoder.logits.bias[model.tokens.end] = 100
    for written in lessons.decoding(model, scene).data["decodings"]:
        assert [step["token"] for step in written["steps"]] == ["<end>"]
    assert "predicate" in texts_of(lessons.pix2sg_architecture(model, scene))


def test_the_sequence_numbers_instances_by_first_appearance(pix2sg):
    graph = SceneGraph.from_triplets([("cat#2", "on", "box"), ("cat#1", "next to", "cat#2")])
    texts = texts_of(lessons.graph_to_sequence(pix2sg.model, graph))
    names, ids = (texts[texts.index("<start>") + first :: 2][:12] for first in (0, 1))
    assert " ".join(names) == "<start> cat #1 box #1 on cat #2 cat #1 next to <end>"
    assert [pix2sg.model.tokens.names()[int(token)] for token in ids] == names


def test_a_pairs_factors_multiply_out_to_its_predicted_scores(hiermotif, scene):
    prediction = predict(hiermotif, [scene], "predcls")[0]
    scores = dict(zip(map(tuple, prediction.relations.tolist()), prediction.scores, strict=True))
    pairs = lessons.pairs(hiermotif, scene).data["pairs"]
    assert len(pairs) == len(scene.labels) * (len(scene.labels) - 1)
    for subject, object_, _, related, labelled, groups in pairs:
        assert set(labelled) <= {p for _, listed in groups for p, *_ in listed}
        for share, ((predicate, conditional, product), *_) in groups:
            assert related * share * conditional == pytest.approx(product, rel=3e-3)
            assert scores[subject, predicate, object_] == pytest.approx(product, rel=1e-3)


def test_diagrams_are_legible_and_state_the_runs_own_settings(pix2sg, hiermotif, scene):
    plots = [
        lessons.pix2sg_architecture(pix2sg.model, scene),
        lessons.hiermotif_pipeline(hiermotif, scene),
        lessons.three_hypotheses(hiermotif, scene, edges=99),
        lessons.graph_to_sequence(pix2sg.model, scene),
    ]
    for plot in plots:
        assert_legible(plot)
    assert {"2 views", "72 image tokens", "1 layer, width 16"} <= set(texts_of(plots[0]))
    assert "hidden state of 16" in texts_of(plots[1])
    verdicts = [text for text in texts_of(plots[2]) if text == "hit" or text.startswith("missed")]
    assert len(verdicts) == len(scene.relations)


def test_the_teaching_scene_repeats_a_class(scene):
    related = scene.without_unrelated_objects().labels
    assert len(np.unique(related)) < len(related)
    with pytest.raises(InputError, match="no scene relates two objects"):
        lessons.teaching_scene([SceneGraph.from_triplets([])])


def test_the_doubtful_scene_is_one_that_a_second_candidate_rescues(scenes):
    sure, unsure = [scene for scene in scenes if len(scene.relations) >= 3][:2]
    wrong = unsure.relations[:1].copy()
    wrong[0, 1] = (wrong[0, 1] + 1) % len(unsure.vocabulary.predicates)
    guess = replace(unsure, relations=np.concatenate([wrong, unsure.relations]))
    assert lessons.doubtful_scene([sure, unsure], [guess, sure]).id == unsure.id


def test_where_every_scene_is_crowded_a_part_of_one_is_taught(hiermotif, scene):
    crowd = replace(scene, labels=np.tile(scene.labels, 9), boxes=np.tile(scene.boxes, (9, 1)))
    part = lessons.doubtful_scene([crowd], [crowd])
    assert len(part.relations) == len(scene.relations)
    assert len(lessons.pairs(hiermotif, part).data["objects"]) <= len(scene.labels)
