"""The `--out` folder, which several commands may use at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from lfsgg_core.errors import InputError

MARKER = ".lfsgg-report"


def check_ours(out: Path) -> None:
    """Refuse a folder that holds anything but a report."""
    # The marker is looked for last, since another command may be claiming the folder right now.
    occupied = any(out.glob("[!.]*")) if out.is_dir() else out.exists()
    if occupied and not (out / MARKER).exists():
        raise InputError(f"{out} holds other files than a report's; choose another --out")


def claim(out: Path) -> None:
    check_ours(out)
    out.mkdir(parents=True, exist_ok=True)
    (out / MARKER).touch()


@contextmanager
def sole_writer(path: Path, if_busy: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Wait until no other process is writing `path`. The lock ends with a killed process."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f".{path.name}.lock"))
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        held = None
    if held is None:
        if_busy()
    with held or lock.acquire(poll_interval=0.5):
        yield
