"""Writing sequences token by token, with a key-value cache and a grammar."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lfsgg_core.models import attention_kernels, cuda_graphs
from lfsgg_core.models.pix2sg.network import Encoded, Network
from lfsgg_core.models.pix2sg.tokens import (
    OBJECT_CLASS,
    OBJECT_ID,
    SLOTS,
    SUBJECT_CLASS,
    SUBJECT_ID,
    Quintuples,
)
from lfsgg_core.models.pix2sg.transformer import Place, Start

# A slot's logits [S, choices], the quintuple's number [1] and the slot, to the choices [S, 1].
Choose = Callable[[Tensor, Tensor, int], Tensor]

# A recorded step attends to a fixed part of the cache, so each stretch of this many gets its own.
_QUINTUPLES_A_RECORDING = 32


class Written(NamedTuple):
    quintuples: Quintuples  # [n, 5]
    probabilities: NDArray[np.float64]  # [n] of each quintuple, given those before it


def greedy(logits: Tensor, number: Tensor, slot: int) -> Tensor:
    return logits.argmax(1, keepdim=True)


def sampler(noise: Tensor) -> Choose:
    """Draw every slot from the model's own distribution, given uniform `noise` [S, T]."""
    return lambda logits, number, slot: _draw(logits.softmax(1), noise[:, slot::SLOTS], number)


def nucleus(noise: Tensor, top_p: float, temperature: float) -> Choose:
    """The paper's rule: draw classes from the nucleus, and take the best id and predicate."""

    def choose(logits: Tensor, number: Tensor, slot: int) -> Tensor:
        if slot not in (SUBJECT_CLASS, OBJECT_CLASS):
            return greedy(logits, number, slot)
        chances, order = nucleus_of(logits, top_p, temperature)
        return order.gather(1, _draw(chances, noise[:, slot::SLOTS], number))

    return choose


def nucleus_of(logits: Tensor, top_p: float, temperature: float) -> tuple[Tensor, Tensor]:
    """Falling probabilities, zero after the one that crosses `top_p`, and whose they are."""
    chances, order = (logits / temperature).softmax(1).sort(dim=1, descending=True, stable=True)
    return chances * (chances.cumsum(1) - chances <= top_p), order


@torch.inference_mode()
def generate(
    network: Network,
    encoded: Encoded,
    choose: Choose,
    length: int,
    *,
    samples: int = 1,
    stop: bool = False,
    grammar: bool = True,
    cuda_graph: bool = True,
    trace: list[Tensor] | None = None,
) -> list[Written]:
    """`samples` sequences a scene of up to `length` quintuples. `trace` gets each step's logits."""
    rules = _Rules(network, encoded, len(encoded) * samples, grammar)
    writer = _Writer(network, encoded, choose, rules, length, stop, trace)
    recorded = cuda_graph and trace is None and cuda_graphs.can_record(encoded.device)
    stretch = _QUINTUPLES_A_RECORDING if recorded else 1
    with attention_kernels.for_any_length():
        for first in range(0, length, stretch):
            last = min(first + stretch, length)
            if recorded:
                cuda_graphs.repeat(partial(writer.write_within, last), last - first, encoded.device)
            else:
                writer.write(range(SLOTS * first, SLOTS * last))
            if stop and writer.ended.all():
                if trace:  # nothing follows the end token
                    del trace[1 - SLOTS :]
                break
    return writer.written()


class _Rules:
    """What S sequences have named so far, and what follows from it for their next slot.

    `chosen` holds the choices [S, 1] of the quintuple that is being written.
    """

    def __init__(self, network: Network, encoded: Encoded, count: int, grammar: bool) -> None:
        self.steering, self.grammar, self.count = network.steering, grammar, count
        device = encoded.device
        self.instances = torch.zeros(count, network.tokens.end, dtype=torch.long, device=device)
        self.ids = torch.arange(network.tokens.instances, device=device)
        if self.steering is not None:
            self.shown = encoded.shown(count)

    def apply(self, logits: Tensor, chosen: list[Tensor]) -> Tensor:
        slot = len(chosen)
        if slot in (SUBJECT_ID, OBJECT_ID):
            if not self.grammar:
                return logits
            forbidden = self.ids > self.instances.gather(1, chosen[-1])
            if slot == OBJECT_ID:
                same_class = chosen[SUBJECT_CLASS] == chosen[OBJECT_CLASS]
                forbidden |= same_class & (self.ids == chosen[SUBJECT_ID])
            return logits.masked_fill(forbidden, -torch.inf)
        if self.steering is None:
            return logits
        if slot == SUBJECT_CLASS:
            return logits + self.steering.subjects(self.shown)[:, : logits.shape[1]]
        subjects = chosen[SUBJECT_CLASS][:, 0]
        if slot == OBJECT_CLASS:
            return logits + self.steering.objects(self.shown, subjects)
        return logits + self.steering.predicates(subjects, chosen[OBJECT_CLASS][:, 0])

    def record(self, chosen: list[Tensor]) -> None:
        """Take note of the latest choice."""
        slot = len(chosen) - 1
        if slot in (SUBJECT_CLASS, OBJECT_CLASS) and self.steering is not None:
            self.shown.scatter_(1, chosen[-1], 0.0)
        if slot in (SUBJECT_ID, OBJECT_ID) and self.grammar:
            self.instances.scatter_reduce_(1, chosen[-2], chosen[-1] + 1, "amax")


class _Writer:
    """S sequences in the making. All that lasts from one quintuple to the next is on the device."""

    def __init__(
        self,
        network: Network,
        encoded: Encoded,
        choose: Choose,
        rules: _Rules,
        length: int,
        stop: bool,
        trace: list[Tensor] | None,
    ) -> None:
        self.choose, self.rules, self.trace, self.end = choose, rules, trace, network.tokens.end
        self.slots = (slice(0, self.end + stop), *network.tokens.slots[1:])
        count, device = rules.count, encoded.device
        self.decode = network.decoder.bind(encoded.memory, count, SLOTS * length, cached=True)
        self.positions = torch.arange(SLOTS * length, device=device)
        self.number = torch.zeros(1, dtype=torch.long, device=device)  # of the next quintuple
        self.token = torch.full((count, 1), network.tokens.start, device=device)
        self.ended = torch.zeros(count, 1, dtype=torch.bool, device=device)
        self.lengths = torch.zeros(count, 1, dtype=torch.long, device=device)
        self.quintuples = torch.zeros(count, length, SLOTS, dtype=torch.long, device=device)
        self.log_chances = torch.zeros(count, length, device=device)

    def write(self, starts: Sequence[Start]) -> None:
        """Add a quintuple to each sequence, given where each of its slots stands."""
        chosen: list[Tensor] = []
        log_chances = []
        for slot, tokens in enumerate(self.slots):
            logits = self.decode(self.token, starts[slot])[:, tokens].float()
            logits = self.rules.apply(logits, chosen)
            if self.trace is not None:
                self.trace.append(logits)
            choice = self.choose(logits, self.number, slot)
            log_chances.append(logits.log_softmax(1).gather(1, choice))
            if slot == SUBJECT_CLASS:  # what a sequence writes after its end token is thrown away
                self.ended |= choice == self.end
                choice = choice.clamp(max=self.end - 1)
            chosen.append(choice)
            self.rules.record(chosen)
            torch.add(choice, tokens.start, out=self.token)
        self.quintuples.index_copy_(1, self.number, torch.stack(chosen, 2))
        self.log_chances.index_copy_(1, self.number, torch.stack(log_chances, 2).sum(2))
        self.lengths += ~self.ended
        self.number += 1

    def write_within(self, quintuples: int) -> None:
        """As `write`, with the same kernels and shapes for each of the first `quintuples`."""
        indices = SLOTS * self.number + self.positions[:SLOTS, None]
        window = self.positions[None, : SLOTS * quintuples]
        self.write([Place(index, window <= index) for index in indices])

    def written(self) -> list[Written]:
        quintuples, lengths = self.quintuples.cpu().numpy(), self.lengths[:, 0].tolist()
        chances = self.log_chances.cpu().double().exp().numpy()
        return [Written(q[:n], p[:n]) for q, p, n in zip(quintuples, chances, lengths, strict=True)]


def _draw(chances: Tensor, noise: Tensor, number: Tensor) -> Tensor:
    """Invert the cumulative sum at column `number` of `noise` [S, n], which is in [0, 1).

    A choice of no chance is never drawn.
    """
    totals = chances.cumsum(1)
    return (totals < (1 - noise.index_select(1, number)) * totals[:, -1:]).sum(1, keepdim=True)
