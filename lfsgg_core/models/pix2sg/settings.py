"""Pix2SG's settings. The defaults are the paper's transformer with this project's decoder."""

from typing import Annotated, Literal

import msgspec

from lfsgg_core.models.backbone_settings import BackboneSettings
from lfsgg_core.settings import Count, NonNegative, Positive, Settings, Share


class DecodingSettings(Settings, frozen=True):
    # `greedy` and `nucleus` are the paper's: one long sequence, ranked by order of generation.
    method: Literal["ranked", "greedy", "nucleus"] = "ranked"
    # The most relations in a prediction.
    relations: Positive = 100
    # Forbid loops and skipped instance ids. Every token is of its slot's kind either way.
    grammar: bool = True
    seed: Count = 0
    # On CUDA, record one quintuple's kernels and replay them.
    cuda_graph: bool = True

    # Greedy and nucleus: end at the model's end token, for densely labelled data.
    stop: bool = False
    # Nucleus: these apply to the two class slots, and the other slots take their best token.
    top_p: Share = 0.95
    temperature: Annotated[float, msgspec.Meta(gt=0)] = 1.75

    # Ranked: how many short sequences vote, and the most quintuples in each.
    samples: Count = 32
    sample_length: Positive = 8
    # Ranked: the share of a score that comes from first-quintuple probabilities, not from votes.
    first_weight: Share = 0.9
    # Ranked: leave out relations that score less, for densely labelled data.
    min_score: Share = 0.0


class Pix2SGSettings(Settings, frozen=True):
    backbone: BackboneSettings = BackboneSettings()
    views: Positive = 1
    # Average the feature map over squares of this side before the transformer.
    pool: Positive = 1
    # Give each channel zero mean and unit spread, which a frozen backbone cannot learn to.
    standardise: bool = False
    width: Positive = 256
    heads: Positive = 8
    feedforward: Positive = 1024
    encoder_layers: Count = 6
    decoder_layers: Positive = 2
    dropout: Share = 0.1

    max_instances: Annotated[int, msgspec.Meta(ge=2)] = 30
    # The most quintuples in a training sequence, and in a decoded one.
    train_quintuples: Positive = 55
    max_quintuples: Positive = 300
    # Pad training sequences with random quintuples, as the paper does.
    filler: bool = False
    # Make overlapping boxes of one class one instance, as the paper does on Visual Genome.
    merge_boxes: bool = False
    # Shuffled sequences of a scene in each step; they share the encoder's work.
    orders: Positive = 1
    # Learn every token that could have come next under another shuffle, not just the one that did.
    soft_targets: bool = False
    # Start from the training counts and a linear probe of which classes a photo shows.
    steering: bool = False
    steering_decay: NonNegative = 0.0

    decoding: DecodingSettings = DecodingSettings()

    def __post_init__(self) -> None:
        if self.width % self.heads or self.width % 4:
            raise ValueError("width must be a multiple of 4 and of heads")
        if self.decoding.method != "ranked" and self.decoding.relations > self.max_quintuples:
            raise ValueError(
                f"decoding.relations={self.decoding.relations} is more than the "
                f"{self.max_quintuples} quintuples that this model has positions for"
            )
