from dataclasses import replace

import numpy as np
import pytest
import torch

from lfsgg_core import Vocabulary
from lfsgg_core.models.hiermotif import paper_network
from lfsgg_core.models.hiermotif.predictor import Predictor
from lfsgg_core.models.hiermotif.settings import HierMotifSettings
from lfsgg_core.models.hiermotif.targets import Targets
from lfsgg_core.vocabulary import PREDICATE_GROUPS, Hierarchy


@pytest.mark.parametrize("masking", ["directed", "union"])
@pytest.mark.parametrize("grid", [8, 20])
def test_outputs_and_gradients_equal_one_pass_per_pair(
    tiny_model, random_batch, monkeypatch, masking, grid
):
    monkeypatch.setattr(paper_network, "_pieces", lambda _: paper_network._Pieces(4, 7, 3, 20))
    model = tiny_model({"network": "paper", "masking": masking, "grid": grid})
    batch = replace(random_batch(6, 1, 3), depth=torch.rand(3, 1, grid, grid))
    batch.graphs[0].boxes[:3] = np.array([[0, 0, 1, 1], [0.9, 0.9, 1, 1], [0.5, 0, 0.501, 1]])
    pairs = Targets.of(batch.graphs).pairs
    inputs = model.predictor.inputs(model.look(batch)[0], pairs)
    inputs = inputs._replace(maps=inputs.maps.double(), depth=inputs.depth.double())
    network = model.predictor.network.double()

    fast, plain = network(inputs), network.one_pass_per_pair(inputs)
    assert plain.std(0).max() > 1e-3
    torch.testing.assert_close(fast, plain, rtol=0, atol=1e-12)
    gradients = (
        torch.autograd.grad(x.square().sum(), [*network.parameters()]) for x in (fast, plain)
    )
    torch.testing.assert_close(*gradients, rtol=0, atol=1e-10)


def test_it_has_as_many_weights_as_the_authors_network():
    classes, predicates = tuple(map(str, range(150))), tuple(map(str, range(50)))
    hierarchy = Hierarchy(
        {name: PREDICATE_GROUPS[int(name) % 3] for name in predicates},
        {name: (str(int(name) % 17),) for name in classes},
    )
    settings = HierMotifSettings(network="paper", width=512, depth="midas")
    with torch.device("meta"):
        predictor = Predictor(settings, Vocabulary(classes, predicates, hierarchy), channels=256)
    assert sum(weight.numel() for weight in predictor.parameters()) == 276_701_750
