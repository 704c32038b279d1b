"""Pix2SG's attention for its own predictions, ready to draw, and its score against true boxes."""

from collections.abc import Iterable

import msgspec

from lfsgg_core.collection import Graphs
from lfsgg_core.digests import scenes_digest
from lfsgg_core.drawing.attention import Attention
from lfsgg_core.files import atomic_path
from lfsgg_core.graph import SceneGraph
from lfsgg_core.matching import match
from lfsgg_core.models.pix2sg.attention import PARTS, attention
from lfsgg_core.models.pix2sg.localisation import Localisation, localise
from lfsgg_core.models.pix2sg.model import Pix2SG
from lfsgg_core.training.batches import Batches
from lfsgg_core.training.prediction import batch_of, predict
from lfsgg_core.training.runs import Run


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


def localised(run: Run, scenes: Graphs) -> Localisation:
    """How often attention points inside the true boxes. It is kept with the run's predictions."""
    path = run.folder / "predictions" / f"localisation-{scenes_digest(scenes)}.json"
    if not path.exists():
        assert isinstance(run.model, Pix2SG)
        batches = Batches(scenes, run.model, cached=True, progress=False).in_order(1)
        with atomic_path(path) as scratch:
            scratch.write_bytes(msgspec.json.encode(localise(run.model, batches)))
    return msgspec.json.decode(path.read_bytes(), type=Localisation)
