"""What the decoder reads and should write during training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lfsgg_core.graph import SceneGraph
from lfsgg_core.models.pix2sg.settings import Pix2SGSettings
from lfsgg_core.models.pix2sg.tokens import (
    OBJECT_CLASS,
    OBJECT_ID,
    PREDICATE_SLOT,
    SLOTS,
    SUBJECT_CLASS,
    SUBJECT_ID,
    Quintuples,
    Tokens,
    to_quintuples,
)

_FILLER_WEIGHT = 0.01
_FILLER_IDS = 10
_MOST_ALTERNATIVES = 64  # relations that a soft target looks at


class Sequences(NamedTuple):
    """S sequences of T tokens, each position with A alternative targets."""

    inputs: Tensor  # [S, T]
    targets: Tensor  # [S, T, A]
    weights: Tensor  # [S, T, A]; a position with no weight is not learned from


def training_sequences(
    graphs: Sequence[SceneGraph], tokens: Tokens, settings: Pix2SGSettings, rng: np.random.Generator
) -> Sequences:
    """`settings.orders` freshly shuffled sequences for each graph, next to one another."""
    # One more than fits, so that a graph that is cut short is not taken to end there.
    most = max(settings.train_quintuples + 1, _MOST_ALTERNATIVES * settings.soft_targets)
    shuffles = [
        _shuffled(graph, tokens, rng)[:most] for graph in graphs for _ in range(settings.orders)
    ]
    counts = torch.tensor([len(shuffle) for shuffle in shuffles])
    longest = int(counts.max())
    length = (
        settings.train_quintuples if settings.filler else min(settings.train_quintuples, longest)
    )

    highs = [slot.stop - slot.start for slot in tokens.slots]
    highs[SUBJECT_ID] = highs[OBJECT_ID] = min(_FILLER_IDS, tokens.instances)
    padded = rng.integers(highs, size=(len(shuffles), max(length, longest, 1), SLOTS))
    for row, shuffle in zip(padded, shuffles, strict=True):
        row[: len(shuffle)] = shuffle
    quintuples, offsets = torch.from_numpy(padded), torch.tensor(tokens.offsets)
    body = (quintuples[:, :length] + offsets).flatten(1)
    inputs = torch.cat([torch.full((len(body), 1), tokens.start), body], dim=1)

    if settings.soft_targets:
        targets, weights = _alternatives(quintuples, counts, length)
    else:
        targets, weights = quintuples[:, :length, :, None], torch.ones(len(body), length, SLOTS, 1)
    # One more position, after the last quintuple, for the end token.
    targets, weights = (
        torch.nn.functional.pad(table.flatten(1, 2), (0, 0, 0, 1))
        for table in (targets + offsets[:, None], weights)
    )
    position = torch.arange(inputs.shape[1])
    past = position - SLOTS * counts[:, None]  # [S, T] positions since the true tokens ran out
    weights[past >= 0] = 0
    ends, noise = past == 0, torch.zeros_like(past, dtype=torch.bool)
    if settings.filler:
        ends = (past >= 0) & (position % SLOTS == SUBJECT_CLASS)
        noise = (past >= 0) & (position % SLOTS == PREDICATE_SLOT)
    targets[..., 0][ends], targets[..., 0][noise] = tokens.end, tokens.noise
    weights[..., 0][ends | noise] = _FILLER_WEIGHT if settings.filler else 1.0
    return Sequences(inputs, targets, weights)


def _shuffled(graph: SceneGraph, tokens: Tokens, rng: np.random.Generator) -> Quintuples:
    quintuples = to_quintuples(graph, rng.permutation(len(graph.relations)))
    return quintuples[(quintuples[:, [SUBJECT_ID, OBJECT_ID]] < tokens.instances).all(axis=1)]


def _alternatives(quintuples: Tensor, counts: Tensor, length: int) -> tuple[Tensor, Tensor]:
    """Each slot's value, and its chance, had any of the relations still unwritten come next.

    That is the mean of the one-hot target over all shuffles that share the prefix: the same
    gradient with less noise. [S, n, 5], [S] -> twice [S, length, 5, n].
    """
    rows = torch.arange(quintuples.shape[1])
    earlier = rows < rows[:length, None]  # [place, relation]
    classes = quintuples[..., [SUBJECT_CLASS, OBJECT_CLASS]]  # [S, n, 2]
    ids = quintuples[..., [SUBJECT_ID, OBJECT_ID]]
    same_class = classes[:, :length, None, None, :] == classes[:, None, :, :, None]
    named_by_row = (same_class * (ids[:, :length, None, None, :] + 1)).amax(-1)  # [S, place, n, 2]
    named = named_by_row.cummax(1).values.roll(1, dims=1)  # instances of that class named so far
    named[:, :1] = 0

    # An instance that is not named yet would get the next free id, whatever it got later on.
    next_ids = torch.minimum(ids[:, None], named)
    twins = (classes[..., 0] == classes[..., 1]) & (ids[..., 0] != ids[..., 1])
    next_ids[..., 1] += twins[:, None] & (ids[:, None] >= named).all(-1)
    values = quintuples[:, None].repeat(1, length, 1, 1)  # [S, place, n, 5]
    values[..., [SUBJECT_ID, OBJECT_ID]] = next_ids

    agrees = (values == quintuples[:, :length, None]).cumprod(-1).roll(1, dims=-1)
    agrees[..., 0] = 1
    possible = agrees * (~earlier & (rows < counts[:, None, None]))[..., None]
    chances = possible / possible.sum(2, keepdim=True).clamp(min=1)
    return (values * possible).transpose(2, 3), chances.transpose(2, 3)
