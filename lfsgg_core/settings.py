"""The base of every typed group of settings, and `name=value` overrides of them."""

from collections.abc import Iterable, Iterator, Mapping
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
        settings, known = self, self.flat()
        for name, value in overrides.items():
            if name not in known:
                raise InputError.unknown("parameter", name, known)
            tree = msgspec.to_builtins(settings)
            *parents, leaf = name.split(".")
            branch = tree
            for parent in parents:
                branch = branch[parent]
            if isinstance(known[name], list | tuple) and isinstance(value, str):
                value = [
                    item.strip(" '\"") for item in value.strip("[]").split(",") if item.strip()
                ]
            branch[leaf] = value
            try:
                settings = msgspec.convert(tree, type(self), strict=False)
            except msgspec.ValidationError as error:
                cause = str(error).partition(" - at ")[0]
                raise InputError(f"parameter {name}={value!r}: {cause}") from None
        return settings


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
