"""A trained model and some scenes to predicted graphs, in each scene's own frame.

Under a launcher every process must make the same call. They share the scenes out, and each gets
all the graphs.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np
import torch
from accelerate.utils import gather_object
from tqdm.auto import tqdm

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.images import image_size
from lfsgg_core.errors import InputError
from lfsgg_core.graph import SceneGraph
from lfsgg_core.models.base import Batch, Mode, SceneGraphModel
from lfsgg_core.training.batches import Batches
from lfsgg_core.training.devices import autocast, processes
from lfsgg_core.training.settings import Precision

_CPU_BATCH = 16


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
    batches = Batches(Graphs.of(scenes), model.eval(), cached=cached, progress=progress)
    graphs = predict_batches(model, batches, mode, "no" if model.full_precision else "auto")
    hidden = None if progress and processes().is_main_process else True
    yield from tqdm(graphs, "predicting", len(batches.scenes), disable=hidden)


def batch_of(model: SceneGraphModel, scenes: Iterable[SceneGraph]) -> Batch:
    """A few scenes as the model's input, for looking inside it."""
    scenes = Graphs.of(scenes)
    return Batches(scenes, model)[range(len(scenes)), None].to(model.device)


def predict_batches(
    model: SceneGraphModel, batches: Batches, mode: Mode | None, precision: Precision
) -> Iterator[SceneGraph]:
    state, scenes, source = processes(), iter(batches.scenes), batches.scenes.source
    size = state.num_processes * (_CPU_BATCH if model.device.type == "cpu" else model.gpu_batch)
    positions = np.arange(len(batches.scenes))
    shares = [
        np.array_split(positions[start : start + size], state.num_processes)[state.process_index]
        for start in positions[::size]
    ]
    with closing(batches.load((share.tolist(), None) for share in shares if len(share))) as loaded:
        for share in shares:
            own = _predicted(model, next(loaded), mode, precision, source) if len(share) else []
            for prediction in gather_object(own):
                prediction.vocabulary = model.vocabulary  # not the copy that a process sent
                yield _in_frame(prediction, next(scenes))


def _predicted(
    model: SceneGraphModel, batch: Batch, mode: Mode | None, precision: Precision, source: str
) -> list[SceneGraph]:
    try:
        with torch.inference_mode(), autocast(precision, model.device):
            graphs = model.predict(batch, mode)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    # A model has never seen a blank photo, and would make a likely scene up.
    assert batch.blank is not None
    return [
        graph.select_relations(np.arange(0)).without_unrelated_objects() if blank else graph
        for graph, blank in zip(graphs, batch.blank.tolist(), strict=True)
    ]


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
