"""The report: index.html, metrics.json, figure files and notebook pages, for every study."""

import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from io import StringIO
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from lfsgg_core.datasets.tables.columns import escape
from lfsgg_core.digests import code_digest, digest, files_digest
from lfsgg_core.drawing.table import Table
from lfsgg_core.files import atomic_path, sole_writer
from lfsgg_core.suite.exhibits import PAPERS, Exhibit, exhibits_of
from lfsgg_core.suite.folder import MARKER
from lfsgg_core.suite.ledger import Ledger, read_ledgers
from lfsgg_core.suite.report.harvest import Harvest, Shown, harvest
from lfsgg_core.suite.report.headlines import Headline, headlines

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass
class Part:
    """One study's part of the report."""

    ledger: Ledger
    notebooks: dict[str, Harvest]  # those that are done and up to date

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return {name: own for one in self.notebooks.values() for name, own in one.metrics.items()}

    @cached_property
    def shown(self) -> dict[str, Shown]:
        return {key: own for one in self.notebooks.values() for key, own in one.exhibits.items()}

    @property
    def headlines(self) -> list[Headline]:
        settings = self.ledger.settings
        complete = settings["pix2sg.model.decoding.stop"]
        return list(headlines(self.metrics, min(settings["suite.k"]), complete))

    def files(self, key: str) -> dict[str, bytes]:
        """An exhibit's pictures and tables, by their paths in the report."""
        shown, stem = self.shown[key], f"figures/{self.ledger.name}-{key}"
        files = {
            f"{stem}{f'-{number}' * (number > 1)}.{image.format}": image.content
            for number, image in enumerate(shown.images, start=1)
        }
        return files | ({f"{stem}.csv": _csv(shown.tables)} if shown.tables else {})

    def absence(self, exhibit: Exhibit) -> str:
        """Why an exhibit is not in the report, or nothing if it is."""
        if shown := self.shown.get(exhibit.key):
            return shown.skipped and f"skipped, since {shown.skipped}"
        entry = self.ledger.notebooks.get(exhibit.notebook)
        return entry.standing if entry else "not made"

    def to_json(self) -> dict[str, Any]:
        tree: dict[str, Any] = {
            "dataset": self.ledger.dataset,
            "seed": self.ledger.settings["seed"],
        }
        for name, figures in self.metrics.items():
            *parents, leaf = name.split(".")
            branch = tree
            for parent in parents:
                branch = branch.setdefault(parent, {})
            branch[leaf] = figures
        tree["tables"] = {
            key: [{"about": table.about, "rows": table.rows} for table in ours]
            for key, shown in self.shown.items()
            if (ours := [table for table in shown.tables if not table.published])
        }
        return tree


def write_report(out: Path) -> Path:
    """Bring the report up to date with the notebooks, and remove what it no longer has."""
    index, listing = out / "index.html", out / MARKER
    with sole_writer(index):  # two presets may finish at once
        # The marker says what the report was made from, and then lists its files.
        earlier, ledgers = listing.read_text(encoding="utf-8").splitlines(), read_ledgers(out)
        sources = digest(
            ledgers, files_digest(sorted(out.glob("notebooks/*.ipynb"))), code_digest()
        )
        if earlier[:1] == [sources] and all((out / name).is_file() for name in earlier[1:]):
            return index
        listing.write_text("\n".join(["unfinished", *earlier[1:]]), encoding="utf-8")
        written = []
        for name, content in _contents([_part(out, one) for one in ledgers.values()]):
            written.append(name)
            if not (out / name).is_file() or (out / name).read_bytes() != content:
                with atomic_path(out / name) as scratch:
                    scratch.write_bytes(content)
        for path in (*out.glob("figures/*"), *out.glob("notebooks/*.html")):
            if (name := path.relative_to(out).as_posix()) in earlier and name not in written:
                path.unlink()
        listing.write_text("\n".join([sources, *written]), encoding="utf-8")
    return index


def _part(out: Path, ledger: Ledger) -> Part:
    done = {}
    for name, entry in ledger.notebooks.items():
        if entry.state == "done" and not ledger.executed(out, name).is_file():
            entry.state, entry.reason = "waiting", "its executed copy has been deleted"
        if entry.state == "done":
            done[name] = harvest(ledger.executed(out, name))
    return Part(ledger, done)


def _contents(parts: list[Part]) -> Iterator[tuple[str, bytes]]:
    from lfsgg_core.suite.report.pages import cells_html  # nbconvert is slow to load

    for part in parts:
        for key in part.shown:
            yield from part.files(key).items()
        for name, found in part.notebooks.items():
            page = _render("page.html.j2", part=part, name=name, cells=cells_html(found.notebook))
            yield f"notebooks/{part.ledger.name}-{name}.html", page
    metrics = {part.ledger.name: part.to_json() for part in parts}
    yield "metrics.json", f"{json.dumps(metrics, indent=2)}\n".encode()
    papers = {title: exhibits_of(paper) for paper, title in PAPERS.items()}
    yield "index.html", _render("index.html.j2", parts=parts, papers=papers)


def _render(template: str, **values: Any) -> bytes:
    return _TEMPLATES.get_template(template).render(values).encode(errors="replace")


def _csv(tables: list[Table]) -> bytes:
    """All the parts in one table, in which each row says whose it is and on what data."""
    columns = list(dict.fromkeys(column for table in tables for column in table.columns))
    text = StringIO()
    writer = csv.DictWriter(text, ["origin", "data and protocol", "row", *columns])
    writer.writeheader()
    for table in tables:
        for cells in table.text_rows():
            names = ["origin", "data and protocol", "row", *table.columns]
            row = map(escape, [table.origin.lower(), table.about, *cells])
            writer.writerow(dict(zip(names, row, strict=True)))
    return text.getvalue().encode("utf-8-sig", errors="replace")  # the mark is for Excel
