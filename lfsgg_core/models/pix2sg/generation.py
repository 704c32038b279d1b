"""Writing sequences token by token, with a key-value cache and a grammar."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from lfsgg_core.models.pix2sg.network import Encoded, Network
from lfsgg_core.models.pix2sg.tokens import (
    OBJECT_CLASS,
    OBJECT_ID,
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
    memory = encoded.memory.with_past(count, SLOTS * length)
    slots = list(tokens.slots)
    slots[SUBJECT_CLASS] = slice(0, tokens.end + stop)
    rules = _Rules(count, tokens.end, tokens.instances, encoded.class_bias(count), grammar, device)
    token = torch.full((count, 1), tokens.start, device=device)
    ended = torch.zeros(count, 1, dtype=torch.bool, device=device)
    choices, log_chances = [], []
    for position in range(SLOTS * length):
        slot = position % SLOTS
        logits = rules.apply(network.decoder(token, memory)[:, 0, slots[slot]].float(), slot)
        choice = choose(logits, position)
        if trace is not None:
            trace.append(logits)
        if stop and slot == SUBJECT_CLASS:
            ended |= choice == tokens.end
            if ended.all():
                break
        rules.record(choice, slot)
        choices.append(choice)
        log_chances.append(logits.log_softmax(1).gather(1, choice))
        token = choice + slots[slot].start
    if not choices:
        return [Written(np.empty((0, SLOTS), np.int64), np.empty(0))] * count
    quintuples = torch.cat(choices, 1).view(count, -1, SLOTS).cpu().numpy()
    chances = torch.cat(log_chances, 1).view(count, -1, SLOTS).sum(2).cpu().double().exp().numpy()
    lengths = (quintuples[..., SUBJECT_CLASS] != tokens.end).cumprod(1).sum(1)
    return [Written(q[:n], p[:n]) for q, p, n in zip(quintuples, chances, lengths, strict=True)]


class _Rules:
    """What S sequences have named so far, and what follows from it for their next slot."""

    def __init__(
        self,
        count: int,
        classes: int,
        instances: int,
        class_bias: Tensor | None,
        grammar: bool,
        device: torch.device,
    ) -> None:
        self.grammar = grammar
        # Both have a column for the end token, which an ended sequence goes on naming.
        self.named = torch.zeros(count, classes + 1, dtype=torch.long, device=device)
        self.class_bias = None if class_bias is None else F.pad(class_bias, (0, 1))
        self.ids = torch.arange(instances, device=device)
        self.last = [self.named[:, :1]] * SLOTS

    def apply(self, logits: Tensor, slot: int) -> Tensor:
        if slot in (SUBJECT_CLASS, OBJECT_CLASS) and self.class_bias is not None:
            return logits + self.class_bias[:, : logits.shape[1]]
        if slot in (SUBJECT_ID, OBJECT_ID) and self.grammar:
            forbidden = self.ids > self.named.gather(1, self.last[slot - 1])
            if slot == OBJECT_ID:
                same_class = self.last[SUBJECT_CLASS] == self.last[OBJECT_CLASS]
                forbidden |= same_class & (self.ids == self.last[SUBJECT_ID])
            return logits.masked_fill(forbidden, -torch.inf)
        return logits

    def record(self, choice: Tensor, slot: int) -> None:
        self.last[slot] = choice
        if slot in (SUBJECT_CLASS, OBJECT_CLASS) and self.class_bias is not None:
            self.class_bias.scatter_(1, choice, 0.0)
        if slot in (SUBJECT_ID, OBJECT_ID) and self.grammar:
            self.named.scatter_reduce_(1, self.last[slot - 1], choice + 1, "amax")


def _draw(chances: Tensor, noise: Tensor) -> Tensor:
    """Invert the cumulative sum at `noise` in [0, 1); a choice of no chance is never drawn."""
    totals = chances.cumsum(1)
    return (totals < (1 - noise) * totals[:, -1:]).sum(1, keepdim=True)
