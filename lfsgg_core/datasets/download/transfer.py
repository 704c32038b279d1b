"""Fetching a file so that it can be resumed, or reading only parts of it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import IO, Any

import requests
from requests.adapters import HTTPAdapter, Retry
from tqdm.auto import tqdm

from lfsgg_core.errors import InputError

CONNECTIONS = 8

_TIMEOUT = 60  # seconds of silence
_CHUNK = 2**16
_READ_AHEAD = 2**18


class NotFoundError(InputError):
    """The server is there, but the file is not."""


class Client:
    """With a `mirror`, `https://host/path` is fetched from `MIRROR/host/path`."""

    def __init__(self, mirror: str | None = None) -> None:
        self.mirror = mirror
        self.session = requests.Session()
        self.session.headers["Accept-Encoding"] = "identity"  # ranges count bytes as stored
        retry = Retry(3, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504))
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, HTTPAdapter(max_retries=retry, pool_maxsize=CONNECTIONS))

    @contextmanager
    def get(self, url: str, headers: dict[str, str] | None = None) -> Iterator[requests.Response]:
        if self.mirror:
            url = f"{self.mirror.rstrip('/')}/{url.partition('://')[2]}"
        try:
            with self.session.get(url, headers=headers, stream=True, timeout=_TIMEOUT) as response:
                if response.status_code == HTTPStatus.NOT_FOUND:
                    raise NotFoundError(f"{url}: the server does not have this file")
                if response.status_code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                    response.raise_for_status()
                yield response
        except requests.RequestException as error:
            raise InputError(f"{url}: {error}; run the command again to resume") from None

    def fetch(self, url: str, target: Path, *, progress: bool = True) -> Path:
        """Download to `target`, which appears only when whole, going on from an earlier attempt."""
        if target.exists():
            return target
        target.parent.mkdir(parents=True, exist_ok=True)
        partial, version = (
            target.with_name(f".{target.name}.{end}") for end in ("part", "version")
        )
        headers, done = {}, 0
        if partial.exists() and version.exists():
            # If-Range makes the server start over when its file has changed. One byte is asked
            # for again, so that the range exists even if all had arrived.
            done = max(0, partial.stat().st_size - 1)
            headers = {"Range": f"bytes={done}-", "If-Range": version.read_text()}
        with self.get(url, headers) as response:
            if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                version.unlink()
                return self.fetch(url, target, progress=progress)
            done = done if response.status_code == HTTPStatus.PARTIAL_CONTENT else 0
            length = response.headers.get("Content-Length")
            bar = tqdm(
                desc=target.name,
                total=done + int(length) if length else None,
                initial=done,
                unit="B",
                unit_scale=True,
                disable=None if progress else True,
            )
            with bar, partial.open("ab") as file:
                file.truncate(done)
                version.unlink(missing_ok=True)
                if stamp := _version(response):
                    version.write_text(stamp)
                for chunk in response.iter_content(_CHUNK):
                    bar.update(file.write(chunk))
        partial.replace(target)
        version.unlink(missing_ok=True)
        return target

    @contextmanager
    def open(self, url: str, scratch: Path, *, whole: bool) -> Iterator[IO[bytes]]:
        """An archive to read from. Unless it is wanted `whole`, only the parts read are fetched.

        A whole one is kept at `scratch` until the block succeeds.
        """
        if not whole and not scratch.exists() and (size := self._size_if_ranged(url)):
            with io.BufferedReader(_RemoteFile(self, url, size), _READ_AHEAD) as remote:
                yield remote
        else:
            with self.fetch(url, scratch).open("rb") as local:
                yield local
            scratch.unlink()

    def _size_if_ranged(self, url: str) -> int | None:
        with self.get(url, {"Range": "bytes=0-0"}) as response:
            size = response.headers.get("Content-Range", "").rpartition("/")[2]
            ranged = response.status_code == HTTPStatus.PARTIAL_CONTENT and size.isdecimal()
            return int(size) if ranged else None


def _version(response: requests.Response) -> str | None:
    tag = response.headers.get("ETag", "")
    return tag if tag.startswith('"') else response.headers.get("Last-Modified")  # no weak tags


class _RemoteFile(io.RawIOBase):
    def __init__(self, client: Client, url: str, size: int) -> None:
        self.client, self.name, self.size, self.position = client, url, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = max(0, (0, self.position, self.size)[whence] + offset)
        return self.position

    def readinto(self, buffer: Any) -> int:
        count = min(len(buffer), self.size - self.position)
        if count <= 0:
            return 0
        span = f"bytes={self.position}-{self.position + count - 1}"
        with self.client.get(self.name, {"Range": span}) as response:
            if response.status_code != HTTPStatus.PARTIAL_CONTENT or len(response.content) != count:
                raise InputError(f"{self.name}: the server did not send {span}")
            buffer[:count] = response.content
        self.position += count
        return count
