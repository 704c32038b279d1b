from math import log

import pytest
import torch

from lfsgg_core.models.hiermotif.head import Head
from lfsgg_core.models.hiermotif.targets import Targets

GROUP_OF = torch.tensor([0, 1, 0, 1])
# Three pairs. The first has predicates 0 and 2, the second has 1, and the third stands for two.
TARGETS = Targets(
    pairs=torch.tensor([[0, 1], [1, 0], [0, 2]]),
    related=torch.tensor([True, True, False]),
    weights=torch.tensor([1.0, 1.0, 2.0]),
    rows=torch.tensor([0, 0, 1]),
    predicates=torch.tensor([0, 2, 1]),
)


def constant_head(flat=False):
    """Connectivity 0.2, groups 0.75 and 0.25, and within them 0.4, 0.6 and 0.1, 0.9."""
    head = Head(1, GROUP_OF, flat).requires_grad_(False)
    head.connectivity.bias.fill_(log(0.2 / 0.8))
    head.predicates.bias.copy_(torch.tensor([4.0, 3.0, 6.0, 27.0]).log())
    if not flat:
        head.groups.bias.copy_(torch.tensor([3.0, 1.0]).log())
    return head


def test_the_bayes_head_multiplies_group_and_conditional():
    joint = constant_head()(torch.zeros(1, 1)).joint.exp()
    assert joint[0].tolist() == pytest.approx([0.3, 0.025, 0.45, 0.225])


def test_the_flat_head_is_one_softmax():
    beliefs = constant_head(flat=True)(torch.zeros(1, 1))
    assert beliefs.joint.exp()[0].tolist() == pytest.approx([0.1, 0.075, 0.15, 0.675])
    assert beliefs.groups.exp()[0].tolist() == pytest.approx([0.25, 0.75])


@pytest.mark.parametrize("flat", [False, True])
def test_it_starts_at_the_training_shares(flat):
    head, shares = constant_head(flat), torch.tensor([0.5, 0.1, 0.15, 0.25], dtype=torch.float64)
    head.start_at(shares)
    assert head(torch.zeros(1, 1)).joint.exp()[0].tolist() == pytest.approx(shares.tolist())


def test_likelihood_losses_on_a_worked_case():
    losses = constant_head().likelihood_losses(torch.zeros(3, 1), TARGETS, TARGETS.tally(4))
    assert losses["connectivity"].item() == pytest.approx(-log(0.2**2 * 0.8**2) / 3)
    assert losses["predicates"].item() == pytest.approx(-log(0.3 * 0.45 * 0.025) / 3)


def test_the_authors_losses_on_a_worked_case():
    shares = torch.tensor([0.5, 0.2, 0.2, 0.1])
    losses = constant_head().balanced_losses(torch.zeros(3, 1), TARGETS, TARGETS.tally(4), shares)
    assert {name: loss.item() for name, loss in losses.items()} == pytest.approx(
        {
            "related": -log(0.2),
            "unrelated": -log(0.8),
            "groups": -log(0.75**2 * 0.25) / 3,
            "predicates": -(0.5 * log(0.3) + 0.8 * log(0.45)) / 1.3 - log(0.025),
        }
    )


def test_losses_are_finite_without_a_related_pair():
    head, hidden, targets = constant_head(), torch.zeros(1, 1), TARGETS.select(~TARGETS.related)
    assert head.likelihood_losses(hidden, targets, targets.tally(4))["predicates"] == 0
    losses = head.balanced_losses(hidden, targets, targets.tally(4), torch.full((4,), 0.25))
    assert sum(losses.values()).item() == pytest.approx(-log(0.8))
