"""One of the processes that `launching.launch` starts."""

import json
import sys
from collections.abc import Sequence

import msgspec

from lfsgg_core.errors import InputError
from lfsgg_core.suite.launching import HISTORY, PROBLEM
from lfsgg_core.suite.study import Study
from lfsgg_core.suite.trainings import Model
from lfsgg_core.training.runs import Point


def work(model: Model, parameters: str) -> None:
    def report(history: Sequence[Point]) -> None:
        print(HISTORY + msgspec.json.encode(history).decode(), flush=True)

    try:
        Study(**json.loads(parameters)).training(model).start(None, report)
    except (InputError, OSError) as error:
        print(PROBLEM + json.dumps(str(error)), flush=True)
        raise


if __name__ == "__main__":
    work(msgspec.convert(sys.argv[1], Model), sys.argv[2])
