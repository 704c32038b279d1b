"""The training counts that a model carries with its weights."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from lfsgg_core.graph import SceneGraph
from lfsgg_core.models.prior import PredicateCounts
from lfsgg_core.vocabulary import Vocabulary


class Statistics(nn.Module):
    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.counts = PredicateCounts(np.empty((0, 3), np.int32), vocabulary)

    def get_extra_state(self) -> Tensor:
        """[T, 3] the training triplets. A buffer would have to know T before it is loaded."""
        return torch.from_numpy(self.counts.triplets)

    def set_extra_state(self, state: Tensor) -> None:
        self.counts = PredicateCounts(state.cpu().numpy().copy(), self.vocabulary)

    def prior(self, graphs: Sequence[SceneGraph], labels: Tensor, scene: Tensor) -> Tensor:
        """[P, predicates] for pairs of `labels` [P, 2] in the graphs that `scene` [P] names.

        A graph's own relations are uncounted. Otherwise training would find each answer in its
        input, and learn to trust the prior far more than an unseen photo deserves.
        """
        sizes = scene.bincount(minlength=len(graphs)).tolist()
        parts: list[NDArray[np.float64]] = []
        for graph, own in zip(graphs, labels.cpu().split(sizes), strict=True):
            subjects, objects = own.numpy().T
            parts.append(self.counts.probabilities(subjects, objects, graph.class_triplets()))
        return torch.from_numpy(np.concatenate(parts)).float().to(labels.device)
