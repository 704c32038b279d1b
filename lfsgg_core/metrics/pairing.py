"""Pairing each true scene with its prediction, a chunk at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.splits import standard_split
from lfsgg_core.errors import InputError
from lfsgg_core.graph import PREDICATE, SceneGraph
from lfsgg_core.metrics.partners import find_partners
from lfsgg_core.metrics.stack import RowOrder, Stack
from lfsgg_core.scene_ids import ABSENT, SceneIds
from lfsgg_core.vocabulary import Vocabulary

Scenes = SceneGraph | Iterable[SceneGraph]

# A chunk ends once it holds this many scenes, or this many objects and relations.
CHUNK_SCENES = 2048
CHUNK_ROWS = 100_000


class Chunk(NamedTuple):
    truth: Stack  # rows as they were given, repeats included
    prediction: Stack  # best first, repeats included, with the truth's label ids


class Translation:
    """Rewrites label ids into the truth's, by name.

    Each label that the truth lacks gets an id of its own past the truth's last, so it can never
    hit, yet two different ones are not taken for a repeat.
    """

    def __init__(self, source: Vocabulary, truth: Vocabulary) -> None:
        self.vocabulary = Vocabulary(
            truth.classes + _lacking(source.classes, truth.class_ids(source.classes)),
            truth.predicates + _lacking(source.predicates, truth.predicate_ids(source.predicates)),
        )
        self._classes = self.vocabulary.class_ids(source.classes)
        self._predicates = self.vocabulary.predicate_ids(source.predicates)

    def __call__(self, stack: Stack) -> Stack:
        relations = stack.relations.copy()
        relations[:, PREDICATE] = self._predicates[stack.predicates]
        return replace(stack, labels=self._classes[stack.labels], relations=relations)


class Pairing:
    """What a protocol scores: the true scenes of one split, and the predictions for them."""

    def __init__(self, truths: Scenes, predictions: Scenes, split: str | None = None) -> None:
        self.dataset, truths_have_ids = collect(truths, "truth")
        if split and split not in self.dataset.split_names:
            split = standard_split(split)
        self.split = split or _default_split(self.dataset)
        whole = self.split is None or (self.split == "all" and "all" not in self.dataset.splits)
        self.truths = self.dataset if whole else self.dataset.split(str(self.split))
        self.predictions, predictions_have_ids = collect(predictions, "predictions")
        if not (truths_have_ids and predictions_have_ids):
            self.predictions = self._by_position()
        self.vocabulary = self.truths.vocabulary
        self.ids = SceneIds()  # of the scenes scored so far, in order
        partners, respelt = find_partners(self.dataset, self.predictions)
        in_split = slice(None) if whole else [name == self.split for name in self.dataset.splits]
        self._partners = partners[in_split]
        paired = int(np.count_nonzero(self._partners != ABSENT))
        if not paired:
            raise self._nothing_in_common(partners)
        self.counts = {
            "skipped_images": 0,
            "missing_predictions": 0,
            "extra_predictions": len(self.predictions) - paired,
            "respelt_ids": respelt,
            "unknown_label_relations": 0,
        }
        self.has_scores = [False, False]  # whether any scored scene of each side has them
        self._translate = Translation(self.predictions.vocabulary, self.vocabulary)
        self._merge_namesakes = Translation(self.vocabulary, self.vocabulary)
        self.joint_vocabulary = self._translate.vocabulary  # names every id in a chunk
        self.sources = self.truths.source, self.predictions.source

    def unknown_labels(self) -> tuple[str, ...]:
        """The predicates and classes of the predictions' vocabulary that the truth lacks."""
        joint, true = self.joint_vocabulary, self.vocabulary
        return joint.predicates[len(true.predicates) :] + joint.classes[len(true.classes) :]

    def keep(self, wanted: NDArray[np.bool_]) -> None:
        """Score only some of the true scenes [truths]."""
        self.truths = self.truths.select(np.flatnonzero(wanted))
        self._partners = self._partners[wanted]

    def chunks(
        self,
        *,
        keep_empty: bool = False,
        prepare_truth: Callable[[SceneGraph], SceneGraph] | None = None,
        ranking: RowOrder = SceneGraph.ranking,
    ) -> Iterator[Chunk]:
        """Go through the scenes, once. Those with no true relation are skipped unless kept."""
        truths: list[SceneGraph] = []
        predictions: list[SceneGraph] = []
        rows = 0
        prepared = self.truths if prepare_truth is None else map(prepare_truth, self.truths)
        for truth, partner in zip(prepared, self._partners, strict=True):
            if not (len(truth.relations) or keep_empty):
                self.counts["skipped_images"] += 1
                continue
            prediction = self._prediction_for(truth, int(partner))
            truths.append(truth)
            predictions.append(prediction)
            rows += len(truth.labels) + len(truth.relations)
            rows += len(prediction.labels) + len(prediction.relations)
            if rows >= CHUNK_ROWS or len(truths) == CHUNK_SCENES:
                yield self._chunk(truths, predictions, ranking)
                truths, predictions, rows = [], [], 0
        if truths:
            yield self._chunk(truths, predictions, ranking)

    def _prediction_for(self, truth: SceneGraph, partner: int) -> SceneGraph:
        if partner != ABSENT:
            return self.predictions.load(partner)
        self.counts["missing_predictions"] += 1
        nothing = np.empty(0, dtype=np.int32)
        return SceneGraph(self.predictions.vocabulary, nothing, nothing.reshape(0, 3), truth.id)

    def _chunk(
        self, truths: list[SceneGraph], predictions: list[SceneGraph], ranking: RowOrder
    ) -> Chunk:
        self.ids.extend(truth.id for truth in truths)
        for side, graphs in enumerate((truths, predictions)):
            self.has_scores[side] |= any(graph.scores is not None for graph in graphs)
        if self.joint_vocabulary != self.vocabulary:
            triplets = self._translate(Stack.of(predictions)).class_triplets()
            unknown = (triplets >= triplet_shape(self.vocabulary)).any(axis=1)
            self.counts["unknown_label_relations"] += int(unknown.sum())
        return Chunk(
            self._merge_namesakes(Stack.of(truths)), self._translate(Stack.of(predictions, ranking))
        )

    def _by_position(self) -> Graphs:
        for truths in (self.truths, self.dataset):
            if len(truths) == len(self.predictions):
                return replace(self.predictions, ids=truths.ids)
        raise InputError(
            f"graphs without ids pair by position, but there are {len(self.truths)} true scenes "
            f"and {len(self.predictions)} predictions"
        )

    def _nothing_in_common(self, partners: NDArray[np.int32]) -> InputError:
        for side in (self.truths, self.predictions):
            if not len(side):
                return InputError(f"{side.source}: there are no scenes")
        elsewhere = np.flatnonzero(partners != ABSENT)
        predicted_id = self.predictions.ids[partners[elsewhere[0]] if len(elsewhere) else 0]
        message = (
            f"{self.truths.source} and {self.predictions.source} have no scene id in common: "
            f"the first has {self.truths.ids[0]!r} and the second {predicted_id!r}"
        )
        if len(elsewhere):
            home = self.dataset.splits[elsewhere[0]] or "all"
            message += f", which is outside the {self.split} split; score it with --split {home}"
        return InputError(message)


def collect(scenes: Scenes, source: str) -> tuple[Graphs, bool]:
    """The scenes as Graphs, and whether they came with ids."""
    if isinstance(scenes, Graphs):
        return scenes, True
    graphs = list(scenes) if isinstance(scenes, Iterable) else [scenes]
    if not all(isinstance(graph, SceneGraph) for graph in graphs):
        raise InputError(f"{source} must be scene graphs; `read_graphs` reads them from a path")
    return Graphs.of(graphs, source), not graphs or any(graph.id for graph in graphs)


def triplet_shape(vocabulary: Vocabulary) -> tuple[int, int, int]:
    """How many ids each column of a class triplet can take."""
    return len(vocabulary.classes), len(vocabulary.predicates), len(vocabulary.classes)


def _default_split(dataset: Graphs) -> str | None:
    if "test" in dataset.split_names:
        return "test"
    if len(set(dataset.splits)) > 1:
        names = ", ".join((*dataset.split_names, "all"))
        raise InputError(f"{dataset.source}: there is no test split; give --split one of {names}")
    return next(iter(dataset.split_names), None)


def _lacking(names: Sequence[str], ids: NDArray[np.int32]) -> tuple[str, ...]:
    return tuple(compress(names, ids < 0))
