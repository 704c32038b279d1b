"""Pix2SG's attention for its own predictions, ready to draw."""

from collections.abc import Iterable

from lfsgg_core.drawing.attention import Attention
from lfsgg_core.graph import SceneGraph
from lfsgg_core.matching import match
from lfsgg_core.models.pix2sg.attention import PARTS, attention
from lfsgg_core.models.pix2sg.model import Pix2SG
from lfsgg_core.training.prediction import batch_of, predict


def attention_rows(model: Pix2SG, scenes: Iterable[SceneGraph]) -> list[list[Attention]]:
    """For each scene's best predicted relation, the maps of its subject, object and predicate.

    Where the relation is a hit, the true boxes are named as targets. A scene for which nothing is
    predicted has the model read its first true relation instead.
    """
    rows = []
    for scene in scenes:
        graph = predict(model, [scene])[0].top(model.settings.train_quintuples)
        graph = graph if len(graph.relations) else scene.top(1)
        parts = attention(model, batch_of(model, [scene]), graph).parts[0]
        found, (subject, _, object_) = match(scene, graph), graph.relations[0].tolist()
        targets = [
            found.mapping[end] if found.predicted_hit[0] else None for end in (subject, object_)
        ]
        names = graph.triplets()[0]
        columns = zip(PARTS, parts, (names[0], names[2], names[1]), (*targets, None), strict=True)
        rows.append(
            [
                Attention(
                    scene, weights, f"{part}: {name}", None, None if scene.boxes is None else target
                )
                for part, weights, name, target in columns
            ]
        )
    return rows
