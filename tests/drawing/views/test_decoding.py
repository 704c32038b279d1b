from base64 import b64decode

import numpy as np
import pytest

from lfsgg_core import SceneGraph
from lfsgg_core.drawing.views import Decoding, Step, decoding_view


def test_an_unlikely_draw_is_listed_and_an_ignored_view_stays_dark(two_views):
    chances = np.append(np.arange(20, 0, -1) / 210, 0)
    attention = np.array([[[0.1, 0.1]], [[0.3, 0.5]]])
    step = Step([f"c{n}" for n in range(21)], chances, 14, 16, attention)
    written = Decoding("nucleus", [step], SceneGraph.from_triplets([]), np.empty((0, 3, 2, 1, 2)))
    data = decoding_view(two_views[0], [written], 0.95, 1.75).data
    (shown,) = data["decodings"][0]["steps"]
    assert [name for name, *_ in shown["options"]] == [*(f"c{n}" for n in range(7)), "c14"]
    assert shown["others"][0] == 12
    total = sum(chance for _, chance, _ in shown["options"]) + shown["others"][1]
    assert total == pytest.approx(1, abs=1e-3)
    assert list(b64decode(shown["attention"])) == [51, 51, 153, 255]
    assert len(data["photos"]) == 2
