"""Making the next batches while the device works on this one.

Threads do it, since Pillow and NumPy work without the interpreter's lock. A `DataLoader`'s
processes would need scenes that can be pickled wherever they cannot be forked.
"""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import torch

Key = TypeVar("Key")
Made = TypeVar("Made")
Map = Callable[..., Iterable[Any]]  # `map`, or one that shares its calls among threads

_AHEAD = 2
_MOST_THREADS = 12


def made_ahead(
    make: Callable[[Key, Map], Made], keys: Iterable[Key], device: torch.device
) -> Generator[Made, None, None]:
    """`make(key, map)` for each key, in order."""
    if device.type == "cpu":  # threads would only take the model's cores
        yield from (make(key, map) for key in keys)
        return
    neighbours = int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    threads = min(_MOST_THREADS, max(2, (os.cpu_count() or 1) // neighbours))
    pending: deque[Future[Made]] = deque()
    with ThreadPoolExecutor(threads) as pool, ThreadPoolExecutor(1) as maker:
        for key in keys:
            pending.append(maker.submit(make, key, pool.map))
            if len(pending) > _AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
