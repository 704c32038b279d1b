"""Whether a training may use a folder, and holding it while it does."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from lfsgg_core.errors import InputError
from lfsgg_core.files import locked
from lfsgg_core.training.checkpoints import read_progress, save_tensors
from lfsgg_core.training.runs import CHECKPOINT, RECORD, WEIGHTS, Record, Run, load_run, read_record

# Remedies for a loss that is not finite or a full GPU. A save serves whatever their values.
AMENDABLE = tuple(
    f"training.{name}" for name in ("learning_rate", "clip", "precision", "accumulate")
)


@dataclass(frozen=True)
class RunFolder:
    """Where the training that `record` describes is to be saved."""

    path: Path
    record: Record
    overwrite: bool = False
    amend: bool = False

    def finished_run(self) -> Run | None:
        """This very training, if it has finished. A folder that it may not use is an error."""
        if not (self._begun() and (self.path / WEIGHTS).exists()):
            return None
        if (self.path / CHECKPOINT).exists():  # it was killed at its very last step
            (self.path / CHECKPOINT).unlink(missing_ok=True)
        return load_run(self.path)

    @contextmanager
    def claimed(self) -> Iterator[Run | None]:
        """Keep other trainings out, and clear away all that this one cannot resume.

        Gives the run if another process has finished it meanwhile.
        """
        with locked(self.path / ".lock", if_busy=self._refuse_second_training):
            if (run := self.finished_run()) is None:
                self._make_ready()
            yield run

    def finish(self, weights: Mapping[str, Tensor]) -> Run:
        """The weights come last, since they mark the run as finished."""
        self.record.save(self.path)
        save_tensors(self.path / WEIGHTS, weights)
        (self.path / CHECKPOINT).unlink(missing_ok=True)
        return load_run(self.path)

    def _refuse_second_training(self) -> None:
        raise InputError(f"{self.path}: another training is writing to this folder")

    def _make_ready(self) -> None:
        # A killed save leaves the scratch files of `atomic_path` and of safetensors.
        patterns = [f".partial-*-{name}" for name in (RECORD, CHECKPOINT, WEIGHTS)]
        patterns += [".tmp??????"] * (self.path / RECORD).exists()
        stale = [path for pattern in patterns for path in self.path.glob(pattern)]
        if begun := self._begun():
            self.record.amended = begun.amended + self._amendments(begun)
        else:
            stale += [self.path / CHECKPOINT, self.path / WEIGHTS]
        for path in stale:
            path.unlink(missing_ok=True)
        self.record.save(self.path)

    def _begun(self) -> Record | None:
        """The record of what this training would go on from."""
        folder = self.path
        if not (folder / RECORD).exists():
            if folder.is_file() or any(folder.glob("[!.]*")):
                raise InputError(
                    f"{folder} is in use, and is not a saved run; choose another folder"
                )
            return None
        stored = read_record(folder)
        changed = self.record.differences(stored)
        finished, saved = (folder / WEIGHTS).exists(), (folder / CHECKPOINT).exists()
        amendable = saved and not finished and set(changed) <= set(AMENDABLE)
        if not changed or (amendable and self.amend):
            return stored
        if (self.overwrite and not self.amend) or not (finished or saved):
            return None
        if self.amend and not finished:
            fixed = ", ".join(name for name in changed if name not in AMENDABLE)
            raise InputError(f"{folder}: --amend cannot change {fixed}; give what it began with")
        remedy = "go on from its last save with --amend, " * amendable
        raise InputError(
            f"{folder} holds a run that differs in {', '.join(changed)}; "
            f"{remedy}choose another folder, or replace it with --overwrite"
        )

    def _amendments(self, stored: Record) -> list[str]:
        earlier = stored.recipe.flat()
        return [
            f"{name} was {earlier[name]} until step {read_progress(self.path / CHECKPOINT).step}"
            for name in self.record.differences(stored)
        ]
