"""The device, the precision and the other processes, for training and prediction alike."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any, TypeVar

import torch
from accelerate import Accelerator, PartialState
from accelerate.state import AcceleratorState
from accelerate.utils import (
    DistributedDataParallelKwargs,
    GradientAccumulationPlugin,
    broadcast_object_list,
    parse_flag_from_env,
)

from lfsgg_core.errors import InputError
from lfsgg_core.training.settings import Precision

Result = TypeVar("Result")

# One process may read every photo while the others wait, and NCCL allows only ten minutes.
_LONGEST_WAIT = timedelta(hours=4)


def processes() -> PartialState:
    """This process's device, and its place among those that a launcher started."""
    # Not Apple's GPU, unless ACCELERATE_TORCH_DEVICE names it: nothing here is tested on it.
    cpu = parse_flag_from_env("ACCELERATE_USE_CPU") or not torch.cuda.is_available()
    return PartialState(cpu=cpu, timeout=_LONGEST_WAIT)


def from_main(work: Callable[[], Result]) -> Result:
    """Only the main process does `work`, and every process gets its result or its refusal."""
    outcome: list[Any] = [None, None]
    if processes().is_main_process:
        try:
            outcome[0] = work()
        except (InputError, OSError) as error:
            outcome[1] = error
    result, refusal = broadcast_object_list(outcome)
    if refusal is not None:
        raise refusal
    return result


def make_accelerator(precision: Precision) -> Accelerator:
    device = processes().device
    AcceleratorState._reset_state()  # or a process could never change its precision
    return Accelerator(
        cpu=device.type == "cpu",
        mixed_precision=_chosen(precision, device),
        # The loop accumulates for itself, whatever `accelerate config` says.
        gradient_accumulation_plugin=GradientAccumulationPlugin(num_steps=1),
        # A batch can leave part of a model idle: no pair of some super-category, say.
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )


def autocast(precision: Precision, device: torch.device) -> torch.autocast:
    dtype = {"no": None, "bf16": torch.bfloat16, "fp16": torch.float16}[_chosen(precision, device)]
    return torch.autocast(device.type, dtype, enabled=dtype is not None)


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else device.type


def _chosen(precision: Precision, device: torch.device) -> str:
    if precision != "auto":
        return precision
    if device.type != "cuda":
        return "no"
    return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
