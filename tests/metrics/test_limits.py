from itertools import count

import pytest

from lfsgg_core import InputError, evaluate
from lfsgg_core.metrics import BOX_PROTOCOLS, MAX_K


@pytest.fixture
def rider(boxed):
    return boxed(["man", "horse"], [(0, "riding", 1)])


@pytest.mark.parametrize("protocol", ["location-free", "pix2sg-paper", "boxes", "hiermotif-paper"])
def test_the_largest_k_is_scored_and_a_larger_one_refused(rider, protocol):
    assert evaluate(rider, rider, protocol, k=MAX_K).metrics[f"R@{MAX_K}"] == 1
    with pytest.raises(InputError, match="from 1 to 1,000,000,000"):
        evaluate(rider, rider, protocol, k=MAX_K + 1)


def test_cut_offs_without_end_are_refused(rider):
    assert evaluate(rider, rider, k=range(1, 101)).metrics["R@100"] == 1
    with pytest.raises(InputError, match="limit of 100 cut-offs"):
        evaluate(rider, rider, k=count(1))


def test_a_scene_that_needs_too_many_comparisons_is_refused_only_at_a_large_k(boxed):
    dense = boxed(["man"] * 90, [(a, "near", b) for a in range(90) for b in range(90)], id="7")
    assert evaluate(dense, dense, "boxes", k=81).metrics["R@81"] == pytest.approx(0.01)
    with pytest.raises(InputError, match=r"scene '7'.*limit of 50,000,000 comparisons; lower k"):
        evaluate(dense, dense, "boxes", k=MAX_K)


@pytest.mark.parametrize("protocol", BOX_PROTOCOLS)
def test_a_box_whose_area_would_overflow_is_refused(boxed, rider, protocol):
    vast = boxed([("man", [0, 0, 1e30, 1e30]), "horse"], [(0, "riding", 1)])
    with pytest.raises(InputError, match="a coordinate over the limit"):
        evaluate(rider, vast, protocol)
