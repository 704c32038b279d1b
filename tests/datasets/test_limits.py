"""Input past a limit of docs/limits.md is refused by name, before it is unpacked or decoded."""

import struct
import zipfile
import zlib
from dataclasses import replace

import h5py
import layouts
import numpy as np
import pytest

from lfsgg_core import InputError, SceneGraph, read_graphs, write_graphs
from lfsgg_core.datasets import limits
from lfsgg_core.datasets.download.archives import unpack
from lfsgg_core.datasets.hierarchies import with_hierarchy
from lfsgg_core.datasets.images import image_size, load_depth, load_image
from lfsgg_core.datasets.readers import coco_parquet
from lfsgg_core.datasets.tables import workbooks

DEEP = b"[" * 100_000 + b"]" * 100_000
HEADER = "image,subject,predicate,object\n"
RIDER = SceneGraph.from_triplets([("man", "riding", "horse")], id="7")


def write_scored_dump(graphs, folder):
    scored = graphs.map(lambda graph: replace(graph, scores=np.ones(len(graph.relations))))
    return layouts.write_sg_benchmark(scored, folder)


def write_own(suffix):
    def write(graphs, folder):
        write_graphs(graphs, folder / f"graphs.{suffix}")
        return folder / f"graphs.{suffix}"

    return pytest.param(write, id=suffix)


LAYOUTS = [
    layouts.write_vg150,
    layouts.write_4d_or,
    layouts.write_open_images,
    layouts.write_pysgg,
    layouts.write_psg,
    layouts.write_coco,
    layouts.write_parquet,
    layouts.write_vrd,
    layouts.write_gqa,
    layouts.write_visual_genome,
    layouts.write_sgbench,
    write_scored_dump,
]


@pytest.mark.parametrize("write", LAYOUTS)
def test_every_file_of_a_layout_is_refused_if_deep_or_one_long_line(drawn_scenes, tmp_path, write):
    dataset = write(drawn_scenes, tmp_path)
    files = [*tmp_path.rglob("*.json"), *tmp_path.rglob("*.csv")]
    assert files
    for file in files:
        sound = file.read_bytes()
        if file.suffix == ".csv":
            file.write_bytes(b"," * 200_000 + sound)
        elif b"{" not in sound:
            file.write_bytes(DEEP)  # a list of names, where the first bracket is the fault
        else:
            file.write_bytes(sound.replace(b"{", b'{"notes": %s, ' % DEEP, 1))
        cause = "(nested more than the limit|Expected `.*`, got `array`|limit of 128 KiB)"
        with pytest.raises(InputError, match=f"{file.name}: .*{cause}"):
            list(read_graphs(dataset))
        file.write_bytes(sound)


@pytest.mark.parametrize("write", [*LAYOUTS, *map(write_own, ["jsonl", "csv", "xlsx"])])
def test_every_reader_holds_a_scene_to_the_limits(drawn_scenes, tmp_path, monkeypatch, write):
    dataset = write(drawn_scenes, tmp_path)
    for kind in ("objects", "relations"):
        with monkeypatch.context() as patch:
            patch.setattr(limits, f"MAX_{kind.upper()}", 1)
            with pytest.raises(
                InputError, match=rf"scene '.*': \d+ {kind} are over the limit of 1"
            ):
                read_graphs(dataset)


def test_a_scene_at_the_limit_is_written_and_read_and_a_larger_one_is_not_written(tmp_path):
    full = replace(RIDER, labels=np.zeros(10_000, dtype=np.int32))
    write_graphs([full], tmp_path / "a.jsonl")
    assert len(read_graphs(tmp_path / "a.jsonl")[0].labels) == 10_000

    with pytest.raises(InputError, match="10,001 objects are over the limit of 10,000"):
        write_graphs([replace(RIDER, labels=np.zeros(10_001, np.int32))], tmp_path / "a.jsonl")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", HEADER + "7.jpg,man,on,LONG"),
        ("a.jsonl", '{"id": 7, "objects": [{"label": "LONG"}], "relations": []}'),
        ("a.jsonl", '{"id": "LONG", "objects": [], "relations": []}'),
        ("sceneGraphs.json", '{"LONG": {"width": 9, "height": 9, "objects": {}}}'),
        (
            "relationships.json",
            '[{"id": 7, "relationships": [{"subject": MAN, "predicate": "LONG", "object": MAN}]}]',
        ),
    ],
)
def test_a_gigantic_name_gets_a_short_message(tmp_path, name, content):
    man = '{"id": 1, "name": "man", "x": 0, "y": 0, "w": 9, "h": 9}'
    (tmp_path / name).write_text(content.replace("MAN", man).replace("LONG", "x" * 100_000))

    with pytest.raises(InputError, match="is over the limit of 1,000 characters") as refusal:
        read_graphs(tmp_path / name)
    assert len(str(refusal.value)) < 1_500


def test_a_hierarchy_file_is_neither_deep_nor_huge(drawn_scenes, tmp_path):
    file = tmp_path / "groups.json"
    file.write_bytes(b'{"predicates": {"semantic": %s}}' % DEEP)
    with pytest.raises(InputError, match=r"groups\.json: Expected `str`, got `array`"):
        with_hierarchy(drawn_scenes, file)

    with file.open("ab") as stream:
        stream.truncate(limits.MAX_RECORD_BYTES + 1)
    with pytest.raises(InputError, match=r"groups\.json: longer than the limit of 64 MiB"):
        with_hierarchy(drawn_scenes, file)


def test_a_json_file_may_be_longer_than_one_record_may(drawn_scenes, tmp_path, monkeypatch):
    dataset = layouts.write_psg(drawn_scenes, tmp_path)
    limit = "lfsgg_core.datasets.records.MAX_RECORD_BYTES"

    monkeypatch.setattr(limit, (dataset / "psg/psg.json").stat().st_size // 2)
    assert len(read_graphs(dataset)) == len(drawn_scenes)
    monkeypatch.setattr(limit, 100)
    with pytest.raises(InputError, match=r"psg\.json: entry 1: longer than the limit"):
        read_graphs(dataset)


def test_a_table_line_may_be_as_long_as_the_limit_and_no_longer(tmp_path):
    rows = [HEADER, "7.jpg,man,on,horse\n" * 9_000, "8.jpg,man,on,horse".ljust(128 * 1024, ",")]
    (tmp_path / "a.csv").write_text("".join(rows))
    assert read_graphs(tmp_path / "a.csv").ids == ["7.jpg", "8.jpg"]

    (tmp_path / "a.csv").write_text("".join(rows) + ",")
    with pytest.raises(InputError, match="line 9002: longer than the limit of 128 KiB"):
        read_graphs(tmp_path / "a.csv")


def edited_workbook(folder, member, old, new):
    write_graphs([RIDER], folder / "sound.xlsx")
    with (
        zipfile.ZipFile(folder / "sound.xlsx") as sound,
        zipfile.ZipFile(folder / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as edited,
    ):
        assert old in sound.read(member)
        for name in sound.namelist():
            content = sound.read(name)
            edited.writestr(name, content.replace(old, new) if name == member else content)
    return folder / "a.xlsx"


@pytest.mark.parametrize("member", ["xl/worksheets/sheet1.xml", "xl/_rels/workbook.xml.rels"])
def test_a_workbook_is_measured_unpacked(tmp_path, monkeypatch, member):
    monkeypatch.setattr(workbooks, "MAX_WORKBOOK_BYTES", 2**20)

    with pytest.raises(InputError, match=r"a\.xlsx: over the limit of 1 MiB unpacked"):
        read_graphs(edited_workbook(tmp_path, member, b"</", b" " * 2**20 + b"</"))


def test_a_vast_merged_range_costs_nothing_and_vast_rows_are_refused(tmp_path, monkeypatch):
    sheet, end = "xl/worksheets/sheet1.xml", b"</sheetData>"
    merged = b'<mergeCells><mergeCell ref="F1:XFD1048576"/></mergeCells>'
    graphs = read_graphs(edited_workbook(tmp_path, sheet, end, end + merged))
    assert graphs["7"].triplets() == RIDER.triplets()

    monkeypatch.setattr(workbooks, "MAX_SHEET_CELLS", 10_000)
    with pytest.raises(InputError, match="sheet 'triplets' is over the limit of 10,000 cells"):
        read_graphs(edited_workbook(tmp_path, sheet, end, b'<row r="999999999"/>' + end))


def test_hdf5_arrays_are_counted_before_they_are_read(drawn_scenes, tmp_path):
    with h5py.File(layouts.write_vg150(drawn_scenes, tmp_path) / "VG-SGG.h5", "r+") as file:
        del file["labels"]
        file.create_dataset("labels", (10**12, 1), "i8", chunks=(1000, 1))

    with pytest.raises(InputError, match="numbers are over the limit of 100,000,000"):
        read_graphs(tmp_path)


@pytest.mark.parametrize(
    ("module", "limit"), [(limits, "MAX_NUMBERS"), (coco_parquet, "MAX_ROW_GROUP_BYTES")]
)
def test_parquet_is_measured_unpacked(drawn_scenes, tmp_path, monkeypatch, module, limit):
    dataset = layouts.write_parquet(drawn_scenes, tmp_path)
    monkeypatch.setattr(module, limit, 10)

    with pytest.raises(InputError, match=r"00002\.parquet: .* over the limit of"):
        read_graphs(dataset)


def test_an_archive_that_swells_is_not_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.json", bytes(2**22))

    with (
        (tmp_path / "a.zip").open("rb") as archive,
        pytest.raises(InputError, match="limit of 100 times its size"),
    ):
        unpack(archive, tmp_path / "out", lambda name: True)
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9_440, 10_000, 30_000])  # past our limit, and Pillow's two
@pytest.mark.parametrize("load", [load_image, load_depth, image_size])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side, load):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    chunks = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (header, b"IDAT", b"IEND")
    )
    (photo := tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))

    with pytest.raises(InputError, match=r"a\.png: scene '7': .* over the limit of 89 megapixels"):
        load(replace(RIDER, images=(photo,), depth=photo))
