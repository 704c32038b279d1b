import numpy as np
import pytest
import torch

from lfsgg_core import Vocabulary
from lfsgg_core.models.backbone import TimmBackbone
from lfsgg_core.models.backbone_settings import BackboneSettings
from lfsgg_core.models.base import Batch
from lfsgg_core.models.pix2sg.attention import attention, peaks
from lfsgg_core.models.pix2sg.model import Pix2SG
from lfsgg_core.suite.presets import load_preset


@pytest.mark.parametrize(
    ("name", "side"), [("test_vit", 4), ("test_resnet", 2), ("test_efficientnet", 2)]
)
@pytest.mark.parametrize("frozen", [0, 0.5, 1])
def test_any_timm_backbone_gives_a_map_and_freezes_from_the_input_on(name, side, frozen):
    settings = BackboneSettings(name=name, image_size=64, pretrained=False, frozen=frozen)
    backbone = TimmBackbone(settings, pretrained=False)
    maps = backbone(torch.zeros(2, 3, 64, 64, dtype=torch.uint8))
    trained = [weight.requires_grad for weight in backbone.parameters()]
    assert maps.shape == (2, backbone.channels, side, side)
    assert trained == sorted(trained)
    assert (trained[0], trained[-1]) == (frozen == 0, frozen < 1)


def test_attention_covers_every_view_and_leaves_the_logits_alone(untrained):
    model, batch = untrained({"views": 2})
    scene, encoded = batch.graphs[0], model.encode(batch)
    maps = attention(model, Batch([scene], batch.pixels[:1]), scene)
    assert maps.parts.shape == (3, 3, 2, 6, 6)
    np.testing.assert_allclose(maps.parts.sum(axis=(2, 3, 4)), 1, rtol=1e-4)
    assert maps.points().shape == (3, 3)

    inputs, decoder = torch.randint(4, (3, 7)), model.network.decoder
    recorded = decoder(inputs, encoded.memory, [])
    torch.testing.assert_close(recorded, decoder(inputs, encoded.memory), atol=1e-4, rtol=1e-4)


def test_a_peak_lies_between_equal_cells_and_on_a_lone_one():
    maps = np.zeros((2, 2, 4, 8), np.float32)
    maps[0, 1, 0, 2:4] = maps[1, 0, 3, 7] = 1
    np.testing.assert_allclose(peaks(maps), [[1, 3 / 8, 0.5 / 4], [0, 7.5 / 8, 3.5 / 4]])


def test_an_object_in_no_relation_has_no_point(untrained):
    model, batch = untrained()
    scene = batch.graphs[0].select_relations(np.array([0]))
    points = attention(model, Batch([scene], batch.pixels[:1]), scene).points()
    assert np.isnan(points[:, 0]).tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("preset", "grid", "backbone_millions"),
    [
        ("paper-vg150", (1, 19, 19), 63.8),
        pytest.param("paper-4d-or", (4, 15, 15), 28.3, marks=pytest.mark.slow),
    ],
)
def test_the_papers_architecture_trains_for_a_step_and_decodes(
    scenes, preset, grid, backbone_millions
):
    settings = load_preset(preset).pix2sg.model
    known = scenes.vocabulary
    vocabulary = Vocabulary(
        (*known.classes, *map(str, range(147))), (*known.predicates, *map(str, range(47)))
    )
    torch.manual_seed(0)
    model, size = Pix2SG(settings, vocabulary).train(), settings.backbone.image_size
    pixels = torch.randint(256, (1, settings.views, 3, size, size), dtype=torch.uint8)
    batch = Batch([scenes[0].in_vocabulary(vocabulary)], pixels)
    sum(model(batch).values()).backward()
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    assert all(weight.grad is not None and weight.grad.isfinite().all() for weight in trained)
    torch.optim.SGD(trained, lr=1e-4).step()

    def millions(module):
        return sum(weight.numel() for weight in module.parameters()) / 1e6

    # The sizes of the authors' model.
    assert millions(model.backbone) == pytest.approx(backbone_millions, abs=0.05)
    assert millions(model.network.encoder) == pytest.approx(4.74, abs=0.005)
    assert millions(model.network.decoder.layers) == pytest.approx(2.11, abs=0.005)
    with torch.inference_mode():
        encoded = model.eval().encode(batch)
        (written,) = model.write(encoded, ["0"], settings.decoding)
    assert encoded.grid == grid
    assert settings.decoding.stop or written.quintuples.shape == (300, 5)
