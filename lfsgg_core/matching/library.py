"""The border with the C library: its options, its status codes, and stopping it on Ctrl-C."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from lfsgg_core.errors import InputError
from lfsgg_core.matching._hts import ffi, lib

DEFAULT_BUDGET: int = lib.HTS_DEFAULT_BUDGET
DEFAULT_DEPTH_LIMIT: int = lib.HTS_DEFAULT_DEPTH_LIMIT

Job = TypeVar("Job")


@dataclass(frozen=True, slots=True)
class Search:
    """How to match. docs/matching.md explains each setting."""

    k: int | None = None  # how many predictions count; None is all
    branching: int | None = None  # B of the paper's Algorithm 1; None is the exact search
    budget: int = DEFAULT_BUDGET  # search steps for one scene
    depth_limit: int = DEFAULT_DEPTH_LIMIT  # Algorithm 1 is greedy below this level
    paper_repeats: bool = False  # count repeats as Pix2SG's released code does
    break_ties: bool = True  # off, only the number of hits is determined

    def __post_init__(self) -> None:
        for name, least in (("k", 0), ("branching", 1), ("budget", 1), ("depth_limit", 0)):
            value = getattr(self, name)
            if value is None and name in ("k", "branching"):
                continue
            if not isinstance(value, int | np.integer) or value < least:
                raise InputError(f"{name} must be a whole number from {least} up, not {value!r}")

    def to_c(self) -> Any:
        options = ffi.new("hts_options *")
        options.k = lib.HTS_ALL if self.k is None else min(self.k, lib.HTS_ALL)
        options.branching = min(self.branching or 0, lib.HTS_ALL)
        options.depth_limit = min(self.depth_limit, lib.HTS_ALL)
        options.break_ties = self.break_ties
        options.repeats = lib.HTS_REPEATS_PAPER if self.paper_repeats else lib.HTS_REPEATS_ONCE
        options.budget = min(self.budget, 2**62)
        return options


def check(status: int, scene_id: str) -> None:
    if status == lib.HTS_NO_MEMORY:
        raise MemoryError(f"while matching scene {scene_id!r}")
    if status != lib.HTS_OK:
        cause = ffi.string(lib.hts_status_message(status)).decode()
        raise InputError(f"scene {scene_id!r}: {cause}")


def run_in_threads(run: Callable[[Job], None], jobs: Iterable[Job], options: Any) -> None:
    """Run C calls on every core, which leaves this thread free to hear Ctrl-C and cancel them."""
    options.cancel = cancel = ffi.new("int *")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    pool = ThreadPoolExecutor(cores)
    try:
        list(pool.map(run, jobs))
    finally:
        cancel[0] = 1
        pool.shutdown(cancel_futures=True)
