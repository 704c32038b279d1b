"""A table of results, ours or published, as HTML and as plain rows."""

from dataclasses import dataclass
from html import escape
from itertools import groupby

# The classes that keep a notebook from reading `$` in a label as mathematics.
PLAIN_TEXT = "tex2jax_ignore mathjax_ignore"

# A float is a fraction, shown in percent, and a list is one fraction for each seed.
Cell = float | int | str | list[float]


@dataclass(frozen=True, repr=False)
class Table:
    """`rows` holds each row's cells by column. `PredCls/R@20` stands under a shared heading."""

    about: str  # the data and the protocol
    rows: dict[str, dict[str, Cell]]
    note: str = ""
    published: bool = False

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows.values() for column in row))

    @property
    def origin(self) -> str:
        return "Published" if self.published else "This run"

    def text_rows(self) -> list[list[str]]:
        return [
            [name, *(_text(row.get(column, "")) for column in self.columns)]
            for name, row in self.rows.items()
        ]

    def __repr__(self) -> str:
        lines = [["", *self.columns], *self.text_rows()]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        body = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return "\n".join([f"{self.origin}: {self.about}", *body, self.note]).strip()

    def _repr_html_(self) -> str:
        kinds = [self._kind(column) for column in self.columns]
        body = "".join(
            f"<tr>{_tag('th', name, 'left')}{''.join(map(_tag, ['td'] * len(kinds), cells, kinds))}"
            "</tr>"
            for name, *cells in self.text_rows()
        )
        note = f"<p><small>{escape(self.note)}</small></p>" * bool(self.note)
        return (
            f'<div class="lfsgg-table {"published" if self.published else "ours"} {PLAIN_TEXT}">'
            f"<p><strong>{self.origin}</strong> {escape(self.about)}</p>"
            f"<table><thead>{self._head(kinds)}</thead><tbody>{body}</tbody></table>{note}</div>"
        )

    def _kind(self, column: str) -> str:
        """Words are aligned left, and numbers right."""
        texts = (_text(row.get(column, "")) for row in self.rows.values())
        return "left" if any(text[:1].isalpha() for text in texts) else "right"

    def _head(self, kinds: list[str]) -> str:
        groups, _, names = zip(*(column.rpartition("/") for column in self.columns), strict=True)
        shared = "".join(
            f'<th colspan="{len(list(members))}" style="text-align:center">{escape(group)}</th>'
            for group, members in groupby(groups)
        )
        own = "".join(map(_tag, ["th"] * len(names), names, kinds))
        return f"<tr><td></td>{shared}</tr>" * any(groups) + f"<tr><td></td>{own}</tr>"


def _tag(tag: str, text: str, align: str) -> str:
    return f'<{tag} style="text-align:{align}">{escape(text)}</{tag}>'


def _text(cell: Cell) -> str:
    if isinstance(cell, list):
        mean = sum(cell) / len(cell)
        if len(cell) == 1:
            return _text(mean)
        deviation = (sum((value - mean) ** 2 for value in cell) / (len(cell) - 1)) ** 0.5
        return f"{_text(mean)} ± {_text(deviation)}"
    if isinstance(cell, float):
        return f"{100 * cell:.1f}"
    return f"{cell:,}" if isinstance(cell, int) else cell
