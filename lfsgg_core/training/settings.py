"""How a model is trained."""

from typing import Literal

from lfsgg_core.settings import Count, NonNegative, Positive, Settings, Share

# `auto` is bfloat16 or float16 on CUDA, and float32 elsewhere.
Precision = Literal["auto", "no", "bf16", "fp16"]


class TrainingSettings(Settings, frozen=True):
    epochs: Positive = 20
    # Bounds on the number of batches, whatever the epochs hold. The upper one wins; 0 is none.
    min_steps: Count = 0
    max_steps: Count = 0
    # Scenes in a batch. Processes divide it, and each takes its share in `accumulate` parts.
    batch_size: Positive = 16
    accumulate: Positive = 1
    optimiser: Literal["adamw", "sgd"] = "adamw"
    learning_rate: NonNegative = 1e-3
    weight_decay: NonNegative = 0.01
    # `step` divides the rate by ten for the last third.
    schedule: Literal["cosine", "constant", "step"] = "cosine"
    warmup: Share = 0.05
    # The largest gradient norm; 0 for no clipping.
    clip: NonNegative = 1.0
    # Mirror half of the photos, and swap their left and right predicates.
    flip: bool = False
    # Change brightness, saturation or colour depth at random. Cached features skip this.
    recolour: bool = False
    # How often the validation split is scored and progress is saved, evenly spread.
    validations: Positive = 5
    validation_scenes: Positive = 5000
    # The validation figure whose best weights are kept; empty keeps the last weights.
    keep_best: str = ""
    # Stop after this many validations without a better `keep_best`; 0 never stops early.
    patience: Count = 0
    precision: Precision = "auto"
