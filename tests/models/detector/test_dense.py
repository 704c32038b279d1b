import numpy as np
import torch

from lfsgg_core import SceneGraph, Vocabulary
from lfsgg_core.metrics import box_iou
from lfsgg_core.models.detector.dense import DenseDetector
from lfsgg_core.models.detector.settings import DetectorSettings

VOCABULARY = Vocabulary(("red", "green", "blue"), ())


def rectangles(scenes, rng):
    """Two rectangles a scene, one in each half, painted on the channel of their class."""
    maps, graphs = torch.zeros(scenes, 3, 8, 8), []
    for own in maps:
        labels, low = rng.integers(3, size=2), rng.integers([[0, 0], [4, 0]], [[2, 5], [6, 5]])
        boxes = np.hstack([low, low + rng.integers(2, 4, size=(2, 2))])
        for label, (x1, y1, x2, y2) in zip(labels, boxes, strict=True):
            own[label, y1:y2, x1:x2] = 1
        graphs.append(SceneGraph(VOCABULARY, labels, np.empty((0, 3), np.int32), boxes=boxes / 8))
    return maps, graphs


def test_it_learns_to_find_and_name_rectangles():
    torch.manual_seed(0)
    rng, settings = np.random.default_rng(0), DetectorSettings(width=16, dropout=0, min_score=0.3)
    detector = DenseDetector(settings, VOCABULARY, channels=3)
    optimiser = torch.optim.Adam(detector.parameters(), 1e-2)
    for _ in range(120):
        optimiser.zero_grad()
        sum(detector.losses(*rectangles(8, rng)).values()).backward()
        optimiser.step()

    maps, truths = rectangles(20, rng)
    with torch.no_grad():
        found, named = detector.eval().detect(maps), detector.name(maps, truths)
    hits = 0
    for truth, graph, own in zip(truths, found, named, strict=True):
        assert np.array_equal(own.labels, truth.labels)
        overlap = box_iou(truth.boxes[:, None], graph.boxes, pixel=0) >= 0.5
        hits += (overlap & (truth.labels[:, None] == graph.labels)).any(axis=1).sum()
    assert hits >= 36
    assert sum(len(graph.labels) for graph in found) <= 50
