"""From objects on a feature map to beliefs about their pairs: network, head and refiner."""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from lfsgg_core.collection import Graphs
from lfsgg_core.graph import SceneGraph
from lfsgg_core.models.hiermotif.compact_network import CompactNetwork
from lfsgg_core.models.hiermotif.head import Beliefs, Head
from lfsgg_core.models.hiermotif.pair_network import PairInputs
from lfsgg_core.models.hiermotif.paper_network import PaperNetwork
from lfsgg_core.models.hiermotif.refiner import Refiner
from lfsgg_core.models.hiermotif.settings import HierMotifSettings
from lfsgg_core.models.hiermotif.statistics import Statistics
from lfsgg_core.models.hiermotif.targets import Tally, Targets
from lfsgg_core.models.pairs import predicate_groups
from lfsgg_core.models.prior import PredicateCounts
from lfsgg_core.models.regions import Regions, enclosing, labels_of
from lfsgg_core.vocabulary import Vocabulary


class Seen(NamedTuple):
    """B scenes: their objects, with fractional boxes, and what the photos show."""

    graphs: Sequence[SceneGraph]
    maps: Tensor  # [B, C, S, S]
    depth: Tensor | None = None  # [B, 1, grid, grid]

    def select(self, scenes: slice) -> "Seen":
        depth = None if self.depth is None else self.depth[scenes]
        return Seen(self.graphs[scenes], self.maps[scenes], depth)


class Predictor(nn.Module):
    def __init__(self, settings: HierMotifSettings, vocabulary: Vocabulary, channels: int) -> None:
        super().__init__()
        self.settings, self.statistics = settings, Statistics(vocabulary)
        self.group_names, self.group_of = predicate_groups(vocabulary)
        network = PaperNetwork if settings.network == "paper" else CompactNetwork
        self.network = network(settings, vocabulary, channels)
        self.head = Head(settings.width, torch.from_numpy(self.group_of), settings.head == "flat")
        self.refiner = None
        if settings.refiner.share:
            self.refiner = Refiner(settings.refiner, settings.width, deepcopy(self.head))

    def prepare(self, scenes: Graphs) -> None:
        self.statistics.counts = PredicateCounts.of(scenes)
        for head in self.modules():
            if isinstance(head, Head):
                head.start_at(torch.from_numpy(self.statistics.counts.overall))

    def inputs(self, seen: Seen, pairs: Tensor) -> PairInputs:
        """`pairs` [P, 2] count objects through the whole batch, scene after scene."""
        regions, ends = Regions.of(seen.graphs, pairs.device), pairs
        classes = labels_of(seen.graphs, pairs.device)
        labels, scene = classes[pairs], regions.scene[pairs[:, 0]]
        census = seen.maps.new_zeros(len(seen.maps), len(self.network.class_groups))
        census.index_put_((regions.scene, classes), census.new_ones(()), accumulate=True)
        prior = self.statistics.prior(seen.graphs, labels, scene) if self.settings.prior else None
        if self.settings.masking == "union":
            regions = Regions(scene, enclosing(*regions.boxes[pairs].unbind(1)))
            ends = torch.arange(len(pairs), device=pairs.device)[:, None].expand(-1, 2)
        return PairInputs(seen.maps, seen.depth, regions, ends, labels, census, prior)

    def believe(self, seen: Seen, pairs: Sequence[NDArray[np.intp]]) -> Beliefs:
        """Beliefs about each scene's `pairs` [P, 2] of its own objects, scene after scene."""
        firsts = np.cumsum([0, *(len(graph.labels) for graph in seen.graphs[:-1])])
        joined = np.concatenate([own + first for own, first in zip(pairs, firsts, strict=True)])
        if not len(joined):
            return self.head(seen.maps.new_empty(0, self.settings.width))
        inputs = self.inputs(seen, torch.from_numpy(joined).to(seen.maps.device))
        hidden = self.network(inputs)
        local = self.head(hidden)
        if self.refiner is None:
            return local
        chosen = self.refiner.choose(local, inputs.scene)
        refined = self.refiner.head(self.refiner(hidden, local, inputs.scene, chosen))
        return Beliefs(
            *(old.index_put((chosen,), new) for old, new in zip(local, refined, strict=True))
        )

    def losses(self, seen: Seen, targets: Targets, whole: Tally) -> dict[str, Tensor]:
        hidden = self.network(self.inputs(seen, targets.pairs.to(seen.maps.device)))
        return self._losses(self.head, hidden, targets, whole)

    def refiner_losses(self, seen: Seen) -> dict[str, Tensor]:
        """The refiner learns from whole scenes, and nothing flows back into the local network."""
        if self.refiner is None:
            return {}
        targets = Targets.of(seen.graphs)
        with torch.no_grad():
            inputs = self.inputs(seen, targets.pairs.to(seen.maps.device))
            # Without dropout, so that it chooses the pairs that it would in a prediction.
            hidden = self.network.eval()(inputs)
            self.network.train(self.training)
            local = self.head(hidden)
            chosen = self.refiner.choose(local, inputs.scene)
        refined = self.refiner(hidden, local, inputs.scene, chosen)
        targets = targets.select(chosen.cpu())
        losses = self._losses(
            self.refiner.head, refined, targets, targets.tally(len(self.group_of))
        )
        return {"refiner": torch.stack(list(losses.values())).sum()}

    def _losses(
        self, head: Head, hidden: Tensor, targets: Targets, whole: Tally
    ) -> dict[str, Tensor]:
        targets = targets.to(hidden.device)
        if self.settings.loss == "likelihood":
            return head.likelihood_losses(hidden, targets, whole)
        shares = torch.from_numpy(self.statistics.counts.overall).float().to(hidden.device)
        return head.balanced_losses(hidden, targets, whole, shares)
