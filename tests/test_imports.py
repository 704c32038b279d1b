"""Imports point one way, and only the layers that run a model import torch."""

import ast
from pathlib import Path

import lfsgg_core

PACKAGE = Path(lfsgg_core.__file__).parent
CORE = "core"  # the modules directly in the package
MAY_IMPORT = {
    CORE: set(),
    "datasets": {CORE},
    "matching": {CORE},
    "metrics": {CORE, "datasets", "matching"},
    "drawing": {CORE, "datasets", "matching", "metrics"},
    "models": {CORE, "datasets", "matching", "metrics"},
    "training": {CORE, "datasets", "matching", "metrics", "models"},
    "suite": {CORE, "datasets", "matching", "metrics", "drawing", "models", "training"},
    "cli": {CORE, "datasets", "matching", "metrics", "drawing", "models", "training", "suite"},
}
ENTRY_POINTS = ("__init__.py", "__main__.py")  # these only name things from the layers
UPWARDS = {("graph.py", "drawing")}  # a graph displays itself in a notebook
TORCH = {"torch", "torchvision", "timm", "transformers", "accelerate"}


def imports():
    """(file, its layer, each dotted name that it imports), from inside functions too."""
    for path in sorted(PACKAGE.rglob("*.py")):
        file = path.relative_to(PACKAGE)
        layer = file.parts[0] if len(file.parts) > 1 else CORE
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{file} has a relative import"
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((file.as_posix(), layer, prefix + one.name) for one in node.names)


def test_a_layer_imports_only_those_below_it():
    upwards = set()
    for file, layer, name in imports():
        package, target, *_ = *name.split("."), ""
        if package == "lfsgg_core" and file not in ENTRY_POINTS:
            target = lfsgg_core._HOMES.get(target, target)
            if target in MAY_IMPORT.keys() - {layer, *MAY_IMPORT[layer]}:
                upwards.add((file, target))
    assert upwards == UPWARDS


def test_reading_scoring_and_drawing_import_no_torch():
    layers = {layer for _, layer, name in imports() if name.partition(".")[0] in TORCH}
    assert {"models", "training"} <= layers <= {"models", "training", "suite"}
