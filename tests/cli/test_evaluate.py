import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from lfsgg_core import metrics
from lfsgg_core.cli import app

OBJECTS = [
    {"label": "man", "box": [0, 0, 50, 90]},
    {"label": "horse", "box": [0, 40, 99, 120]},
    {"label": "hat", "box": [9, 0, 30, 9]},
]


def write(path, *predicates):
    relations = [{"subject": 0, "predicate": name, "object": 1} for name in predicates]
    path.write_text(json.dumps({"id": "7", "objects": OBJECTS, "relations": relations}))
    return str(path)


@pytest.fixture
def arguments(tmp_path):
    truth = write(tmp_path / "truth.jsonl", "riding", "near")
    return ["evaluate", truth, write(tmp_path / "predictions.jsonl", "on", "riding")]


def run(*arguments, flags=()):
    command = [sys.executable, *flags, "-m", "lfsgg_core", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_json_is_one_object_with_the_protocol_the_images_and_fractions(arguments, tmp_path):
    seen = write(tmp_path / "train.jsonl", "near")
    options = ["--protocol", "boxes", "--k", "1", "--k", "2", "--per-pair", "0", "--seen", seen]
    record = json.loads(CliRunner().invoke(app, [*arguments, *options, "--json"]).stdout)
    assert (record["protocol"], record["images"]) == ("boxes", 1)
    assert [record["metrics"][key] for key in ("R@1", "R@2", "zR@2")] == [0, 0.5, 1]


@pytest.mark.parametrize("protocol", metrics.PROTOCOLS)
def test_every_protocol_prints_a_table_without_heavy_imports(tmp_path, protocol):
    scene = write(tmp_path / "scene.jsonl", "riding")
    finished = run("evaluate", scene, scene, "--protocol", protocol, flags=["-X", "importtime"])
    assert finished.stdout.startswith(f"Protocol {protocol}, 1 image")
    imported = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"torch", "pandas", "scipy", "matplotlib"}


def test_cut_offs_may_be_repeated_or_listed(arguments):
    finished = run(*arguments, "--k", "3,1", "--k", "2", "--json")
    assert json.loads(finished.stdout)["settings"]["k"] == [1, 2, 3]


def test_an_option_of_another_protocol_is_refused_in_one_line(arguments):
    finished = run(*arguments, "--protocol", "open-images", "--per-pair", "3")
    assert (finished.returncode, finished.stdout) == (1, "")
    [message] = finished.stderr.splitlines()
    assert "open-images has no option 'per_pair'" in message


def test_a_dump_is_read_with_every_predicate_so_that_ng_recall_is_right(arguments, tmp_path):
    scene = {
        "id": "7",
        "annotation": [{"bbox": o["box"], "category": i} for i, o in enumerate(OBJECTS)],
    }
    ranked = {"triplets": [[0, 1, 0]], "ng_triplets": [[0, 1, 0], [0, 1, 1]]}
    dump = tmp_path / "dump.json"
    dump.write_text(json.dumps({"version": 1, "images": [scene | ranked]}))
    command = [*arguments[:2], str(dump), "--protocol", "boxes", "--json"]
    figures = json.loads(CliRunner().invoke(app, command).stdout)["metrics"]
    assert (figures["R@20"], figures["ng-R@20"]) == (0.5, 1)


def test_ctrl_c_ends_the_command_with_no_result_and_no_traceback(arguments, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(metrics, "evaluate", interrupt)
    result = CliRunner().invoke(app, arguments)
    assert (result.exit_code, result.output) == (130, "")
