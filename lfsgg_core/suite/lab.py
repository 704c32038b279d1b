"""`lfsgg lab`: working copies of the notebooks."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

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
        notebook = json.loads(source.path.read_bytes())  # nbformat takes a second to import
        for cell in notebook["cells"]:
            if "parameters" in cell["metadata"].get("tags", ()):
                cell["source"] = [_set(line, parameters) for line in cell["source"]]
        with atomic_path(target) as scratch:
            scratch.write_text(json.dumps(notebook, indent=1))
        copied.append(target)
    return copied


def _set(line: str, parameters: Mapping[str, Any]) -> str:
    """`name = literal  # comment`, with the parameter's value."""
    assignment = re.match(r"(\w+) = .*?(?=  #|$)", line)
    if not assignment or assignment[1] not in parameters:
        return line
    return f"{assignment[1]} = {parameters[assignment[1]]!r}{line[assignment.end() :]}"


def _absolute(paths: Any) -> Any:
    if isinstance(paths, str):
        return str(Path(paths).expanduser().absolute())
    return list(map(_absolute, paths))
