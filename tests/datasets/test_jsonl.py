import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import fields, replace

import numpy as np
import pytest

from lfsgg_core import Graphs, Hierarchy, InputError, SceneGraph, Vocabulary
from lfsgg_core.datasets import jsonl
from lfsgg_core.datasets.jsonl import read_jsonl, write_jsonl

WEARING = {"subject": 0, "predicate": "wearing", "object": 1}


def line(**changes):
    scene = {"id": "7", "objects": [{"label": "man"}, {"label": "hat"}], "relations": [WEARING]}
    return json.dumps(scene | changes)


@pytest.fixture
def save(tmp_path):
    def write(text, encoding="utf-8"):
        path = tmp_path / "graphs.jsonl"
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def full_graph(tmp_path):
    hierarchy = Hierarchy({"on": "geometric", "has": "possessive"}, {"café": ("place",)})
    return SceneGraph(
        Vocabulary(("unused", "café", "man"), ("has", "on"), hierarchy),
        labels=np.array([2, 1], dtype=np.int32),
        relations=np.array([[0, 1, 1], [0, 1, 1], [1, 1, 1]], dtype=np.int32),
        id="a\nb",
        boxes=np.array([[0, 0.1, 1 / 3, 1], [np.nan] * 4]),
        scores=np.array([1e-300, 0.1 + 0.2, -4]),
        object_scores=np.array([0.5, 0.0]),
        split="val",
        images=(tmp_path / "left" / "1.jpg", tmp_path / "right" / "1.jpg"),
        size=(640, 480),
        depth=tmp_path / "depth.png",
        fractional_boxes=True,
        boxes_ignore_exif=True,
    )


def test_every_field_survives_a_round_trip(full_graph, tmp_path):
    write_jsonl([full_graph], tmp_path / "out" / "a.jsonl")
    (read,) = graphs = read_jsonl(tmp_path / "out" / "a.jsonl")
    for field in fields(SceneGraph):
        np.testing.assert_equal(getattr(read, field.name), getattr(full_graph, field.name))
    assert graphs.vocabulary.hierarchy == full_graph.vocabulary.hierarchy
    write_jsonl(graphs, tmp_path / "out" / "b.jsonl")
    written = (tmp_path / "out" / "b.jsonl").read_bytes()
    assert written == (tmp_path / "out" / "a.jsonl").read_bytes()
    assert b'"../left/1.jpg"' in written


def test_no_scenes_and_empty_scenes_round_trip(tmp_path):
    path = tmp_path / "a.jsonl"
    write_jsonl([], path)
    assert len(read_jsonl(path)) == 0
    write_jsonl([SceneGraph.from_triplets([]), SceneGraph.from_triplets([("a", "b", "c")])], path)
    assert [(g.id, g.triplets()) for g in read_jsonl(path)] == [("0", []), ("1", [("a", "b", "c")])]


@pytest.mark.parametrize(
    "text",
    [
        line(),
        "\ufeff" + line() + "\r\n",
        "\ufeff\n \r\n" + line() + "\n\n",
        line(id=7, caption={"extra": [1]}, image=None, version=9),
        line(id=7.0, relations=[WEARING | {"subject": 0.0, "object": "1", "score": "0.5"}]),
        '{"version": 1}\n{"version": 1, "classes": ["hat"]}\n' + line(),
    ],
)
def test_files_as_people_save_them_give_the_same_graph(save, text):
    assert [(g.id, g.triplets()) for g in read_jsonl(save(text))] == [
        ("7", [("man", "wearing", "hat")])
    ]


def test_case_and_stray_spaces_make_no_new_label(save):
    other = line(id="8", split="Test ", objects=[{"label": " Man"}, {"label": "HAT"}])
    graphs = read_jsonl(save(line(split="test") + "\n" + other))
    assert graphs.vocabulary.classes == ("man", "hat")
    assert graphs.split_names == ("test",)


def test_a_numbered_label_is_an_instance_unless_a_header_gives_the_names(save):
    scene = line(objects=[{"label": "man#1"}, {"label": "Man #2"}])
    assert read_jsonl(save(scene))[0].triplets() == [("man#1", "wearing", "man#2")]
    assert read_jsonl(save('{"version": 1}\n' + scene)).vocabulary.classes == ("man#1", "Man #2")


def test_a_confidence_ranks_as_a_score_does(save):
    relations = [WEARING | {"confidence": "0.2"}, WEARING | {"confidence": 1}]
    assert read_jsonl(save(line(relations=relations)))[0].ranking().tolist() == [1, 0]


BAD_LINES = {
    "refers to object 2": line(relations=[WEARING | {"object": 2}]),
    ">= 0": line(relations=[WEARING | {"subject": -1}]),
    "not x1, y1, x2, y2": line(objects=[{"label": "x", "box": [9, 0, 1, 1]}], relations=[]),
    "length 4": line(objects=[{"label": "x", "box": [0, 1]}], relations=[]),
    "has no score": line(relations=[WEARING | {"score": 0}, WEARING]),
    "a predicate is empty": line(relations=[WEARING | {"predicate": " "}]),
    "line 1 has the same id": line(id="first"),
    "missing required field `relations`": '{"id": 7, "version": 1, "objects": []}',
    "at 'NaN": line(relations=[WEARING | {"score": np.nan}]),
    r"relations\[0\]\.score": line(relations=[WEARING | {"score": "nan"}]),
    "one whole JSON value": line()[:-9],
    "nested more than": line()[:-1] + ', "x": ' + "[" * 100_000,
}


@pytest.mark.parametrize("cause", BAD_LINES)
def test_a_bad_line_is_named_and_the_others_are_kept(save, cause):
    path = save("\n".join([line(id="first"), BAD_LINES[cause], line(id="last")]))
    with pytest.raises(InputError, match=f"graphs.jsonl: line 2: .*{cause}"):
        read_jsonl(path)
    problems = []
    graphs = read_jsonl(path, problems.append)
    assert [graph.id for graph in graphs] == ["first", "last"]
    assert graphs.vocabulary == Vocabulary(("man", "hat"), ("wearing",))
    assert len(problems) == 1


def test_an_oversized_line_is_skipped_whole(save, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_RECORD_BYTES", 200)
    problems = []
    graphs = read_jsonl(save(line(id="x" * 900) + "\n" + line()), problems.append)
    assert [graph.id for graph in graphs] == ["7"]
    assert ["line 1: longer than the limit" in str(problem) for problem in problems] == [True]


def test_a_newer_version_is_refused_even_by_a_checker(save):
    with pytest.raises(InputError, match="version 2 is newer"):
        read_jsonl(save('{"version": 2, "classes": {}}\n' + line()), lambda problem: None)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named(save, encoding):
    with pytest.raises(InputError, match=r"(as|in) UTF-8"):
        read_jsonl(save(line().replace("hat", "béret"), encoding))


def test_a_changed_file_is_noticed(save):
    graphs = read_jsonl(save(line()))
    save(line().replace("man", "cat"))
    with pytest.raises(InputError, match="changed after it was opened"):
        graphs[0]


def test_a_file_can_be_rewritten_from_itself(save):
    path = save(line() + "\n" + line(id="8"))
    write_jsonl(read_jsonl(path)[::-1], path)
    assert read_jsonl(path).ids == ["8", "7"]


def test_threads_and_workers_read_side_by_side(save):
    graphs = read_jsonl(save("\n".join(line(id=number) for number in range(50))))
    assert isinstance(graphs, Graphs)
    forked = ProcessPoolExecutor(2, multiprocessing.get_context("fork"))
    for pool in (forked, ThreadPoolExecutor(4)):
        with pool:
            assert [graph.id for graph in pool.map(graphs.load, range(50))] == graphs.ids


@pytest.mark.parametrize(
    ("change", "cause"),
    [({}, "same id"), ({"id": "b", "scores": np.array([1, 2, -np.inf])}, "not a finite")],
)
def test_what_could_not_be_read_back_is_not_written(full_graph, save, change, cause):
    path = save("earlier work")
    with pytest.raises(InputError, match=cause):
        write_jsonl([full_graph, replace(full_graph, **change)], path)
    assert path.read_text() == "earlier work"
