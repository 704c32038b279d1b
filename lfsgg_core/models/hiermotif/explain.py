"""Every quantity between a pair's two boxes and its predicates, as arrays to plot."""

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
    """Equations 1 to 5 for one ordered pair. `joint` is `conditional * groups[group_of]`."""

    subject_mask: NDArray[np.float32]  # [M, M] in 0..1, over the whole photo
    object_mask: NDArray[np.float32]  # [M, M]
    depth: NDArray[np.float32] | None  # [grid, grid], larger where nearer
    connectivity: float  # the probability that the pair is related
    group_names: tuple[str, ...]  # the G super-categories that have a predicate
    groups: NDArray[np.float32]  # [G] p(super-category)
    predicates: tuple[str, ...]
    group_of: NDArray[np.intp]  # [predicates] each one's super-category
    conditional: NDArray[np.float32]  # [predicates] p(predicate | its super-category)
    joint: NDArray[np.float32]  # [predicates] p(predicate)


@torch.inference_mode()
def explain(model: HierMotif, batch: Batch, subject: int, object_: int) -> Explanation:
    """PredCls for two objects, by index, of the first scene of `batch_of(model, [scene])`."""
    graph, predictor = model.given_objects(batch.graphs[0]), model.eval().predictor
    pairs = ordered_pairs(graph)
    rows = np.flatnonzero((pairs == (subject, object_)).all(axis=1))
    if not len(rows):
        raise InputError(
            f"scene {graph.id!r}: {subject} and {object_} are not the indices of two different "
            f"objects among its {len(graph.labels)}"
        )
    seen = model.look(batch)[0].select(slice(1))._replace(graphs=[graph])
    connectivity, groups, joint = (x[rows[0]].cpu() for x in predictor.believe(seen, [pairs]))
    inputs = predictor.inputs(seen, torch.tensor([[subject, object_]], device=model.device))
    masks = predictor.network.masks(inputs.regions.boxes[inputs.ends[0]], seen.maps.shape[-1])
    return Explanation(
        subject_mask=masks[0].cpu().numpy(),
        object_mask=masks[1].cpu().numpy(),
        depth=None if seen.depth is None else seen.depth[0, 0].cpu().numpy(),
        connectivity=connectivity.sigmoid().item(),
        group_names=predictor.group_names,
        groups=groups.exp().numpy(),
        predicates=model.vocabulary.predicates,
        group_of=predictor.group_of,
        conditional=(joint - groups[predictor.group_of]).exp().numpy(),
        joint=joint.exp().numpy(),
    )
