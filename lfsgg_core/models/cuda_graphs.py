"""Repeating a step of many small kernels at one launch each time, as a CUDA graph."""

from collections.abc import Callable
from functools import cache

import torch


def can_record(device: torch.device) -> bool:
    return device.type == "cuda"


def repeat(step: Callable[[], None], times: int, device: torch.device) -> None:
    """Do `step` that many times, though Python runs it at most twice.

    So it must read nothing back from the device, and keep all that changes from one time to the
    next in tensors that it updates in place.
    """
    with torch.cuda.device(device):
        _recorder(torch.cuda.current_device()).repeat(step, times)


class _Recorder:
    """One stream and one pool for a device's graphs, so that each reuses the last one's memory."""

    def __init__(self) -> None:
        self.stream = torch.cuda.Stream()
        self.latest: torch.cuda.CUDAGraph | None = None  # a pool lasts as long as a graph in it

    def repeat(self, step: Callable[[], None], times: int) -> None:
        graph, own_stream = torch.cuda.CUDAGraph(), torch.cuda.current_stream()
        self.stream.wait_stream(own_stream)
        with torch.cuda.stream(self.stream):
            step()  # the first time is real, since libraries cannot set themselves up in a graph
            # Not `torch.cuda.graph`, which empties the allocator's cache. And other threads may
            # use the device meanwhile, to load the next batch.
            pool = None if self.latest is None else self.latest.pool()
            graph.capture_begin(pool=pool, capture_error_mode="thread_local")
            try:
                step()
            finally:
                graph.capture_end()
        own_stream.wait_stream(self.stream)
        for _ in range(times - 1):
            graph.replay()
        self.latest = graph  # only now: dropping a graph frees its stream's cuBLAS workspace


@cache
def _recorder(device_index: int) -> _Recorder:
    return _Recorder()
