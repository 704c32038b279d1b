"""Executing one notebook with papermill, in a kernel on this very interpreter."""

import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from papermill import PapermillExecutionError, execute_notebook
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, papermill_engines

from lfsgg_core.errors import InputError
from lfsgg_core.files import atomic_path
from lfsgg_core.suite.outputs import KEY, UNATTENDED

# Called with the cells done, their total, and any word from the running one.
OnProgress = Callable[[int, int, str], None]

# A cell may train for days. The defaults for the others, 60 s and 4 s, are short for a busy node.
_TIMEOUTS = {"timeout": None, "startup_timeout": 600, "iopub_timeout": 600}


class NotebookError(InputError):
    """A notebook stopped. The message names it, the cell and the cause."""


def execute(
    source: Path, target: Path, parameters: Mapping[str, Any], on_progress: OnProgress
) -> None:
    """Write the executed notebook to `target`, as far as it got if it fails."""
    session = _Session(on_progress)
    try:
        # Papermill would read braces in a path as a template, so it is given no path.
        execute_notebook(
            nbformat.read(source, as_version=4),
            None,
            dict(parameters),
            engine_name=KEY,
            kernel_name="python3",
            progress_bar=False,
            session=session,
        )
    except PapermillExecutionError as error:
        cause = error.evalue if error.ename == "InputError" else f"{error.ename}: {error.evalue}"
        raise NotebookError(f"{source.stem}, {session.place()}: {cause}") from None
    except DeadKernelError:
        cause = "the kernel died; it may have been stopped, or have run out of memory"
        raise NotebookError(f"{source.stem}, {session.place()}: {cause}") from None
    finally:
        if session.notebook is not None:
            with atomic_path(target) as scratch:
                scratch.write_text(nbformat.writes(session.notebook), encoding="utf-8")


class _Session:
    """Where the execution is."""

    def __init__(self, on_progress: OnProgress) -> None:
        self.on_progress = on_progress
        self.notebook: Any = None
        self.cells: list[Any] = []  # the code cells
        self.number = 0  # of the running one, from 1, as the executed notebook shows it

    def start(self, notebook: Any) -> None:
        self.notebook = notebook
        self.cells = [cell for cell in notebook.cells if cell.cell_type == "code"]

    def enter(self, **_: Any) -> None:
        self.number += 1
        self.report("")

    def report(self, status: str) -> None:
        self.on_progress(self.number - 1, len(self.cells), status)

    def place(self) -> str:
        lines = self.cells[self.number - 1].source.splitlines()
        return f"cell [{self.number}] `{lines[0]}{' ...' * (len(lines) > 1)}`"


class _OwnInterpreter(AsyncKernelManager):
    @property
    def kernel_spec(self) -> KernelSpec:
        argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        argv.append("--log-level=CRITICAL")  # it would call its own shutdown an error
        return KernelSpec(argv=argv, language="python")


class _Client(PapermillNotebookClient):
    session: _Session

    def process_message(self, message: dict[str, Any], *rest: Any) -> Any:
        ours = message["content"].get("metadata", {}).get(KEY, {})
        if "status" in ours:
            self.session.report(ours["status"])
        return super().process_message(message, *rest)


class _Engine(Engine):
    @classmethod
    def execute_managed_notebook(cls, manager: Any, *_: Any, session: _Session, **__: Any) -> None:
        session.start(manager.nb)
        with TemporaryDirectory(prefix="lfsgg-") as scratch:
            # Socket files need no network, and no other user of the machine can open them.
            sockets = {"transport": "ipc", "ip": f"{scratch}/k"} if os.name == "posix" else {}
            kernel = _OwnInterpreter(connection_file=f"{scratch}/kernel.json", **sockets)
            client = _Client(manager, kernel, on_cell_execute=session.enter, **_TIMEOUTS)
            client.session = session
            # An empty profile, so that the user's IPython start-up files change nothing.
            environment = os.environ | {"IPYTHONDIR": scratch, UNATTENDED: "1"}
            client.execute(env=environment, cleanup_kc=True)


papermill_engines.register(KEY, _Engine)
