from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from lfsgg_core.cli import app


def test_the_version_is_the_installed_packages():
    result = CliRunner().invoke(app, ["--version"])

    assert (result.exit_code, result.output) == (0, f"lfsgg {version('lfsgg')}\n")


@pytest.mark.parametrize("command", [[], ["evaluate"], ["data", "check"]])
def test_dash_h_is_help(command):
    short, long = (CliRunner().invoke(app, [*command, flag]) for flag in ("-h", "--help"))

    assert (short.exit_code, short.output) == (0, long.output)
