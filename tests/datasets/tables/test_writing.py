import csv
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from lfsgg_core import InputError, SceneGraph, Vocabulary, evaluate, read_graphs, write_graphs
from lfsgg_core.vocabulary import label_key

FORMULAS = [("=1+1", "@home", "-5 degrees"), ("'=quoted", "+plus", 'a, "b"; c')]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_a_table_round_trips_ids_splits_scores_and_unrelated_objects(tmp_path, suffix):
    rows = [*FORMULAS, ("man_1", "near", "man_2"), ("café#1", "near", "café#2")]
    scored = replace(
        SceneGraph.from_triplets(rows, id="=007", scores=[-1, 0.1, 1e-9, 3]), split="val"
    )
    unrelated = SceneGraph.from_triplets([("dog", "near", "cat")], id="007").select_relations([])
    plain = SceneGraph.from_triplets([("dog", "near", "cat")] * 2, id="plain")
    graphs = [scored, unrelated, plain, SceneGraph.from_triplets([], id="empty")]

    assert write_graphs(graphs, tmp_path / f"a.{suffix}") == []

    for read, graph in zip(read_graphs(tmp_path / f"a.{suffix}"), graphs, strict=True):
        assert (read.id, read.split, read.triplets()) == (graph.id, graph.split, graph.triplets())
        assert sorted(read.object_names()) == sorted(graph.object_names())
        np.testing.assert_equal(read.scores, graph.scores)


NAMES = st.text("ab1_#=',;\"\n é", min_size=1, max_size=6).filter(str.strip)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(NAMES, NAMES, NAMES), min_size=1, max_size=4))
def test_any_names_round_trip(tmp_path, rows):
    graph = SceneGraph.from_triplets(rows, id="7.jpg")

    write_graphs([graph], tmp_path / "a.csv")

    read = read_graphs(tmp_path / "a.csv")[0]
    assert [list(map(label_key, row)) for row in read.triplets()] == [
        list(map(label_key, row)) for row in graph.triplets()
    ]


def test_a_table_keeps_the_unused_predicates_that_a_mean_counts(tmp_path):
    rows = [("nurse", "holding", "saw"), ("patient", "lying on", "table")]
    graph = SceneGraph.from_triplets(rows, id="7.jpg")
    names = graph.vocabulary
    graph = graph.in_vocabulary(Vocabulary(names.classes, (*names.predicates, "drilling")))

    write_graphs([graph], tmp_path / "a.csv")

    read = read_graphs(tmp_path / "a.csv")
    assert read.ids == ["7.jpg"]
    assert evaluate(read, graph, "4d-or").metrics["F1"] == 3 / 4  # two predicates and none, of four


def test_a_table_changes_no_figure_of_the_papers_heuristic(real_data, tmp_path):
    truths = read_graphs(real_data / "vrd-800").split("test")
    predictions = read_graphs(real_data / "boxes" / "vrd-800-test-predictions.jsonl")

    write_graphs(truths, tmp_path / "a.csv")

    before, after = (
        evaluate(side, predictions, "pix2sg-paper", merge_boxes=False).metrics
        for side in (truths, read_graphs(tmp_path / "a.csv"))
    )
    assert after == pytest.approx(before, abs=1e-12)


def test_no_name_becomes_a_formula(tmp_path):
    graphs = [SceneGraph.from_triplets(FORMULAS, id="=cmd")]

    write_graphs(graphs, tmp_path / "a.csv")
    write_graphs(graphs, tmp_path / "a.xlsx")

    with (tmp_path / "a.csv").open(newline="") as file:
        assert not any(cell[0] in "=+-@" for row in csv.reader(file) for cell in row)
    assert {
        cell.data_type for row in load_workbook(tmp_path / "a.xlsx").active for cell in row
    } == {"s"}


def test_what_a_table_cannot_hold_is_named(drawn_scenes, tmp_path):
    lost = write_graphs(drawn_scenes, tmp_path / "a.csv")

    assert {"boxes", "where the photos are", "the hierarchy"} <= set(lost)


def test_a_split_that_a_table_cannot_name_is_refused(tmp_path):
    with pytest.raises(InputError, match="a table has no split 'zero-shot'"):
        write_graphs([replace(SceneGraph.from_triplets([]), split="zero-shot")], tmp_path / "a.csv")


def test_a_score_that_could_not_be_read_back_is_refused(tmp_path):
    graph = SceneGraph.from_triplets([("a", "on", "b")], scores=[-np.inf])

    with pytest.raises(InputError, match="a score is not a finite number"):
        write_graphs([graph], tmp_path / "a.csv")


def test_ids_that_a_table_would_merge_are_refused_and_the_old_file_stays(tmp_path):
    (tmp_path / "a.csv").write_text("old")

    with pytest.raises(InputError, match="scene 'A': a table ignores an id's letter case"):
        write_graphs([SceneGraph.from_triplets([], id=name) for name in "aA"], tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "old"
