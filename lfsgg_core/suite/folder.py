"""The `--out` folder, which several commands may use at once."""

from pathlib import Path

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
