"""The toy world: clip-art scenes with exact graphs, boxes and depth, drawn from a seed."""

from lfsgg_core.datasets.toy.rules import HELD_OUT, VOCABULARY
from lfsgg_core.datasets.toy.world import ToyWorld, write_toy_world

__all__ = ["HELD_OUT", "VOCABULARY", "ToyWorld", "write_toy_world"]
