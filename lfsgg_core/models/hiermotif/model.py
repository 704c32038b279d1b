"""HierMotif as the training loop and prediction see it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from lfsgg_core.collection import Graphs
from lfsgg_core.errors import InputError
from lfsgg_core.graph import OBJECT, SUBJECT, SceneGraph
from lfsgg_core.metrics import evaluate
from lfsgg_core.models.backbone import Backbone, TimmBackbone
from lfsgg_core.models.base import Batch, Gather, Mode, SceneGraphModel
from lfsgg_core.models.depth import DatasetDepth, MidasDepth
from lfsgg_core.models.detector.base import Detector
from lfsgg_core.models.detector.dense import DenseDetector
from lfsgg_core.models.hiermotif.head import Beliefs
from lfsgg_core.models.hiermotif.predictor import Predictor, Seen
from lfsgg_core.models.hiermotif.settings import HierMotifSettings
from lfsgg_core.models.hiermotif.targets import Tally, Targets, dynamic_batches
from lfsgg_core.models.pairs import objects_of, ordered_pairs, with_ranked_relations
from lfsgg_core.vocabulary import Vocabulary

_PAIRS_AT_ONCE = 20_000  # a batch with more is predicted a few scenes at a time
_RARE = 5e-4  # a predicate with a smaller share is too ill-learned to deserve a larger lift


@dataclass(frozen=True)
class Update:
    """One part's share in an optimiser step: some pairs, and with `first`, all else it teaches."""

    batch: Batch
    targets: Targets
    whole: Tally  # of the step's pairs in all parts
    scale: float
    first: bool


class HierMotif(SceneGraphModel):
    name = "hiermotif"
    figures = ("R@5", "R@20", "R@50", "mR@50")
    settings: HierMotifSettings

    def __init__(
        self, settings: HierMotifSettings, vocabulary: Vocabulary, pretrained: bool = False
    ) -> None:
        super().__init__()
        self.settings, self.vocabulary = settings, vocabulary
        self.backbone, detector = _backbone_and_detector(settings, vocabulary, pretrained)
        self.detector = detector if settings.detector.enabled else None
        self.depth = _depth(settings, self.backbone.channels)
        self.depth_size = settings.grid if settings.depth == "dataset" else 0
        self.predictor = Predictor(settings, vocabulary, self.backbone.channels)

    @property
    def depth_network(self) -> Backbone | None:
        return self.depth if isinstance(self.depth, MidasDepth) else None

    def check(self, scenes: Graphs) -> None:
        for scene in scenes:
            try:
                ordered_pairs(_boxed(scene))
            except InputError as error:
                raise InputError(f"{scenes.source}: {error}") from None

    def prepare(self, scenes: Graphs) -> Graphs:
        scenes = scenes.select(
            position
            for position, scene in enumerate(scenes)
            if (scene.relations[:, SUBJECT] != scene.relations[:, OBJECT]).any()
        )
        if not scenes:
            raise InputError(f"{scenes.source}: no training scene relates two objects")
        self.check(scenes)
        self.predictor.prepare(scenes)
        if self.depth is not None:
            self.depth.prepare(scenes)
        if self.detector is not None:
            self.detector.prepare()
        return scenes

    def updates(self, parts: Sequence[Batch], gather: Gather = list) -> list[list[Update]]:
        """Means are over the whole batch, or a rare group would count less in a divided one."""
        own, predicates = list(map(self._steps, parts)), len(self.vocabulary.predicates)
        everyone = gather([[(t.tally(predicates), left) for t, left in steps] for steps in own])
        scenes, updates = sum(steps[0][1] for steps in everyone), []
        for index in range(max(map(len, everyone))):
            tallies, left = zip(*(s[index] for s in everyone if index < len(s)), strict=True)
            # The loop takes the mean of the parts, and the authors scale the rate by this root.
            whole, scale = Tally.total(tallies), len(everyone) * (sum(left) / scenes) ** 0.5
            # Processes must step together, so a part that has run out repeats at no weight.
            shares = [(s[index][0], scale) if index < len(s) else (s[-1][0], 0.0) for s in own]
            updates.append(
                [
                    Update(part, targets, whole, weight, first=index == 0)
                    for part, (targets, weight) in zip(parts, shares, strict=True)
                ]
            )
        return updates

    def forward(self, update: Update) -> Mapping[str, Tensor]:
        seen, depth_losses = self.look(update.batch)
        losses = self.predictor.losses(seen, update.targets, update.whole)
        losses = {name: update.scale * loss for name, loss in losses.items()}
        if update.first:
            losses |= depth_losses | self.predictor.refiner_losses(seen)
            if self.detector is not None:
                for name, loss in self.detector.losses(seen.maps, seen.graphs).items():
                    losses[name] = self.settings.detector.loss_weight * loss
        return losses

    def look(self, batch: Batch) -> tuple[Seen, dict[str, Tensor]]:
        """The batch's feature and depth maps, and the loss of any depth estimator."""
        maps = self.feature_maps(batch)[:, 0]
        depth, losses = None, {}
        if isinstance(self.depth, DatasetDepth):
            depth, losses = self.depth(batch.depth, maps)
        elif self.depth is not None:
            depth = self.depth(batch.depth_pixels) if batch.depth is None else batch.depth
        return Seen(batch.graphs, maps, depth), losses

    def predict(self, batch: Batch, mode: Mode | None = None) -> list[SceneGraph]:
        """Without a mode, a scene that has objects gets PredCls and a bare photo SGDet."""
        if mode is not None and mode not in get_args(Mode):
            raise InputError.unknown("mode", mode, get_args(Mode))
        modes = [mode or ("predcls" if len(graph.labels) else "sgdet") for graph in batch.graphs]
        seen, _ = self.look(batch)
        seen = seen._replace(graphs=self._objects(seen, modes))
        pairs = [ordered_pairs(graph) for graph in seen.graphs]
        if self.settings.ranking.overlap_filter:
            pairs = [
                _overlapping(graph, own) if task == "sgdet" else own
                for graph, own, task in zip(seen.graphs, pairs, modes, strict=True)
            ]
        graphs: list[SceneGraph] = []
        for part in _parts(pairs):
            beliefs = self.predictor.believe(seen.select(part), pairs[part])
            graphs += self._ranked(seen.graphs[part], pairs[part], beliefs)
        return graphs

    def validate(self, truths: Graphs, predictions: Graphs) -> dict[str, float]:
        metrics = evaluate(truths, predictions, "boxes", k=(5, 20, 50)).metrics
        return {name: metrics[name] for name in self.figures}

    def given_objects(self, graph: SceneGraph) -> SceneGraph:
        """PredCls: the scene's own boxes and labels, and nothing of its relations."""
        return replace(objects_of(_boxed(graph), self.vocabulary), object_scores=None, depth=None)

    def _steps(self, batch: Batch) -> list[tuple[Targets, int]]:
        """The pairs of each optimiser step, and how many scenes take part in it."""
        targets = Targets.of(batch.graphs, self.settings.unrelated_pairs)
        if self.settings.dynamic_batching:
            return dynamic_batches(targets, batch.graphs)
        return [(targets, len(batch.graphs))]

    def _objects(self, seen: Seen, modes: Sequence[str]) -> list[SceneGraph]:
        """Each scene's objects: given, named by the detector, or found by it."""
        graphs = [
            self.given_objects(g) if m == "predcls" else g
            for g, m in zip(seen.graphs, modes, strict=True)
        ]
        if not (rest := [index for index, mode in enumerate(modes) if mode != "predcls"]):
            return graphs
        if self.detector is None:
            raise InputError(
                f"scene {graphs[rest[0]].id!r}: {modes[rest[0]]} needs a detector, and this run "
                "was trained with detector.enabled=false; give it labelled boxes"
            )
        if "sgcls" in modes:
            found = self.detector.name(seen.maps, list(map(_boxed, graphs)))
        else:
            found = self.detector.detect(seen.maps[rest])
        for index, graph in zip(rest, found, strict=True):
            graphs[index] = replace(graph, id=graphs[index].id)
        return graphs

    def _ranked(
        self, graphs: Sequence[SceneGraph], pairs: Sequence[NDArray[np.intp]], beliefs: Beliefs
    ) -> Iterator[SceneGraph]:
        ranking, counts = self.settings.ranking, self.predictor.statistics.counts
        # A hit adds to mR in inverse proportion to its predicate's share, and to R alike for all.
        worth = 1 + ranking.balance / (counts.overall + _RARE)
        sizes = [len(own) for own in pairs]
        related = beliefs.connectivity.cpu().double().sigmoid().split(sizes)
        joints = beliefs.joint.cpu().double().exp().split(sizes)
        for graph, own, chance, joint in zip(graphs, pairs, related, joints, strict=True):
            odds = joint.numpy()
            if ranking.prior_weight:
                odds += ranking.prior_weight * (counts.probabilities(*graph.labels[own].T) - odds)
            odds *= worth
            scores = chance.numpy()[:, None] * odds / odds.sum(axis=1, keepdims=True)
            groups = self.predictor.group_of
            yield with_ranked_relations(graph, own, scores, groups, ranking.k, ranking.candidates)


def _backbone_and_detector(
    settings: HierMotifSettings, vocabulary: Vocabulary, pretrained: bool
) -> tuple[Backbone, Detector]:
    if settings.backbone.name.startswith("detr-"):
        from lfsgg_core.models.detector.detr import split_detr  # transformers takes seconds

        return split_detr(settings.backbone, settings.detector, vocabulary, pretrained)
    backbone = TimmBackbone(settings.backbone, pretrained)
    return backbone, DenseDetector(settings.detector, vocabulary, backbone.channels)


def _depth(settings: HierMotifSettings, channels: int) -> DatasetDepth | MidasDepth | None:
    if settings.depth == "midas":
        return MidasDepth(settings.grid, settings.midas_checkpoint)
    return DatasetDepth(settings.grid, channels) if settings.depth == "dataset" else None


def _boxed(graph: SceneGraph) -> SceneGraph:
    if not graph.has_boxes:
        lacking = 0 if graph.boxes is None else np.isnan(graph.boxes).any(axis=1).argmax()
        raise InputError(
            f"scene {graph.id!r}: {graph.object_names()[lacking]!r} has no box, which HierMotif "
            "needs except in mode sgdet; Pix2SG learns without boxes"
        )
    return graph


def _overlapping(graph: SceneGraph, pairs: NDArray[np.intp]) -> NDArray[np.intp]:
    assert graph.boxes is not None
    boxes = graph.boxes[pairs]
    return pairs[(boxes[:, :, :2].max(axis=1) < boxes[:, :, 2:].min(axis=1)).all(axis=1)]


def _parts(pairs: Sequence[NDArray[np.intp]]) -> Iterator[slice]:
    """Runs of scenes with about `_PAIRS_AT_ONCE` pairs each."""
    start = total = 0
    for stop, own in enumerate(pairs, start=1):
        total += len(own)
        if total >= _PAIRS_AT_ONCE or stop == len(pairs):
            yield slice(start, stop)
            start, total = stop, 0
