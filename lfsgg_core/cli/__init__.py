"""The `lfsgg` command. These modules only parse arguments, and import the library when they run."""

import sys

import typer

from lfsgg_core.cli import data, draw, evaluate, models, suite
from lfsgg_core.errors import InputError

app = typer.Typer(
    help="Reproduce Pix2SG and HierMotif; train, predict, score and draw scene graphs.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for commands in (suite, models, evaluate, draw):
    app.add_typer(commands.app)
app.add_typer(data.app, name="data")


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"lfsgg: {error}")
