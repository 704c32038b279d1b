"""The runner's behaviour, on notebooks of a cell or two."""

import json
import shutil
import threading

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from typer.testing import CliRunner

from lfsgg_core import InputError
from lfsgg_core.cli import app
from lfsgg_core.files import sole_writer
from lfsgg_core.suite import report, runner
from lfsgg_core.suite.catalogue import NOTEBOOKS, Notebook, choose
from lfsgg_core.suite.folder import claim
from lfsgg_core.suite.monitor import Monitor
from lfsgg_core.suite.runner import Runner
from lfsgg_core.suite.study import Study
from lfsgg_core.suite.trainings import Training

STATE = """
from lfsgg_core.suite.outputs import say
say("{0}", record={{"{0}": {{"k": len(overrides)}}}})
"""


@pytest.fixture
def write(tmp_path):
    def notebook(name, *sources, **options):
        parameters = "preset = ''\ndata = ''\nout = ''\noverrides = {}"
        cells = [new_code_cell(parameters, metadata={"tags": ["parameters"]})]
        kernel = {"name": "not-installed", "display_name": "Gone", "language": "python"}
        cells += map(new_code_cell, sources)
        path = tmp_path / f"{name}.ipynb"
        nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
        return Notebook(path, name, **options)

    return notebook


@pytest.fixture
def out(tmp_path):
    return tmp_path / "my {out} folder"


def metrics(out):
    return json.loads((out / "metrics.json").read_text())


def waiting(notebooks, out, overrides=None, data=None):
    study = Study("smoke", data, out, overrides)
    return [notebook.name for notebook in Runner(study, notebooks=notebooks).waiting()]


def test_a_notebook_waits_again_only_when_something_that_it_reads_changes(write, out, monkeypatch):
    both = [write("1-a", STATE.format("a")), write("2-b", STATE.format("b"), settings=("suite.k",))]
    Runner(Study("smoke", out=out), notebooks=both).run()
    assert waiting(both, out) == []
    assert waiting(both, out, {"suite.seeds": 7}) == []
    assert waiting(both, out, {"suite.k": "1,2"}) == ["2-b"]
    assert waiting(both, out, {"toy.seed": 1}) == ["1-a", "2-b"]
    with monkeypatch.context() as patch:
        patch.setattr(runner, "code_digest", lambda: "another release")
        assert waiting(both, out) == ["1-a", "2-b"]

    # What is out of date leaves the report, rather than stand under settings that did not make it.
    Runner(Study("smoke", out=out, overrides={"suite.k": "1"}), ["a"], both).run()
    assert ("a" in metrics(out)["smoke"], "b" in metrics(out)["smoke"]) == (True, False)
    assert "have changed since it was run" in (out / "index.html").read_text()
    assert not (out / "notebooks/smoke-2-b.html").exists()
    assert waiting(both, out) == []

    (out / "notebooks/smoke-2-b.ipynb").unlink()
    assert waiting(both, out) == ["2-b"]
    write("1-a", "'edited'")
    assert waiting(both, out) == ["1-a", "2-b"]


def test_a_changed_photo_or_prediction_file_is_noticed(write, out, tmp_path):
    toy = Study("smoke").dataset
    data = shutil.copytree(toy[0].images[0].parents[1], tmp_path / "data")
    baseline = shutil.copy(data / "graphs.jsonl", tmp_path / "theirs.jsonl")
    notebooks = [write("1-a", "1", settings=("suite.baselines",))]
    overrides = {"suite.baselines": str(baseline)}
    Runner(Study("smoke", data, out, overrides), notebooks=notebooks).run()

    first, second = sorted(data.glob("images/test-*"))[:2]
    original = first.read_bytes()
    first.write_bytes(second.read_bytes())
    assert waiting(notebooks, out, overrides, data) == ["1-a"]
    first.write_bytes(original)
    assert waiting(notebooks, out, overrides, data) == []
    baseline.write_text("\n".join(baseline.read_text().splitlines()[:-1]))
    assert waiting(notebooks, out, overrides, data) == ["1-a"]


def test_a_failure_names_notebook_cell_and_cause_and_keeps_what_finished(write, out):
    notebooks = [write("1-a", STATE.format("a")), write("2-b", "x = 0", "1 / x"), write("3-c", "1")]
    with pytest.raises(InputError, match=r"2-b, cell \[4\] `1 / x`: ZeroDivisionError: division"):
        Runner(Study("smoke", out=out), notebooks=notebooks).run()
    assert metrics(out)["smoke"]["a"] == {"k": 0}
    assert "ZeroDivisionError" in (out / "notebooks/smoke-2-b.ipynb").read_text()
    assert waiting(notebooks, out) == ["2-b", "3-c"]


def test_an_unchanged_report_is_not_rendered_again_unless_a_file_is_gone(write, out, monkeypatch):
    notebooks = [write("1-a", STATE.format("a"))]
    Runner(Study("smoke", out=out), notebooks=notebooks).run()
    with monkeypatch.context() as patch:
        patch.delattr(report, "_contents")
        Runner(Study("smoke", out=out), notebooks=notebooks).run()
    (out / "metrics.json").unlink()
    Runner(Study("smoke", out=out), notebooks=notebooks).run()
    assert metrics(out)["smoke"]["a"] == {"k": 0}


def test_a_dataset_without_a_preset_gets_the_one_for_photos(out):
    data = Study("smoke").dataset.source
    plans = [
        CliRunner().invoke(app, ["reproduce", f"--data={data}", f"--out={out}", "--dry-run", *more])
        for more in ([], ["--preset=photos"], ["--preset=demo"])
    ]
    assert plans[0].output == plans[1].output != plans[2].output


def test_a_kernel_that_dies_is_a_message(write, out):
    with pytest.raises(InputError, match=r"1-a, cell \[3\] `import os ...`: the kernel died"):
        Runner(Study("smoke", out=out), notebooks=[write("1-a", "import os\nos._exit(1)")]).run()


def test_presets_add_up_to_one_report_that_names_no_folder(write, out, tmp_path):
    notebooks = [write("1-a", STATE.format("a"))]
    (tmp_path / "mine.toml").write_text('base = "smoke"')
    photo = Study("smoke").dataset[0].images[0]
    for preset, overrides in ("smoke", {}), (tmp_path / "mine.toml", {"suite.photos": str(photo)}):
        Runner(Study(str(preset), None, out, overrides), notebooks=notebooks).run()
    assert {name: part["a"] for name, part in metrics(out).items()} == {
        "smoke": {"k": 0},
        "mine": {"k": 1},
    }
    for page in out.rglob("*.html"):
        assert str(tmp_path.parent) not in page.read_text()


def test_a_folder_that_is_not_ours_is_left_alone(out):
    out.mkdir()
    (out / "index.html").write_text("my thesis")
    with pytest.raises(InputError, match="holds other files"):
        Runner(Study("smoke", out=out))
    with pytest.raises(InputError, match="holds other files"):
        Study("smoke", out=out).trained("pix2sg")
    assert [path.read_text() for path in out.iterdir()] == ["my thesis"]


SECOND_COMMAND = """
import subprocess, sys
from lfsgg_core.suite.outputs import say
command = ["-m", "lfsgg_core", "reproduce", "--preset=smoke", "--only=1", "--out", out]
say(subprocess.run([sys.executable, *command], capture_output=True, text=True).stderr)
"""


def test_a_second_command_for_the_same_study_is_refused_while_the_first_runs(write, out):
    page = Runner(Study("smoke", out=out), notebooks=[write("1-a", SECOND_COMMAND)]).run()
    assert "another `lfsgg reproduce` is running smoke here" in page.read_text()
    assert [path.name for path in out.glob("notebooks/*.ipynb")] == ["smoke-1-a.ipynb"]


def test_a_command_keeps_what_another_finished_while_it_was_checking(write, out):
    both = [write("1-a", STATE.format("a")), write("2-b", STATE.format("b"))]
    first, second = (Runner(Study("smoke", out=out), [name], both) for name in "ab")
    first.run()
    second.run()
    assert waiting(both, out) == []


def test_a_run_that_another_process_is_training_is_awaited(out, smoke_report, monkeypatch):
    study, waits, runs = Study("smoke", out=out), threading.Event(), []
    folder = study.training("pix2sg").folder
    monkeypatch.setattr(Monitor, "wait", lambda self: waits.set())
    monkeypatch.delattr(Training, "start")
    claim(out)
    with sole_writer(folder):
        second = threading.Thread(target=lambda: runs.append(study.trained("pix2sg")))
        second.start()
        assert waits.wait(timeout=60)
        shutil.copytree(smoke_report / "runs" / folder.name, folder)
    second.join()
    assert [run.folder for run in runs] == [folder]


def test_drawing_and_every_photo_are_checked_before_anything_runs(out, tmp_path, monkeypatch):
    data = shutil.copytree(Study("smoke").dataset[0].images[0].parents[1], tmp_path / "data")
    for name in ("train-00003.jpg", "test-00001.jpg"):
        (data / "images" / name).write_bytes(b"")
    with pytest.raises(InputError, match=r"(?s)train-00003.*test-00001"):
        Runner(Study("smoke", data, out)).run()

    def broken():
        raise InputError("libX11 is missing")

    monkeypatch.setattr(runner, "check_drawing", broken)
    with pytest.raises(InputError, match="libX11"):
        Runner(Study("smoke", out=out)).run()
    assert not out.exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "suite.seed=3"], "did you mean 'suite.seeds'"),
        (["-p", "pix2sg.training.epochs=many"], "Expected `int`"),
        (["-p", "suite.k="], "suite.k"),
        (["-p", "suite.baselines=absent.jsonl"], "absent.jsonl: no such file"),
        (["-p", "suite.photos=absent"], "absent: no such file"),
        (["--only", "atention"], "did you mean '04-attention'"),
        (["--preset", "photos"], "give --data"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_written(out, arguments, message):
    result = CliRunner().invoke(app, ["reproduce", "--preset=smoke", f"--out={out}", *arguments])
    assert isinstance(result.exception, InputError)
    assert message in str(result.exception)
    assert not out.exists()


def test_predictions_for_other_scenes_are_refused(out, tmp_path):
    (tmp_path / "other.csv").write_text("image,subject,predicate,object\n7.jpg,cat,on,table")
    with pytest.raises(InputError, match=r"other\.csv"):
        Runner(Study("smoke", None, out, {"suite.baselines": str(tmp_path / "other.csv")}))


def test_a_dry_run_lists_each_training_once_and_writes_nothing(out):
    only = ["--only=attention", "--only=7", "-p", "suite.seeds=3"]
    result = CliRunner().invoke(
        app, ["reproduce", "--preset=smoke", f"--out={out}", "--dry-run", *only]
    )
    assert result.output.count("train Pix2SG: ") == 1
    assert result.output.count("seed 2: ") == 6
    assert result.output.endswith("19 training runs would start.\n")
    assert not out.exists()


def test_training_anew_after_an_upgrade_is_announced(write, out, capsys):
    study = Study("smoke", out=out)
    folder = study.training("pix2sg").folder
    earlier = folder.with_name(f"{folder.name.rpartition('-')[0]}-older")
    claim(out)
    earlier.mkdir(parents=True)
    upgraded = Runner(study, notebooks=[write("1-a", "1", models=("pix2sg",))])
    note = f"trains anew, since the model code changed; the earlier run is kept in {earlier}"
    assert note in "".join(upgraded.plan())
    upgraded.run()
    assert note in capsys.readouterr().err


@pytest.mark.parametrize("name", ["3", "03", "pix2sg", "Pix2SG", "notebooks/03-pix2sg.ipynb"])
def test_a_notebook_is_chosen_by_any_of_its_names(name):
    assert [notebook.name for notebook in choose(NOTEBOOKS, [name])] == ["03-pix2sg"]
