import numpy as np
import pytest

from lfsgg_core.metrics import box_iou


def test_iou_counts_the_pixels_that_two_boxes_share(plainly):
    corners = np.random.default_rng(0).integers(0, 12, (2, 20, 2))
    boxes = np.hstack([corners[0], corners.sum(axis=0)])
    expected = [[float(plainly.iou(first, second)) for second in boxes] for first in boxes]
    np.testing.assert_allclose(box_iou(boxes[:, None], boxes), expected, rtol=1e-6)


def test_continuous_iou_adds_no_pixel():
    assert box_iou([0, 0, 0.2, 0.2], [0.1, 0, 0.3, 0.2], pixel=0) == pytest.approx(1 / 3)
    assert box_iou([0.5] * 4, [0.5] * 4, pixel=0) == 0
