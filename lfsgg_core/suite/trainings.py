"""A training run that may not have happened yet, so that it can be listed and looked up."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from lfsgg_core.collection import Graphs
from lfsgg_core.datasets.splits import TRAIN, VAL
from lfsgg_core.digests import MODEL_CODE, code_digest, digest, scenes_digest
from lfsgg_core.training.recipes import Recipe
from lfsgg_core.training.runs import WEIGHTS

if TYPE_CHECKING:
    from lfsgg_core.models.backbone import Backbone
    from lfsgg_core.training.loop import OnPoint

Model = Literal["pix2sg", "hiermotif"]
MODEL_NAMES: dict[Model, str] = {"pix2sg": "Pix2SG", "hiermotif": "HierMotif"}


@dataclass(frozen=True, eq=False)
class Data:
    """Scenes with their splits, and a digest of those that training reads."""

    scenes: Graphs

    @cached_property
    def digest(self) -> str:
        splits = enumerate(self.scenes.splits)
        return scenes_digest(self.scenes.select([i for i, name in splits if name in (TRAIN, VAL)]))


@dataclass(frozen=True, eq=False)
class Training:
    """One training run, which may not have happened yet."""

    name: str
    recipe: Recipe
    data: Data
    seed: int
    parent: Path
    backbone: "Training | None" = None  # whose trained backbone it starts from
    processes: int = 1

    @property
    def kind(self) -> Model:
        return self.recipe.flat()["kind"]

    @cached_property
    def folder(self) -> Path:
        """Named by all that decides the weights, so a changed setting replaces no earlier run."""
        start = self.backbone.folder.name if self.backbone else None
        name = digest(self.recipe, self.data.digest, self.seed, start)
        return self.parent / f"{self.kind}-{name}-{code_digest(*MODEL_CODE)[:6]}"

    @property
    def outdated(self) -> Path | None:
        """A folder where other model code began this same training, if this code has not."""
        stem = self.folder.name.rpartition("-")[0]
        return None if self.folder.exists() else min(self.parent.glob(f"{stem}-*"), default=None)

    @property
    def length(self) -> str:
        """Such as `8 epochs on 5,000 scenes`."""
        settings, scenes = self.recipe.training, self.data.scenes.splits.count(TRAIN)
        by_epochs = settings.epochs * math.ceil(scenes / settings.batch_size)
        steps = min(max(by_epochs, settings.min_steps), settings.max_steps or math.inf)
        count, unit = (steps, "step")
        if steps == by_epochs and not settings.max_steps:
            count, unit = settings.epochs, "epoch"
        return f"{count:,} {unit}{'s' * (count > 1)} on {scenes:,} scenes"

    @property
    def finished(self) -> bool:
        return (self.folder / WEIGHTS).exists()

    def start(self, backbone: "Backbone | None", on_point: "OnPoint") -> None:
        """Train, or resume, in this process."""
        from lfsgg_core.training.train import train  # torch takes seconds to import

        train(
            self.recipe,
            self.data.scenes,
            self.folder,
            seed=self.seed,
            backbone=backbone,
            on_point=on_point,
            progress=False,
        )
