"""Downloads, from a server on loopback that stands in for every publisher."""

import io
import json
import random
import shutil
import zipfile
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from zlib import crc32

import layouts
import pytest
from huggingface_hub.constants import ENDPOINT
from typer.testing import CliRunner

from lfsgg_core import InputError, read_graphs
from lfsgg_core.cli import app
from lfsgg_core.datasets.checks import image_problems
from lfsgg_core.datasets.download import SOURCES, download
from lfsgg_core.datasets.download.archives import unpack
from lfsgg_core.datasets.download.transfer import Client

URL = "https://publisher.example/big.bin"
CONTENT = random.Random(0).randbytes(300_000)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        if (content := server.files.get(self.path)) is None:
            return self.send_error(404)
        tag, span = f'"{crc32(content)}"', self.headers["Range"]
        if server.ranges and span and self.headers.get("If-Range", tag) == tag:
            first, last = span.removeprefix("bytes=").split("-")
            first, last = int(first), int(last or len(content) - 1)
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {first}-{last}/{len(content)}")
            content = content[first : last + 1]
        else:
            self.send_response(200)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        content, server.cut_after = content[: server.cut_after], None
        server.sent[self.path] += len(content)
        return self.wfile.write(content)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.sent, self.ranges, self.cut_after = {}, Counter(), True, None
        self.url = f"http://127.0.0.1:{self.server_port}"

    def publish(self, url, content):
        self.files[url.partition(":/")[2]] = content

    def handle_error(self, *_):  # a client may hang up once it has seen the headers
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Server() as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def contents(folder):
    files = (file for file in sorted(folder.rglob("*")) if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def publish_vg150(server, graphs, folder):
    files = contents(layouts.write_parquet(graphs, folder))
    for name, content in files.items():
        server.publish(f"{ENDPOINT}/datasets/{SOURCES['vg150'].hub}/resolve/main/{name}", content)
    listing = json.dumps([{"type": "file", "path": name} for name in files if "/" in name])
    server.publish(
        f"{ENDPOINT}/api/datasets/{SOURCES['vg150'].hub}/tree/main/data", listing.encode()
    )


def publish_vrd(server, graphs, folder):
    layouts.write_vrd(graphs, folder)
    photos = contents(folder / "sg_dataset") | {"unwanted.bin": bytes(4_000_000)}
    photos["sg_train_images/1.gif"] = photos.pop("sg_train_images/1.jpg")
    server.publish(SOURCES["vrd"].annotations[0], zipped(contents(folder / "json_dataset")))
    server.publish(SOURCES["vrd"].photo_archives[0], zipped(photos))


def publish_open_images(server, graphs, folder):
    source, files = SOURCES["open-images"], contents(layouts.write_open_images(graphs, folder))
    for url in source.annotations:
        server.publish(url, files.pop(url.rpartition("/")[2]))
    for name, content in files.items():
        split, image_id = name.removesuffix(".jpg").split("/")
        server.publish(source.photo.format(split=split, id=image_id), content)


PUBLISHERS = {"vg150": publish_vg150, "vrd": publish_vrd, "open-images": publish_open_images}


@pytest.mark.parametrize("name", PUBLISHERS)
def test_a_sample_and_then_the_whole_dataset_arrive_ready_to_use(
    server, drawn_scenes, tmp_path, name
):
    PUBLISHERS[name](server, drawn_scenes, tmp_path / "publisher")
    out = tmp_path / "out"

    sample = read_graphs(download(name, out, limit=10, mirror=server.url))

    assert Counter(sample.splits)["test"] == 1
    assert len(sample) == len(list((out / "images").glob("[!.]*"))) == 10
    assert image_problems(sample) == []

    whole = read_graphs(download(name, out, mirror=server.url))

    assert sum(len(g.relations) for g in whole) == sum(len(g.relations) for g in drawn_scenes)
    assert image_problems(whole) == []
    assert sum(file.stat().st_size for file in (out / "images").glob(".*")) == 0

    server.sent.clear()
    download(name, out, mirror=server.url)

    assert all("/api/" in path for path in server.sent)


@pytest.mark.parametrize("ranges", [True, False])
def test_a_sample_fetches_only_part_of_an_archive_where_the_server_allows(
    server, drawn_scenes, tmp_path, ranges
):
    publish_vrd(server, drawn_scenes, tmp_path / "publisher")
    server.ranges = ranges

    assert len(read_graphs(download("vrd", tmp_path / "out", limit=3, mirror=server.url))) == 3
    assert (server.sent.total() < 1_000_000) == ranges


def test_the_command_fills_a_folder_named_after_the_dataset(
    server, drawn_scenes, tmp_path, monkeypatch
):
    publish_vg150(server, drawn_scenes, tmp_path / "publisher")
    monkeypatch.chdir(tmp_path)

    result = CliRunner().invoke(
        app, ["data", "download", "vg150", "--limit", "4", "--mirror", server.url]
    )

    assert result.exit_code == 0
    assert len(read_graphs("vg150")) == 4


def test_a_photo_that_the_publisher_lacks_is_reported_and_left_out(server, drawn_scenes, tmp_path):
    publish_open_images(server, drawn_scenes, tmp_path / "publisher")
    del server.files["/open-images-dataset.s3.amazonaws.com/train/2.jpg"]
    problems = []

    out = download("open-images", tmp_path / "out", mirror=server.url, on_problem=problems.append)

    assert ["scene '2'" in str(problem) for problem in problems] == [True]
    assert set(drawn_scenes.ids) - set(read_graphs(out).ids) == {"2"}


def test_4d_or_finds_its_recordings_once_they_are_put_beside_it(server, drawn_scenes, tmp_path):
    publisher = layouts.write_4d_or(drawn_scenes, tmp_path / "publisher")
    for url in SOURCES["4d-or"].annotations:
        server.publish(url, (publisher / "data" / url.rpartition("/")[2]).read_bytes())

    out = download("4d-or", tmp_path / "out", mirror=server.url)
    for take in publisher.glob("export_*"):
        shutil.move(take, out)

    assert len(read_graphs(out)) == 13
    assert image_problems(read_graphs(out)) == []


@pytest.mark.parametrize("then", ["the same", "the file changes", "no ranges"])
def test_a_broken_download_resumes_only_onto_the_same_file(server, tmp_path, then):
    server.publish(URL, CONTENT)
    server.cut_after = 200_000
    client, target = Client(server.url), tmp_path / "big.bin"

    with pytest.raises(InputError, match="run the command again to resume"):
        client.fetch(URL, target)
    assert not target.exists()

    content = CONTENT[::-1] if then == "the file changes" else CONTENT
    server.publish(URL, content)
    server.ranges = then != "no ranges"
    server.sent.clear()

    assert client.fetch(URL, target).read_bytes() == content
    assert (server.sent.total() < 110_000) == (then == "the same")
    assert list(tmp_path.iterdir()) == [target]


def test_nothing_in_an_archive_leaves_its_folder(tmp_path):
    link = zipfile.ZipInfo("link.jpg")
    link.external_attr = 0o120777 << 16
    members = {"../up.jpg": "a", f"{tmp_path}/root.jpg": "b", "..\\back.jpg": "c", link: ".."}
    (tmp_path / "a.zip").write_bytes(zipped(members))

    with (tmp_path / "a.zip").open("rb") as archive:
        unpack(archive, tmp_path / "out", lambda name: True)

    expected = {"a.zip", *(f"out/{name}.jpg" for name in ("up", "root", "back", "link"))}
    assert set(contents(tmp_path)) == expected
    assert not (tmp_path / "out/link.jpg").is_symlink()


def test_a_page_in_place_of_an_archive_is_named(server, tmp_path):
    server.publish(SOURCES["gqa"].annotations[0], b"<html>Moved</html>")

    with pytest.raises(InputError, match=r"sceneGraphs\.zip: the archive is damaged"):
        download("gqa", tmp_path, mirror=server.url)
