"""Telling instance numbers from digits that belong to a class's name."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from lfsgg_core.graph import split_instance
from lfsgg_core.vocabulary import label_key

_TRAILING_NUMBER = re.compile(r"(.*?[^\W\d_])([ _.:-]{0,3}\(?)(\d{1,9})\)?")


class _Numbered(NamedTuple):
    stem: str
    separator: str
    number: int


def seemingly_numbered(names: Iterable[str]) -> dict[str, tuple[str, int]]:
    """The names, such as `man_2`, that look like instances, each with its class and number.

    `Boeing 747` is not among them, nor is any name that has its own `#`.
    """
    names = list(names)
    parsed = {name: found for name in names if (found := _parse(name))}
    bare = {label_key(split_instance(name)[0]) for name in names if name not in parsed}
    numbers: dict[str, set[int]] = defaultdict(set)
    for stem, _, number in parsed.values():
        numbers[label_key(stem)].add(number)
    firsts = {label_key(item.stem) for item in parsed.values() if item.number <= 1}

    def counts_instances(item: _Numbered) -> bool:
        stem = label_key(item.stem)
        if len(numbers[stem]) + (stem in bare) > 1:
            return item.separator == "_" or min(numbers[stem]) <= 2
        return item.number <= 1 and (item.separator == "_" or len(firsts) > 1)

    separators = {item.separator for item in parsed.values() if counts_instances(item)}
    return {
        name: (item.stem, item.number)
        for name, item in parsed.items()
        if counts_instances(item)
        or (item.separator in separators and (item.separator == "_" or item.number < 100))
    }


def _parse(name: str) -> _Numbered | None:
    found = _TRAILING_NUMBER.fullmatch(" ".join(name.split()))
    return _Numbered(found[1], found[2], int(found[3])) if found else None
