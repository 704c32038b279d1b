from dataclasses import replace

import numpy as np
import pytest

from lfsgg_core import Graphs, SceneGraph, evaluate, read_graphs
from lfsgg_core.errors import InputError
from lfsgg_core.models.prior import LocationFreePrior, PairPrior, PredicateCounts

TRAINING = Graphs.of(
    SceneGraph.from_triplets(triplets)
    for triplets in [
        [("man", "riding", "horse"), ("man", "wearing", "hat")],
        [("man#2", "wearing", "hat"), ("man#1", "holding", "cup")],
        [("man", "wearing", "hat"), ("cup", "on", "table")],
        [("man", "holding", "hat"), ("cup", "on", "table")],
    ]
)


def best(*triplets):
    return PairPrior(TRAINING).predict([SceneGraph.from_triplets(triplets)])[0].triplets()[0]


def test_a_pair_gets_its_most_frequent_predicate_in_the_usual_direction():
    assert best(("HAT", "never seen", "Man")) == ("man", "wearing", "hat")


def test_an_unseen_pair_backs_off_to_its_classes():
    assert best(("cup", "x", "horse")) == ("cup", "on", "horse")


def test_an_unknown_class_is_named():
    with pytest.raises(InputError, match="unknown class 'zebra'"):
        best(("man", "riding", "zebra"))


def test_detection_scores_are_multiplied_in():
    scene = SceneGraph.from_triplets([("man", "x", "hat"), ("cup", "x", "table")])
    for scores, triplet in [
        ([1, 1, 0.1, 0.1], ("man", "wearing", "hat")),
        ([0.1, 0.1, 1, 1], ("cup", "on", "table")),
    ]:
        detected = replace(scene, object_scores=np.array(scores))
        assert PairPrior(TRAINING).predict([detected])[0].triplets()[0] == triplet


def test_uncounting_a_scene_equals_never_counting_it():
    everything, rest = PredicateCounts.of(TRAINING), PredicateCounts.of(TRAINING[1:])
    rest.overall = everything.overall
    subjects, objects = np.indices((5, 5)).reshape(2, -1)
    uncounted = everything.probabilities(subjects, objects, without=TRAINING[0].class_triplets())
    assert uncounted == pytest.approx(rest.probabilities(subjects, objects))
    assert uncounted.sum(axis=1) == pytest.approx(1)


def test_the_location_free_prior_numbers_instances_by_first_mention():
    graph = LocationFreePrior(TRAINING, relations=2).predict([TRAINING[3]])[0]
    assert graph.id == TRAINING[3].id
    assert graph.triplets() == [("man", "wearing", "hat"), ("cup", "on", "table")]
    assert graph.scores.tolist() == [0.75, 0.5]


def test_both_priors_are_as_strong_as_independently_measured_ones(real_data):
    dataset = read_graphs(real_data / "vrd-800")
    training, test = dataset.split("train"), dataset.split("test")
    for prior, protocol, measured in [
        (PairPrior, "boxes", {"R@20": 0.380, "R@50": 0.454, "mR@50": 0.084}),
        (LocationFreePrior, "location-free", {"R@20": 0.133, "R@50": 0.203, "R@100": 0.248}),
    ]:
        metrics = evaluate(test, prior(training).predict(test), protocol).metrics
        assert {name: metrics[name] for name in measured} == pytest.approx(measured, abs=0.02)
