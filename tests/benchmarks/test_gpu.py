import numpy as np
import pytest
from mock_cuda import CUDA, mock_cuda

from benchmarks import gpu, scenes
from lfsgg_core.models.pix2sg import generation
from lfsgg_core.models.pix2sg.transformer import Place
from lfsgg_core.suite.presets import load_preset

SMALL = {
    "pix2sg.model.backbone.name": "five_conv",
    "pix2sg.model.width": 16,
    "pix2sg.model.encoder_layers": 1,
    "pix2sg.model.decoding.relations": 35,
    "hiermotif.model.backbone.name": "detr-resnet-18",
    "hiermotif.model.width": 16,
    "hiermotif.model.grid": 8,
    **{f"{model}.model.backbone.image_size": 64 for model in ("pix2sg", "hiermotif")},
    **{f"{model}.training.batch_size": 1 for model in ("pix2sg", "hiermotif")},
}


def test_the_decoders_check_notices_a_wrong_mask(tmp_path, monkeypatch):
    recipe, dataset = load_preset("paper-vg150", SMALL).pix2sg, scenes.dataset(2)
    dataset = gpu.with_photos(dataset, tmp_path)
    with mock_cuda():
        model = gpu.untrained(recipe, dataset).to(CUDA)
        errors = [gpu.decoder_error(model, dataset[0], precision) for precision in gpu.PRECISIONS]
        monkeypatch.setattr(generation, "Place", lambda at, seen: Place(at, seen | True))
        wrong = gpu.decoder_error(model, dataset[0], "no")
    assert np.less(errors, gpu.TOLERANCES).all()
    assert wrong > gpu.TOLERANCES[0]


@pytest.mark.slow
def test_the_gpu_benchmark_fills_every_row_on_a_mock_gpu(small_dpt, tmp_path, capsys):
    with mock_cuda() as device:
        assert gpu.report(load_preset("paper-vg150", SMALL), photos=4, steps=3, folder=tmp_path)
    printed = capsys.readouterr().out
    assert device.replays
    rows = {line.split(" | ")[0][2:]: line.split(" | ")[1:] for line in printed.splitlines()}
    assert rows["Pix2SG, nucleus (target: 200 a second)"][1] == "35"
    assert all(int(rows[name][0]) >= 20 for name in gpu.HIERMOTIF_ROWS), "too few objects to time"
