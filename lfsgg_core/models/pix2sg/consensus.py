"""Renumbering sampled sequences so that `person#2` is the same person in all of them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np

from lfsgg_core.matching import match
from lfsgg_core.models.pix2sg.tokens import SLOTS, Quintuples, to_graph
from lfsgg_core.vocabulary import Vocabulary

Quintuple = tuple[int, ...]
Instance = tuple[int, ...]  # class, id

_REFERENCE_RELATIONS = 16
_SEARCH_STEPS = 20_000


def align(samples: Sequence[Quintuples], vocabulary: Vocabulary) -> list[list[Quintuple]]:
    """Each sample's distinct quintuples, numbered to share as many as it can with the others.

    Instances are first numbered by how many relations they have. Then each sample is matched
    against what those before it vote for most, and keeps that numbering if it agrees better.
    """
    voters: list[list[Quintuple]] = []
    votes: Counter[Quintuple] = Counter()
    for sample in samples:
        voter = _renumbered(list(dict.fromkeys(map(tuple, sample.tolist()))), {})
        reference = [quintuple for quintuple, _ in votes.most_common(_REFERENCE_RELATIONS)]
        matched = _renumbered(voter, _partners(reference, voter, vocabulary))
        voters.append(max(voter, matched, key=lambda rows: sum(votes[q] for q in rows)))
        votes.update(voters[-1])
    return voters


def _partners(
    reference: list[Quintuple], voter: list[Quintuple], vocabulary: Vocabulary
) -> dict[Instance, Instance]:
    sides = (reference, voter)
    truth, sample = (to_graph(np.array(s, np.int64).reshape(-1, SLOTS), vocabulary) for s in sides)
    theirs, ours = (sorted(set(_mentions(side))) for side in sides)
    mapping = match(truth, sample, budget=_SEARCH_STEPS).mapping
    return {ours[own]: theirs[other] for own, other in mapping.items()}


def _renumbered(voter: list[Quintuple], fixed: dict[Instance, Instance]) -> list[Quintuple]:
    """Instances not in `fixed` take the lowest free ids, the busiest first."""
    names = dict(fixed)
    for instance, _ in Counter(_mentions(voter)).most_common():
        if instance not in names:
            candidates = ((instance[0], number) for number in count())
            names[instance] = next(name for name in candidates if name not in names.values())
    return [(*names[q[:2]], *names[q[2:4]], q[4]) for q in voter]


def _mentions(quintuples: list[Quintuple]) -> Iterable[Instance]:
    return (instance for q in quintuples for instance in (q[:2], q[2:4]))
