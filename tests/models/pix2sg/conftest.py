import pytest
import torch

from lfsgg_core import Graphs, SceneGraph
from lfsgg_core.models.base import Batch
from lfsgg_core.models.pix2sg.model import Pix2SG
from lfsgg_core.suite.presets import load_preset


@pytest.fixture
def scenes():
    triplets = [
        [("man#1", "riding", "horse"), ("man#2", "near", "horse"), ("man#1", "near", "man#2")],
        [("hat", "on", "man")],
        [("man#1", "near", "man#2"), ("hat#1", "on", "man#1"), ("hat#2", "on", "horse")],
    ]
    return Graphs.of(map(SceneGraph.from_triplets, triplets))


@pytest.fixture
def untrained(scenes):
    """A small model with lively random weights, and a batch of noise photos for it."""

    def build(overrides=None):
        torch.manual_seed(0)
        settings = load_preset("smoke").pix2sg.model.changed(overrides or {})
        model = Pix2SG(settings, scenes.vocabulary)
        model.prepare(scenes)
        for weight in model.network.parameters():
            weight.data += 0.3 * torch.randn_like(weight)
        pixels = torch.randint(256, (len(scenes), settings.views, 3, 48, 48), dtype=torch.uint8)
        return model.eval().requires_grad_(False), Batch(list(scenes), pixels)

    return build
