"""What a reader can be told besides the path."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

from lfsgg_core.collection import Graphs
from lfsgg_core.errors import InputError, OnProblem, refuse

INSTANCE_STYLES = ("hash", "suffix")


@dataclass(frozen=True)
class ReadOptions:
    """The keyword options of `read_graphs`. A format ignores those that do not concern it."""

    on_problem: OnProblem = refuse
    annotated: bool = False  # refuse bare photos, as scoring must
    images: str | PathLike[str] | None = None  # the photos' folder, if not in its usual place
    ignore_exif: bool | None = None  # overrides the format's own convention
    top_classes: int | None = None  # keep only the most frequent
    top_predicates: int | None = None
    instances: str | None = None  # tables: "suffix" reads man_2 as man#2, "hash" as a class
    encoding: str | None = None  # tables that are neither Unicode nor Windows-1252
    sheet: str | None = None  # workbooks with several triplet tables
    cameras: Sequence[int] = (1, 2, 3, 5)  # 4D-OR
    resized_to: tuple[int, int] = (600, 1000)  # Scene-Graph-Benchmark: short side, longest side
    unconstrained: bool = False  # prediction dumps: also predicates that are not a pair's best
    truth: Graphs | None = None  # names and sizes for prediction dumps, which store neither

    def __post_init__(self) -> None:
        if self.instances is not None and self.instances not in INSTANCE_STYLES:
            raise InputError.unknown("--instances style", self.instances, INSTANCE_STYLES)
        if min(self.resized_to) < 1:
            raise InputError("--resized-to takes two lengths of 1 or more")
