from dataclasses import replace

import numpy as np
import pytest
from PIL import ExifTags, Image

from lfsgg_core import SceneGraph, read_graphs
from lfsgg_core.datasets.images import image_size, load_depth, load_image, pixel_boxes

GREYS = np.uint8([[0, 51, 102], [153, 204, 255]]).repeat(16, axis=0).repeat(16, axis=1)
UPRIGHT = Image.fromarray(GREYS).convert("RGB")
# What a camera stores for each orientation tag.
STORED = {
    2: np.fliplr(GREYS),
    3: np.rot90(GREYS, 2),
    4: np.flipud(GREYS),
    5: GREYS.T,
    6: np.rot90(GREYS),
    7: np.rot90(GREYS, 2).T,
    8: np.rot90(GREYS, -1),
}


def saved(path, image, orientation=None):
    exif = Image.Exif()
    if orientation:
        exif[ExifTags.Base.Orientation] = orientation
    image.save(path, exif=exif, quality=100)
    return read_graphs(path)[0]


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("grey.png", UPRIGHT.convert("L")),
        ("palette.png", UPRIGHT.quantize()),
        ("rgba.png", UPRIGHT.convert("RGBA")),
        ("cmyk.jpg", UPRIGHT.convert("CMYK")),
        ("sixteen.png", Image.fromarray(GREYS.astype(np.uint16) * 257)),
        ("float.tif", Image.fromarray(GREYS.astype(np.float32) / 255)),
    ],
)
def test_every_colour_mode_gives_the_plain_photo(tmp_path, name, image):
    loaded = load_image(saved(tmp_path / name, image))

    assert loaded.mode == "RGB"
    np.testing.assert_allclose(loaded, UPRIGHT, atol=1)


def test_what_is_transparent_is_white(tmp_path):
    graph = saved(tmp_path / "a.png", Image.new("RGBA", (2, 2), (200, 0, 0, 0)))

    assert load_image(graph).getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", STORED)
def test_a_turned_photo_is_upright(tmp_path, orientation, suffix):
    graph = saved(
        tmp_path / f"a.{suffix}", Image.fromarray(STORED[orientation]).convert("RGB"), orientation
    )

    np.testing.assert_allclose(load_image(graph), UPRIGHT, atol=1)
    assert image_size(graph) == (48, 32)


@pytest.mark.parametrize(
    ("ignore_exif", "box"), [(False, [32, 16, 48, 32]), (True, [16, 0, 32, 16])]
)
def test_a_box_stays_on_its_object_under_either_convention(tmp_path, ignore_exif, box):
    saved(tmp_path / "a.jpg", Image.fromarray(STORED[6]), 6)
    graph = read_graphs(tmp_path / "a.jpg", ignore_exif=ignore_exif)[0]
    graph = replace(graph, labels=np.int32([0]), boxes=np.float64([box]))

    image = load_image(graph, at_least=16)

    assert sorted(image.size) == [16, 24]
    assert np.min(image.crop(pixel_boxes(graph, image.size)[0].tolist())) > 250


def test_boxes_scale_from_their_own_frame_without_a_photo():
    graph = SceneGraph.from_triplets([("man", "near", "man")])
    in_pixels = replace(graph, boxes=np.float64([[10, 10, 50, 20]]), size=(100, 40))
    in_shares = replace(graph, boxes=np.float64([[0.1, 0.25, 0.5, 0.5]]), fractional_boxes=True)

    assert pixel_boxes(in_pixels, (10, 80)).tolist() == [[1, 20, 5, 40]]
    assert pixel_boxes(in_shares, (10, 80)).tolist() == [[1, 20, 5, 40]]
    assert np.isnan(pixel_boxes(graph, (10, 80))).all()


@pytest.mark.parametrize("levels", [GREYS, GREYS.astype(np.uint16) * 257])
def test_depth_is_from_zero_to_one(tmp_path, levels):
    graph = saved(tmp_path / "depth.png", Image.fromarray(levels))

    depth = load_depth(replace(graph, depth=graph.images[0]))

    assert depth.dtype == np.float32
    np.testing.assert_allclose(depth, GREYS / 255, atol=1e-6)
