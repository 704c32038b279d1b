"""Tensors on disk: final weights, and all that a stopped training needs to go on."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from lfsgg_core.errors import InputError
from lfsgg_core.files import atomic_path
from lfsgg_core.training.runs import Point


class Progress(msgspec.Struct):
    step: int = 0
    best_figure: float | None = None
    validations_since_best: int = 0
    history: list[Point] = []
    scaler: dict[str, Any] = {}


def save_tensors(path: Path, tensors: Mapping[str, Tensor], **metadata: str) -> None:
    on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    try:
        with atomic_path(path) as scratch:
            save_file(on_cpu, scratch, metadata)
    except (OSError, SafetensorError) as error:
        raise OSError(f"{path}: could not save ({error}); the last good save is kept") from None


def changing_state(model: nn.Module) -> dict[str, Tensor]:
    """The model's state without its frozen weights, which building it again brings back."""
    frozen = {name for name, weight in model.named_parameters() if not weight.requires_grad}
    return {name: tensor for name, tensor in model.state_dict().items() if name not in frozen}


def save_checkpoint(
    path: Path, model: nn.Module, optimiser: Optimizer, best: dict[str, Tensor], progress: Progress
) -> None:
    tensors = {f"model/{name}": tensor for name, tensor in changing_state(model).items()}
    tensors |= {f"best/{name}": tensor for name, tensor in best.items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": tensor for name, tensor in state.items()}
    save_tensors(path, tensors, progress=msgspec.json.encode(progress).decode())


def load_checkpoint(
    path: Path, model: nn.Module, optimiser: Optimizer
) -> tuple[dict[str, Tensor], Progress]:
    """Restore the model and the optimiser, and return the best weights so far and the progress."""
    parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
    try:
        with safe_open(path, "pt") as saved:
            progress = msgspec.json.decode(saved.metadata()["progress"], type=Progress)
            for key in saved.keys():  # noqa: SIM118 (it is not a dict)
                part, _, name = key.partition("/")
                parts[part][name] = saved.get_tensor(key).clone()
    except SafetensorError as error:
        raise InputError(
            f"{path}: the file is damaged ({error}); delete it to start anew"
        ) from None
    model.load_state_dict(parts.pop("model"), strict=False)
    best = parts.pop("best", {})
    state = {int(index): tensors for index, tensors in parts.items()}
    # Fused kernels walk a weight and its moments in memory order, so their layouts must agree.
    weights = optimiser.param_groups[0]["params"]
    for index, tensors in state.items():
        for name, tensor in tensors.items():
            if tensor.shape == weights[index].shape:
                tensors[name] = torch.empty_like(weights[index]).copy_(tensor)
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return best, progress
