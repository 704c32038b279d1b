"""A recipe and a dataset to a saved run."""

import time
from contextlib import ExitStack
from itertools import islice
from os import PathLike
from pathlib import Path

import torch
from accelerate.utils import gather_object

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.hierarchies import with_hierarchy
from lfsgg_core.datasets.splits import TRAIN, VAL, with_splits
from lfsgg_core.digests import digest, scenes_digest
from lfsgg_core.errors import InputError
from lfsgg_core.models.backbone import Backbone
from lfsgg_core.training.batches import Batches
from lfsgg_core.training.devices import device_name, from_main, processes
from lfsgg_core.training.loop import Loop, OnPoint
from lfsgg_core.training.recipes import Recipe
from lfsgg_core.training.run_folder import RunFolder
from lfsgg_core.training.runs import CHECKPOINT, Record, Run, build_model
from lfsgg_core.training.soundness import refuse_bad_photos_once


def train(
    recipe: Recipe,
    dataset: Graphs,
    out: str | PathLike[str],
    *,
    seed: int = 0,
    backbone: Backbone | None = None,
    overwrite: bool = False,
    amend: bool = False,
    on_point: OnPoint | None = None,
    progress: bool = True,
) -> Run:
    """Train on the `train` split and validate on `val`; a missing split is made.

    If `out` holds this very training, it is resumed, or returned if it has finished. With `amend`,
    it is resumed though a setting in `run_folder.AMENDABLE` differs. `backbone` gives the starting
    weights of the recipe's backbone, such as another run's. Of several processes, only the main
    one uses `out`.
    """
    started, state, settings = time.monotonic(), processes(), recipe.training
    dataset = with_hierarchy(with_splits(dataset))
    scenes, held_out = dataset.split(TRAIN), _held_out(dataset, settings.validation_scenes)
    with state.local_main_process_first():  # the others then find the photos' digests made
        data = digest(
            scenes_digest(scenes), scenes_digest(held_out), backbone and backbone.digest()
        )
    record = Record(recipe=recipe, seed=seed, data=data, vocabulary=dataset.vocabulary)
    for other in gather_object([record]):
        if differing := record.differences(other):
            raise InputError(f"the processes were not given the same {', '.join(differing)}")
    folder = RunFolder(Path(out), record, overwrite, amend)
    if run := from_main(folder.finished_run):
        return run
    from_main(lambda: refuse_bad_photos_once(dataset, TRAIN, VAL, progress=progress))

    torch.manual_seed(seed)
    model = build_model(recipe, dataset.vocabulary, pretrained=backbone is None)
    if settings.keep_best not in ("", *model.figures):
        raise InputError.unknown("keep_best figure", settings.keep_best, model.figures)
    model.check(held_out)  # now, and not hours in
    if backbone is not None:
        model.backbone.load_state_dict(backbone.state_dict())
    scenes = model.prepare(scenes)
    if (batch := min(settings.batch_size, len(scenes))) < state.num_processes:
        raise InputError(
            f"{state.num_processes} processes cannot share a batch of {batch} scene(s)"
        )
    model.to(state.device)
    shared = {"cached": True, "reused": True, "progress": progress}
    batches = Batches(scenes, model, flip=settings.flip, recolour=settings.recolour, **shared)
    validation = Batches(held_out, model, **shared) if held_out else None

    with ExitStack() as claim:
        # Only now, so that a training that cannot start costs no earlier run.
        if run := from_main(lambda: claim.enter_context(folder.claimed())):
            return run
        set_up_seconds = time.monotonic() - started
        loop = Loop(model, settings, batches, validation, seed, folder.path / CHECKPOINT)
        try:
            record.history = loop.run(on_point, progress)
        except torch.OutOfMemoryError as error:
            raise InputError(
                f"{out}: the GPU ran out of memory; a larger training.accumulate takes each batch "
                "in smaller parts. Any earlier save is kept, and --amend goes on from it"
            ) from error
        record.seconds = set_up_seconds + record.history[-1].seconds
        record.device, record.processes = device_name(model.device), state.num_processes
        return from_main(lambda: folder.finish(model.state_dict()))


def _held_out(dataset: Graphs, most: int) -> Graphs:
    """The first validation scenes that have a relation."""
    scenes = dataset.split(VAL) if VAL in dataset.split_names else dataset[:0]
    related = (index for index, scene in enumerate(scenes) if len(scene.relations))
    return scenes.select(islice(related, most))
