"""The suite leaves nothing out, and its cases run. Nothing here depends on a time."""

import ast
import inspect
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

import lfsgg_core
from benchmarks.suite.case import Function, Program
from benchmarks.suite.cases import LFSGG, all_cases
from benchmarks.suite.inputs import Inputs
from benchmarks.suite.jobs import draw, read, score, write
from lfsgg_core.cli import app
from lfsgg_core.datasets import formats
from lfsgg_core.drawing import Picture
from lfsgg_core.metrics import PROTOCOLS

FUNCTIONS = [case for case in all_cases() if isinstance(case, Function)]
PROGRAMS = [case for case in all_cases() if isinstance(case, Program)]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    with Inputs(tmp_path_factory.mktemp("inputs")) as inputs:
        yield inputs


def commands(group, words=LFSGG):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{words} {name}")
        else:
            yield f"{words} {name}"


def arguments_of(job, inputs):
    return [case.arguments(inputs, 10) for case in FUNCTIONS if case.job is job]


def has_case(command):
    return any(f"{case.words} ".startswith(f"{command} ") for case in PROGRAMS)


@pytest.mark.parametrize("command", list(commands(get_command(app))))
def test_every_command_has_a_case(command):
    assert has_case(command)


def test_every_public_name_is_used_by_a_job():
    jobs = ast.parse("".join(inspect.getsource(case.job) for case in FUNCTIONS))
    used = {node.id for node in ast.walk(jobs) if isinstance(node, ast.Name)}

    assert set(lfsgg_core.__all__) - used == set()


def test_every_format_is_read(inputs):
    known = {one for one in vars(formats).values() if isinstance(one, formats.Format)}
    found = {formats.recognise(path)[0] for path, _ in arguments_of(read, inputs)}

    assert found == known | set(formats.PUBLISHED)


def test_every_format_is_written_and_drawn(inputs):
    written = {path.suffix for path, _ in arguments_of(write, inputs)}

    assert written == {".jsonl", *formats.TABLE_SUFFIXES}
    assert {format for _, format in arguments_of(draw, inputs)} == set(Picture.formats)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_protocol_is_timed_as_a_function_and_as_a_command(inputs, protocol):
    assert [10, protocol] in arguments_of(score, inputs)
    assert has_case(f"{LFSGG} evaluate --protocol {protocol}")


def test_a_command_that_does_not_do_its_work_gives_no_figure(inputs):
    with pytest.raises(RuntimeError, match="did not print '3 done'"):
        Program("idle", None, "-c pass", expected="{items} done").measure(inputs, 3)


def test_chosen_cases_run_at_both_sizes_and_make_a_table():
    names = ["read/gqa", "data/convert"]
    command = [sys.executable, "-m", "benchmarks", *names, "--large=7"]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)

    header, _, *rows = (line.split(" | ") for line in output.split("\n\n")[0].splitlines())
    assert [row[0] for row in rows] == [f"| {name}" for name in names]
    assert [row[header.index("Large")] for row in rows] == ["7", "7"]
    assert all(row[-2].endswith(" MB") for row in rows)
