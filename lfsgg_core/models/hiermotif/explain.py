"""Every quantity between a scene's boxes and its predicates, as arrays to plot."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from lfsgg_core.errors import InputError
from lfsgg_core.models.base import Batch
from lfsgg_core.models.hiermotif.model import HierMotif
from lfsgg_core.models.pairs import ordered_pairs


@dataclass(frozen=True)
class Explanation:
    """Equations 1 to 5 for P ordered pairs. `joint` is `conditional * groups[:, group_of]`."""

    features: NDArray[np.float32]  # [C, S, S]
    depth: NDArray[np.float32] | None  # [grid, grid], larger where nearer
    pairs: NDArray[np.intp]  # [P, 2] subject and object indices
    masks: NDArray[np.float32]  # [P, 2, M, M] in 0..1, over the whole photo
    connectivity: NDArray[np.float32]  # [P] the probability of being related
    group_names: tuple[str, ...]  # the G super-categories that have a predicate
    group_of: NDArray[np.intp]  # [predicates] each one's super-category
    groups: NDArray[np.float32]  # [P, G] p(super-category)
    conditional: NDArray[np.float32]  # [P, predicates] p(predicate | its super-category)
    joint: NDArray[np.float32]  # [P, predicates] p(predicate)

    def row(self, subject: int, object_: int) -> int:
        """Where an ordered pair of object indices stands among the P."""
        rows = np.flatnonzero((self.pairs == (subject, object_)).all(axis=1))
        if not len(rows):
            raise InputError(f"{subject} and {object_} are not two different objects of the scene")
        return int(rows[0])


@torch.inference_mode()
def explain(model: HierMotif, batch: Batch) -> Explanation:
    """PredCls on the one scene of `batch_of(model, [scene])`, before any `ranking.balance`."""
    graph, predictor = model.given_objects(batch.graphs[0]), model.eval().predictor
    if not len(pairs := ordered_pairs(graph)):
        raise InputError(f"scene {graph.id!r} has no pair of objects")
    seen = model.look(batch)[0].select(slice(1))._replace(graphs=[graph])
    connectivity, groups, joint = (part.cpu() for part in predictor.believe(seen, [pairs]))
    inputs = predictor.inputs(seen, torch.from_numpy(pairs).to(model.device))
    masks = predictor.network.masks(inputs.regions.boxes, seen.maps.shape[-1])
    return Explanation(
        features=seen.maps[0].cpu().numpy(),
        depth=None if seen.depth is None else seen.depth[0, 0].cpu().numpy(),
        pairs=pairs,
        masks=masks[inputs.ends].cpu().numpy(),
        connectivity=connectivity.sigmoid().numpy(),
        group_names=predictor.group_names,
        group_of=predictor.group_of,
        groups=groups.exp().numpy(),
        conditional=(joint - groups[:, predictor.group_of]).exp().numpy(),
        joint=joint.exp().numpy(),
    )
