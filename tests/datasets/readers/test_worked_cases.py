"""Each format's traps, on files small enough to check by eye."""

import layouts
import pytest
from layouts import save_json
from PIL import Image

from lfsgg_core import InputError, read_graphs

OPEN_IMAGES = """\
ImageID,LabelName1,LabelName2,XMin1,XMax1,YMin1,YMax1,XMin2,XMax2,YMin2,YMax2,RelationshipLabel
000123e5,/m/man,/m/cup,0.1,0.5,0.2,0.9,0.4,0.6,0.3,0.35,holds
0042,/m/cup,/m/plastic,0,1,0,1,0,1,0,1,is
000123e5,/m/man,/m/cup,0.1,0.5,0.2,0.9,0.7,0.8,0.3,0.35,holds
"""


def open_images(folder, rows=OPEN_IMAGES):
    (folder / "class-descriptions-boxable.csv").write_text("/m/man,Man\n/m/cup,Coffee cup\n")
    (folder / "oidv6-validation-annotations-vrd.csv").write_text(rows)
    return folder


def coco(**changes):
    return {
        "images": [{"id": 5, "file_name": "a.jpg", "width": 100, "height": 80}],
        "annotations": [
            {"id": 41, "image_id": 5, "category_id": 7, "bbox": [10, 20, 30, 40]},
            {"id": 9, "image_id": 5, "category_id": 0, "bbox": [0, 0, 5, 5]},
        ],
        "categories": [{"id": 7, "name": "man"}, {"id": 0, "name": "hat"}],
        "rel_categories": ["on", "wearing"],
        "rel_annotations": [{"image_id": 5, "subject_id": 41, "object_id": 9, "predicate_id": 2}],
    } | changes


def test_vrd_boxes_are_reordered_equal_records_merge_and_a_gif_is_found(tmp_path):
    man, hat = {"category": 0, "bbox": [1, 2, 3, 4]}, {"category": 1, "bbox": [1, 2, 3, 4]}
    rows = [
        {"subject": man, "predicate": 0, "object": hat},
        {"subject": hat, "predicate": 1, "object": man},
    ]
    save_json(tmp_path / "objects.json", ["man", "hat"])
    save_json(tmp_path / "predicates.json", ["wear", "on"])
    save_json(tmp_path / "annotations_test.json", {"a.jpg": rows, "b.jpg": []})
    (tmp_path / "sg_test_images").mkdir()
    Image.new("RGB", (8, 8)).save(tmp_path / "sg_test_images/a.gif")

    first, second = read_graphs(tmp_path)

    assert first.triplets() == [("man", "wear", "hat"), ("hat", "on", "man")]
    assert first.boxes.tolist() == [[3, 1, 4, 2]] * 2
    assert (first.split, first.images[0].name, first.boxes_ignore_exif) == ("test", "a.gif", True)
    assert (second.id, second.triplets()) == ("b.jpg", [])


@pytest.mark.parametrize("as_list", [True, False])
def test_gqa_relations_are_a_list_or_a_dictionary(tmp_path, as_list):
    relation = {"name": "wearing", "object": "2"}
    place = {"x": 1, "y": 2, "w": 10, "h": 20}
    objects = {
        "1": {"name": "man", **place, "relations": [relation] if as_list else {"77": relation}},
        "2": {"name": "hat", **place},
    }
    save_json(
        tmp_path / "train_sceneGraphs.json", {"9": {"width": 50, "height": 40, "objects": objects}}
    )

    graph = read_graphs(tmp_path)["9"]

    assert graph.triplets() == [("man", "wearing", "hat")]
    assert (graph.boxes[0].tolist(), graph.size, graph.split) == ([1, 2, 11, 22], (50, 40), "train")


def test_visual_genome_follows_merged_ids_and_adds_objects_that_only_a_relation_has(tmp_path):
    place = {"x": 1, "y": 2, "w": 10, "h": 20}
    listed = [
        {"object_id": 1, "names": ["Man", "guy"], "merged_object_ids": [11], **place},
        {"object_id": 2, "names": [], **place},
    ]
    subject, object_ = (
        {"object_id": 11, "name": "guy", **place},
        {"id": 3, "names": ["horse"], **place},
    )
    relations = [{"predicate": "ON", "subject": subject, "object": object_}]
    save_json(
        tmp_path / "objects.json",
        [{"image_id": 6, "objects": []}, {"image_id": 4, "objects": listed}],
    )
    save_json(tmp_path / "relationships.json", [{"id": 4, "relationships": relations}])

    graphs = read_graphs(tmp_path)

    assert graphs.ids == ["4", "6"]
    assert graphs["4"].object_names() == ["man", "(unnamed)", "horse"]
    assert graphs["4"].triplets() == [("man", "on", "horse")]


def test_4d_or_staff_are_instances_of_one_class_and_unrelated_objects_stay(tmp_path):
    objects = {"3": "human_1", "1": "Patient", "2": "human_0", "4": "instrument"}
    scan = {
        "take_idx": 4,
        "scan": "000012",
        "objects": objects,
        "relationships": [[2, 3, 0, "Assisting"]],
    }
    save_json(tmp_path / "relationships_validation.json", {"scans": [scan]})
    save_json(tmp_path / "relationships_test_dummy.json", {"scans": [{"take_idx": 2, "scan": "0"}]})

    (graph,) = read_graphs(tmp_path)

    assert (graph.id, graph.split, graph.images) == ("4_000012", "val", ())
    assert graph.object_names() == ["human#1", "Patient", "human#2", "instrument"]
    assert graph.triplets() == [("human#2", "Assisting", "human#1")]
    assert len(graph.vocabulary.predicates) == 14


def test_4d_or_views_come_from_the_frame_list_and_not_from_the_scan_number(drawn_scenes, tmp_path):
    layouts.write_4d_or(drawn_scenes, tmp_path)

    def views(**options):
        return [path.name for path in read_graphs(tmp_path, **options)["4_000001"].images]

    assert views() == [f"camera0{c}_colorimage-0000{c}1.jpg" for c in (1, 2, 3, 5)]
    assert views(cameras=[6]) == ["camera06_colorimage-000061.jpg"]


def test_open_images_ids_stay_text_and_attributes_are_no_relations(tmp_path):
    first, second = read_graphs(open_images(tmp_path))

    assert (first.id, first.split, first.fractional_boxes) == ("000123e5", "val", True)
    assert first.triplets() == [("Man", "holds", "Coffee cup#1"), ("Man", "holds", "Coffee cup#2")]
    assert first.boxes[:2].tolist() == [[0.1, 0.2, 0.5, 0.9], [0.4, 0.3, 0.6, 0.35]]
    assert (second.id, second.object_names(), second.triplets()) == ("0042", ["Coffee cup"], [])
    assert first.vocabulary.predicates == ("holds",)


def test_open_images_names_each_bad_row(tmp_path, problems_of):
    rows = (
        OPEN_IMAGES
        + "\n7,/m/man,/m/dog,0,1,0,1,0,1,0,1,holds\n7,/m/man,/m/cup,0,x,0,1,0,1,0,1,on\n"
    )

    graphs, problems = problems_of(open_images(tmp_path, rows))

    assert len(graphs) == 2
    assert [problem.split(": ", 1)[1] for problem in problems] == [
        "row 6: LabelName2 is in no list of class names",
        "row 7: XMax1 is not a number",
    ]


def test_coco_is_read_by_id_under_any_file_name(tmp_path):
    save_json(tmp_path / "annotations_train.json", coco())

    (graph,) = read_graphs(tmp_path)

    assert (graph.id, graph.split, graph.triplets()) == ("5", "train", [("man", "wearing", "hat")])
    assert (graph.boxes[0].tolist(), graph.boxes_ignore_exif) == ([10, 20, 40, 60], False)


def test_coco_splits_may_number_images_and_categories_afresh(tmp_path):
    swapped = [{"id": 0, "name": "man"}, {"id": 7, "name": "hat"}]
    save_json(tmp_path / "train/_annotations.coco.json", coco())
    save_json(tmp_path / "valid/_annotations.coco.json", coco(categories=swapped))

    graphs = read_graphs(tmp_path)

    assert graphs.ids == ["train/5", "val/5"]
    assert graphs["val/5"].triplets() == [("hat", "wearing", "man")]
    assert graphs["val/5"].images == (tmp_path / "valid/a.jpg",)


def test_coco_without_relations_gives_boxes_but_relations_under_another_key_are_refused(tmp_path):
    content = coco()
    relations = content.pop("rel_annotations")

    assert read_graphs(save_json(tmp_path / "a.json", content))["5"].object_names() == [
        "man",
        "hat",
    ]
    with pytest.raises(InputError, match="must be under 'rel_annotations', not 'relations'"):
        read_graphs(save_json(tmp_path / "a.json", content | {"relations": relations}))


def test_coco_lists_every_bad_record(tmp_path, problems_of):
    content = coco()
    content["annotations"] += [
        {"id": 1, "image_id": 6, "category_id": 7},
        {"id": 2, "image_id": 5, "category_id": 7, "bbox": [1, 2, 3]},
        {"id": 9, "image_id": 5, "category_id": 3, "bbox": [9, 9, -1, 1]},
    ]

    graphs, problems = problems_of(save_json(tmp_path / "a.json", content))

    assert len(graphs) == 0
    assert [problem.split(": ", 1)[1] for problem in problems] == [
        "annotation 3: no image has the id 6",
        "annotation 4: Expected `array` of length 4 - at `$.bbox`",
        "scene '5': object 3 has a box with a negative or infinite width or height",
        "scene '5': object 3 has an unknown class id",
        "scene '5': relation 1 names an object that the scene lacks, or has twice",
    ]


def test_coco_scores_rank_relations_and_may_not_have_gaps(tmp_path):
    (row,) = coco()["rel_annotations"]
    scored = [row | {"score": 0.1}, row | {"predicate_id": 1, "score": 0.9}]

    graph = read_graphs(save_json(tmp_path / "a.json", coco(rel_annotations=scored)))["5"]

    assert graph.top(1).triplets() == [("man", "on", "hat")]
    with pytest.raises(InputError, match="relation 3 has no score, but others have"):
        read_graphs(save_json(tmp_path / "a.json", coco(rel_annotations=[*scored, row])))


def test_an_image_in_two_splits_is_refused(drawn_scenes, tmp_path):
    folder = layouts.write_pysgg(drawn_scenes, tmp_path) / "annotations"
    (folder / "vrd-test-anno.json").write_text((folder / "vrd-val-anno.json").read_text())

    with pytest.raises(InputError, match=r"scene '9': an earlier scene in vrd-val-anno\.json has"):
        read_graphs(tmp_path)
