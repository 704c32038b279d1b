"""Looking inside HierMotif, given a scene's true boxes and labels."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lfsgg_core.drawing.diagrams.hiermotif import hypotheses_diagram, pipeline_diagram
from lfsgg_core.drawing.factors import Factors
from lfsgg_core.drawing.figure import Plot
from lfsgg_core.drawing.views import View, pairs_view, recall_view
from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph
from lfsgg_core.suite.lessons.stages import backbone_stage, stage

if TYPE_CHECKING:
    from lfsgg_core.models.hiermotif.model import HierMotif

_MASKED_BY = {"compact": "mean under each mask, box geometry", "paper": "convolves the masked maps"}

recall = recall_view


def pairs(model: "HierMotif", scene: SceneGraph) -> View:
    scene = scene.in_vocabulary(model.vocabulary)
    return pairs_view(scene, _looked(model, scene)[0])


def three_hypotheses(model: "HierMotif", scene: SceneGraph, edges: int = 4) -> Plot:
    scene = scene.in_vocabulary(model.vocabulary)
    return hypotheses_diagram(scene, _looked(model, scene)[0], edges)


def hiermotif_pipeline(model: "HierMotif", scene: SceneGraph) -> Plot:
    """It follows the pair that the model is surest is related."""
    scene, settings = scene.in_vocabulary(model.vocabulary), model.settings
    factors, features, depth = _looked(model, scene)
    facts = [
        _MASKED_BY[settings.network],
        "classes and their super-categories" if settings.class_groups else "classes",
        f"hidden state of {settings.width}",
    ]
    stages = backbone_stage(model.backbone), stage("Pair network", facts, model.predictor.network)
    pair = int(factors.connectivity.argmax())
    return pipeline_diagram(scene, factors, pair, features, depth, stages)


def _looked(
    model: "HierMotif", scene: SceneGraph
) -> tuple[Factors, NDArray[np.float32], NDArray[np.float32] | None]:
    """Every pair's factors, the [C, h, w] features and any depth map."""
    import torch

    from lfsgg_core.models.pairs import ordered_pairs
    from lfsgg_core.training.prediction import batch_of

    if len(scene.labels) < 2:
        raise InputError(f"scene {scene.id!r} has no pair of objects")
    batch, predictor = batch_of(model.eval(), [scene]), model.predictor
    graph = model.given_objects(batch.graphs[0])
    ends = ordered_pairs(graph)
    with torch.inference_mode():
        seen = model.look(batch)[0]._replace(graphs=[graph])
        connectivity, groups, joint = (x.cpu() for x in predictor.believe(seen, [ends]))
        inputs = predictor.inputs(seen, torch.from_numpy(ends).to(model.device))
        masks = predictor.network.masks(inputs.regions.boxes, seen.maps.shape[-1])[inputs.ends]
    factors = Factors(
        ends,
        connectivity.sigmoid().numpy(),
        groups.exp().numpy(),
        (joint - groups[:, predictor.group_of]).exp().numpy(),
        predictor.group_of,
        predictor.group_names,
        masks.cpu().numpy(),
    )
    depth = None if seen.depth is None else seen.depth[0, 0].cpu().numpy()
    return factors, seen.maps[0].cpu().numpy(), depth
