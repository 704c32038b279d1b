"""What the runner remembers of a study: how far each notebook got, and on what."""

import os
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import msgspec

from lfsgg_core.errors import InputError
from lfsgg_core.files import atomic_path

_LIBRARIES = ("lfsgg", "torch", "timm", "accelerate", "transformers", "numpy", "papermill")

State = Literal["done", "skipped", "failed", "waiting"]


class Entry(msgspec.Struct):
    title: str
    state: State = "waiting"
    reason: str = ""  # why it is not done
    fingerprint: str = ""  # of all that went into its last whole execution, and of the result
    seconds: float = 0.0

    @property
    def standing(self) -> str:
        words = {"skipped": "skipped, since", "failed": "failed:", "waiting": "left out, since"}
        return f"{words[self.state]} {self.reason}" if self.state in words else "up to date"


class Trained(msgspec.Struct):
    name: str
    folder: str  # within the report
    seed: int
    steps: int
    seconds: float
    device: str


class Ledger(msgspec.Struct):
    name: str
    preset: str = ""
    dataset: str = ""
    settings: dict[str, Any] = {}
    overrides: list[str] = []  # the names of the settings that differ from the preset's
    machine: dict[str, str] = {}
    notebooks: dict[str, Entry] = {}
    trainings: list[Trained] = []

    def executed(self, out: Path, notebook: str) -> Path:
        return out / "notebooks" / f"{self.name}-{notebook}.ipynb"

    def path(self, out: Path) -> Path:
        return out / "studies" / f"{self.name}.json"

    def save(self, out: Path) -> None:
        with atomic_path(self.path(out)) as scratch:
            scratch.write_bytes(msgspec.json.format(msgspec.json.encode(self)))


def read_ledgers(out: Path) -> dict[str, Ledger]:
    ledgers = {}
    for path in sorted(out.glob("studies/[!.]*.json")):
        try:
            ledgers[path.stem] = msgspec.json.decode(path.read_bytes(), type=Ledger)
        except msgspec.DecodeError as error:
            raise InputError(
                f"{path}: damaged ({error}); delete it, which keeps the runs"
            ) from None
    return ledgers


def describe_machine() -> dict[str, str]:
    import psutil

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = psutil.virtual_memory().total / 2**30
    return {
        "hardware": f"{_processor()}, {cores} cores, {memory:.0f} GiB",
        "system": f"{platform.system()} {platform.machine()}",
        "Python": platform.python_version(),
        **{name: version(name) for name in _LIBRARIES},
    }


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())
