import numpy as np
import pytest
import torch
from transformers import DetrConfig, DetrForObjectDetection

from lfsgg_core import SceneGraph, Vocabulary
from lfsgg_core.errors import InputError
from lfsgg_core.models.backbone_settings import BackboneSettings
from lfsgg_core.models.detector.detr import split_detr
from lfsgg_core.models.detector.settings import DetectorSettings
from lfsgg_core.models.regions import Regions

PIXELS = torch.randint(256, (2, 3, 96, 96), generator=torch.Generator().manual_seed(0)).byte()


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    """A whole DETR with random weights, and the folder that it is saved in."""
    torch.manual_seed(0)
    config = DetrConfig(backbone="resnet18", id2label={0: "cat", 1: "N/A", 2: "Hat", 3: "dog"})
    detr, folder = DetrForObjectDetection(config).eval(), tmp_path_factory.mktemp("detr")
    detr.save_pretrained(folder)
    return detr, str(folder)


def halves(folder, *classes, name="detr-resnet-18"):
    settings = DetectorSettings(checkpoint=folder, min_score=0)
    backbone, detector = split_detr(
        BackboneSettings(name=name), settings, Vocabulary(classes, ()), True
    )
    detector.prepare()
    return backbone.eval(), detector.eval()


def test_the_halves_equal_the_whole_with_classes_matched_by_name(checkpoint):
    detr, folder = checkpoint
    backbone, detector = halves(folder, "hat", "cat")
    maps = backbone(PIXELS)
    with torch.no_grad():
        whole = detr((PIXELS - backbone.mean) / backbone.std)
    logits, boxes = detector._queries(maps)
    torch.testing.assert_close(
        maps.flatten(2).mT, whole.encoder_last_hidden_state, atol=1e-4, rtol=0
    )
    torch.testing.assert_close(logits, whole.logits[..., [2, 0, 4]], atol=1e-4, rtol=0)
    torch.testing.assert_close(boxes, whole.pred_boxes, atol=1e-4, rtol=0)
    assert backbone.frozen
    assert detector.losses(maps, []) == {}


def test_a_checkpoint_that_lacks_a_class_is_adapted(checkpoint):
    detr, folder = checkpoint
    backbone, detector = halves(folder, "zebra", "dog")
    assert torch.equal(detector.classifier.weight[1:], detr.class_labels_classifier.weight[3:])
    boxes, maps = np.array([[0.1, 0.2, 0.6, 0.9]]), backbone(PIXELS[:1])
    zebra = SceneGraph(detector.vocabulary, np.zeros(1, np.int32), np.empty((0, 3)), boxes=boxes)
    with torch.inference_mode():  # a validation comes between training steps
        detector.detect(maps)
    loss = sum(detector.losses(maps, [zebra]).values())
    truth = {"class_labels": torch.tensor([0]), "boxes": torch.tensor([[0.35, 0.55, 0.5, 0.7]])}
    logits, found = detector._queries(maps)
    expected, *_ = detr.loss_function(logits, [truth], "cpu", found, DetrConfig(num_labels=2))
    torch.testing.assert_close(loss, expected)
    loss.backward()
    assert detector.classifier.weight.grad[0].abs().sum() > 0
    assert detector.parts["queries"].weight.grad.abs().sum() > 0


def test_queries_that_find_nothing_are_passed_over(checkpoint, monkeypatch):
    _, detector = halves(checkpoint[1], "cat", "dog")
    boxes = torch.tensor([[[0, 0, 1, 0.5], [0, 0, 1, 1], [0, 0, 0.1, 0.1]]])
    chances = torch.tensor([[[0.7, 0.1, 0.2], [0.1, 0.2, 0.7], [0.4, 0.5, 0.1]]])
    monkeypatch.setattr(detector, "_detections", lambda maps: (boxes, chances))
    (proposals,) = detector.propose(None)
    torch.testing.assert_close(proposals.chances, torch.tensor([[0.7, 0], [0, 0], [0.4, 0.5]]))
    named = detector.classify(None, Regions(torch.tensor([0]), torch.tensor([[0.0, 0, 1, 1]])))
    assert named[0].tolist() == pytest.approx([0.35, 0.05])


def test_a_checkpoint_of_another_architecture_is_refused(checkpoint):
    with pytest.raises(InputError, match="not the architecture that the settings name"):
        halves(checkpoint[1], "cat", name="detr-resnet-34")
    with pytest.raises(InputError, match="unknown backbone 'detr-resnet-7'"):
        halves(checkpoint[1], "cat", name="detr-resnet-7")
