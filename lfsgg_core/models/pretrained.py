"""Weights from `transformers` checkpoints, copied into architectures that build offline."""

from typing import Any

from torch import nn

from lfsgg_core.errors import InputError


def load_pretrained(architecture: Any, checkpoint: str) -> Any:
    """`checkpoint` is a hub name or a folder. Its weights must be safetensors, and complete."""
    try:
        model, report = architecture.from_pretrained(
            checkpoint, use_safetensors=True, output_loading_info=True
        )
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"could not load the model {checkpoint!r}: {error}") from error
    # `transformers` would leave these at random. DPT has one fusion unit that it never runs.
    lacking = [name for name in report["missing_keys"] if ".layers.0.residual_layer1." not in name]
    if lacking:
        raise InputError(f"{checkpoint}: not a {architecture.__name__}: it lacks {min(lacking)}")
    for name in report["missing_keys"]:  # at random, they would rename the cache at each load
        nn.init.zeros_(model.get_parameter(name))
    return model


def copy_weights(source: nn.Module, target: nn.Module, checkpoint: str) -> None:
    try:
        target.load_state_dict(source.state_dict())
    except RuntimeError as error:
        cause = str(error).splitlines()[1].strip()[:200]
        raise InputError(
            f"{checkpoint}: not the architecture that the settings name: {cause}"
        ) from None
