"""`lfsgg lab`: working copies of the notebooks."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat

from lfsgg_core.files import atomic_path
from lfsgg_core.suite.catalogue import NOTEBOOKS
from lfsgg_core.suite.folder import claim
from lfsgg_core.suite.study import Study

_PATH_SETTINGS = ("hierarchy", "suite.baselines", "suite.photos", "suite.reading.images")


def prepare_lab(folder: Path, study: Study) -> str:
    """Copy the notebooks, set to this study. Returns what to tell the user."""
    claim(study.out)  # first, since the copies may go inside it
    # A kernel starts in the notebooks' folder, where the paths as they were typed mean nothing.
    parameters = study.parameters
    parameters["overrides"] = study.overrides | {
        name: _absolute(value)
        for name, value in study.settings.flat().items()
        if name in _PATH_SETTINGS and value
    }
    parameters["out"] = _absolute(parameters["out"])
    if study.data:
        parameters["data"] = _absolute(parameters["data"])
    if study.preset.lower().endswith(".toml"):
        parameters["preset"] = _absolute(study.preset)
    kept = len(NOTEBOOKS) - len(copy_notebooks(folder, parameters))
    already = f"; {kept} were there already, and keep their own parameters" * bool(kept)
    return f"The notebooks are in {folder}{already}"


def copy_notebooks(folder: Path, parameters: Mapping[str, Any]) -> list[Path]:
    """Copy the notebooks that `folder` lacks, with these values in their `parameters` cell.

    One that is there already may hold a student's work, so it is left alone.
    """
    copied = []
    for source in NOTEBOOKS:
        if (target := folder / source.path.name).exists():
            continue
        notebook = nbformat.read(source.path, as_version=4)
        cell = next(one for one in notebook.cells if "parameters" in one.metadata.get("tags", ()))
        cell.source = re.sub(
            r"^(\w+) = .*?(?=  #|$)",
            lambda line: (
                f"{line[1]} = {parameters[line[1]]!r}" if line[1] in parameters else line[0]
            ),
            cell.source,
            flags=re.MULTILINE,
        )
        with atomic_path(target) as scratch:
            nbformat.write(notebook, scratch)
        copied.append(target)
    return copied


def _absolute(paths: Any) -> Any:
    if isinstance(paths, str):
        return str(Path(paths).expanduser().absolute())
    return list(map(_absolute, paths))
