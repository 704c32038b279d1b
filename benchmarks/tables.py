"""Markdown tables, and the figures in their cells."""

from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Each row appears as soon as `rows` yields it. A short one is filled with empty cells."""
    _print_row(header)
    print("|---" * len(header) + "|")
    for row in rows:
        cells = list(row)
        _print_row(cells + [""] * (len(header) - len(cells)))


def duration(seconds: float) -> str:
    for unit, factor in (("s", 1), ("ms", 1e3)):
        if seconds * factor >= 1:
            return f"{figure(seconds * factor)} {unit}"
    return f"{figure(seconds * 1e6)} µs"


def megabytes(size: float) -> str:
    return f"{size:,.0f} MB"


def figure(value: float) -> str:
    """Such as 0.25, 3.14, 27.2 and 1,618."""
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def _print_row(cells: Iterable[object]) -> None:
    texts = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)
