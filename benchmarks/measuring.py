"""The time and memory of a block of code, of a call, or of another program."""

import ctypes
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")

_POLL_SECONDS = 0.02
_START_SECONDS = 120  # for a server to answer


class Cost(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds, user and system, of every thread
    peak: float  # MB resident
    rise: float  # MB of that peak which were not there at the start


class Stopwatch:
    """`with Stopwatch() as watch: ...` leaves the block's cost in `watch.cost`."""

    cost: Cost

    def __enter__(self) -> "Stopwatch":
        if sys.platform == "linux":
            # Memory freed earlier would be reused, and would not show as a rise.
            getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
            Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        self._resident = _peak(resource.RUSAGE_SELF)
        self._wall, self._cpu = time.perf_counter(), time.process_time()
        return self

    def __exit__(self, *_: object) -> None:
        wall, cpu = time.perf_counter() - self._wall, time.process_time() - self._cpu
        peak = _peak(resource.RUSAGE_SELF)
        self.cost = Cost(wall, cpu, peak, peak - self._resident)


def measure(call: Callable[[], Result], repeats: int = 1) -> tuple[Result, Cost]:
    """The call's result, and the cost of its fastest run. A GPU call must synchronise itself."""
    costs = []
    for _ in range(repeats):
        with Stopwatch() as watch:
            result = call()
        costs.append(watch.cost)
    return result, min(costs, key=attrgetter("wall"))


def measure_program(
    arguments: Sequence[str], ready: Callable[[], bool] | None = None
) -> tuple[str, Cost]:
    """What a program prints, and its cost with its children's; the peak is the largest process's.

    A server is timed until it is `ready`, and is then stopped.
    """
    return in_own_process(_run, arguments, ready)


def in_own_process(function: Callable[..., Result], *arguments: object) -> Result:
    """Call a picklable function in a process that has none of this one's imports or memory."""
    context = get_context("forkserver")  # a spawned child would inherit this process's peak
    context.set_forkserver_preload([])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(function, *arguments).result()


def _run(arguments: Sequence[str], ready: Callable[[], bool] | None) -> tuple[str, Cost]:
    with TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            succeeded = _comes_up(process, ready) if ready else process.wait() == 0
            wall = time.perf_counter() - start
        finally:
            process.terminate()
            process.wait()
        log.seek(0)
        output = log.read()
    if not succeeded:
        raise RuntimeError(f"{' '.join(arguments)} failed:\n{output}")
    usage, peak = resource.getrusage(resource.RUSAGE_CHILDREN), _peak(resource.RUSAGE_CHILDREN)
    return output, Cost(wall, usage.ru_utime + usage.ru_stime, peak, peak)


def _comes_up(process: subprocess.Popen[bytes], ready: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if ready():
            return True
        time.sleep(_POLL_SECONDS)
    return False


def _peak(who: int) -> float:
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
