"""What a Bayes head holds about the pairs of one scene, as plain arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Factors(NamedTuple):
    """P ordered pairs, and G super-categories with at least one predicate each."""

    pairs: NDArray[np.integer]  # [P, 2] subject and object
    connectivity: NDArray[np.floating]  # [P] p(related)
    groups: NDArray[np.floating]  # [P, G] p(super-category | related)
    conditional: NDArray[np.floating]  # [P, predicates] p(predicate | its super-category)
    group_of: NDArray[np.integer]  # [predicates]
    group_names: tuple[str, ...]  # [G]
    masks: NDArray[np.floating]  # [P, 2, h, w] each end's, in 0..1, over the whole photo

    def scores(self) -> NDArray[np.floating]:
        """[P, predicates] the product of the three factors."""
        return self.connectivity[:, None] * self.groups[:, self.group_of] * self.conditional

    def ranked(self, pair: int, group: int) -> list[int]:
        """A super-category's predicates, likeliest first. The first is that group's hypothesis."""
        members = np.flatnonzero(self.group_of == group)
        return members[np.argsort(-self.conditional[pair, members], kind="stable")].tolist()

    def closest_call(self) -> int:
        """The pair whose second best predicate scores highest, so that it has most to show."""
        return int(np.sort(self.scores(), axis=1)[:, -2:][:, 0].argmax())

    def labelled_pairs(self, relations: NDArray[np.integer]) -> list[list[int]]:
        """[P] the predicates that these [R, 3] relations give each pair."""
        rows = relations.tolist()
        return [sorted({p for s, p, o in rows if [s, o] == pair}) for pair in self.pairs.tolist()]
