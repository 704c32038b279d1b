"""The one error that users are meant to see."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from os import PathLike

_LONGEST_RECORD = 200  # characters; a record is named by its id, which may be what is wrong


class InputError(ValueError):
    """Something is wrong with a user's file, option or graph; the message says what."""

    @classmethod
    def at(cls, file: str | PathLike[str], record: str, cause: object) -> "InputError":
        if len(record) > _LONGEST_RECORD:
            record = f"{record[:_LONGEST_RECORD]}..."
        return cls(f"{file}: {record}: {cause}")

    @classmethod
    def unknown(cls, kind: str, name: str, valid: Iterable[str]) -> "InputError":
        """A name that is not among `valid`, with the nearest one or, if few, all of them."""
        choices = list(valid)
        message = f"unknown {kind} {name!r}"
        if nearest := get_close_matches(name, choices, n=1):
            return cls(f"{message}; did you mean {nearest[0]!r}?")
        if 0 < len(choices) <= 20:
            return cls(f"{message}; choose from {', '.join(choices)}")
        return cls(message)


# Readers hand each bad record to one of these and go on, so a checker can list them all.
OnProblem = Callable[[InputError], None]


def refuse(problem: InputError) -> None:
    """The default `OnProblem`: stop at the first."""
    raise problem from None
