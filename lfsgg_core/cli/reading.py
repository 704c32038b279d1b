"""Command-line options for `read_graphs`, shared by the commands that read datasets."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

Images = Annotated[
    Path | None, Option("--images", help="The photos' folder, if it is not in its usual place.")
]
Instances = Annotated[
    str | None,
    Option(
        "--instances",
        metavar="suffix|hash",
        help="Tables: is man_2 an instance of man (suffix), or does only man#2 name one (hash)?",
    ),
]
Encoding = Annotated[
    str | None, Option("--encoding", help="Tables: an encoding other than Unicode or Windows-1252.")
]
Sheet = Annotated[str | None, Option("--sheet", help="Workbooks: the sheet to read.")]
TopClasses = Annotated[
    int | None, Option("--top-classes", min=1, help="Keep only this many, the most frequent.")
]
TopPredicates = Annotated[
    int | None, Option("--top-predicates", min=1, help="Keep only this many, the most frequent.")
]
IgnoreExif = Annotated[
    bool | None,
    Option(
        "--ignore-exif/--apply-exif",
        help="Whether boxes are on the stored pixels or the upright photo. Default: the format's.",
    ),
]
Cameras = Annotated[
    list[int] | None,
    Option("--camera", help="4D-OR: a view to use; repeat for several. Default: 1, 2, 3 and 5."),
]
Truth = Annotated[
    Path | None, Option("--truth", help="Prediction dumps: the dataset that gives names and sizes.")
]
ResizedTo = Annotated[
    tuple[int, int] | None,
    Option(
        "--resized-to",
        metavar="SHORT LONGEST",
        help="Scene-Graph-Benchmark dumps: the sides photos were resized to. Default: 600 1000.",
    ),
]
Unconstrained = Annotated[
    bool, Option("--unconstrained", help="Prediction dumps: more than a pair's best predicate.")
]


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set, so that the library's defaults hold for the rest."""
    return {name: value for name, value in options.items() if value not in (None, [])}
