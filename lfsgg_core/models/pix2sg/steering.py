"""Offsets to the decoder's logits that say what counting and a linear probe already know.

A few hundred photos are too few for a transformer to learn that people wear shirts and what a
shirt looks like. With these offsets alone, a quintuple's chance is proportional to
P(subject shown) x P(object shown) x how often such a pair is related x P(predicate | pair),
and the decoder learns only the correction. No box is used.
"""

import math

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsgg_core.collection import Graphs
from lfsgg_core.graph import OBJECT, SUBJECT, SceneGraph
from lfsgg_core.models.prior import PredicateCounts
from lfsgg_core.vocabulary import Vocabulary

_SHARPNESS = 2.0  # of pooling over cells: between their mean (0) and their maximum (infinity)
_BACK_OFF_SCENES = 3
_MOST_PAIRS = 8192  # class pairs with predicates of their own; the rest go by their object


class Steering(nn.Module):
    """For K classes. `shown` is always [..., K], the log-chance that the photo shows each."""

    rates: Tensor  # [K, K] relations from one class to another, in a scene that shows both
    predicate_rows: Tensor  # [K, K] into `predicate_table`
    predicate_table: Tensor  # [rows, predicates] log-chances

    def __init__(self, vocabulary: Vocabulary, channels: int) -> None:
        super().__init__()
        self.classes = classes = len(vocabulary.classes)
        self.evidence = nn.Linear(channels, classes)
        nn.init.zeros_(self.evidence.weight)
        rows = classes + min(classes**2, _MOST_PAIRS)
        self.register_buffer("rates", torch.ones(classes, classes))
        self.register_buffer("predicate_rows", torch.zeros(classes, classes, dtype=torch.int32))
        self.register_buffer("predicate_table", torch.zeros(rows, len(vocabulary.predicates)))

    @torch.no_grad()
    def count(self, scenes: Graphs) -> None:
        related, together = np.zeros((2, self.classes, self.classes))
        for scene in scenes:
            np.add.at(related, tuple(scene.class_triplets()[:, [SUBJECT, OBJECT]].T), 1)
            classes = self.classes_in(scene).nonzero()[:, 0].numpy()
            together[np.ix_(classes, classes)] += 1
        overall = related.sum() / together.sum()
        outgoing, incoming = (_shrunk(related.sum(a), together.sum(a), overall) for a in (1, 0))
        alone = np.outer(outgoing, incoming) / overall
        self.rates.copy_(torch.from_numpy(_shrunk(related, together, alone)))
        frequency = (together.diagonal() + 0.5) / (len(scenes) + 1)
        self.evidence.bias.copy_(torch.from_numpy(frequency).logit())

        prior, everyone = PredicateCounts.of(scenes), np.arange(self.classes)
        by_object = [prior.probabilities(everyone, 0 * everyone + o).mean(0) for o in everyone]
        pairs = np.argsort(-related.ravel(), kind="stable")[:_MOST_PAIRS]
        by_pair = prior.probabilities(*np.divmod(pairs, self.classes))
        self.predicate_table.copy_(torch.from_numpy(np.vstack([by_object, by_pair])).log())
        rows = np.tile(everyone, self.classes)
        rows[pairs] = self.classes + np.arange(len(pairs))
        self.predicate_rows.copy_(torch.from_numpy(rows).view_as(self.predicate_rows))

    def classes_in(self, graph: SceneGraph) -> Tensor:
        """[K] 1 for each class that takes part in a relation."""
        shown = np.zeros(self.classes, np.float32)
        shown[graph.labels[graph.relations[:, [SUBJECT, OBJECT]]]] = 1
        return torch.from_numpy(shown)

    def forward(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        """[B, N, C] -> each cell's evidence [B, N, K], and the logits [B, K] of being shown."""
        evidence = self.evidence(cells).float()
        pooled = (_SHARPNESS * evidence).logsumexp(1) - math.log(cells.shape[1])
        return evidence, pooled / _SHARPNESS

    def subjects(self, shown: Tensor) -> Tensor:
        """[..., K + 1]; the last, for the end token, is left alone."""
        partners = (shown.exp() @ self.rates.T).float().clamp(min=1e-30).log()
        return F.pad((shown + partners).log_softmax(-1), (0, 1))

    def objects(self, shown: Tensor, subjects: Tensor) -> Tensor:
        """[..., K], given class ids [...]."""
        return (shown + self.rates[subjects].log()).log_softmax(-1)

    def predicates(self, subjects: Tensor, objects: Tensor) -> Tensor:
        """[..., predicates], given class ids [...]."""
        return self.predicate_table[self.predicate_rows[subjects, objects]]


def _shrunk(relations: np.ndarray, scenes: np.ndarray, back_off: np.ndarray | float) -> np.ndarray:
    return (relations + _BACK_OFF_SCENES * back_off) / (scenes + _BACK_OFF_SCENES)
