"""Study: one preset on one dataset, which is what every notebook starts from."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets import read_graphs
from lfsgg_core.datasets.splits import TEST, TRAIN, VAL
from lfsgg_core.digests import digest, scenes_digest
from lfsgg_core.errors import InputError
from lfsgg_core.files import sole_writer
from lfsgg_core.metrics import Evaluation
from lfsgg_core.metrics.four_d_or import FEWEST_ENTITIES
from lfsgg_core.metrics.pairing import Pairing
from lfsgg_core.suite.folder import claim
from lfsgg_core.suite.launching import launch
from lfsgg_core.suite.monitor import Monitor
from lfsgg_core.suite.predicting import read_scenes
from lfsgg_core.suite.presets import load_preset
from lfsgg_core.suite.trainings import MODEL_NAMES, Data, Model, Training
from lfsgg_core.training.runs import Run, load_run

Need = Literal[
    "boxes",
    "test scenes",
    "several views",
    "depth",
    "complete labels",
    "one predicate a pair",
    "photos of every view",
]

_READABLE = range(2, 7)  # relations in a picture


class Study:
    """`overrides` changes the preset's settings by their dotted names, as `-p` does."""

    def __init__(
        self,
        preset: str = "demo",
        data: str | PathLike[str] | None = None,
        out: str | PathLike[str] = "out",
        overrides: Mapping[str, Any] | None = None,
    ) -> None:
        self.preset, self.overrides = preset, dict(overrides or {})
        self.settings = load_preset(preset, self.overrides)
        self.data = Path(data).expanduser() if data else None
        self.out = Path(out).expanduser()
        self.k = tuple(sorted(set(self.settings.suite.k)))
        self._main_runs: dict[Path, Run] = {}

    @property
    def parameters(self) -> dict[str, Any]:
        """What a notebook's `parameters` cell must say to make this study."""
        paths = {"data": str(self.data or ""), "out": str(self.out)}
        return {"preset": self.preset, **paths, "overrides": self.overrides}

    @property
    def name(self) -> str:
        """Begins the names of its files."""
        parts = [Path(self.preset).stem, *([self.data.resolve().stem] if self.data else [])]
        return re.sub(r"[^\w-]+", "-", "-".join(parts)).strip("-")

    @property
    def dataset_name(self) -> str:
        return self.data.resolve().name if self.data else "the toy world"

    @property
    def pix2sg_metric(self) -> str:
        """The figure that Pix2SG is judged by."""
        return f"R@{self.k[0]}" if self.lacks("complete labels") else "F1"

    @cached_property
    def dataset(self) -> Graphs:
        dataset = self.settings.dataset(self.data, **self._read_options)
        if TRAIN not in dataset.split_names or not _has_relations(dataset.split(TRAIN)):
            raise InputError(f"{dataset.source}: no training scene has a relation")
        return dataset

    @cached_property
    def train(self) -> Graphs:
        return self.dataset.split(TRAIN)

    @cached_property
    def test(self) -> Graphs:
        """The scenes to score: the test split or, if that has no relations, the validation one."""
        splits = (self.dataset.split(s) for s in (TEST, VAL) if s in self.dataset.split_names)
        return next(filter(_has_relations, splits), self.dataset[:0])

    @cached_property
    def examples(self) -> Graphs:
        """Scenes to draw: held out if any are, and first those with few enough relations."""
        scenes = (self.test or self.train)[:2000]
        sizes = {position: len(scene.relations) for position, scene in enumerate(scenes)}
        related = [position for position, size in sizes.items() if size] or list(sizes)
        return scenes.select(sorted(related, key=lambda position: sizes[position] not in _READABLE))

    @cached_property
    def seen(self) -> list[tuple[str, str, str]]:
        """The class triplets of the training split, which zero-shot recall leaves out."""
        rows = {tuple(row) for scene in self.train for row in scene.class_triplets().tolist()}
        classes, predicates = self.dataset.vocabulary.classes, self.dataset.vocabulary.predicates
        return [(f"{classes[s]}#1", predicates[p], f"{classes[o]}#1") for s, p, o in sorted(rows)]

    @cached_property
    def baselines(self) -> dict[str, Graphs]:
        """Other models' predictions, by the names of their files."""
        paths = [Path(path).expanduser() for path in self.settings.suite.baselines]
        names = [path.stem for path in paths]
        if len(set(names)) < len(names):
            names = [f"{path.absolute().parent.name}/{path.name}" for path in paths]
        if len(set(names)) < len(names):
            raise InputError("suite.baselines: two files have the same name; rename one")
        options: dict[str, Any] = {"annotated": True, "truth": self.dataset}
        options["instances"] = self._read_options.get("instances")
        baselines = [read_graphs(path, **options) for path in paths]
        for graphs in baselines if self.test else ():
            Pairing(self.test, graphs)  # refuses a file that has none of the scored scenes
        return dict(zip(names, baselines, strict=True))

    @cached_property
    def photos(self) -> Graphs | None:
        """The user's own photos, if any were given."""
        photos = self.settings.suite.photos
        return read_scenes([Path(photos).expanduser()]) if photos else None

    @cached_property
    def views(self) -> int:
        """How many images every scene has."""
        return min(len(scene.images) for scene in self.dataset)

    @cached_property
    def digest(self) -> str:
        return digest(self.learned.digest, scenes_digest(self.test), self.dataset_name)

    @cached_property
    def learned(self) -> Data:
        return Data(self.dataset)

    def describe(self, scenes: Graphs, scored: Evaluation | None = None) -> str:
        """Such as `500 test scenes of the toy world`, counting only those that were `scored`."""
        count = scored.images if scored else len(scenes)
        split = {TRAIN: "training", VAL: "validation"}.get(scenes.splits[0] or "", "test")
        return f"{count:,} {split} scene{'s' * (count != 1)} of {self.dataset_name}"

    def lacks(self, *needs: Need) -> str:
        """Why this study cannot meet one of the needs, or an empty string if it meets them all."""
        return next(filter(None, map(self._lack, needs)), "")

    def require(self, *needs: Need) -> None:
        if reason := self.lacks(*needs):
            raise InputError(f"this notebook cannot run: {reason}")

    def training(self, model: Model) -> Training:
        """The main run of a model."""
        recipe, seed = getattr(self.settings, model), self.settings.seed
        runs, processes = self.out / "runs", self.settings.suite.processes
        return Training(MODEL_NAMES[model], recipe, self.learned, seed, runs, None, processes)

    def trained(self, model: Model | Training, *, curves: bool = False) -> Run:
        """The finished run, which is trained or resumed first if need be."""
        training = self.training(model) if isinstance(model, str) else model
        monitor = Monitor(training, curves)
        if not training.finished:
            self._train(training, monitor)
        run = load_run(training.folder)
        if training.parent == self.out / "runs":  # a paper's ablations would not fit in memory
            run = self._main_runs.setdefault(training.folder, run)
        monitor.finish(run)
        return run

    def link_main_runs(self) -> None:
        """Give the current main runs names that are easy to type: `runs/demo-pix2sg`."""
        for model in MODEL_NAMES:
            training, link = self.training(model), self.out / "runs" / f"{self.name}-{model}"
            if training.finished:
                if link.is_symlink():
                    link.unlink()
                with suppress(OSError):  # Windows lets few users make links
                    link.symlink_to(training.folder.name, target_is_directory=True)

    def _train(self, training: Training, monitor: Monitor) -> None:
        start = self.trained(training.backbone).model.backbone if training.backbone else None
        claim(self.out)
        # JupyterLab, or a preset with the same recipe, may want this very run.
        with sole_writer(training.folder, if_busy=monitor.wait):
            if training.finished:
                return
            monitor.start()
            if training.processes > 1:
                launch(self.parameters, training.kind, training.processes, monitor.update)
            else:
                training.start(start, monitor.update)

    @property
    def _read_options(self) -> dict[str, Any]:
        return {name: value for name, value in self.settings.suite.reading.flat().items() if value}

    @cached_property
    def _scenes_without_boxes(self) -> int:
        used = (scene for scene in self.dataset if len(scene.relations))
        return sum(not scene.has_boxes for scene in used)

    def _lack(self, need: Need) -> str:
        name = self.dataset_name
        if need == "boxes" and (count := self._scenes_without_boxes):
            return f"it needs boxes, and {count:,} scenes of {name} have objects without one"
        if need == "test scenes" and not self.test:
            return f"it needs held-out scenes with relations, and {name} has none"
        if need == "several views" and self.data and self.views < 2:
            return f"it needs several views of a scene, and {name} has one"
        if need == "depth" and not self.examples[0].depth:
            return f"it needs depth maps, and {name} has none"
        if need == "complete labels" and not self.settings.pix2sg.model.decoding.stop:
            return (
                "precision needs labels that list every relation, and a decoder that stops by "
                "itself (pix2sg.model.decoding.stop), which this preset does not assume"
            )
        if need == "one predicate a pair" and not _suits_4d_or(self.test):
            return "protocol 4d-or needs scenes of three objects, with one predicate a pair"
        if need == "photos of every view" and self.photos:
            views = self.settings.pix2sg.model.views
            if any(len(scene.images) < views for scene in self.photos):
                return f"this Pix2SG needs {views} views of each scene"
        return ""


def _suits_4d_or(scenes: Graphs) -> bool:
    for scene in scenes:
        pairs = [(subject, object_) for subject, _, object_ in scene.top().relations.tolist()]
        if len({pair for pair in pairs if pair[0] != pair[1]}) < len(pairs):
            return False
    return any(len(scene.labels) >= FEWEST_ENTITIES for scene in scenes)


def _has_relations(scenes: Graphs) -> bool:
    return any(len(scene.relations) for scene in scenes)
