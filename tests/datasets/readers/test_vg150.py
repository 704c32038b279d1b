import h5py
import numpy as np
import pytest
from layouts import save_json
from PIL import Image

from lfsgg_core import InputError, read_graphs


def write(folder, ids=(7, 8, 9), **changes):
    """Image 7 has two objects, image 8 none, and image 9 two."""
    arrays = {
        "split": [0, 0, 2],
        "img_to_first_box": [0, -1, 2],
        "img_to_last_box": [1, -1, 3],
        "img_to_first_rel": [0, -1, 1],
        "img_to_last_rel": [0, -1, 2],
        "labels": [[2], [1], [1], [2]],
        "boxes_1024": np.int32(
            [[100, 200, 51, 40], [1000, 500, 100, 100], *[[50, 50, 20, 20]] * 2]
        ),
        "relationships": [[0, 1], [3, 2], [3, 2]],
        "predicates": [[2], [1], [1]],
    } | changes
    with h5py.File(folder / "VG-SGG.h5", "w") as file:
        file.update({key: value for key, value in arrays.items() if value is not None})
    names = {"label_to_idx": {"man": 2, "hat": 1}, "predicate_to_idx": {"has": 1, "wearing": 2}}
    save_json(folder / "VG-SGG-dicts.json", names)
    save_json(
        folder / "image_data.json", [{"image_id": n, "width": 512, "height": 256} for n in ids]
    )
    return folder


def test_relations_count_objects_from_each_images_first_box_and_repeats_stay(tmp_path):
    graphs = read_graphs(write(tmp_path))

    assert graphs.ids == ["7", "8", "9"]
    assert graphs.splits == ["train", "train", "test"]
    assert [g.triplets() for g in graphs] == [
        [("man", "wearing", "hat")],
        [],
        [("man", "has", "hat")] * 2,
    ]


def test_boxes_are_truncated_scaled_and_clipped_as_the_standard_loader_does(tmp_path):
    # 100 - 51 / 2 = 74.5 becomes 74; the scale is 512 / 1024; the last pixel is (511, 255).
    assert read_graphs(write(tmp_path))["7"].boxes.tolist() == [
        [37, 90, 62.5, 110],
        [475, 225, 511, 255],
    ]


def test_boxes_512_serve_when_they_are_all_there_is(tmp_path):
    graphs = read_graphs(
        write(tmp_path, boxes_1024=None, boxes_512=np.int32([[50, 50, 20, 20]] * 4))
    )

    assert graphs["7"].boxes[0].tolist() == [40, 40, 60, 60]


def test_the_four_corrupt_images_are_skipped_only_when_the_metadata_is_four_too_long(tmp_path):
    assert read_graphs(write(tmp_path, (7, 1592, 1722, 8, 4616, 4617, 9))).ids == ["7", "8", "9"]
    assert read_graphs(write(tmp_path, (7, 1592, 9))).ids == ["7", "1592", "9"]


def test_vg150_itself_validates_on_the_first_5000_related_images_and_trusts_its_photos(tmp_path):
    count, related = 108_073, np.arange(1, 12_001, 2)
    first_box, first_relation = np.full(count, -1), np.full(count, -1)
    first_box[related], first_relation[related] = 2 * np.arange(6000), np.arange(6000)
    write(
        tmp_path,
        range(10**6, 10**6 + count),
        split=np.where(np.arange(count) < 75_651, 0, 2),
        img_to_first_box=first_box,
        img_to_last_box=np.where(first_box < 0, -1, first_box + 1),
        img_to_first_rel=first_relation,
        img_to_last_rel=first_relation,
        labels=np.ones(12_000),
        boxes_1024=np.tile([512, 512, 1024, 1024], (12_000, 1)),
        relationships=np.arange(12_000).reshape(-1, 2),
        predicates=np.ones(6000),
    )
    (tmp_path / "VG_100K_2").mkdir()
    Image.new("RGB", (256, 512)).save(tmp_path / "VG_100K_2/1000001.jpg")

    graphs = read_graphs(tmp_path)

    assert graphs.split("val").ids == [str(10**6 + row) for row in related[:5000]]
    assert len(graphs.split("test")) == 32_422
    assert graphs["1000001"].boxes[0].tolist() == [0, 0, 255, 511]
    assert graphs["1000003"].size == (512, 256)


def test_each_faulty_image_is_named_and_the_rest_are_read(tmp_path, problems_of):
    graphs, problems = problems_of(
        write(tmp_path, labels=[[2], [0], [1], [2]], relationships=[[0, 1], [3, 2], [3, 1]])
    )

    assert graphs.ids == ["8"]
    assert "VG-SGG.h5: scene '7': object 2 has an unknown class id" in problems[0]
    assert "scene '9': relation 2 names an object that the scene lacks" in problems[1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ids": (7, 8)}, "image_data.json: lists 2 images, but VG-SGG.h5 has 3"),
        ({"labels": None}, "not an HDF5 file in the VG150 layout.*labels"),
        ({"img_to_last_box": [2, -1, 4]}, "image row 2: img_to_first_box and img_to_last_box"),
        ({"img_to_last_box": [2, -1, 3]}, "overlap; they are inclusive"),
        ({"predicates": [1]}, "predicates, relationships differ in length"),
        ({"split": [0, 3, 2]}, "image row 1: split is not 0, 1 or 2"),
    ],
)
def test_files_that_do_not_fit_together_are_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        read_graphs(write(tmp_path, **changes))
