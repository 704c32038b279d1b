"""Grouping predicates by the classes that they join."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.collection import Graphs
from lfsgg_core.graph import OBJECT, PREDICATE, SUBJECT

# An unfamiliar predicate is most often an action, so that group is filled first and wins ties.
_GROUPS = ("semantic", "geometric", "possessive")
_PROFILE_CLASSES = 256  # keeps the table small under an open vocabulary
_ROUNDING = 1e-6


def derive_groups(training: Graphs, known: Mapping[str, str]) -> dict[str, str]:
    """Each predicate's group: the one in `known`, else that of the predicate used most like it.

    A group with no known member is started from a frequent predicate unlike all that are placed.
    One that training never uses is semantic.
    """
    names = training.vocabulary.predicates
    profiles, uses = _profiles(training)
    groups = dict.fromkeys(names, _GROUPS[0]) | dict(known)
    used = [index for index in np.argsort(-uses, kind="stable").tolist() if uses[index]]
    anchors = [index for index in used if names[index] in known]
    others = [index for index in used if names[index] not in known]
    for group in _GROUPS:
        if others and group not in known.values():
            likeness = (profiles[others] @ profiles[anchors].T).max(axis=1, initial=0)
            unexplained = uses[others] * (1 - likeness)
            if unexplained.max() > _ROUNDING:
                anchors.append(others.pop(int(unexplained.argmax())))
                groups[names[anchors[-1]]] = group
    for index, likeness in zip(others, profiles[others] @ profiles[anchors].T, strict=True):
        if likeness.any():
            groups[names[index]] = groups[names[anchors[likeness.argmax()]]]
    return groups


def _profiles(training: Graphs) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """[P, 2C] root shares of subject and of object classes, and [P] how often each is used.

    The product of two rows is their Bhattacharyya overlap, from 0 to 1.
    """
    vocabulary = training.vocabulary
    triplets = np.concatenate(
        [np.empty((0, 3), dtype=np.int32), *(graph.class_triplets() for graph in training)]
    )
    ends = triplets[:, [SUBJECT, OBJECT]]
    frequency = np.bincount(ends.ravel(), minlength=len(vocabulary.classes))
    rank = np.argsort(np.argsort(-frequency, kind="stable")).clip(max=_PROFILE_CLASSES - 1)
    counts = np.zeros((len(vocabulary.predicates), 2 * _PROFILE_CLASSES))
    np.add.at(counts, (triplets[:, [PREDICATE]], rank[ends] + [0, _PROFILE_CLASSES]), 1)
    uses = np.bincount(triplets[:, PREDICATE], minlength=len(vocabulary.predicates))
    return np.sqrt(counts / (2 * uses.clip(min=1))[:, None]), uses
