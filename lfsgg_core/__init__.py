"""Read, score, draw and predict scene graphs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lfsgg_core.collection import Graphs
    from lfsgg_core.datasets import read_graphs, write_graphs
    from lfsgg_core.errors import InputError
    from lfsgg_core.graph import SceneGraph
    from lfsgg_core.matching import match
    from lfsgg_core.metrics import evaluate
    from lfsgg_core.vocabulary import Hierarchy, Vocabulary

__all__ = [
    "Graphs",
    "Hierarchy",
    "InputError",
    "SceneGraph",
    "Vocabulary",
    "evaluate",
    "match",
    "read_graphs",
    "write_graphs",
]

# Imported on first use, so that `lfsgg --help` does not wait for NumPy.
_HOMES = {
    "Graphs": "collection",
    "Hierarchy": "vocabulary",
    "InputError": "errors",
    "SceneGraph": "graph",
    "Vocabulary": "vocabulary",
    "evaluate": "metrics",
    "match": "matching",
    "read_graphs": "datasets",
    "write_graphs": "datasets",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
