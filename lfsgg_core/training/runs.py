"""A saved run: a folder with `run.json` and, once training has finished, `weights.safetensors`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from lfsgg_core.datasets import toy
from lfsgg_core.errors import InputError
from lfsgg_core.files import atomic_path
from lfsgg_core.training.recipes import Pix2SGRecipe, Recipe
from lfsgg_core.vocabulary import Vocabulary

if TYPE_CHECKING:
    from lfsgg_core.models.base import SceneGraphModel

FORMAT_VERSION = 1
RECORD, WEIGHTS, CHECKPOINT = "run.json", "weights.safetensors", "checkpoint.safetensors"


class Point(msgspec.Struct):
    """One point of the training curves. `validation` is empty between validations."""

    step: int
    epoch: float
    seconds: float
    losses: dict[str, float]
    validation: dict[str, float] = {}


class Record(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    recipe: Recipe
    seed: int
    data: str  # a digest of the scenes and photos that it learned from
    vocabulary: Vocabulary
    amended: list[str] = []  # settings that were changed part of the way through
    device: str = ""
    processes: int = 1
    seconds: float = 0.0
    history: list[Point] = []

    def differences(self, other: "Record") -> list[str]:
        """What keeps two records from describing the same training."""
        ours, theirs = (r.recipe.flat() | {"seed": r.seed, "data": r.data} for r in (self, other))
        if ours["kind"] != theirs["kind"]:
            return ["model"]
        return [name for name in ours if ours[name] != theirs[name]]

    def save(self, folder: Path) -> None:
        with saving(folder / RECORD) as scratch:
            scratch.write_bytes(msgspec.json.format(msgspec.json.encode(self)))


class _Versioned(msgspec.Struct):
    format_version: int


@dataclass(frozen=True)
class Run:
    folder: Path
    record: Record

    @property
    def knows_only_toy_world(self) -> bool:
        return self.record.vocabulary == toy.VOCABULARY

    def summary(self) -> str:
        record = self.record
        figures = [point.validation for point in record.history if point.validation]
        text = f"{self.folder}: trained in {record.seconds:.0f} s on {record.device}"
        if not figures:
            return f"{text}; there are too few scenes to hold any out for validation"
        best = record.recipe.training.keep_best
        kept = max(figures, key=lambda figure: figure[best]) if best else figures[-1]
        return f"{text}; validation " + ", ".join(f"{k} {v:.3f}" for k, v in kept.items())

    @cached_property
    def model(self) -> "SceneGraphModel":
        """The trained model, on the best device at hand."""
        return self.model_with({})

    def model_with(self, overrides: Mapping[str, Any]) -> "SceneGraphModel":
        """The trained weights under other model settings, such as `decoding.method`."""
        from safetensors import SafetensorError
        from safetensors.torch import load_file

        from lfsgg_core.training.devices import processes

        recipe = self.record.recipe
        recipe = msgspec.structs.replace(recipe, model=recipe.model.changed(overrides))
        model = build_model(recipe, self.record.vocabulary, pretrained=False)
        try:
            model.load_state_dict(load_file(self.folder / WEIGHTS))
        except SafetensorError as error:
            raise InputError(f"{self.folder / WEIGHTS}: the file is damaged ({error})") from None
        except RuntimeError:
            changed = f" with {', '.join(overrides)} changed" if overrides else ""
            raise InputError(f"{self.folder}: the weights do not fit the model{changed}") from None
        model.full_precision = recipe.training.precision == "no"
        return model.to(processes().device).eval()


@contextmanager
def saving(path: Path) -> Iterator[Path]:
    """`atomic_path`, with a message for a full disk."""
    from safetensors import SafetensorError

    try:
        with atomic_path(path) as scratch:
            yield scratch
    except (OSError, SafetensorError) as error:
        raise OSError(f"{path}: could not save ({error}); the last good save is kept") from None


def build_model(recipe: Recipe, vocabulary: Vocabulary, pretrained: bool) -> "SceneGraphModel":
    if isinstance(recipe, Pix2SGRecipe):
        from lfsgg_core.models.pix2sg.model import Pix2SG

        return Pix2SG(recipe.model, vocabulary, pretrained)
    from lfsgg_core.models.hiermotif.model import HierMotif

    return HierMotif(recipe.model, vocabulary, pretrained)


def load_run(folder: str | PathLike[str]) -> Run:
    folder = Path(folder)
    record = read_record(folder)
    if not (folder / WEIGHTS).exists():
        raise InputError(f"{folder}: training has not finished; repeat its command to resume it")
    return Run(folder, record)


def read_record(folder: Path) -> Record:
    path = folder / RECORD
    if not path.is_file():
        inside = min([*folder.glob(f"*/{RECORD}"), *folder.glob(f"runs/*/{RECORD}")], default=None)
        hint = f"; {inside.parent} is one" if inside else ""
        raise InputError(f"{folder}: not a saved run, since it has no {RECORD}{hint}")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    try:
        version = msgspec.json.decode(text, type=_Versioned).format_version
        if version > FORMAT_VERSION:
            raise InputError(f"{path}: format version {version} needs a newer lfsgg")
        return msgspec.json.decode(text, type=Record)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path}: not a run's record: {error}") from None
