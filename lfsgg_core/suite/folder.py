"""The `--out` folder."""

from pathlib import Path

from lfsgg_core.errors import InputError

MARKER = ".lfsgg-report"


def check_ours(out: Path) -> None:
    """Refuse a folder that holds anything but a report."""
    if (out / MARKER).exists() or not out.exists():
        return
    if not out.is_dir() or any(out.glob("[!.]*")):
        raise InputError(f"{out} holds other files than a report's; choose another --out")


def claim(out: Path) -> None:
    check_ours(out)
    out.mkdir(parents=True, exist_ok=True)
    (out / MARKER).touch()
