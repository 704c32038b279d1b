import numpy as np
import pytest

from lfsgg_core.metrics.bootstrap import deal, estimate


@pytest.mark.parametrize("scenes", [300, 260_000])
def test_the_interval_of_a_mean_is_1_96_standard_errors_wide_on_each_side(scenes):
    # Sorted, so that groups of neighbours would give a far wider interval.
    values = np.sort(np.random.default_rng(1).uniform(size=scenes))
    group, groups = deal(scenes)
    sums = np.bincount(group, values)[:, None], np.bincount(group)[:, None]
    [mean], [(low, high)] = estimate(np.divide, *sums)
    assert groups <= 512
    assert mean == pytest.approx(values.mean())
    margin = 1.96 * values.std() / np.sqrt(scenes)
    assert (mean - low, high - mean) == pytest.approx((margin, margin), rel=0.15)
