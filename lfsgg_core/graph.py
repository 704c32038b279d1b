"""SceneGraph: the one value that readers, models, metrics and pictures exchange."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.errors import InputError
from lfsgg_core.vocabulary import LabelIds, Vocabulary

SUBJECT, PREDICATE, OBJECT = 0, 1, 2

_NUMBERED = re.compile(r"(.*\S)\s*#\s*(\d{1,9})\s*", re.DOTALL)


@dataclass(eq=False, repr=False, slots=True)
class SceneGraph:
    """N objects and R relations of one scene, true or predicted.

    Treat it as read-only, since its arrays may be views of a whole dataset's: derive a new graph
    with `dataclasses.replace`. The constructor trusts its arrays; readers check theirs.
    """

    vocabulary: Vocabulary
    labels: NDArray[np.int32]  # [N] class ids
    relations: NDArray[np.int32]  # [R, 3] subject index, predicate id, object index
    id: str = ""
    boxes: NDArray[np.float64] | None = None  # [N, 4] x1, y1, x2, y2; a NaN row has no box
    scores: NDArray[np.float64] | None = None  # [R] final ranking scores; else order is rank
    object_scores: NDArray[np.float64] | None = None  # [N]
    split: str | None = None
    images: tuple[Path, ...] = ()  # one a view; boxes and depth belong to the first
    size: tuple[int, int] | None = None  # width, height of the frame that the boxes are in
    depth: Path | None = None  # a greyscale image, brighter where nearer
    fractional_boxes: bool = False  # boxes are shares of the image size, not pixels
    boxes_ignore_exif: bool = False  # boxes fit the stored pixels, not the upright photo

    @classmethod
    def from_triplets(
        cls,
        triplets: Iterable[Sequence[str]],
        *,
        id: str = "",
        scores: Sequence[float] | None = None,
    ) -> "SceneGraph":
        """From (subject, predicate, object) names. `man#2` is an instance; `man` is `man#1`."""
        classes, predicates = LabelIds(), LabelIds()
        rows = []
        for number, triplet in enumerate(triplets, start=1):
            if not _is_three_names(triplet):
                raise InputError(f"triplet {number} is not three names: {triplet!r}")
            subject, object_ = split_instance(triplet[SUBJECT]), split_instance(triplet[OBJECT])
            rows.append(
                (
                    (classes[subject[0]], subject[1]),
                    predicates[triplet[PREDICATE]],
                    (classes[object_[0]], object_[1]),
                )
            )
        ranking = None if scores is None else np.array(scores, dtype=np.float64)
        if ranking is not None and (ranking.shape != (len(rows),) or np.isnan(ranking).any()):
            raise InputError(f"scores must be {len(rows)} numbers, one a triplet")
        instances = sorted({end for subject, _, object_ in rows for end in (subject, object_)})
        position = {instance: index for index, instance in enumerate(instances)}
        relations = [
            (position[subject], verb, position[object_]) for subject, verb, object_ in rows
        ]
        return cls(
            Vocabulary(tuple(classes.names), tuple(predicates.names)),
            labels=np.array([label for label, _ in instances], dtype=np.int32),
            relations=np.array(relations, dtype=np.int32).reshape(-1, 3),
            id=id,
            scores=ranking,
        )

    @property
    def has_boxes(self) -> bool:
        """Whether every object has a box, which is so when there is no object."""
        if self.boxes is None:
            return len(self.labels) == 0
        return not np.isnan(self.boxes).any()

    def object_names(self) -> list[str]:
        """`hat` for the only one of its class, `man#1` and `man#2` for several."""
        labels = self.labels.tolist()
        totals = Counter(labels)
        seen: Counter[int] = Counter()
        names = []
        for label in labels:
            seen[label] += 1
            name = self.vocabulary.classes[label]
            bare = totals[label] == 1 and not _NUMBERED.fullmatch(name)
            names.append(name if bare else f"{name}#{seen[label]}")
        return names

    def triplets(self) -> list[tuple[str, str, str]]:
        """The relations by name, as `from_triplets` takes them."""
        names, predicates = self.object_names(), self.vocabulary.predicates
        return [(names[s], predicates[p], names[o]) for s, p, o in self.relations.tolist()]

    def class_triplets(self) -> NDArray[np.int32]:
        """[R, 3] subject class, predicate, object class."""
        rows = self.relations.copy()
        rows[:, [SUBJECT, OBJECT]] = self.labels[rows[:, [SUBJECT, OBJECT]]]
        return rows

    def ranking(self) -> NDArray[np.intp]:
        """[R] relation rows, best first. Ties keep their order."""
        if self.scores is None:
            return np.arange(len(self.relations))
        return np.argsort(-self.scores, kind="stable")

    def select_relations(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> "SceneGraph":
        scores = None if self.scores is None else self.scores[rows]
        return replace(self, relations=self.relations[rows], scores=scores)

    def select_objects(
        self, kept: NDArray[np.integer], new_index: NDArray[np.integer] | None = None
    ) -> "SceneGraph":
        """The objects at `kept`, in that order, and the relations among them.

        `new_index` [N] says which of them stands for each old object, where some are merged.
        """
        if new_index is None:
            new_index = np.full(len(self.labels), -1)
            new_index[kept] = np.arange(len(kept))
        relations = self.relations.copy()
        relations[:, [SUBJECT, OBJECT]] = ends = new_index[relations[:, [SUBJECT, OBJECT]]]
        return replace(
            self,
            labels=self.labels[kept],
            relations=relations,
            boxes=None if self.boxes is None else self.boxes[kept],
            object_scores=None if self.object_scores is None else self.object_scores[kept],
        ).select_relations(ends.min(axis=1) >= 0)

    def top(self, k: int | None = None) -> "SceneGraph":
        """The best `k` distinct relations, best first."""
        order = self.ranking()
        objects = len(self.labels)
        keys = self.relations[order] @ np.array([objects, objects**2, 1])
        _, first = np.unique(keys, return_index=True)
        return self.select_relations(order[np.sort(first)[:k]])

    def without_unrelated_objects(self) -> "SceneGraph":
        return self.select_objects(np.unique(self.relations[:, [SUBJECT, OBJECT]]))

    def in_vocabulary(self, vocabulary: Vocabulary) -> "SceneGraph":
        """The same graph with another vocabulary's ids. A label that it lacks is an error."""
        if vocabulary is self.vocabulary:
            return self
        classes = [self.vocabulary.classes[label] for label in self.labels]
        predicates = [self.vocabulary.predicates[label] for label in self.relations[:, PREDICATE]]
        labels, relations = vocabulary.class_ids(classes), self.relations.copy()
        relations[:, PREDICATE] = vocabulary.predicate_ids(predicates)
        for kind, names, ids, valid in (
            ("class", classes, labels, vocabulary.classes),
            ("predicate", predicates, relations[:, PREDICATE], vocabulary.predicates),
        ):
            if (ids < 0).any():
                cause = InputError.unknown(kind, names[ids.argmin()], valid)
                raise InputError(f"scene {self.id!r}: {cause}")
        return replace(self, vocabulary=vocabulary, labels=labels, relations=relations)

    def __repr__(self) -> str:
        return (
            f"SceneGraph({self.id!r}, {len(self.labels)} objects, {len(self.relations)} relations)"
        )

    def _repr_svg_(self) -> str:
        from lfsgg_core.drawing import draw_graph  # Graphviz loads only when a picture is wanted

        return draw_graph(self, k=100).svg()


def split_instance(name: str) -> tuple[str, int]:
    """`man#2` is ("man", 2) and `man` is ("man", 1)."""
    numbered = _NUMBERED.fullmatch(name)
    return (numbered[1], int(numbered[2])) if numbered else (name, 1)


def _is_three_names(triplet: object) -> bool:
    return (
        isinstance(triplet, tuple | list | np.ndarray)
        and len(triplet) == 3
        and all(isinstance(name, str) and name.strip() for name in triplet)
    )
