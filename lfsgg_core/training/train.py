"""A recipe and a dataset to a saved run."""

import time
from itertools import islice
from os import PathLike
from pathlib import Path

import torch

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.checks import refuse_bad_photos
from lfsgg_core.datasets.hierarchies import with_hierarchy
from lfsgg_core.datasets.splits import TRAIN, VAL, with_splits
from lfsgg_core.digests import digest, scenes_digest
from lfsgg_core.models.backbone import Backbone
from lfsgg_core.training.batches import Batches
from lfsgg_core.training.checkpoints import save_tensors
from lfsgg_core.training.loop import Loop, OnPoint, make_accelerator
from lfsgg_core.training.recipes import Recipe
from lfsgg_core.training.runs import (
    CHECKPOINT,
    WEIGHTS,
    Record,
    Run,
    build_model,
    holds,
    load_run,
    start_anew,
)

# Digests of the data whose photos this process has decoded once, so ablations need not again.
_sound_data: set[str] = set()


def train(
    recipe: Recipe,
    dataset: Graphs,
    out: str | PathLike[str],
    *,
    seed: int = 0,
    backbone: Backbone | None = None,
    overwrite: bool = False,
    on_point: OnPoint | None = None,
    progress: bool = True,
) -> Run:
    """Train on the `train` split and validate on `val`; a missing split is made.

    If `out` holds this very training, it is resumed, or returned if it has finished. `backbone`
    gives the starting weights of the recipe's backbone, such as another run's.
    """
    started, out = time.monotonic(), Path(out)
    dataset = with_hierarchy(with_splits(dataset))
    scenes = dataset.split(TRAIN)
    held_out = dataset.split(VAL) if VAL in dataset.split_names else dataset[:0]
    related = (index for index, scene in enumerate(held_out) if len(scene.relations))
    held_out = held_out.select(list(islice(related, recipe.training.validation_scenes)))
    record = Record(
        recipe=recipe,
        seed=seed,
        data=digest(scenes_digest(scenes), scenes_digest(held_out), backbone and backbone.digest()),
        vocabulary=dataset.vocabulary,
    )
    accelerator = make_accelerator(recipe.training)
    begun = holds(out, record, overwrite)
    if begun and (out / WEIGHTS).exists():
        return load_run(out)
    if record.data not in _sound_data:
        refuse_bad_photos(scenes, held_out, progress=progress)
        _sound_data.add(record.data)

    torch.manual_seed(seed)
    model = build_model(recipe, dataset.vocabulary, pretrained=backbone is None)
    if backbone is not None:
        model.backbone.load_state_dict(backbone.state_dict())
    scenes = model.prepare(scenes)
    model.to(accelerator.device)
    settings, shared = recipe.training, {"cached": True, "reused": True, "progress": progress}
    with accelerator.main_process_first():
        batches = Batches(scenes, model, flip=settings.flip, recolour=settings.recolour, **shared)
    validation = None
    if held_out:
        own_share = held_out[accelerator.process_index :: accelerator.num_processes]
        validation = Batches(own_share, model, **shared)
    # Only now, so that a training that cannot start costs no earlier run.
    accelerator.wait_for_everyone()
    if accelerator.is_main_process and not begun:
        start_anew(out, record)
    accelerator.wait_for_everyone()
    set_up_seconds = time.monotonic() - started
    loop = Loop(accelerator, model, settings, batches, validation, seed, out / CHECKPOINT)
    record.history = loop.run(on_point, progress)

    if accelerator.is_main_process:
        record.seconds = set_up_seconds + record.history[-1].seconds
        record.device = torch.cuda.get_device_name() if model.device.type == "cuda" else "cpu"
        record.save(out)
        save_tensors(out / WEIGHTS, model.state_dict())
        (out / CHECKPOINT).unlink(missing_ok=True)
    accelerator.wait_for_everyone()
    return load_run(out)
