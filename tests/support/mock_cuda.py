"""A stand-in for a CUDA device, so that code meant for one is tested on any machine.

Tensors stay on the CPU, and are marked. What CUDA would refuse is refused: mixing marked tensors
with others, NumPy on a marked one, and waiting for the device inside a graph. A graph replays its
recorded operations on the same memory, with no Python. It says nothing about kernels or speed.
"""

from collections import Counter
from contextlib import ExitStack, contextmanager, nullcontext
from unittest.mock import Mock, patch

import torch
from accelerate.state import AcceleratorState
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

CUDA, CPU = torch.device("cuda", 0), torch.device("cpu")

WAITING = {"item", "tolist", "__bool__", "__int__", "__float__", "__index__", "nonzero", "unique"}
WAITING |= {"bincount", "masked_select", "equal"}
MAY_MIX = {"copy_", "_has_compatible_shallow_copy_type", "expand_as", "view_as", "backward", "grad"}
# CUDA's autocast gives these in float32, and the CPU's does not.
IN_FLOAT32 = {"layer_norm", "softmax", "log_softmax", "sum", "prod", "cumsum", "exp", "log", "pow"}
IN_FLOAT32 |= {"__pow__", "norm", "logsumexp", "interpolate", "group_norm", "softplus"}


def on_device(tensor):
    return tensor.__dict__.get("on_mock_cuda", False)


def tensors_in(*trees):
    return [leaf for leaf in tree_leaves(trees) if isinstance(leaf, Tensor)]


def marked(tree, mark=True):
    for tensor in tensors_in(tree):
        tensor.on_mock_cuda = mark
    return tree


class Device(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.capturing, self.waits, self.replays = False, Counter(), 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, kwargs = getattr(func, "__name__", ""), dict(kwargs or {})
        if name in ("__get__", "__set__"):
            return self.attribute(func, args)
        if name == "_parse_to":
            return func(*args, **kwargs)
        if name in ("to", "cpu"):
            return self.move(args[0], *(("cpu",) if name == "cpu" else args[1:]), **kwargs)
        inputs = tensors_in(args, kwargs)
        placed = any(map(on_device, inputs))
        if placed:
            self.check(name, args, inputs)
            if name in IN_FLOAT32 and torch.is_autocast_enabled("cpu"):
                args = tree_map(lambda x: x.float() if is_half(x) else x, args)
        if kwargs.get("device") is not None:
            placed, kwargs["device"] = torch.device(kwargs["device"]).type == "cuda", CPU
            if placed and name in ("tensor", "as_tensor"):
                self.wait(name)
        result = func(*args, **kwargs)
        if placed:
            marked([out for out in tensors_in(result) if not any(out is x for x in inputs)])
        return result

    def attribute(self, func, args):
        name = getattr(func.__self__, "__name__", "")
        if func.__name__ == "__set__":
            if name == "data":
                marked(args[0], on_device(args[1]))
            return func(*args)
        if not on_device(args[0]):
            return func(*args)
        fixed = {"device": CUDA, "is_cuda": True, "is_cpu": False}
        return fixed[name] if name in fixed else marked(func(*args))

    def move(self, tensor, *args, copy=False, memory_format=torch.preserve_format, **kwargs):
        if args and isinstance(args[0], Tensor):
            args = (CUDA if on_device(args[0]) else CPU, args[0].dtype)
        device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
        there = on_device(tensor) if device is None else device.type == "cuda"
        if crosses := there != on_device(tensor):
            self.wait("copy")
        moved = tensor.to(dtype=dtype, copy=copy or crosses, memory_format=memory_format)
        return marked(moved, there)

    def check(self, name, args, inputs):
        if name in ("numpy", "__array__"):
            raise TypeError("can't convert a CUDA tensor to NumPy")
        if name in ("__getitem__", "__setitem__"):
            if any(index.dtype == torch.bool for index in tensors_in(args[1])):
                self.wait("mask")
            if on_device(args[0]):  # its indices and values may come from the CPU
                return
        if name in WAITING:
            self.wait(name)
        if name not in MAY_MIX and any(not on_device(x) and x.ndim for x in inputs):
            raise RuntimeError(f"{name}: expected all tensors to be on the same device")

    def wait(self, name):
        if self.capturing:
            raise RuntimeError(f"{name}: operation not permitted when stream is capturing")
        self.waits[name] += 1


def is_half(value):
    return isinstance(value, Tensor) and value.dtype in (torch.bfloat16, torch.float16)


class Graph(TorchDispatchMode):
    device: Device

    def __init__(self):
        super().__init__()
        self.calls, self.overwritten = [], []

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        given = dict(zip((a.name for a in func._schema.arguments), args, strict=False)) | kwargs
        for argument in func._schema.arguments:
            if argument.alias_info and argument.alias_info.is_write:
                self.overwritten.append((given[argument.name], given[argument.name].clone()))
        result = func(*args, **kwargs)
        self.calls.append((func, args, kwargs, result))
        return result

    def capture_begin(self, pool, capture_error_mode):
        self.device.capturing = True
        self.__enter__()

    def capture_end(self):
        self.__exit__(None, None, None)
        self.device.capturing = False
        with torch._C.DisableTorchFunction():
            for tensor, before in reversed(self.overwritten):  # a capture runs nothing
                tensor.copy_(before)

    def replay(self):
        self.device.replays += 1
        with torch._C.DisableTorchFunction(), torch.autocast("cpu", enabled=False):
            for func, args, kwargs, result in self.calls:
                again = func(*args, **kwargs)
                for old, new in zip(tensors_in(result), tensors_in(again), strict=True):
                    if old.data_ptr() != new.data_ptr():
                        old.copy_(new)

    def pool(self):
        return (0, 0)


class Autocast(torch.autocast):
    def __init__(self, device_type, *args, **kwargs):
        super().__init__("cpu", *args, **kwargs)


@contextmanager
def mock_cuda():
    """Inside, this process has one GPU that supports bfloat16. Gives the `Device`."""
    device = Graph.device = Device()
    enabled, dtype, empty = torch.is_autocast_enabled, torch.get_autocast_dtype, torch.empty
    cuda = {
        "CUDAGraph": Graph,
        "Stream": Mock,
        "current_stream": Mock,
        "current_device": lambda: 0,
        "device": nullcontext,
        "stream": nullcontext,
        "get_device_name": lambda device=None: "mock GPU",
        "is_bf16_supported": lambda including_emulation=True: True,
        "is_current_stream_capturing": lambda: device.capturing,
        "synchronize": lambda device=None: None,
    }
    with ExitStack() as stack:
        for patcher in (
            patch.multiple(torch.cuda, **cuda),
            patch.dict("os.environ", ACCELERATE_TORCH_DEVICE=str(CUDA), ACCELERATE_USE_CPU="0"),
            patch.multiple(
                torch,
                autocast=Autocast,
                empty=lambda *args, pin_memory=False, **kwargs: empty(*args, **kwargs),
                is_autocast_enabled=lambda kind="cpu": enabled("cpu"),
                get_autocast_dtype=lambda kind: dtype("cpu"),
            ),
            patch("accelerate.accelerator.is_bf16_available", lambda *_: True),
        ):
            stack.enter_context(patcher)
        AcceleratorState._reset_state(reset_partial_state=True)
        stack.callback(AcceleratorState._reset_state, reset_partial_state=True)
        yield stack.enter_context(device)
