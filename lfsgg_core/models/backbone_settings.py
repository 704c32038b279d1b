"""Kept apart from the backbone, so that checking a preset does not import torch."""

from lfsgg_core.settings import Positive, Settings, Share


class BackboneSettings(Settings, frozen=True):
    name: str = "vit_small_patch14_dinov2.lvd142m"
    image_size: Positive = 224
    pretrained: bool = True
    # The share of the network's stages, from the input on, that training leaves alone.
    frozen: Share = 1.0
