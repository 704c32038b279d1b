"""The kinds of case, and how each is measured."""

import shlex
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection

from benchmarks.measuring import Cost, in_own_process, measure_program
from benchmarks.suite.inputs import LOOPBACK, Inputs
from benchmarks.suite.jobs import warmed_up

# Makes what a case needs for that many items. It is never timed.
Arguments = Callable[[Inputs, int], Sequence[object]]


@dataclass(frozen=True)
class Size:
    unit: str
    small: int
    usual: int
    basis: str  # why that is usual
    cap: int = 0  # where ten times the usual would take minutes

    @property
    def large(self) -> int:
        return self.cap or 10 * self.usual


@dataclass(frozen=True)
class Function:
    """`job(watch, *arguments)` runs on the small input first, so its imports are not timed."""

    name: str
    size: Size
    job: Callable[..., None]
    arguments: Arguments = lambda inputs, items: [items]

    def measure(self, inputs: Inputs, items: int) -> Cost:
        warm_up = self.arguments(inputs, min(items, self.size.small))
        return in_own_process(warmed_up, self.job, warm_up, self.arguments(inputs, items))


@dataclass(frozen=True)
class Program:
    """`python WORDS ARGUMENTS`, start-up included. It must print `expected`, with its `{items}`."""

    name: str
    size: Size | None
    words: str
    arguments: Arguments = lambda inputs, items: []
    expected: str = ""
    repeats: int = 1  # the fastest counts
    cold: bool = False  # with an empty cache, so that it gains nothing from an earlier case

    def measure(self, inputs: Inputs, items: int) -> Cost:
        arguments = self.arguments(inputs, items)
        return min(self._run(inputs, arguments, items) for _ in range(self.repeats))

    def _run(
        self,
        inputs: Inputs,
        arguments: Sequence[object],
        items: int,
        ready: Callable[[], bool] | None = None,
    ) -> Cost:
        command = [sys.executable, *shlex.split(self.words), *map(str, arguments)]
        if self.cold:
            command = ["env", f"LFSGG_CACHE={inputs.fresh()}", *command]
        output, cost = measure_program(command, ready)
        if (expected := self.expected.format(items=items)) not in output:
            raise RuntimeError(f"{shlex.join(command)} did not print {expected!r}, but:\n{output}")
        return cost


class JupyterServer(Program):
    """Timed until it answers."""

    def measure(self, inputs: Inputs, items: int) -> Cost:
        with socket.create_server((LOOPBACK, 0)) as unused:
            port = unused.getsockname()[1]
        options = ["--no-browser", "--allow-root", f"--ip={LOOPBACK}", f"--port={port}"]
        arguments = [*self.arguments(inputs, items), "--", *options, "--port-retries=0"]
        return self._run(inputs, arguments, items, partial(_answers, port))


Case = Function | Program


def _answers(port: int) -> bool:
    with closing(HTTPConnection(LOOPBACK, port, timeout=60)) as connection:
        try:
            connection.request("GET", "/api")
            return connection.getresponse().status == 200
        except ConnectionError:
            return False
