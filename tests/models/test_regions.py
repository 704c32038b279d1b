import torch

from lfsgg_core.models.regions import coverage, mean_inside


def test_coverage_is_the_share_of_each_cell():
    masks = coverage(torch.tensor([[0.25, 0.0, 1.0, 0.25]]), side=2)
    assert masks.tolist() == [[[0.25, 0.5], [0, 0]]]


def test_the_mean_inside_a_box_is_that_of_its_crop():
    maps = torch.randn(3, 5, 4, 4, generator=torch.Generator().manual_seed(0))
    scene, corners = torch.tensor([0, 0, 2]), [[1, 0, 3, 4], [0, 0, 1, 1], [2, 1, 4, 2]]
    means = mean_inside(maps, scene, torch.tensor(corners)[:, None] / 4)[:, 0]
    for mean, own, (x1, y1, x2, y2) in zip(means, maps[scene], corners, strict=True):
        torch.testing.assert_close(mean, own[:, y1:y2, x1:x2].mean((1, 2)))
