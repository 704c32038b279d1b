"""`lfsgg reproduce` and `lfsgg lab`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from lfsgg_core.cli.reading import Encoding, Images, Instances, Sheet

app = typer.Typer()

_LAB = Path("lfsgg-lab")

Preset = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="demo, photos, smoke, paper-vg150, paper-4d-or, paper-open-images, or a .toml file. "
        "[default: photos with --data, else demo]",
    ),
]
Data = Annotated[Path | None, Option(help="A dataset in any format. [default: the toy world]")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder of the report and the trained runs.")]
Parameters = Annotated[
    list[str] | None,
    Option("-p", "--parameter", metavar="NAME=VALUE", help="Change a setting; may be repeated."),
]


@app.command()
def reproduce(
    preset: Preset = None,
    data: Data = None,
    out: Out = Path("out"),
    only: Annotated[
        list[str] | None,
        Option(metavar="NOTEBOOK", help="Just this notebook, by name or number; may be repeated."),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the training runs that would start, and stop.")
    ] = False,
    parameters: Parameters = None,
    images: Images = None,
    instances: Instances = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Train both models, make every figure and table, and write DIR/index.html."""
    from lfsgg_core.settings import parse_overrides
    from lfsgg_core.suite.presets import default_preset
    from lfsgg_core.suite.runner import Runner
    from lfsgg_core.suite.study import Study

    reading = {"images": images, "instances": instances, "encoding": encoding, "sheet": sheet}
    overrides = {f"suite.reading.{name}": str(value) for name, value in reading.items() if value}
    study = Study(
        preset or default_preset(data), data, out, overrides | parse_overrides(parameters or ())
    )
    runner = Runner(study, only or ())
    typer.echo("\n".join(runner.plan()) if dry_run else f"The report is {runner.run()}")


@app.command()
def lab(
    folder: Annotated[Path, Argument(help="Where the copies go.")] = _LAB,
    jupyter: Annotated[
        list[str] | None, Argument(metavar="[-- OPTIONS]", help="Options for JupyterLab.")
    ] = None,
    preset: Preset = None,
    data: Data = None,
    out: Out = Path("out"),
    parameters: Parameters = None,
) -> None:
    """Copy the notebooks to a working folder and open JupyterLab there."""
    from lfsgg_core.settings import parse_overrides
    from lfsgg_core.suite.lab import prepare_lab
    from lfsgg_core.suite.presets import default_preset
    from lfsgg_core.suite.study import Study

    options = jupyter or []
    if str(folder).startswith("-"):  # `lfsgg lab -- --no-browser`
        folder, options = _LAB, [str(folder), *options]
    study = Study(preset or default_preset(data), data, out, parse_overrides(parameters or ()))
    typer.echo(prepare_lab(folder.expanduser(), study))
    # The kernel's `python` is whichever comes first on the path.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    os.chdir(folder.expanduser())
    os.execv(sys.executable, [sys.executable, "-m", "jupyterlab", *options])
