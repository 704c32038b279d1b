"""How a notebook shows its results.

Each output carries its meaning in its metadata, so an executed notebook is the whole record, and
the report is made from executed notebooks alone.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from html import escape
from typing import Any

from IPython.display import DisplayHandle, display

from lfsgg_core.drawing.table import PLAIN_TEXT, Table
from lfsgg_core.suite.exhibits import EXHIBITS

KEY = "lfsgg"
UNATTENDED = "LFSGG_UNATTENDED"  # set in the runner's kernels, where nobody watches live curves


@dataclass(frozen=True)
class Note:
    """A paragraph of plain text, in which a user's label stays text."""

    text: str
    lead: str = ""

    def __repr__(self) -> str:
        return f"{self.lead} {self.text}".strip()

    def _repr_html_(self) -> str:
        lead = f"<strong>{escape(self.lead)}</strong> " * bool(self.lead)
        return f'<p class="lfsgg-note {PLAIN_TEXT}">{lead}{escape(self.text)}</p>'


class Status:
    """One output that is rewritten while something takes long. The runner prints its text too."""

    def __init__(self) -> None:
        self._handle, self._shown = DisplayHandle(), False

    def say(self, text: str) -> None:
        self.show(Note(text), metadata={KEY: {"status": text}})

    def show(self, item: object, **options: object) -> None:
        (self._handle.update if self._shown else self._handle.display)(item, **options)
        self._shown = True

    def clear(self) -> None:
        if self._shown:
            self.show({"text/plain": ""}, raw=True, metadata={KEY: {"status": ""}})


def show(key: str, *items: object, caption: str = "") -> None:
    """Show a picture, a view or some tables as the exhibit `key`, beside any published figures."""
    exhibit = EXHIBITS[key]
    for item in (*items, *exhibit.published):
        # As text, since a notebook file sorts the keys of its metadata.
        table = {"table": json.dumps(asdict(item))} if isinstance(item, Table) else {}
        display(item, metadata=exhibit_metadata(key, **table))
    note = Note(caption, f"{exhibit.label}. {exhibit.title}.".removeprefix(". "))
    display(note, metadata=exhibit_metadata(key, caption=caption))


def say(text: str, record: Mapping[str, Mapping[str, Any]] | None = None) -> None:
    """State a result. `record` puts its figures in metrics.json, under dotted names."""
    display(Note(text), metadata={KEY: {"finding": text, "record": dict(record or {})}})


def skipped(reason: str, *keys: str) -> bool:
    """Whether there is a reason to leave these exhibits out, which is then shown."""
    for key in keys if reason else ():
        note = Note(f"Skipped, since {reason}.", f"{EXHIBITS[key].label or EXHIBITS[key].title}.")
        display(note, metadata=exhibit_metadata(key, skipped=reason))
    return bool(reason)


def exhibit_metadata(key: str, **more: Any) -> dict[str, Any]:
    return {KEY: {"exhibit": key, **more}}
