"""Evaluation: the result of `evaluate`, as JSON, as text and in a notebook."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from lfsgg_core.metrics.bootstrap import LEVEL
from lfsgg_core.metrics.figures import Figures

Table = list[list[str]]

_AT_K = re.compile(r"@(\d+)")
_COUNT_WORDS = {
    "skipped_images": "images skipped for having no true relation",
    "missing_predictions": "images with no prediction, scored as empty",
    "extra_predictions": "predictions ignored for having no scored scene",
    "respelt_ids": "predictions paired by another spelling of the id or photo",
    "unknown_label_relations": "predicted relations with a label that the truth lacks",
    "zero_shot_relations": "zero-shot true relations",
}


@dataclass(eq=False, repr=False, kw_only=True)
class Evaluation(Figures):
    """One protocol's figures for one split. `per_image` columns follow the order of `ids`."""

    protocol: str
    split: str | None
    ids: Sequence[str]
    settings: dict[str, Any]  # the protocol's options, defaults included

    @property
    def images(self) -> int:
        """How many scenes were scored."""
        return len(self.ids)

    def to_dict(self, *, per_image: bool = False) -> dict[str, Any]:
        """The JSON form, in plain Python values."""
        result = {
            "protocol": self.protocol,
            "images": self.images,
            "metrics": self.metrics,
            "intervals": self.intervals,
            "split": self.split,
            "settings": self.settings,
            "counts": self.counts,
            "notes": self.notes,
            "per_predicate": self.per_predicate,
        }
        if per_image:
            result["per_image"] = self._by_image()
        return result

    def to_json(self, *, per_image: bool = False) -> str:
        return json.dumps(self.to_dict(per_image=per_image), allow_nan=False)

    def to_text(self, *, per_predicate: bool = False, per_image: bool = False) -> str:
        tables = self._metric_tables()
        if per_predicate:
            tables.append(_table("predicate", self.per_predicate))
        if per_image:
            tables.append(_table("image", self._by_image()))
        return "\n\n".join([self._title(), *map(_as_text, tables), "\n".join(self._remarks())])

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        tables = "".join(map(_as_html, self._metric_tables()))
        remarks = "".join(f"<li>{escape(remark)}</li>" for remark in self._remarks())
        predicates = _as_html(_table("predicate", self.per_predicate))
        return (
            f"<div><p><strong>{escape(self._title())}</strong></p>{tables}<ul>{remarks}</ul>"
            f"<details><summary>By predicate</summary>{predicates}</details></div>"
        )

    def _title(self) -> str:
        split = f", split {self.split}" if self.split else ""
        return f"Protocol {self.protocol}{split}, {self.images:,} image{'s' * (self.images != 1)}"

    def _remarks(self) -> list[str]:
        counts = [
            f"{_COUNT_WORDS.get(name, name.replace('_', ' ')).capitalize()}: {count:,}."
            for name, count in self.counts.items()
            if count
        ]
        brackets = f", with {LEVEL:.0%} bootstrap intervals over images" * bool(self.intervals)
        return [f"Figures are percentages{brackets}.", *self.notes, *counts]

    def _metric_tables(self) -> list[Table]:
        """One table with a column for each K, and one of the figures that have no K."""
        at_k: dict[str, dict[str, str]] = {}
        others: dict[str, dict[str, str]] = {}
        for key, value in self.metrics.items():
            cell = _cell(value)
            if key in self.intervals:
                cell += f" [{', '.join(map(_cell, self.intervals[key]))}]"
            if k := _AT_K.search(key):
                at_k.setdefault(_AT_K.sub("@K", key), {})[f"K = {k[1]}"] = cell
            else:
                others[key] = {"value": cell}
        return [_table("", rows) for rows in (at_k, others) if rows]

    def _by_image(self) -> dict[str, dict[str, float]]:
        columns = {name: column.tolist() for name, column in self.per_image.items()}
        return {
            scene_id: {name: column[row] for name, column in columns.items()}
            for row, scene_id in enumerate(self.ids)
        }


def _cell(value: float | str) -> str:
    return f"{100 * value:.1f}" if isinstance(value, float) else str(value)


def _table(corner: str, rows: dict[str, dict[str, Any]]) -> Table:
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    body = [[name, *(_cell(row.get(key, "")) for key in columns)] for name, row in rows.items()]
    return [[corner, *columns], *body]


def _as_text(table: Table) -> str:
    # A control character in a user's label would otherwise reach the terminal.
    table = [[name if name.isprintable() else repr(name), *cells] for name, *cells in table]
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return "\n".join(
        "   ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table
    )


def _as_html(table: Table) -> str:
    def row(tag: str, cells: list[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(row("td", cells) for cells in table[1:])
    # The class keeps a notebook from reading `$` in a label as mathematics.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        f"<thead>{row('th', table[0])}</thead><tbody>{body}</tbody></table>"
    )
