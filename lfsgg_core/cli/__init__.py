"""The `lfsgg` command. These modules only parse arguments, and import the library when they run."""

import sys
from typing import Annotated

import typer

from lfsgg_core.cli import data, draw, evaluate, models, suite
from lfsgg_core.errors import InputError

app = typer.Typer(
    help="Reproduce Pix2SG and HierMotif; train, predict, score and draw scene graphs.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in (suite, models, evaluate, draw):
    app.add_typer(commands.app)
app.add_typer(data.app, name="data")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"lfsgg {version('lfsgg')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"lfsgg: {error}")
