from dataclasses import replace

import numpy as np
import pytest
import torch

from lfsgg_core import Graphs, SceneGraph, Vocabulary
from lfsgg_core.errors import InputError
from lfsgg_core.models.base import Batch
from lfsgg_core.models.hiermotif import model as model_module
from lfsgg_core.models.hiermotif.explain import explain
from lfsgg_core.models.pairs import MAX_OBJECTS

MODES = ("predcls", "sgcls", "sgdet")
PAPER = {"network": "paper"}
VARIANTS = {
    "compact": {"prior": True},
    "paper": PAPER,
    "flat": {"head": "flat"},
    "union": {"masking": "union"},
    "paper union": PAPER | {"masking": "union"},
    "refiner": {"refiner.share": 0.5},
    "paper refiner": PAPER | {"refiner.share": 0.2},
}
each_variant = pytest.mark.parametrize("overrides", VARIANTS.values(), ids=VARIANTS)
each_network = pytest.mark.parametrize("overrides", [{}, PAPER], ids=["compact", "paper"])


@pytest.fixture(autouse=True)
def _no_gradients():
    with torch.no_grad():
        yield


def with_first(batch, **changes):
    return replace(batch, graphs=[replace(batch.graphs[0], **changes), *batch.graphs[1:]])


def scores_by_relation(graph):
    return dict(zip(map(tuple, graph.relations.tolist()), graph.scores, strict=True))


@each_variant
def test_joint_probabilities_sum_to_one(tiny_model, random_batch, overrides):
    told = explain(tiny_model(overrides), random_batch(4))
    assert told.joint.sum(axis=1) == pytest.approx(np.ones(12), abs=1e-5)
    assert told.groups.sum(axis=1) == pytest.approx(np.ones(12), abs=1e-5)
    assert told.conditional @ np.eye(3)[told.group_of] == pytest.approx(np.ones((12, 3)), abs=1e-5)


@each_variant
def test_a_score_is_connectivity_times_the_joint_probability(tiny_model, random_batch, overrides):
    model, batch = tiny_model(overrides), random_batch(3)
    told, scores = explain(model, batch), scores_by_relation(model.predict(batch)[0])
    row, predicted = told.row(1, 2), [scores[1, predicate, 2] for predicate in range(14)]
    assert predicted == pytest.approx(told.connectivity[row] * told.joint[row], rel=1e-4)


@each_network
def test_swapping_subject_and_object_changes_the_result(tiny_model, random_batch, overrides):
    # Two objects of one class, so that only the masks can tell the directions apart.
    batch = with_first(random_batch(2), labels=np.array([3, 3], np.int32))
    directed = explain(tiny_model(overrides), batch)
    assert np.array_equal(directed.masks[0], directed.masks[1, ::-1])
    assert np.abs(directed.joint[0] - directed.joint[1]).max() > 1e-5

    union = explain(tiny_model(overrides | {"masking": "union"}), batch)
    assert union.joint[0] == pytest.approx(union.joint[1])


@each_network
@pytest.mark.parametrize(
    "thin", [[0.3, 0.1, 0.301, 0.9], [0.5, 0.5, 0.5, 0.5], [1.0, 0.2, 1.2, 0.4]], ids=str
)
def test_a_box_thinner_than_a_cell_has_features(tiny_model, random_batch, overrides, thin):
    model = tiny_model(overrides)
    batch = with_first(random_batch(2), boxes=np.array([thin, [0.0, 0.0, 0.1, 0.1]]))
    repainted = batch.features.clone()
    repainted[..., 1:] *= -3  # all but the column that the other box is in
    repainted[..., :2, :2] = batch.features[..., :2, :2]
    before, after = (
        explain(model, replace(batch, features=x)) for x in (batch.features, repainted)
    )
    assert before.masks[0, 0].sum() > 0
    assert np.abs(before.joint[0] - after.joint[0]).max() > 1e-6


@each_variant
@pytest.mark.parametrize("mode", MODES)
def test_batched_equals_single(tiny_model, random_batch, overrides, mode):
    model, batch = tiny_model(overrides), random_batch(3, 0, 7, 1, 2)
    for index, together in enumerate(model.predict(batch, mode)):
        one = slice(index, index + 1)
        single = Batch(batch.graphs[one], features=batch.features[one], depth=batch.depth[one])
        (alone,) = model.predict(single, mode)
        assert np.array_equal(together.labels, alone.labels)
        assert scores_by_relation(together) == pytest.approx(scores_by_relation(alone), rel=1e-3)


def test_a_crowded_batch_is_predicted_in_parts(tiny_model, random_batch, monkeypatch):
    model, batch = tiny_model(), random_batch(3, 6, 0, 2, 4)
    whole = model.predict(batch, "predcls")
    monkeypatch.setattr(model_module, "_PAIRS_AT_ONCE", 10)
    for expected, graph in zip(whole, model.predict(batch, "predcls"), strict=True):
        assert scores_by_relation(graph) == pytest.approx(scores_by_relation(expected), rel=1e-4)


@each_variant
@pytest.mark.parametrize("mode", ["predcls", "sgcls"])
@pytest.mark.parametrize("objects", [0, 1])
def test_zero_or_one_object_gives_no_relation(tiny_model, random_batch, overrides, mode, objects):
    (graph,) = tiny_model(overrides).predict(random_batch(objects), mode)
    assert (len(graph.labels), graph.relations.shape) == (objects, (0, 3))


@pytest.mark.parametrize(("overrides", "objects"), [({"min_score": 1}, 0), ({"max_objects": 1}, 1)])
def test_zero_or_one_detection_gives_no_relation(tiny_model, random_batch, overrides, objects):
    model = tiny_model({f"detector.{name}": value for name, value in overrides.items()})
    (graph,) = model.predict(random_batch(4), "sgdet")
    assert (len(graph.labels), graph.relations.shape) == (objects, (0, 3))


@pytest.mark.parametrize("mode", MODES)
def test_a_prediction_sees_no_more_than_its_task_gives(tiny_model, random_batch, mode):
    model, batch = tiny_model({"prior": True}), random_batch(*[5] * 20, seed=1)  # those it counted
    hidden = {"relations": np.empty((0, 3), np.int32)}
    if mode != "predcls":
        hidden["labels"] = np.zeros(5, np.int32)
    if mode == "sgdet":
        hidden["boxes"] = None
    shown, blind = (model.predict(b, mode)[0] for b in (batch, with_first(batch, **hidden)))
    assert scores_by_relation(shown) == scores_by_relation(blind)


def test_labelled_boxes_get_predcls_and_a_bare_photo_sgdet(tiny_model, random_batch):
    batch = random_batch(3, 0)
    given, bare = tiny_model().predict(batch)
    assert np.array_equal(given.boxes, batch.graphs[0].boxes)
    assert given.object_scores is None
    assert len(bare.object_scores) == 6
    assert len(bare.relations)


def test_given_labels_are_matched_by_name(tiny_model, random_batch):
    model, batch = tiny_model(), random_batch(4)
    graph = batch.graphs[0]
    reverse = Vocabulary(
        tuple(name.upper() for name in graph.vocabulary.classes[::-1]), ("x",) * 14
    )
    renamed = with_first(batch, vocabulary=reverse, labels=13 - graph.labels)
    assert model.predict(renamed)[0].triplets() == model.predict(batch)[0].triplets()


def test_an_unknown_label_is_named(tiny_model, random_batch):
    labels = {"vocabulary": Vocabulary(("cat", "zebra"), ()), "labels": np.array([0, 1], np.int32)}
    batch = with_first(random_batch(2), **labels)
    with pytest.raises(InputError, match="scene '0': unknown class 'zebra'"):
        tiny_model().predict(batch)
    assert len(tiny_model().predict(batch, "sgcls")[0].labels) == 2


def test_an_object_without_a_box_is_named(tiny_model, random_batch):
    batch = replace(
        random_batch(2), graphs=[SceneGraph.from_triplets([("cat", "on", "table")], id="a")]
    )
    with pytest.raises(InputError, match="scene 'a': 'cat' has no box"):
        tiny_model().predict(batch)
    with pytest.raises(InputError, match=r"labels\.csv: scene 'a': 'cat' has no box"):
        tiny_model().prepare(Graphs.of(batch.graphs, "labels.csv"))


def test_too_many_objects_are_refused(tiny_model, random_batch):
    with pytest.raises(InputError, match=f"301 objects, over the limit of {MAX_OBJECTS}"):
        tiny_model().predict(random_batch(MAX_OBJECTS + 1))


def test_a_run_without_a_detector_says_so(tiny_model, random_batch):
    with pytest.raises(InputError, match="sgdet needs a detector"):
        tiny_model({"detector.enabled": False}).predict(random_batch(0))


def test_the_overlap_filter_applies_to_sgdet_alone(tiny_model, random_batch):
    def apart(graph):
        ends = graph.boxes[graph.relations[:, [0, 2]]]
        return (ends[:, :, :2].max(axis=1) >= ends[:, :, 2:].min(axis=1)).any()

    filtered, batch = tiny_model({"ranking.overlap_filter": True}), random_batch(6)
    assert apart(tiny_model().predict(batch, "sgdet")[0])
    assert not apart(filtered.predict(batch, "sgdet")[0])
    assert apart(filtered.predict(batch, "predcls")[0])


def test_balance_lifts_rare_predicates(tiny_model, random_batch):
    plain, balanced = (tiny_model({"ranking.balance": balance}) for balance in (0, 0.1))
    before, after = (scores_by_relation(m.predict(random_batch(2))[0]) for m in (plain, balanced))
    gains = np.array([after[0, predicate, 1] / before[0, predicate, 1] for predicate in range(14)])
    worth = 1 + 0.1 / (plain.predictor.statistics.counts.overall + 0.0005)
    assert gains / gains[0] == pytest.approx(worth / worth[0])
    assert sum(after.values()) == pytest.approx(sum(before.values()))


def test_the_prior_is_mixed_in_by_its_weight(tiny_model, random_batch):
    model, batch = tiny_model({"ranking.prior_weight": 0.25}), random_batch(2)
    told, scores = explain(model, batch), scores_by_relation(model.predict(batch)[0])
    prior = model.predictor.statistics.counts.probabilities(*batch.graphs[0].labels[told.pairs].T)
    expected = told.connectivity[0] * (0.75 * told.joint[0] + 0.25 * prior[0])
    assert [scores[0, predicate, 1] for predicate in range(14)] == pytest.approx(expected, rel=1e-4)


def test_the_refiner_changes_only_the_pairs_that_it_chooses(tiny_model, random_batch):
    model, batch = tiny_model({"refiner.share": 0.2, "ranking.candidates": 1}), random_batch(5)
    model.predictor.head.connectivity.bias.fill_(-3)  # no pair is chosen for its connectivity
    refined = scores_by_relation(model.predict(batch)[0])
    model.predictor.refiner = None
    local = scores_by_relation(model.predict(batch)[0])
    kept = [refined.get(relation) == score for relation, score in local.items()]
    assert kept == [False] * 4 + [True] * 16


def test_explain_refuses_what_is_not_a_pair(tiny_model, random_batch):
    with pytest.raises(InputError, match="no pair of objects"):
        explain(tiny_model(), random_batch(1))
    with pytest.raises(InputError, match="1 and 1 are not two different objects"):
        explain(tiny_model(), random_batch(3)).row(1, 1)
