"""`lfsgg reproduce`: execute the notebooks that are not up to date, and write the report."""

import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from lfsgg_core.digests import code_digest, digest, files_digest, scenes_digest
from lfsgg_core.drawing import check_drawing
from lfsgg_core.errors import InputError
from lfsgg_core.files import sole_writer
from lfsgg_core.suite.catalogue import NOTEBOOKS, Notebook, choose
from lfsgg_core.suite.folder import check_ours, claim
from lfsgg_core.suite.ledger import Entry, Ledger, Trained, describe_machine, read_ledgers
from lfsgg_core.suite.report import write_report
from lfsgg_core.suite.study import Study
from lfsgg_core.suite.trainings import Training
from lfsgg_core.training.runs import CHECKPOINT, RECORD, read_record
from lfsgg_core.training.soundness import refuse_bad_photos_once

_LOG_SECONDS = 30  # between lines of progress, where there is no terminal for a bar
_LONG_SECONDS = 600  # a notebook that took longer is reported at once, not only at the end


class Runner:
    """Checks all that it can on construction, and writes nothing in `--out` before `run`."""

    def __init__(
        self, study: Study, only: Iterable[str] = (), notebooks: Sequence[Notebook] = NOTEBOOKS
    ) -> None:
        self.study, self.notebooks, self.chosen = study, notebooks, choose(notebooks, only)
        check_ours(study.out)
        self.inputs = {
            "suite.baselines": [scenes_digest(graphs) for graphs in study.baselines.values()],
            "suite.photos": study.photos and scenes_digest(study.photos),
        }
        self.trainings = {
            notebook.name: [] if study.lacks(*notebook.needs) else notebook.trainings(study)
            for notebook in notebooks
        }
        self._read_ledger()

    def waiting(self) -> list[Notebook]:
        return [one for one in self.chosen if self.ledger.notebooks[one.name].state == "waiting"]

    def plan(self) -> list[str]:
        """What `run` would do, a line each."""
        lines, listed = [], set[Path]()
        for notebook in self.chosen:
            entry = self.ledger.notebooks[notebook.name]
            standing = "would be executed" if entry.state == "waiting" else entry.standing
            lines.append(f"{notebook.name}: {standing}")
            for training in self.trainings[notebook.name]:
                if not training.finished and training.folder not in listed:
                    listed.add(training.folder)
                    verb = "resume" if (training.folder / CHECKPOINT).exists() else "train"
                    lines.append(f"  {verb} {training.name}: {training.length}")
                    lines += [f"    {note}" for note in _retraining([training])]
        return [*lines, f"{len(listed)} training run{'s' * (len(listed) != 1)} would start."]

    def run(self) -> Path:
        """Returns the report, which holds all that has finished even if a notebook fails."""
        if waiting := self.waiting():
            check_drawing()
            self._check_photos(waiting)
        out = self.study.out
        claim(out)
        with sole_writer(self.ledger.path(out), if_busy=self._refuse_second_command):
            self._read_ledger()  # another command may have finished during the checks
            self._save()  # so that no report takes a notebook that is being replaced for done
            try:
                for number, notebook in enumerate(self.chosen, start=1):
                    self._bring_up_to_date(notebook, f"[{number}/{len(self.chosen)}]")
            finally:
                self._save()
                report = write_report(out)
        return report

    def _refuse_second_command(self) -> None:
        raise InputError(
            f"{self.study.out}: another `lfsgg reproduce` is running {self.study.name} here; "
            "wait for it, or choose another --out"
        )

    def _bring_up_to_date(self, notebook: Notebook, place: str) -> None:
        entry, label = self.ledger.notebooks[notebook.name], f"{place} {notebook.name}"
        if entry.state != "waiting":
            _tell(f"{label}: {entry.standing}")
            return
        for note in _retraining(self.trainings[notebook.name]):
            _tell(f"{label}: {note}")
        self._execute(notebook, entry, label)
        self._save()
        _tell(f"{label}: done in {entry.seconds:,.0f} s")
        if entry.seconds > _LONG_SECONDS:
            write_report(self.study.out)

    def _read_ledger(self) -> None:
        self.ledger = read_ledgers(self.study.out).get(self.study.name) or Ledger(self.study.name)
        self.ledger.notebooks = {one.name: self._entry(one) for one in self.notebooks}

    def _entry(self, notebook: Notebook) -> Entry:
        if reason := self.study.lacks(*notebook.needs):
            return Entry(notebook.title, "skipped", reason)
        earlier = self.ledger.notebooks.get(notebook.name)
        if earlier is None or not earlier.fingerprint:
            return Entry(notebook.title, reason="it has not been run")
        if earlier.fingerprint == self._fingerprint(notebook):
            return Entry(notebook.title, "done", "", earlier.fingerprint, earlier.seconds)
        reason = "its settings, data, code or inputs have changed since it was run"
        return Entry(notebook.title, "waiting", reason, earlier.fingerprint, earlier.seconds)

    def _fingerprint(self, notebook: Notebook) -> str:
        prefixes = tuple(f"{name}." for name in notebook.settings)
        settings = {
            name: [value, self.inputs.get(name)]
            for name, value in self.study.settings.flat().items()
            if f"{name}.".startswith(prefixes)
        }
        trainings = self.trainings[notebook.name]
        runs = [(training.folder.name, training.finished) for training in trainings]
        executed = self.ledger.executed(self.study.out, notebook.name)
        files = [notebook.path, executed, *(training.folder / RECORD for training in trainings)]
        return digest(settings, self.study.digest, code_digest(), runs, files_digest(files))

    def _check_photos(self, notebooks: Sequence[Notebook]) -> None:
        """Training checks only its own photos, and a bad test photo should not wait until after."""
        trainings = (training for one in notebooks for training in self.trainings[one.name])
        if not self.study.data or all(training.finished for training in trainings):
            return
        refuse_bad_photos_once(self.study.dataset)

    def _execute(self, notebook: Notebook, entry: Entry, label: str) -> None:
        from lfsgg_core.suite.execution import NotebookError, execute  # papermill is slow to load

        started = logged = time.monotonic()
        target = self.ledger.executed(self.study.out, notebook.name)
        bar_format = "{desc} {bar:12} cell {n}/{total}, {elapsed}{postfix}"
        with tqdm(desc=label, total=1, leave=False, disable=None, bar_format=bar_format) as bar:

            def on_progress(done: int, total: int, status: str) -> None:
                nonlocal logged
                bar.n, bar.total = done, total
                bar.set_postfix_str(status)
                if bar.disable and status and time.monotonic() - logged > _LOG_SECONDS:
                    _tell(f"{label}: {status}")
                    logged = time.monotonic()

            try:
                execute(notebook.path, target, self.study.parameters, on_progress)
            except NotebookError as error:
                entry.state, entry.reason = "failed", f"see {target.parent.name}/{target.name}"
                raise NotebookError(
                    f"notebook {error}\nIts traceback is in {target}. All that finished is kept, "
                    "and the same command goes on from there."
                ) from None
        entry.state, entry.reason = "done", ""
        entry.seconds, entry.fingerprint = time.monotonic() - started, self._fingerprint(notebook)
        self.ledger.machine = describe_machine()

    def _save(self) -> None:
        study, ledger = self.study, self.ledger
        ledger.preset, ledger.dataset = Path(study.preset).name, study.dataset_name
        ledger.settings = {
            name: _no_folders(value) for name, value in study.settings.flat().items()
        }
        ledger.overrides = list(study.overrides)
        finished = {
            one.folder: one for own in self.trainings.values() for one in own if one.finished
        }
        ledger.trainings = [_trained(training, study.out) for training in finished.values()]
        ledger.save(study.out)
        study.link_main_runs()


def _retraining(trainings: Iterable[Training]) -> list[str]:
    return [
        f"{one.name} trains anew, since the model code changed; the earlier run is kept in {folder}"
        for one in trainings
        if (folder := one.outdated)
    ]


def _trained(training: Training, out: Path) -> Trained:
    record, folder = read_record(training.folder), training.folder.relative_to(out).as_posix()
    steps = record.history[-1].step
    return Trained(training.name, folder, record.seed, steps, record.seconds, record.device)


def _no_folders(value: Any) -> Any:
    """A report travels, so it names a file without saying where this machine keeps it."""
    if isinstance(value, list | tuple):
        return list(map(_no_folders, value))
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value


def _tell(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
