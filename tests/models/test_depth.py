import numpy as np
import pytest
import torch
from PIL import Image

from lfsgg_core import Graphs, SceneGraph
from lfsgg_core.errors import InputError
from lfsgg_core.models.depth import DatasetDepth, MidasDepth
from lfsgg_core.training.pixels import as_array, channels_first, load_depth_map, load_photo

NO_SCENES = Graphs.of([])


@pytest.fixture
def photo(tmp_path):
    pixels = np.zeros((16, 16), np.uint8)
    pixels[:, 8:] = 255
    Image.fromarray(pixels).save(tmp_path / "half.png")
    graph = SceneGraph.from_triplets([])
    graph.images = (tmp_path / "half.png",)
    return graph


def test_a_scenes_own_map_is_used_and_a_missing_one_estimated(photo):
    source, features = DatasetDepth(side=2, channels=3), torch.randn(2, 3, 4, 4)
    source.estimator[-1].weight.data.zero_()
    source.estimator[-1].bias.data.fill_(0.25)
    mapped = SceneGraph.from_triplets([])
    mapped.depth = photo.images[0]
    given = torch.tensor(np.stack([load_depth_map(graph, 2) for graph in (mapped, photo)]))
    maps, losses = source(given.float(), features)
    assert maps[:, 0].tolist() == [[[0, 1], [0, 1]], [[0.25, 0.25], [0.25, 0.25]]]
    assert losses["depth"].item() == pytest.approx(0.25)  # 0.5 on the one scene of two with a map


def test_midas_takes_its_checkpoints_weights(photo, small_dpt, tmp_path):
    torch.manual_seed(0)
    saved = MidasDepth(4, "")
    saved.network.head.head[-2].bias.fill_(100)  # keeps the last ReLU open
    saved.network.save_pretrained(tmp_path / "midas")
    loaded = MidasDepth(4, str(tmp_path / "midas"))
    loaded.prepare(NO_SCENES)
    pixels = channels_first(torch.tensor(as_array(load_photo(photo, 0, 64), mirrored=False)[None]))
    maps = loaded(pixels)
    assert (maps.shape, maps.min(), maps.max()) == ((1, 1, 4, 4), 0, 1)
    torch.testing.assert_close(maps, saved(pixels))


def test_a_depth_model_that_cannot_be_loaded_is_an_error(small_dpt, tmp_path):
    with pytest.raises(InputError, match="could not load the model"):
        MidasDepth(4, str(tmp_path)).prepare(NO_SCENES)

    source = MidasDepth(4, str(tmp_path))
    source.network.dpt.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="not a DPTForDepthEstimation: it lacks"):
        source.prepare(NO_SCENES)
