"""A trained model and some scenes to predicted graphs, in each scene's own frame."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import torch
from tqdm.auto import tqdm

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.images import image_size
from lfsgg_core.graph import SceneGraph
from lfsgg_core.models.base import Batch, Mode, SceneGraphModel
from lfsgg_core.training.batches import Batches

_SCENES_A_CHUNK = 2048


def predict(
    model: SceneGraphModel,
    scenes: Iterable[SceneGraph],
    mode: Mode | None = None,
    *,
    cached: bool = False,
    progress: bool = False,
) -> Graphs:
    """One graph a scene. `cached` keeps a frozen backbone's features on disk for the next call."""
    graphs = stream_predictions(model, scenes, mode, cached=cached, progress=progress)
    return Graphs.of(graphs, "predictions")


def stream_predictions(
    model: SceneGraphModel,
    scenes: Iterable[SceneGraph],
    mode: Mode | None = None,
    *,
    cached: bool = False,
    progress: bool = False,
) -> Iterator[SceneGraph]:
    """As `predict`, in memory that does not grow with the number of scenes."""
    scenes = Graphs.of(scenes)
    model.eval()
    with tqdm(desc="predicting", total=len(scenes), disable=None if progress else True) as bar:
        for start in range(0, len(scenes), _SCENES_A_CHUNK):
            chunk = scenes[start : start + _SCENES_A_CHUNK]
            batches = Batches(chunk, model, cached=cached, progress=progress)
            for graph in predict_batches(model, batches, mode):
                bar.update()
                yield graph


def batch_of(model: SceneGraphModel, scenes: Iterable[SceneGraph]) -> Batch:
    """A few scenes as the model's input, for looking inside it."""
    scenes = Graphs.of(scenes)
    return Batches(scenes, model)[range(len(scenes)), None].to(model.device)


def predict_batches(
    model: SceneGraphModel, batches: Batches, mode: Mode | None = None
) -> Iterator[SceneGraph]:
    scenes = iter(batches.scenes)
    for batch in batches.in_order(64 if model.device.type == "cuda" else 16):
        with torch.inference_mode():
            predictions = model.predict(batch, mode)
        for prediction in predictions:
            yield _in_frame(prediction, next(scenes))


def _in_frame(prediction: SceneGraph, scene: SceneGraph) -> SceneGraph:
    boxes, size = prediction.boxes, scene.size
    if boxes is not None:
        size = size or image_size(scene)
        # Rounded, so that a given box comes back as it was given.
        boxes = (boxes * np.tile(size, 2)).round(3)
    return replace(
        prediction,
        id=scene.id,
        split=scene.split,
        images=scene.images,
        size=size,
        boxes=boxes,
        fractional_boxes=False,
        boxes_ignore_exif=scene.boxes_ignore_exif,
    )
