"""The error for bad input, and the checks that many readers share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class NumeracyError(ValueError):
    """Bad input. The message is one line that names the cause and the fix."""


def suggest(name: str, choices: Iterable[str]) -> str:
    """The sentence that follows "unknown name": the nearest choice, or else all of them."""
    known = list(choices)
    if nearest := get_close_matches(name, known, n=1, cutoff=0.7):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {', '.join(known)}."


def first_few(names: Sequence[str], most: int = 10) -> str:
    """A list that is short enough for a message."""
    return ", ".join(names[:most]) + ", ..." * (len(names) > most)


def check_format_version(found: object, supported: int, what: str) -> None:
    """Refuse a file from a later release, whose meaning we could only guess."""
    if not isinstance(found, int) or found < 1:
        raise NumeracyError(f"{what} has the invalid format version {found!r}. Expected {supported}.")
    if found > supported:
        raise NumeracyError(
            f"{what} has format version {found}, and this release reads up to {supported}. Upgrade numeracy."
        )
