"""Where the project keeps files, and writing one whole and alone."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from lfsgg_core.errors import InputError


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path` that replaces it only if the block succeeds."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"{path}: a file stands where one of its folders should be") from None
    scratch = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def sole_writer(
    path: Path, if_busy: Callable[[], None] = lambda: None
) -> AbstractContextManager[None]:
    """Wait until no other process is writing `path`."""
    return locked(path.with_name(f".{path.name}.lock"), if_busy)


@contextmanager
def locked(lock_file: Path, if_busy: Callable[[], None]) -> Iterator[None]:
    """`if_busy` comes before any wait, and may refuse. The lock ends with a killed process."""
    from filelock import FileLock, Timeout

    lock_file.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lock_file)
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        held = None
    if held is None:
        if_busy()
    with held or lock.acquire(poll_interval=0.5):
        yield


def cache_folder() -> Path:
    """Holds only what can be made again: toy worlds and backbone features."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("LFSGG_CACHE") or user_cache_path("lfsgg"))
