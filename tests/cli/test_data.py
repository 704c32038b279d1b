import layouts
import pytest
from PIL import Image
from typer.testing import CliRunner

from lfsgg_core import read_graphs
from lfsgg_core.cli import app
from lfsgg_core.datasets.checks import image_problems
from lfsgg_core.datasets.download import SOURCES


def run(*arguments):
    return CliRunner().invoke(app, ["data", *map(str, arguments)])


@pytest.fixture
def faulty(tmp_path):
    """One good photo, an empty one, a missing one and a row that lacks its predicate."""
    rows = [
        "image,subject,predicate,object",
        *(f"{n}.jpg,man,on,horse" for n in "abc"),
        "a.jpg,man,,hat",
    ]
    (tmp_path / "table.csv").write_text("\n".join(rows))
    Image.new("RGB", (8, 8)).save(tmp_path / "a.jpg")
    (tmp_path / "b.jpg").touch()
    return tmp_path / "table.csv"


def test_check_lists_every_problem_and_then_summarises(faulty):
    result = run("check", faulty)

    assert result.exit_code == 1
    assert result.stdout.splitlines()[:3] == [
        f"{faulty}: row 5: the predicate is empty",
        f"{faulty.with_name('b.jpg')}: scene 'b.jpg': the image file is empty",
        f"{faulty.with_name('c.jpg')}: scene 'c.jpg': the image is missing",
    ]
    assert "relations   3\n" in result.stdout


def test_annotations_without_photos_pass_and_options_reach_the_reader(tmp_path):
    (tmp_path / "a.csv").write_text("image,subject,predicate,object\n7.jpg,man_1,near,man_2\n")

    assert "--instances suffix" in str(run("check", tmp_path).exception)
    skipping = run("convert", tmp_path, tmp_path / "a.jsonl", "--skip-problems")
    assert "--instances suffix" in str(skipping.exception)
    result = run("check", tmp_path, "--instances", "suffix")

    assert result.exit_code == 0
    assert "'man' 2" in result.stdout
    assert "none of the photos was found" in result.stdout


def test_convert_stops_at_a_problem_unless_told_to_leave_it_out(faulty):
    target = faulty.with_name("graphs.jsonl")

    assert "row 5" in str(run("convert", faulty, target).exception)
    assert not target.exists()
    result = run("convert", faulty, "--out", target, "--skip-problems")

    assert result.stderr.count("left out: ") == 3
    assert read_graphs(target).ids == ["a.jpg"]


def test_convert_replaces_a_file_only_when_forced(faulty):
    before = faulty.read_text()

    assert "--force" in str(run("convert", faulty, faulty, "--skip-problems").exception)
    assert faulty.read_text() == before
    assert run("convert", faulty, faulty, "--skip-problems", "--force").exit_code == 0
    assert len(read_graphs(faulty)) == 1


@pytest.mark.parametrize(
    ("target", "cause"), [(".", "the name must end in"), ("a.jpg/a.jsonl", "a file stands where")]
)
def test_convert_says_what_is_wrong_with_its_target(faulty, target, cause):
    result = run("convert", faulty, faulty.parent / target, "--skip-problems")

    assert cause in str(result.exception)


def test_convert_unpacks_parquet_photos_and_says_what_a_table_leaves_out(tmp_path):
    hub = layouts.write_parquet(layouts.toy_graphs(tmp_path / "toy"), tmp_path / "hub")

    assert "`lfsgg data convert` unpacks them" in run("check", hub).stdout
    assert run("convert", hub, tmp_path / "out/graphs.jsonl").exit_code == 0
    assert image_problems(read_graphs(tmp_path / "out")) == []
    assert "cannot hold boxes" in run("convert", tmp_path / "out", tmp_path / "a.csv").stderr


def test_download_names_every_source_and_suggests_the_nearest():
    assert all(name in "".join(run("download", "--help").stdout.split()) for name in SOURCES)
    assert "did you mean 'vg150'" in str(run("download", "vg15").exception)
