"""Looking inside HierMotif, given a scene's true boxes and labels."""

from typing import TYPE_CHECKING

from lfsgg_core.drawing.diagrams.hiermotif import hypotheses_diagram, pipeline_diagram
from lfsgg_core.drawing.factors import Factors
from lfsgg_core.drawing.figure import Plot
from lfsgg_core.drawing.views import View, pairs_view, recall_view
from lfsgg_core.graph import SceneGraph
from lfsgg_core.suite.lessons.stages import backbone_stage, stage

if TYPE_CHECKING:
    from lfsgg_core.models.hiermotif.explain import Explanation
    from lfsgg_core.models.hiermotif.model import HierMotif

_MASKED_BY = {"compact": "mean under each mask, box geometry", "paper": "convolves the masked maps"}

recall = recall_view


def pairs(model: "HierMotif", scene: SceneGraph) -> View:
    scene = scene.in_vocabulary(model.vocabulary)
    return pairs_view(scene, _factors(_explained(model, scene)))


def three_hypotheses(model: "HierMotif", scene: SceneGraph, edges: int = 4) -> Plot:
    scene = scene.in_vocabulary(model.vocabulary)
    return hypotheses_diagram(scene, _factors(_explained(model, scene)), edges)


def hiermotif_pipeline(model: "HierMotif", scene: SceneGraph) -> Plot:
    """It follows the pair whose predicate is the closest call."""
    scene, settings = scene.in_vocabulary(model.vocabulary), model.settings
    seen = _explained(model, scene)
    facts = [
        _MASKED_BY[settings.network],
        "classes and their super-categories" if settings.class_groups else "classes",
        f"hidden state of {settings.width}",
    ]
    stages = backbone_stage(model.backbone), stage("Pair network", facts, model.predictor.network)
    factors = _factors(seen)
    return pipeline_diagram(
        scene, factors, factors.closest_call(), seen.features, seen.depth, stages
    )


def _explained(model: "HierMotif", scene: SceneGraph) -> "Explanation":
    from lfsgg_core.models.hiermotif.explain import explain
    from lfsgg_core.training.prediction import batch_of

    return explain(model, batch_of(model, [scene]))


def _factors(explanation: "Explanation") -> Factors:
    return Factors(*(getattr(explanation, name) for name in Factors._fields))
