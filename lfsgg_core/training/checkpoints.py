"""Tensors on disk: final weights, and all that a stopped training needs to go on."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from lfsgg_core.errors import InputError
from lfsgg_core.training.runs import Point, saving


class Progress(msgspec.Struct):
    step: int = 0
    best_figure: float | None = None
    validations_since_best: int = 0
    history: list[Point] = []
    scaler: dict[str, Any] = {}


class Checkpoint(NamedTuple):
    model: dict[str, Tensor]
    best: dict[str, Tensor]  # the weights that validation has liked most
    moments: dict[int, dict[str, Tensor]]  # the optimiser's state for each weight
    progress: Progress

    def restore(self, model: nn.Module, optimiser: Optimizer) -> None:
        model.load_state_dict(self.model, strict=False)
        # Fused kernels walk a weight and its moments in memory order, so their layouts must agree.
        weights = optimiser.param_groups[0]["params"]
        for index, tensors in self.moments.items():
            for name, tensor in tensors.items():
                if tensor.shape == weights[index].shape:
                    tensors[name] = torch.empty_like(weights[index]).copy_(tensor)
        optimiser.load_state_dict(optimiser.state_dict() | {"state": self.moments})


def save_tensors(path: Path, tensors: Mapping[str, Tensor], **metadata: str) -> None:
    on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with saving(path) as scratch:
        scratch.touch()
        usual = scratch.stat().st_mode
        save_file(on_cpu, scratch, metadata)
        scratch.chmod(usual)  # safetensors would hide the file from the user's colleagues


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


def read_checkpoint(path: Path) -> Checkpoint | None:
    if not path.exists():
        return None
    parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
    with _opened(path) as saved:
        for key in saved.keys():  # noqa: SIM118 (it is not a dict)
            part, _, name = key.partition("/")
            parts[part][name] = saved.get_tensor(key).clone()
    model, best = parts.pop("model"), parts.pop("best", {})
    moments = {int(index): tensors for index, tensors in parts.items()}
    return Checkpoint(model, best, moments, read_progress(path))


def read_progress(path: Path) -> Progress:
    with _opened(path) as saved:
        return msgspec.json.decode(saved.metadata()["progress"], type=Progress)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with safe_open(path, "pt") as saved:
            yield saved
    except (SafetensorError, msgspec.DecodeError) as error:
        cause = f"the file is damaged ({error}); delete it to start anew"
        raise InputError(f"{path}: {cause}") from None
