import pytest
from mock_cuda import mock_cuda

from benchmarks import gpu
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


@pytest.mark.slow
def test_the_gpu_benchmark_fills_every_row_on_a_mock_gpu(small_dpt, tmp_path, capsys):
    with mock_cuda() as device:
        assert gpu.report(load_preset("paper-vg150", SMALL), photos=4, steps=3, folder=tmp_path)
    printed = capsys.readouterr().out
    assert device.replays
    assert "writes 100.0% of the relations" in printed
    rows = {line.split(" | ")[0][2:]: line.split(" | ")[1:] for line in printed.splitlines()}
    assert rows["Pix2SG, nucleus (target: 200 a second)"][1] == "35"
    assert all(int(rows[name][0]) >= 20 for name in gpu.HIERMOTIF_ROWS), "too few objects to time"
