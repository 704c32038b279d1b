"""A model's parts as the boxes of a diagram."""

from typing import TYPE_CHECKING

from lfsgg_core.drawing.diagrams.parts import Stage
from lfsgg_core.drawing.style import printable

if TYPE_CHECKING:
    from torch import nn

    from lfsgg_core.models.backbone import Backbone


def stage(name: str, facts: list[str], *modules: "nn.Module") -> Stage:
    count = sum(weight.numel() for module in modules for weight in module.parameters())
    size = f"{count / 1e6:.1f} M" if count >= 1e6 else f"{count / 1e3:.0f} k"
    return Stage(name, [*facts, f"{size} weights"])


def backbone_stage(backbone: "Backbone") -> Stage:
    settings = backbone.settings
    partly = "partly frozen" if settings.frozen else "fine-tuned"
    training = "frozen" if backbone.frozen else partly if settings.pretrained else "from scratch"
    name = printable(settings.name.partition(".")[0])
    return stage("Backbone", [name, f"{settings.image_size} px, {training}"], backbone)
