"""Time every command and public function, on a small input and on ten times the usual one.

Each figure comes from a process of its own, on a CPU, with inputs that were generated beforehand.
A command's time includes its start-up, and a function's does not. The peak is the resident memory
of the largest process. Growth is the CPU time an item on the large input over that on the small
one: about 1 is linear, and less means that a fixed cost weighs on the small one. Over 2 is bold.
The models are the demo's, barely trained, so their cases say nothing of a pretrained backbone.
"""

import argparse
import os
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.suite.case import Case, Size
from benchmarks.suite.cases import all_cases
from benchmarks.suite.inputs import LOOPBACK, Inputs
from benchmarks.tables import duration, figure, megabytes, print_table
from lfsgg_core.suite.ledger import describe_machine

_HEADER = ["Case", "Small", "Wall", "CPU", "Peak", "Large", "Wall", "CPU", "Peak", "Growth"]
_SUPERLINEAR = 2


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="cases whose names begin so")
    parser.add_argument("--list", action="store_true", help="only name the cases")
    sizes = parser.add_mutually_exclusive_group()
    sizes.add_argument("--small", action="store_true", help="leave out the large inputs")
    sizes.add_argument("--large", type=int, metavar="N", help="how many items a large input has")
    arguments = parser.parse_args()

    cases = [case for case in all_cases() if case.name.startswith(tuple(arguments.names) or "")]
    for name in arguments.names:
        if not any(case.name.startswith(name) for case in cases):
            parser.error(f"no case begins with {name!r}; --list names them")
    if arguments.large is not None and arguments.large < 1:
        parser.error("--large must be at least 1")
    if arguments.list:
        print("\n".join(case.name for case in cases))
        return

    started = time.monotonic()
    failed: list[str] = []
    with TemporaryDirectory(prefix="lfsgg-benchmark-") as root, Inputs(Path(root)) as inputs:
        os.environ.update(_environment(inputs))
        large = 0 if arguments.small else arguments.large
        print_table(_HEADER, (_row(case, inputs, large, failed) for case in cases))
    if usual := list(_usual_sizes(cases)):
        print()
        print_table(["Cases", "Usual input", "As in", "Default large input"], usual)
    print(f"\n{duration(time.monotonic() - started)} in all, on {describe_machine()['hardware']}.")
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


def _environment(inputs: Inputs) -> dict[str, str]:
    """Keeps the cases off the GPU, any proxy, and the user's caches and settings."""
    folders = "LFSGG_CACHE", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"
    private = {name: str(inputs.fresh(name.lower())) for name in folders}
    return private | {"CUDA_VISIBLE_DEVICES": "", "no_proxy": LOOPBACK, "TQDM_DISABLE": "1"}


def _row(case: Case, inputs: Inputs, large: int | None, failed: list[str]) -> list[str]:
    """`large` is None for the case's own size, and 0 for none."""
    counts = [1]
    if case.size:
        counts = [case.size.small, case.size.large if large is None else large]
    cells, rates = [case.name], []
    for items in filter(None, counts):
        cells.append(f"{items:,}" if case.size else "")
        try:
            cost = case.measure(inputs, items)
        except Exception:  # the other cases are still worth their minutes
            traceback.print_exc()
            failed.append(case.name)
            return [*cells, "failed"]
        cells += [duration(cost.wall), duration(cost.cpu), megabytes(cost.peak)]
        rates.append(cost.cpu / items)
    if len(rates) == 2:
        growth = rates[1] / rates[0]
        cells.append(f"**{figure(growth)}**" if growth > _SUPERLINEAR else figure(growth))
    return cells


def _usual_sizes(cases: Sequence[Case]) -> Iterator[list[str]]:
    names: dict[Size, list[str]] = {}
    for case in cases:
        if case.size:
            names.setdefault(case.size, []).append(case.name)
    for size, own in names.items():
        times = f"{size.large / size.usual:.2g} times that" + ", to save minutes" * bool(size.cap)
        yield [", ".join(own), f"{size.usual:,} {size.unit}", size.basis, times]


if __name__ == "__main__":
    main()
