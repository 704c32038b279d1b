"""The real notebooks: their sources, and what they make under the smoke preset."""

import ast
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import nbformat
import pytest

from lfsgg_core import Graphs, evaluate, read_graphs, write_graphs
from lfsgg_core.datasets.splits import with_splits
from lfsgg_core.suite.catalogue import NOTEBOOKS
from lfsgg_core.suite.exhibits import EXHIBITS, PAPERS, exhibits_of
from lfsgg_core.suite.lab import prepare_lab
from lfsgg_core.suite.report.harvest import harvest
from lfsgg_core.suite.runner import Runner
from lfsgg_core.suite.study import Study

each_notebook = pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda notebook: notebook.name)


def parameters_of(path):
    cells = nbformat.read(path, as_version=4).cells
    (cell,) = (one for one in cells if "parameters" in one.metadata.get("tags", ()))
    lines = ast.parse(cell.source).body
    return {line.targets[0].id: ast.literal_eval(line.value) for line in lines}


def test_the_catalogue_lists_every_notebook():
    assert [one.path for one in NOTEBOOKS] == sorted(NOTEBOOKS[0].path.parent.glob("*.ipynb"))


@each_notebook
def test_a_notebook_says_what_it_teaches_takes_literals_and_ends_with_exercises(notebook):
    cells = nbformat.read(notebook.path, as_version=4).cells
    assert cells[0].source.startswith(f"# {notebook.title}\n")
    assert "You will learn" in cells[0].source
    assert parameters_of(notebook.path) == Study().parameters
    assert len(re.findall(r"^\d\. ", cells[-1].source.split("## Exercises")[1], re.M)) in (2, 3)


@each_notebook
def test_a_notebook_makes_its_exhibits_with_no_warning(smoke_report, notebook):
    found = harvest(smoke_report / f"notebooks/smoke-{notebook.name}.ipynb")
    own = {key for key, exhibit in EXHIBITS.items() if exhibit.notebook == notebook.name}
    # These three are sentences, and exhibits only to say why they are skipped.
    assert set(found.exhibits) == own - {"pix2sg-controls", "localisation", "hiermotif-tasks"}
    for key, shown in found.exhibits.items():  # eight scenes may have no unseen triplet
        assert shown.images or shown.html or (key == "h-table-3" and shown.skipped)
    outputs = [output for cell in found.notebook["cells"] for output in cell.get("outputs", ())]
    assert [output["text"] for output in outputs if output.get("name") == "stderr"] == []


def test_both_papers_are_covered_and_the_manual_has_the_same_map():
    numbers = {paper: [one.number for one in exhibits_of(paper)] for paper in PAPERS}
    for paper, figures, tables in ("lf", 8, 4), ("h", 3, 5):
        assert numbers[paper] == [
            *(f"Figure {n + 1}" for n in range(figures)),
            *(f"Table {n + 1}" for n in range(tables)),
        ]
    manual = (Path(__file__).parents[2] / "docs/figures.md").read_text()
    rows = re.findall(r"^\| (?:Figure|Table) \d .*$", manual, re.M)
    assert rows == [
        f"| {one.number} | {one.title} | `{one.notebook}` | "
        f"`{one.key}.{'csv' if 'table' in one.key else 'png'}` |"
        for paper in PAPERS
        for one in exhibits_of(paper)
    ]


def test_the_pages_link_only_to_what_is_there_and_hold_their_mathematics(smoke_report):
    pages = list(smoke_report.rglob("*.html"))
    assert len(pages) == 1 + len(NOTEBOOKS)
    for page in pages:
        html = re.sub(r'srcdoc="[^"]*"', "", page.read_text())
        assert "<script" not in html
        assert "$$" not in html
        assert str(smoke_report.parents[1]) not in html
        for address in re.findall(r'(?:href|src)="(?!data:)([^"]*)"', html):
            file, _, anchor = address.partition("#")
            target = page.parent / file if file else page
            assert target.is_file(), address
            assert not anchor or f'id="{anchor}"' in target.read_text(), address
    assert "<mfrac>" in (smoke_report / "notebooks/smoke-02-matching.html").read_text()


def test_metrics_json_agrees_with_scoring_the_saved_run_afresh(smoke_report):
    from lfsgg_core.training.prediction import predict
    from lfsgg_core.training.runs import load_run

    metrics, test = (
        json.loads((smoke_report / "metrics.json").read_text())["smoke"],
        Study("smoke").test,
    )
    model = load_run(smoke_report / "runs/smoke-hiermotif").model
    expected = evaluate(test, predict(model, test, "predcls"), "boxes", k=(5, 20)).metrics
    assert metrics["hiermotif"]["predcls"]["model"] == expected
    assert metrics["tables"]["h-table-2"][0]["rows"]["HierMotif"]["PredCls/R@5"] == expected["R@5"]
    assert set(metrics["pix2sg"]) == {"model", "shuffled", "prior"}
    assert set(metrics["views"]) == {"one", "several"}
    assert 0 < metrics["attention"]["chance"]["inside"] < 0.5
    assert (smoke_report / "index.html").read_text().count('class="bar rival"') == 6


def test_published_numbers_are_marked_and_kept_out_of_metrics_json(smoke_report):
    rows = (smoke_report / "figures/smoke-lf-table-1.csv").read_text("utf-8-sig").splitlines()
    (published,) = (row for row in rows if "21.51" in row)
    assert published.startswith('published,"Visual Genome')
    assert "Visual Genome" not in (smoke_report / "metrics.json").read_text()


def test_the_dry_run_would_have_listed_exactly_the_runs_that_were_made(smoke_report):
    runner = Runner(Study("smoke", out=smoke_report))
    planned = {one.folder for own in runner.trainings.values() for one in own}
    assert planned == {path.parent.resolve() for path in smoke_report.rglob("run.json")}
    assert runner.waiting() == []


def test_a_prediction_file_joins_table_1_and_nothing_is_trained_again(smoke_report, tmp_path):
    out = shutil.copytree(smoke_report, tmp_path / "out", symlinks=True)
    test, file = Study("smoke").test, tmp_path / "=<b>$x$.jsonl"
    write_graphs(test[: len(test) // 2], file)
    weights = {path: path.stat().st_mtime_ns for path in out.rglob("*.safetensors")}
    runner = Runner(Study("smoke", None, out, {"suite.baselines": str(file)}))
    assert [notebook.name for notebook in runner.waiting()] == ["06-results"]
    page = runner.run().read_text()

    rows = json.loads((out / "metrics.json").read_text())["smoke"]["tables"]["lf-table-1"][0][
        "rows"
    ]
    assert rows["=<b>$x$ (from a file)"]["R@20"] == 0.5
    assert "=&lt;b&gt;$x$ (from a file): 4 of the 8 scenes had no prediction" in page
    assert ",'=<b>$x$" in (out / "figures/smoke-lf-table-1.csv").read_text()
    assert weights == {path: path.stat().st_mtime_ns for path in out.rglob("*.safetensors")}


def test_a_changed_setting_trains_beside_the_earlier_run(smoke_report):
    before = Study("smoke", out=smoke_report)
    after = Study("smoke", out=smoke_report, overrides={"pix2sg.training.epochs": 2})
    assert before.training("pix2sg").finished
    assert not after.training("pix2sg").folder.exists()
    assert after.training("hiermotif").finished


def test_lab_sets_the_copies_to_the_study_and_keeps_a_students_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = Study("photos", 'my "data"  # 1', "results", {"seed": "3", "suite.photos": "mine"})
    prepare_lab(Path("lab"), study)
    assert parameters_of(tmp_path / "lab/03-pix2sg.ipynb") == {
        "preset": "photos",
        "data": str(tmp_path / 'my "data"  # 1'),
        "out": str(tmp_path / "results"),
        "overrides": {"seed": "3", "suite.photos": str(tmp_path / "mine")},
    }
    (tmp_path / "lab/01-data.ipynb").write_text("my answers")
    (tmp_path / "lab/02-matching.ipynb").unlink()
    assert "8 were there already" in prepare_lab(Path("lab"), Study())
    assert (tmp_path / "lab/01-data.ipynb").read_text() == "my answers"
    assert (tmp_path / "lab/02-matching.ipynb").exists()


def test_the_lab_may_be_inside_the_out_folder(tmp_path):
    prepare_lab(tmp_path / "lab", Study("smoke", out=tmp_path))
    assert Runner(Study("smoke", out=tmp_path)).waiting()


@pytest.mark.slow
def test_the_same_seed_gives_the_same_metrics_json(smoke_report, tmp_path, monkeypatch):
    monkeypatch.setenv("LFSGG_CACHE", str(tmp_path / "cache"))
    Runner(Study("smoke", out=tmp_path / "out")).run()
    assert (tmp_path / "out/metrics.json").read_bytes() == (
        smoke_report / "metrics.json"
    ).read_bytes()


@pytest.mark.slow
def test_a_triplet_table_skips_what_needs_boxes_views_or_depth_and_says_why(tmp_path):
    toy = Study("smoke").dataset
    for scene in toy:
        shutil.copy(scene.images[0], tmp_path)
    photos = {scene.id: tmp_path / scene.images[0].name for scene in toy}
    scenes = (replace(s, id=photos[s.id].name, images=(photos[s.id],)) for s in toy)
    write_graphs(Graphs.of(scenes), tmp_path / "labels.csv")
    assert read_graphs(tmp_path / "labels.csv")[0].boxes is None

    overrides = {"suite.photos": str(photos["test-00000"])}
    page = (
        Runner(Study("smoke", tmp_path / "labels.csv", tmp_path / "out", overrides))
        .run()
        .read_text()
    )
    for need in ("boxes", "several views", "depth maps"):
        assert f"Skipped, since it needs {need}" in page
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())["smoke-labels"]
    assert {"pix2sg", "hiermotif", "views", "attention"} & set(metrics) == {"pix2sg"}
    assert {"lf-table-1", "lf-table-3", "h-table-2"} & set(metrics["tables"]) == {
        "lf-table-1",
        "lf-table-3",
    }


@pytest.mark.slow
def test_with_nothing_held_out_both_models_train_and_no_score_is_given(tmp_path):
    write_graphs(with_splits(Study("smoke").train).split("train")[:3], tmp_path / "three.jsonl")
    study = Study("smoke", tmp_path / "three.jsonl", tmp_path / "out")
    assert study.dataset.split_names == ("train",)
    assert "Skipped, since it needs held-out scenes" in Runner(study).run().read_text()
    assert study.training("pix2sg").finished
    assert study.training("hiermotif").finished
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())["smoke-three"]
    assert set(metrics) == {"dataset", "seed", "tables"}


@pytest.mark.slow
def test_a_notebook_trains_in_two_processes(tmp_path):
    study = Study("smoke", None, tmp_path / "out", {"suite.processes": 2})
    Runner(study, ["pix2sg"]).run()
    assert study.trained("pix2sg").record.processes == 2
