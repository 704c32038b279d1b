import subprocess
import sys
from dataclasses import replace

import layouts
import pytest
from PIL import Image

from lfsgg_core import InputError, SceneGraph, read_graphs, write_graphs

RIDER = SceneGraph.from_triplets([("man", "riding", "horse")], id="7")


@pytest.fixture
def photos(tmp_path):
    for name in ("b.jpg", "a.PNG", "._b.jpg"):
        Image.new("RGB", (8, 8)).save(tmp_path / name)
    (tmp_path / "notes.txt").write_text("June")
    return tmp_path


def test_bare_photos_are_empty_graphs_named_after_their_files(photos):
    graphs = read_graphs(photos)

    assert [(g.id, g.images, g.triplets()) for g in graphs] == [
        (name, (photos / name,), []) for name in ("a.PNG", "b.jpg")
    ]
    assert read_graphs(photos / "b.jpg").ids == ["b.jpg"]


def test_bare_photos_are_no_annotations(photos):
    with pytest.raises(InputError, match="found photos but no annotations"):
        read_graphs(photos, annotated=True)


def test_broken_annotations_do_not_pass_for_bare_photos(photos):
    (photos / "labels.json").write_text('{"images": [')

    with pytest.raises(InputError, match=r"labels\.json: .*truncated"):
        read_graphs(photos)


def test_a_folder_holds_one_file_or_one_for_each_split(tmp_path):
    write_graphs([RIDER], tmp_path / "test.jsonl")
    assert read_graphs(tmp_path).ids == ["7"]

    write_graphs([replace(RIDER, id="8")], tmp_path / "train.jsonl")
    assert [(g.id, g.split) for g in read_graphs(tmp_path)] == [("8", "train"), ("7", "test")]

    write_graphs([RIDER], tmp_path / "predictions.jsonl")
    with pytest.raises(InputError, match=r"several datasets \(predictions\.jsonl, test"):
        read_graphs(tmp_path)


def test_json_lines_for_each_split_share_their_headers_and_stay_on_disk(drawn_scenes, tmp_path):
    write_graphs(drawn_scenes.split("train"), tmp_path / "train.jsonl")
    write_graphs([], tmp_path / "val.jsonl")
    write_graphs([replace(RIDER, id="new")], tmp_path / "test.jsonl")

    graphs = read_graphs(tmp_path)

    assert graphs.vocabulary.hierarchy == drawn_scenes.vocabulary.hierarchy
    assert [graph.triplets() for graph in graphs[-2:]] == [
        drawn_scenes.split("train")[-1].triplets(),
        RIDER.triplets(),
    ]
    write_graphs([drawn_scenes[0]], tmp_path / "test.jsonl")
    with pytest.raises(InputError, match="changed after it was opened"):
        graphs["new"]
    with pytest.raises(InputError, match=r"line 2 of .*train\.jsonl has the same id"):
        read_graphs(tmp_path)


def test_no_file_of_a_one_file_format_is_passed_over(drawn_scenes, tmp_path):
    whole = layouts.write_psg(drawn_scenes, tmp_path) / "psg/psg.json"
    whole.with_name("train.json").write_bytes(whole.read_bytes())
    whole.rename(whole.with_name("test.json"))

    with pytest.raises(InputError, match=r"several datasets \(train\.json, test\.json\)"):
        read_graphs(whole.parent)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("absent.csv", None, "no such file or folder"),
        (".", None, "holds no dataset and no photos"),
        ("a.json", "{}", "not a known format"),
        ("a.ods", "", "save the table as .csv"),
        ("a.xlsx", "text", "not an Excel workbook"),
        ("a.parquet", "text", "categories.json: this file is needed"),
        ("relationships.json", "", "the file is empty"),
    ],
)
def test_what_cannot_be_read_says_why(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_text(content)

    with pytest.raises(InputError, match=message):
        read_graphs(tmp_path / name)


def test_top_labels_are_counted_on_training_scenes_only(tmp_path):
    train = [("dog", "near", "man#1"), ("man#1", "on", "horse#1"), ("man#2", "on", "horse#2")]
    test = [(f"dog#{n}", "near", "man") for n in range(9)] + [("man", "on", "horse")]
    graphs = [
        replace(SceneGraph.from_triplets(rows, id=split), split=split)
        for split, rows in (("train", train), ("test", test))
    ]
    write_graphs(graphs, tmp_path / "a.jsonl")

    cut = read_graphs(tmp_path / "a.jsonl", top_classes=2, top_predicates=1)

    assert (cut.vocabulary.classes, cut.vocabulary.predicates) == (("man", "horse"), ("on",))
    assert [graph.triplets() for graph in cut] == [train[1:], test[-1:]]


def test_reading_json_lines_loads_no_heavy_library(tmp_path):
    write_graphs([RIDER], tmp_path / "a.jsonl")
    script = "import sys, lfsgg_core; lfsgg_core.read_graphs(sys.argv[1]); print(*sys.modules)"

    output = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)

    assert not {"torch", "pandas", "h5py", "pyarrow", "openpyxl", "PIL"} & set(output.split())
