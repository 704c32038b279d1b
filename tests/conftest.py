import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Many tests expect a training to repeat to the last bit, which a GPU does not promise.
os.environ.setdefault("ACCELERATE_USE_CPU", "1")


@pytest.fixture(scope="session")
def real_data():
    """The folder of third-party samples, which the project does not ship."""
    folder = os.environ.get("LFSGG_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("LFSGG_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LFSGG_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def smoke_report(private_cache, tmp_path_factory):
    """The --out folder of every notebook under the smoke preset. Tests must not change it."""
    out = tmp_path_factory.mktemp("report") / "out"
    command = [sys.executable, "-m", "lfsgg_core", "reproduce", "--preset=smoke", f"--out={out}"]
    subprocess.run(command, check=True)
    return out


@pytest.fixture
def small_dpt(monkeypatch):
    from lfsgg_core.models import depth

    small = {
        "hidden_size": 16,
        "num_hidden_layers": 4,
        "num_attention_heads": 2,
        "intermediate_size": 16,
        "backbone_out_indices": [0, 1, 2, 3],
        "neck_hidden_sizes": [8] * 4,
        "fusion_hidden_size": 8,
        "image_size": 64,
        "initializer_range": 0.2,
    }
    monkeypatch.setattr(depth, "DPT_LARGE", small)
    return small
