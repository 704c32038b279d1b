"""A recipe is all that decides a model but its data and seed."""

from lfsgg_core.models.hiermotif.settings import HierMotifSettings
from lfsgg_core.models.pix2sg.settings import Pix2SGSettings
from lfsgg_core.settings import Settings
from lfsgg_core.training.settings import TrainingSettings


class Pix2SGRecipe(Settings, frozen=True, tag_field="kind", tag="pix2sg"):
    model: Pix2SGSettings = Pix2SGSettings()
    training: TrainingSettings = TrainingSettings()


class HierMotifRecipe(Settings, frozen=True, tag_field="kind", tag="hiermotif"):
    model: HierMotifSettings = HierMotifSettings()
    training: TrainingSettings = TrainingSettings()


Recipe = Pix2SGRecipe | HierMotifRecipe
