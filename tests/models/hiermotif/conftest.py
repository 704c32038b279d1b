import numpy as np
import pytest
import torch

from lfsgg_core import Graphs, SceneGraph
from lfsgg_core.datasets.toy import VOCABULARY
from lfsgg_core.models.base import Batch
from lfsgg_core.models.hiermotif.model import HierMotif
from lfsgg_core.models.hiermotif.settings import HierMotifSettings
from lfsgg_core.models.prior import PredicateCounts

TINY = HierMotifSettings().changed(
    {
        "backbone.name": "five_conv",
        "backbone.image_size": 48,
        "backbone.pretrained": False,
        "backbone.frozen": 0.0,
        "detector.width": 8,
        "detector.min_score": 0.0,
        "detector.max_objects": 6,
        "width": 16,
        "grid": 8,
        "depth": "dataset",
        "refiner.layers": 2,
        "refiner.heads": 2,
    }
)


def random_scene(objects, rng, name):
    corners = rng.uniform(0, 0.6, (objects, 2))
    ends = [(index, rng.integers(14), index + 1) for index in range(objects - 1)]
    return SceneGraph(
        VOCABULARY,
        labels=rng.integers(14, size=objects).astype(np.int32),
        relations=np.array(ends, np.int32).reshape(-1, 3),
        id=name,
        boxes=np.hstack([corners, corners + rng.uniform(0.05, 0.4, (objects, 2))]),
        fractional_boxes=True,
    )


@pytest.fixture
def random_batch():
    """Scenes with these numbers of objects, each related to the next, on random features."""

    def make(*counts, seed=0):
        rng, generator = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
        return Batch(
            [random_scene(count, rng, str(index)) for index, count in enumerate(counts)],
            features=torch.randn(len(counts), 1, 96, 6, 6, generator=generator),
            depth=torch.rand(len(counts), 1, 8, 8, generator=generator),
        )

    return make


@pytest.fixture
def tiny_settings():
    return TINY


@pytest.fixture
def tiny_model(random_batch):
    """An untrained model under some overrides, the same for the same overrides."""

    def make(overrides=None):
        torch.manual_seed(0)
        model = HierMotif(TINY.changed(overrides or {}), VOCABULARY)
        scenes = Graphs.of(random_batch(*[5] * 20, seed=1).graphs)
        model.predictor.statistics.counts = PredicateCounts.of(scenes)
        return model.eval()

    return make
