"""Presets: typed settings files that say which data and models the notebooks use."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets import read_graphs
from lfsgg_core.datasets.hierarchies import with_hierarchy
from lfsgg_core.datasets.splits import with_splits
from lfsgg_core.datasets.toy import ToyWorld, write_toy_world
from lfsgg_core.errors import InputError
from lfsgg_core.files import cache_folder, sole_writer
from lfsgg_core.settings import Count, Settings
from lfsgg_core.suite.settings import SuiteSettings
from lfsgg_core.training.recipes import HierMotifRecipe, Pix2SGRecipe

_SHIPPED = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


class Preset(Settings, frozen=True):
    seed: Count = 0
    # The data when none is given; a preset without it needs `--data`.
    toy: ToyWorld | None = None
    # A file that groups the predicates; empty takes the dataset's own, or derives one.
    hierarchy: str = ""
    pix2sg: Pix2SGRecipe = Pix2SGRecipe()
    hiermotif: HierMotifRecipe = HierMotifRecipe()
    suite: SuiteSettings = SuiteSettings()

    def dataset(
        self, data: str | Path | None, toy_folder: Path | None = None, **read_options: Any
    ) -> Graphs:
        """The scenes at `data`, or else the toy world, with their splits and hierarchy."""
        if not data:
            if self.toy is None:
                raise InputError("this preset needs a dataset: give --data PATH")
            name = "-".join(map(str, msgspec.structs.astuple(self.toy)))
            folder = toy_folder or cache_folder() / "toy" / name
            with sole_writer(folder):  # several processes may train
                data = write_toy_world(folder, self.toy)
        graphs = with_splits(read_graphs(data, annotated=True, **read_options))
        return with_hierarchy(graphs, Path(self.hierarchy) if self.hierarchy else None)


def default_preset(data: Path | None) -> str:
    return "photos" if data else "demo"


def load_preset(name: str, overrides: Mapping[str, Any] | None = None) -> Preset:
    """A shipped preset by name, or a `.toml` file, which may extend one with `base = "NAME"`."""
    try:
        preset = msgspec.convert(_tree(name), Preset)
    except msgspec.ValidationError as error:
        raise InputError(f"{name}: {error}") from None
    return preset.changed(overrides or {})


def _tree(name: str) -> dict[str, Any]:
    path = Path(name) if name.lower().endswith(".toml") else _shipped(name)
    try:
        tree = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except RecursionError:
        raise InputError(f"{path}: it is nested far more deeply than any preset") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not TOML in UTF-8: {error}") from None
    if "base" not in tree:
        return tree
    return _merged(_tree(_shipped(str(tree.pop("base"))).stem), tree)


def _shipped(name: str) -> Path:
    if name not in _SHIPPED:
        raise InputError.unknown("preset", name, _SHIPPED)
    return _SHIPPED[name]


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merged(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }
