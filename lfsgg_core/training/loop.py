"""The Accelerate loop that trains every model.

A step's scenes, augmentation and dropout depend only on the seed, the step and the process, so a
resumed training repeats an unbroken one without any generator's state being saved.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from accelerate.utils import broadcast, gather_object
from torch import Tensor
from tqdm.auto import tqdm

from lfsgg_core.collection import Graphs
from lfsgg_core.errors import InputError
from lfsgg_core.models.base import Batch, SceneGraphModel
from lfsgg_core.training.batches import Batches, BatchKey
from lfsgg_core.training.checkpoints import (
    Progress,
    changing_state,
    read_checkpoint,
    save_checkpoint,
)
from lfsgg_core.training.devices import from_main, make_accelerator
from lfsgg_core.training.prediction import predict_batches
from lfsgg_core.training.runs import Point
from lfsgg_core.training.settings import TrainingSettings

OnPoint = Callable[[Sequence[Point]], None]

_CURVE_POINTS = 50
_SAVE_SECONDS = 600


class Loop:
    def __init__(
        self,
        model: SceneGraphModel,
        settings: TrainingSettings,
        batches: Batches,
        validation: Batches | None,
        seed: int,
        checkpoint: Path,
    ) -> None:
        self.accelerator = accelerator = make_accelerator(settings.precision)
        self.model, self.settings, self.seed = model, settings, seed
        self.batches, self.validation, self.checkpoint = batches, validation, checkpoint
        self.batch_size = min(settings.batch_size, len(batches.scenes))
        self.parts = min(settings.accumulate, self.batch_size // accelerator.num_processes)
        self.steps_an_epoch = math.ceil(len(batches.scenes) / self.batch_size)
        self.steps = max(settings.epochs * self.steps_an_epoch, settings.min_steps)
        if settings.max_steps:
            self.steps = min(self.steps, settings.max_steps)
        optimiser = _optimiser(model, settings)
        self.best: dict[str, Tensor] = {}
        self.progress = Progress()
        if saved := from_main(lambda: read_checkpoint(checkpoint)):
            saved.restore(model, optimiser)
            self.best, self.progress = saved.best, saved.progress
        if accelerator.scaler is not None and self.progress.scaler:
            accelerator.scaler.load_state_dict(self.progress.scaler)
        self.shared_model, self.optimiser = accelerator.prepare(model, optimiser)
        self.last_save = time.monotonic()

    def run(self, on_point: OnPoint | None, show_progress: bool) -> list[Point]:
        """Train to the end, leave the weights to keep in the model, and return the curves."""
        progress, main = self.progress, self.accelerator.is_main_process
        start = time.monotonic() - (progress.history[-1].seconds if progress.history else 0)
        validate_at = self._spread(self.settings.validations)
        record_at = self._spread(_CURVE_POINTS) | validate_at
        losses: dict[str, list[Tensor]] = defaultdict(list)
        hidden = None if show_progress and main else True
        bar = tqdm(desc=self.model.name, total=self.steps, initial=progress.step, disable=hidden)
        self.model.train()
        with bar, closing(self.batches.load(self._keys(progress.step))) as batches:
            while progress.step < self.steps and not self._out_of_patience():
                self._step(list(islice(batches, self.parts)), losses)
                progress.step += 1
                bar.update()
                overdue = from_main(lambda: time.monotonic() - self.last_save > _SAVE_SECONDS)
                if progress.step not in record_at and not overdue:
                    continue
                means = self._finite_means(losses)
                figures = self._validate() if progress.step in validate_at else {}
                epoch, seconds = progress.step / self.steps_an_epoch, time.monotonic() - start
                progress.history.append(Point(progress.step, epoch, seconds, means, figures))
                bar.set_postfix(loss=f"{sum(means.values()):.3f}")
                if progress.step in validate_at or overdue:
                    from_main(self._save)
                if main and on_point is not None:
                    on_point(progress.history)
        self.model.load_state_dict(self.best, strict=False)
        return progress.history

    def _keys(self, first_step: int) -> Iterator[BatchKey]:
        """This process's parts of each batch. An epoch's last batch is filled up from its start."""
        processes, process = self.accelerator.num_processes, self.accelerator.process_index
        for step in range(first_step, self.steps):
            epoch, index = divmod(step, self.steps_an_epoch)
            if index == 0 or step == first_step:
                order = np.random.default_rng([self.seed, epoch]).permutation(
                    len(self.batches.scenes)
                )
                order = np.resize(order, (self.steps_an_epoch, self.batch_size))
            own = np.array_split(order[index], processes * self.parts)[process::processes]
            for part, positions in enumerate(own, start=1):
                yield positions.tolist(), self._seed_of(step, part)

    def _step(self, parts: list[Batch], losses: dict[str, list[Tensor]]) -> None:
        accelerator, settings = self.accelerator, self.settings
        torch.manual_seed(self._seed_of(self.progress.step, 0))
        for group in self.optimiser.param_groups:
            group["lr"] = settings.learning_rate * _rate(settings, self.progress.step, self.steps)
        for updates in self.model.updates(parts, gather_object):
            for part, update in enumerate(updates, start=1):
                waiting = part < len(parts)
                with accelerator.no_sync(self.shared_model) if waiting else nullcontext():
                    terms = self.shared_model(update)
                    accelerator.backward(sum(terms.values()) / len(parts))
                for name, term in terms.items():
                    losses[name].append(term.detach())
            if settings.clip:
                accelerator.clip_grad_norm_(self.optimiser.param_groups[0]["params"], settings.clip)
            self.optimiser.step()
            self.optimiser.zero_grad()

    def _finite_means(self, losses: dict[str, list[Tensor]]) -> dict[str, float]:
        """Read back only here, so that steps need not wait for the device."""
        means = {name: torch.stack(terms).float().mean().item() for name, terms in losses.items()}
        losses.clear()
        weights = self.optimiser.param_groups[0]["params"]
        total = sum(means.values()) + torch.stack([w.detach().sum() for w in weights]).sum().item()
        if not all(gather_object([math.isfinite(total)])):
            raise InputError(
                f"the loss is not finite by step {self.progress.step}; try a lower learning_rate. "
                f"Any earlier save in {self.checkpoint.parent} is kept, and --amend goes on from it"
            )
        return means

    def _validate(self) -> dict[str, float]:
        if (validation := self.validation) is None:
            return {}
        # Each process has its own batch statistics, and the main one's are those that are saved.
        broadcast([buffer for name, buffer in self.model.named_buffers() if ".running_" in name])
        precision = self.settings.precision
        predictions = Graphs.of(predict_batches(self.model.eval(), validation, None, precision))
        self.model.train()
        figures = from_main(lambda: self.model.validate(validation.scenes, predictions))
        if name := self.settings.keep_best:
            self.progress.validations_since_best += 1
            if self.progress.best_figure is None or figures[name] > self.progress.best_figure:
                self.progress.best_figure, self.progress.validations_since_best = figures[name], 0
                state = changing_state(self.model)
                self.best = {key: tensor.to("cpu", copy=True) for key, tensor in state.items()}
        return figures

    def _save(self) -> None:
        if self.accelerator.scaler is not None:
            self.progress.scaler = self.accelerator.scaler.state_dict()
        save_checkpoint(self.checkpoint, self.model, self.optimiser, self.best, self.progress)
        self.last_save = time.monotonic()

    def _out_of_patience(self) -> bool:
        return 0 < self.settings.patience <= self.progress.validations_since_best

    def _spread(self, count: int) -> set[int]:
        return {math.ceil(self.steps * (index + 1) / count) for index in range(count)}

    def _seed_of(self, step: int, purpose: int) -> int:
        entropy = [self.seed, step, self.accelerator.process_index, purpose]
        return int(np.random.SeedSequence(entropy).generate_state(1)[0])


def _optimiser(model: SceneGraphModel, settings: TrainingSettings) -> torch.optim.Optimizer:
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    rate, decay = settings.learning_rate, settings.weight_decay
    if settings.optimiser == "sgd":
        return torch.optim.SGD(weights, rate, momentum=0.9, weight_decay=decay)
    return torch.optim.AdamW(weights, rate, weight_decay=decay, fused=True)


def _rate(settings: TrainingSettings, step: int, steps: int) -> float:
    """The share of the learning rate at this step."""
    warm = min(1.0, (step + 1) / max(1.0, settings.warmup * steps))
    if settings.schedule == "cosine":
        return warm * (1 + math.cos(math.pi * step / steps)) / 2
    if settings.schedule == "step" and 3 * step >= 2 * steps:
        return warm / 10
    return warm
