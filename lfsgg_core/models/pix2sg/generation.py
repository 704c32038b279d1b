"""Writing sequences token by token, with a key-value cache and a grammar."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lfsgg_core.models.pix2sg.network import Encoded, Network
from lfsgg_core.models.pix2sg.tokens import (
    OBJECT_CLASS,
    OBJECT_ID,
    PREDICATE_SLOT,
    SLOTS,
    SUBJECT_CLASS,
    SUBJECT_ID,
    Quintuples,
)

# The logits [S, choices] of the slot at a position, to the choice [S, 1] of each sequence.
Choose = Callable[[Tensor, int], Tensor]


class Written(NamedTuple):
    quintuples: Quintuples  # [n, 5]
    probabilities: NDArray[np.float64]  # [n] of each quintuple, given those before it


def greedy(logits: Tensor, position: int) -> Tensor:
    return logits.argmax(1, keepdim=True)


def sampler(noise: Tensor) -> Choose:
    """Draw every slot from the model's own distribution, given uniform `noise` [S, T]."""
    return lambda logits, position: _draw(logits.softmax(1), noise[:, position, None])


def nucleus(noise: Tensor, top_p: float, temperature: float) -> Choose:
    """The paper's rule: draw classes from the nucleus, and take the best id and predicate."""

    def choose(logits: Tensor, position: int) -> Tensor:
        if position % SLOTS not in (SUBJECT_CLASS, OBJECT_CLASS):
            return greedy(logits, position)
        chances, order = nucleus_of(logits, top_p, temperature)
        return order.gather(1, _draw(chances, noise[:, position, None]))

    return choose


def nucleus_of(logits: Tensor, top_p: float, temperature: float) -> tuple[Tensor, Tensor]:
    """Falling probabilities, zero after the one that crosses `top_p`, and whose they are."""
    chances, order = (logits / temperature).softmax(1).sort(dim=1, descending=True, stable=True)
    return chances * (chances.cumsum(1) - chances <= top_p), order


def generate(
    network: Network,
    encoded: Encoded,
    choose: Choose,
    length: int,
    *,
    samples: int = 1,
    stop: bool = False,
    grammar: bool = True,
    trace: list[Tensor] | None = None,
) -> list[Written]:
    """`samples` sequences a scene of up to `length` quintuples. `trace` gets each step's logits."""
    tokens, count, device = network.tokens, len(encoded) * samples, encoded.device
    decode = network.decoder.bind(encoded.memory, count, SLOTS * length, cached=True)
    slots = list(tokens.slots)
    slots[SUBJECT_CLASS] = slice(0, tokens.end + stop)
    rules = _Rules(network, encoded, count, grammar)
    token = torch.full((count, 1), tokens.start, device=device)
    ended = torch.zeros(count, 1, dtype=torch.bool, device=device)
    choices, steps = [], [] if trace is None else trace
    for position in range(SLOTS * length):
        slot = position % SLOTS
        logits = rules.apply(decode(token, position)[:, slots[slot]].float(), slot)
        choice = choose(logits, position)
        steps.append(logits)
        if stop and slot == SUBJECT_CLASS:
            ended |= choice == tokens.end
            if ended.all():
                break
        rules.record(choice, slot)
        choices.append(choice)
        token = choice + slots[slot].start
    if not choices:
        return [Written(np.empty((0, SLOTS), np.int64), np.empty(0))] * count
    chosen = torch.cat(choices, 1).view(count, -1, SLOTS)
    log_chances = [
        torch.stack(steps[slot : len(choices) : SLOTS], 1)
        .log_softmax(2)
        .gather(2, choice[..., None])
        for slot, choice in enumerate(chosen.unbind(2))
    ]
    quintuples, chances = (
        chosen.cpu().numpy(),
        torch.cat(log_chances, 2).sum(2).cpu().double().exp().numpy(),
    )
    lengths = (quintuples[..., SUBJECT_CLASS] != tokens.end).cumprod(1).sum(1)
    return [Written(q[:n], p[:n]) for q, p, n in zip(quintuples, chances, lengths, strict=True)]


class _Rules:
    """What S sequences have named so far, and what follows from it for their next slot."""

    def __init__(self, network: Network, encoded: Encoded, count: int, grammar: bool) -> None:
        self.steering, self.grammar, self.classes = network.steering, grammar, network.tokens.end
        self.instances = torch.zeros(count, self.classes, dtype=torch.long, device=encoded.device)
        self.ids = torch.arange(network.tokens.instances, device=encoded.device)
        self.last = [self.instances[:, :1]] * SLOTS  # each slot's latest choice [S, 1]
        if self.steering is not None:
            self.shown = encoded.shown(count)

    def apply(self, logits: Tensor, slot: int) -> Tensor:
        subjects, objects = self.last[SUBJECT_CLASS], self.last[OBJECT_CLASS]
        if slot in (SUBJECT_ID, OBJECT_ID):
            if not self.grammar:
                return logits
            forbidden = self.ids > self.instances.gather(1, self.last[slot - 1])
            if slot == OBJECT_ID:
                forbidden |= (subjects == objects) & (self.ids == self.last[SUBJECT_ID])
            return logits.masked_fill(forbidden, -torch.inf)
        if self.steering is None:
            return logits
        if slot == PREDICATE_SLOT:
            return logits + self.steering.predicates(subjects[:, 0], objects[:, 0])
        if slot == OBJECT_CLASS:
            return logits + self.steering.objects(self.shown, subjects[:, 0])
        return logits + self.steering.subjects(self.shown)[:, : logits.shape[1]]

    def record(self, choice: Tensor, slot: int) -> None:
        if slot == SUBJECT_CLASS:  # what a sequence writes after its end token is thrown away
            choice = choice.clamp(max=self.classes - 1)
        self.last[slot] = choice
        if slot in (SUBJECT_CLASS, OBJECT_CLASS) and self.steering is not None:
            self.shown.scatter_(1, choice, 0.0)
        if slot in (SUBJECT_ID, OBJECT_ID) and self.grammar:
            self.instances.scatter_reduce_(1, self.last[slot - 1], choice + 1, "amax")


def _draw(chances: Tensor, noise: Tensor) -> Tensor:
    """Invert the cumulative sum at `noise` in [0, 1); a choice of no chance is never drawn."""
    totals = chances.cumsum(1)
    return (totals < (1 - noise) * totals[:, -1:]).sum(1, keepdim=True)
