import pytest
from msgspec.structs import replace

from lfsgg_core.datasets.jsonl import read_jsonl
from lfsgg_core.datasets.toy import ToyWorld, write_toy_world
from lfsgg_core.errors import InputError

SMALL = ToyWorld(train=3, val=1, test=2)


def files_of(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_scene_depends_only_on_its_seed_split_and_index(tmp_path):
    small, larger, other = (
        read_jsonl(write_toy_world(tmp_path / str(number), settings))["test-00001"]
        for number, settings in enumerate(
            [SMALL, ToyWorld(train=5, val=0, test=4), replace(SMALL, seed=1)]
        )
    )
    assert small.triplets() == larger.triplets() != other.triplets()
    assert small.images[0].read_bytes() == larger.images[0].read_bytes()


def test_a_finished_world_is_reused(tmp_path):
    written = write_toy_world(tmp_path, SMALL).stat()
    assert write_toy_world(tmp_path, SMALL).stat().st_mtime_ns == written.st_mtime_ns


@pytest.mark.parametrize("lost", ["graphs.jsonl", "images/val-00000.jpg", "depth/test-00001.png"])
def test_an_incomplete_world_is_drawn_again(tmp_path, lost):
    write_toy_world(tmp_path, SMALL)
    whole = files_of(tmp_path)
    (tmp_path / lost).unlink()
    write_toy_world(tmp_path, SMALL)
    assert files_of(tmp_path) == whole


def test_new_settings_replace_the_old_world_and_keep_the_users_files(tmp_path):
    write_toy_world(tmp_path / "reused", replace(SMALL, train=9, views=2))
    (tmp_path / "reused/images/mine.jpg").write_text("mine")
    write_toy_world(tmp_path / "reused", SMALL)
    write_toy_world(tmp_path / "fresh", SMALL)
    (tmp_path / "fresh/images/mine.jpg").write_text("mine")
    assert files_of(tmp_path / "reused") == files_of(tmp_path / "fresh")


def test_a_folder_with_other_files_is_refused_and_left_alone(tmp_path):
    (tmp_path / "graphs.jsonl").write_text("my labels")
    before = files_of(tmp_path)
    with pytest.raises(InputError, match="holds other files"):
        write_toy_world(tmp_path, SMALL)
    assert files_of(tmp_path) == before


@pytest.mark.parametrize("setting", [{"train": -1}, {"views": 3}, {"size": 8}, {"test": 1.5}])
def test_a_setting_out_of_range_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        ToyWorld(**setting)
