"""Each paper preset from end to end: its real layout and architectures, small and at random."""

import json
import os

import layouts
import pytest

from lfsgg_core.suite.runner import Runner
from lfsgg_core.suite.study import Study

pytestmark = pytest.mark.slow

SMALL = {
    "pix2sg.model.width": 32,
    "pix2sg.model.feedforward": 32,
    "pix2sg.model.encoder_layers": 1,
    "pix2sg.model.decoding.relations": 12,
    "pix2sg.model.decoding.samples": 4,
    "hiermotif.model.width": 16,
    "hiermotif.model.grid": 8,
    "hiermotif.model.refiner.layers": 1,
    "hiermotif.model.detector.max_objects": 6,
    "suite.seeds": 1,
    **{f"suite.ablations.{name}.steps": 1 for name in ("pix2sg", "hiermotif", "views")},
    **{
        f"{model}.{name}": value
        for model in ("pix2sg", "hiermotif")
        for name, value in {
            "model.backbone.pretrained": False,
            "model.backbone.image_size": 64,
            "training.max_steps": 2,
            "training.batch_size": 2,
            "training.validations": 1,
        }.items()
    },
}


@pytest.fixture
def reproduce(small_dpt, tmp_path, monkeypatch):
    from lfsgg_core.models import depth

    depth.MidasDepth(8, "").network.save_pretrained(tmp_path / "midas")
    # MiDaS has no setting for its size, so every kernel shrinks it as it starts.
    shrink = f"from lfsgg_core.models import depth\ndepth.DPT_LARGE = {small_dpt}"
    (tmp_path / "sitecustomize.py").write_text(shrink)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")

    def run(preset, make):
        data = make(tmp_path / "data", train=4, val=2, test=3)
        overrides = SMALL | {"hiermotif.model.midas_checkpoint": str(tmp_path / "midas")}
        study = Study(preset, data, tmp_path / "out", overrides)
        page = Runner(study).run().read_text()
        return page, json.loads((study.out / "metrics.json").read_text())[study.name]

    return run


@pytest.mark.parametrize(
    ("preset", "make", "rows"),
    [("paper-vg150", layouts.small_vg150, 7), ("paper-open-images", layouts.small_open_images, 6)],
)
def test_a_preset_with_boxes_runs_both_models_and_their_ablations(reproduce, preset, make, rows):
    page, metrics = reproduce(preset, make)
    assert set(metrics["hiermotif"]) == {"predcls", "sgcls", "sgdet"}
    assert {"lf-table-1", "lf-table-3", "h-table-2", "h-table-4"} <= set(metrics["tables"])
    assert sum("R@20" in row for row in metrics["tables"]["h-table-5"][0]["rows"].values()) == rows
    assert "Skipped, since it needs several views" in page


def test_4d_or_runs_pix2sg_on_four_views_under_its_own_protocol(reproduce):
    page, metrics = reproduce("paper-4d-or", layouts.small_4d_or)
    assert metrics["tables"]["lf-table-2"][1]["about"].endswith("protocol 4d-or")
    assert list(metrics["tables"]["several-views"][0]["rows"]) == ["One view", "4 views"]
    assert "Skipped, since it needs boxes" in page
