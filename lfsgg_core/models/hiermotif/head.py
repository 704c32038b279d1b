"""The Bayes head, the flat head that it is compared with, and their losses."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsgg_core.models.hiermotif.targets import Tally, Targets


class Beliefs(NamedTuple):
    """What a head holds about P ordered pairs."""

    connectivity: Tensor  # [P] the logit of being related at all
    groups: Tensor  # [P, G] log p(super-category), given that the pair is related
    joint: Tensor  # [P, predicates] log p(predicate), given that the pair is related


class Head(nn.Module):
    """Equations 1 to 5, or with `flat`, one softmax over all predicates.

    A loss is what some pairs add to that of the `whole` batch, which may be spread over processes.
    """

    group_of: Tensor  # [predicates]
    by_group: Tensor  # [predicates] their ids, group after group

    def __init__(self, width: int, group_of: Tensor, flat: bool) -> None:
        super().__init__()
        self.register_buffer("group_of", group_of, persistent=False)
        self.register_buffer("by_group", group_of.argsort(stable=True), persistent=False)
        self.group_sizes = group_of.bincount().tolist()
        self.group_count = len(self.group_sizes)
        self.connectivity, self.predicates = nn.Linear(width, 1), nn.Linear(width, len(group_of))
        self.groups = None if flat else nn.Linear(width, self.group_count)

    @torch.no_grad()
    def start_at(self, shares: Tensor) -> None:
        """Begin from the predicates' training shares [predicates], not from a uniform guess."""
        self.predicates.bias.copy_(shares.log())
        if self.groups is not None:
            self.groups.bias.copy_(self.group_of.bincount(shares).log())

    def forward(self, hidden: Tensor) -> Beliefs:
        """`hidden` is [P, width]."""
        connectivity, logits = self.connectivity(hidden).float(), self.predicates(hidden).float()
        members = logits[:, self.by_group].split(self.group_sizes, 1)
        totals = torch.stack([own.logsumexp(1) for own in members], 1)
        conditional = logits - totals[:, self.group_of]
        # Weighing each group by its own total gives back the one softmax over all predicates.
        groups = (totals if self.groups is None else self.groups(hidden).float()).log_softmax(1)
        return Beliefs(connectivity[:, 0], groups, conditional + groups[:, self.group_of])

    def likelihood_losses(
        self, hidden: Tensor, targets: Targets, whole: Tally
    ) -> dict[str, Tensor]:
        """The labels' negative log-likelihood for each relation, so scores are probabilities."""
        relations = max(1, int(whole.predicates.sum()))
        misses = self._connectivity_misses(hidden, targets)
        joint = self(hidden[targets.rows]).joint
        return {
            "connectivity": (targets.weights * misses).sum() / relations,
            "predicates": F.nll_loss(joint, targets.predicates, reduction="sum") / relations,
        }

    def balanced_losses(
        self, hidden: Tensor, targets: Targets, whole: Tally, shares: Tensor
    ) -> dict[str, Tensor]:
        """The authors' loss: a mean of its own for each side of connectivity and for each group.

        `shares` [predicates] are the predicates' shares of the training relations.
        """
        misses = self._connectivity_misses(hidden, targets)
        related = targets.related.float()
        losses = {
            "related": _mean(misses, related, whole.related),
            "unrelated": _mean(misses, targets.weights * (1 - related), whole.unrelated),
        }
        beliefs, true_groups = self(hidden[targets.rows]), self.group_of[targets.predicates]
        surprise = F.nll_loss(beliefs.joint, targets.predicates, reduction="none")
        weights = 1 - shares[targets.predicates]
        totals = (1 - shares) * torch.from_numpy(whole.predicates).to(shares)  # [predicates]
        if self.groups is None:
            return losses | {"predicates": _mean(surprise, weights, totals.sum())}
        means = [
            _mean(surprise, weights * (true_groups == g), (totals * (self.group_of == g)).sum())
            for g in range(self.group_count)
        ]
        groups = F.nll_loss(beliefs.groups, true_groups, reduction="sum")
        groups = groups / max(1, int(whole.predicates.sum()))
        return losses | {"groups": groups, "predicates": torch.stack(means).sum()}

    def _connectivity_misses(self, hidden: Tensor, targets: Targets) -> Tensor:
        """[P]"""
        logits, related = self.connectivity(hidden)[:, 0].float(), targets.related.float()
        return F.binary_cross_entropy_with_logits(logits, related, reduction="none")


def _mean(values: Tensor, weights: Tensor, total: Tensor | float) -> Tensor:
    """These values' part in a weighted mean; 0 where nothing has weight."""
    return (values * weights).sum() / (total + 1e-20)
