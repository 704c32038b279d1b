"""The base of every typed group of settings, and `name=value` overrides of them."""

from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from operator import getitem
from typing import Annotated, Any, Self

import msgspec

from lfsgg_core.errors import InputError

Count = Annotated[int, msgspec.Meta(ge=0)]
Positive = Annotated[int, msgspec.Meta(ge=1)]
NonNegative = Annotated[float, msgspec.Meta(ge=0)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    def flat(self) -> dict[str, Any]:
        """Every setting by its dotted name, such as `pix2sg.training.epochs`."""
        return dict(_leaves(msgspec.to_builtins(self)))

    def changed(self, overrides: Mapping[str, Any]) -> Self:
        """A copy with some dotted names set. Text is read as the setting's type asks."""
        tree, known = msgspec.to_builtins(self), self.flat()
        for name, value in overrides.items():
            if name not in known:
                # A name that lacks only its start is nearer than any that merely looks like it.
                longer = [full for full in known if full.endswith(f".{name}")]
                if longer:
                    choices = " or ".join(map(repr, longer))
                    raise InputError(f"unknown parameter {name!r}; did you mean {choices}?")
                raise InputError.unknown("parameter", name, known)
            *parents, leaf = name.split(".")
            if isinstance(known[name], list | tuple) and isinstance(value, str):
                items = (item.strip(" '\"") for item in value.strip("[]").split(","))
                value = [item for item in items if item]
            reduce(getitem, parents, tree)[leaf] = value
        try:
            return msgspec.convert(tree, type(self), strict=False)
        except msgspec.ValidationError as error:
            cause, _, place = str(error).partition(" - at `$.")
            blamed = [
                name for name in overrides if name.startswith(place.split("[")[0].rstrip("`"))
            ]
            given = ", ".join(f"{name}={overrides[name]!s:.100}" for name in blamed)
            raise InputError(f"parameter {given}: {cause}") from None


def parse_overrides(assignments: Iterable[str]) -> dict[str, str]:
    overrides = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"parameter {assignment!r} is not of the form name=value")
        overrides[name.strip()] = value.strip()
    return overrides


def _leaves(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
