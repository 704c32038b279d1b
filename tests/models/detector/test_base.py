import numpy as np
import pytest
import torch

from lfsgg_core import SceneGraph, Vocabulary
from lfsgg_core.models.detector.base import Detector, Proposals
from lfsgg_core.models.detector.settings import DetectorSettings

VOCABULARY = Vocabulary(("cat", "dog", "hat"), ())
MAPS = torch.zeros(1, 1, 2, 2)
# The first two overlap by an IoU of 0.6.
BOXES = torch.tensor([[0, 0, 0.5, 1], [0, 0, 0.5, 0.6], [0.6, 0, 1, 1]])
CHANCES = torch.tensor([[0.6, 0.3, 0.1], [0.5, 0.05, 0.4], [0, 0, 0.9]])


class Fixed(Detector):
    def propose(self, maps):
        return [Proposals(BOXES, CHANCES)]

    def classify(self, maps, regions):
        return CHANCES


@pytest.mark.parametrize(
    ("settings", "labels", "scores"),
    [
        ({}, "hat cat", [0.9, 0.6]),
        ({"nms": 0.7}, "hat cat cat", [0.9, 0.6, 0.5]),
        ({"labels_per_box": 2}, "hat cat hat dog", [0.9, 0.6, 0.4, 0.3]),
        ({"labels_per_box": 9, "max_objects": 3}, "hat cat hat", [0.9, 0.6, 0.4]),
    ],
)
def test_boxes_take_their_best_labels_and_each_class_is_thinned(settings, labels, scores):
    (graph,) = Fixed(DetectorSettings(**settings), VOCABULARY).detect(MAPS)
    assert [VOCABULARY.classes[label] for label in graph.labels] == labels.split()
    assert graph.object_scores == pytest.approx(scores)


@pytest.mark.parametrize(("count", "labels"), [(1, [0, 0, 2]), (2, [0, 1, 0, 2, 2])])
def test_given_boxes_all_come_back_in_order(count, labels):
    boxes = BOXES.double().numpy()
    given = SceneGraph(VOCABULARY, np.zeros(3, np.int32), np.empty((0, 3), np.int32), boxes=boxes)
    (graph,) = Fixed(DetectorSettings(labels_per_box=count), VOCABULARY).name(MAPS, [given])
    assert graph.labels.tolist()[: len(labels)] == labels
    assert np.array_equal(graph.boxes, boxes.repeat(count, axis=0))
