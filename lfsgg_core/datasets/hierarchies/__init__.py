"""Super-categories for a vocabulary: from a file, shipped with the project, or derived."""

from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path

import msgspec

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.hierarchies.derived import derive_groups
from lfsgg_core.datasets.records import load_json
from lfsgg_core.datasets.splits import training_scenes
from lfsgg_core.errors import InputError
from lfsgg_core.vocabulary import PREDICATE_GROUPS, Hierarchy, Vocabulary, label_key

SHIPPED = ("vg150", "open-images", "vrd")


class _Groups(msgspec.Struct, forbid_unknown_fields=True):
    """A hierarchy file: each group with its members."""

    predicates: dict[str, list[str]]
    classes: dict[str, list[str]] = {}
    source: str = ""


def with_hierarchy(graphs: Graphs, file: str | PathLike[str] | None = None) -> Graphs:
    """The same scenes, with a hierarchy that is keyed by their vocabulary's own spellings.

    The first of these is used: `file`, the dataset's own, a shipped one that has every predicate,
    and one derived from the training split, so make the splits first. What the dataset's own
    lacks is derived too.
    """
    vocabulary = replace(graphs.vocabulary, hierarchy=_choose(graphs, file))
    return graphs.map(lambda graph: replace(graph, vocabulary=vocabulary), vocabulary)


def _choose(graphs: Graphs, file: str | PathLike[str] | None) -> Hierarchy:
    vocabulary = graphs.vocabulary
    if file is not None:
        hierarchy = _fit(_read(Path(file).expanduser()), vocabulary)
        if lacking := [name for name in vocabulary.predicates if name not in hierarchy.predicates]:
            raise InputError(f"{file}: no group has {', '.join(map(repr, lacking))}")
        return hierarchy
    if (own := vocabulary.hierarchy) is not None:
        keyed = Hierarchy(
            {_key(name): _group(group, graphs.source) for name, group in own.predicates.items()},
            {_key(name): groups for name, groups in own.classes.items()},
        )
        own = _fit(keyed, vocabulary)
        if len(own.predicates) == len(vocabulary.predicates):
            return own
        return replace(own, predicates=derive_groups(training_scenes(graphs), own.predicates))
    shipped = [_fit(_shipped(name), vocabulary) for name in SHIPPED]
    complete = [one for one in shipped if len(one.predicates) == len(vocabulary.predicates)]
    if complete:
        best = max(complete, key=lambda hierarchy: len(hierarchy.classes))
        return best if len(best.classes) == len(vocabulary.classes) else Hierarchy(best.predicates)
    known = {name: group for one in reversed(shipped) for name, group in one.predicates.items()}
    return Hierarchy(derive_groups(training_scenes(graphs), known))


@cache
def _shipped(name: str) -> Hierarchy:
    return _read(Path(__file__).with_name(f"{name}.json"))


def _read(file: Path) -> Hierarchy:
    """A hierarchy keyed by `_key`."""
    groups = load_json(file, _Groups)
    predicates: dict[str, str] = {}
    for spelling, names in groups.predicates.items():
        group = _group(spelling, file)
        for name in names:
            if (earlier := predicates.setdefault(_key(name), group)) != group:
                raise InputError.at(file, f"predicate {name!r}", f"is both {earlier} and {group}")
    classes: dict[str, tuple[str, ...]] = {}
    for group, names in groups.classes.items():
        for key in dict.fromkeys(map(_key, names)):
            classes[key] = (*classes.get(key, ()), group)
    return Hierarchy(predicates, classes)


def _group(spelling: str, source: object) -> str:
    if (group := label_key(spelling)) not in PREDICATE_GROUPS:
        raise InputError(f"{source}: {InputError.unknown('group', spelling, PREDICATE_GROUPS)}")
    return group


def _fit(keyed: Hierarchy, vocabulary: Vocabulary) -> Hierarchy:
    predicates = ((name, keyed.predicates.get(_key(name))) for name in vocabulary.predicates)
    classes = ((name, keyed.classes.get(_key(name))) for name in vocabulary.classes)
    return Hierarchy(
        {name: group for name, group in predicates if group},
        {name: groups for name, groups in classes if groups},
    )


def _key(name: str) -> str:
    return label_key(name.replace("_", " "))  # Open Images has both inside_of and "inside of"
