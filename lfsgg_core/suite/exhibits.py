"""Every figure, table and view that the notebooks make, and the papers' own numbers."""

import tomllib
from pathlib import Path

import msgspec

from lfsgg_core.drawing.table import Table

PAPERS = {
    "lf": "Location-Free Scene Graph Generation (Özsoy, Holm, Czempiel, Navab and Busam)",
    "h": "Scene Graph Generation from Hierarchical Relationship Reasoning (Jiang and Taylor)",
}
_SHORT_NAMES = {"lf": "Location-free paper", "h": "Hierarchy paper"}


class _Printed(msgspec.Struct, forbid_unknown_fields=True):
    """Part of a paper's table, with each cell as it is printed."""

    about: str  # the dataset and the protocol
    columns: list[str]
    rows: list[list[str]]
    note: str = ""


class Exhibit(msgspec.Struct, forbid_unknown_fields=True):
    key: str  # such as `lf-figure-5`, for one of a paper's
    notebook: str
    title: str
    printed: list[_Printed] = []

    @property
    def paper(self) -> str:
        """A key of `PAPERS`, or empty for an exhibit of this project's own."""
        prefix = self.key.partition("-")[0]
        return prefix if prefix in PAPERS else ""

    @property
    def number(self) -> str:
        """Such as `Figure 5`."""
        return " ".join(self.key.split("-")[1:]).capitalize() if self.paper else ""

    @property
    def label(self) -> str:
        return f"{_SHORT_NAMES[self.paper]}, {self.number}" if self.paper else ""

    @property
    def published(self) -> list[Table]:
        return [
            Table(
                part.about,
                {name: dict(zip(part.columns, cells, strict=True)) for name, *cells in part.rows},
                part.note,
                published=True,
            )
            for part in self.printed
        ]


def _read() -> dict[str, Exhibit]:
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {key: msgspec.convert({"key": key, **rest}, Exhibit) for key, rest in listed.items()}


EXHIBITS = _read()


def exhibits_of(paper: str) -> list[Exhibit]:
    return [exhibit for exhibit in EXHIBITS.values() if exhibit.paper == paper]
