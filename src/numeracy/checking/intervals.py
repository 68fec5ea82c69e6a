"""The time that an amount is for, so that `$79 a year` is not a monthly price of $79."""

import re
from fractions import Fraction

_ADJECTIVES = {"daily": "day", "weekly": "week", "monthly": "month", "yearly": "year", "annual": "year"}
_IN_A_YEAR = {"day": 365, "week": 52, "month": 12, "year": 1}
_NOUN = r"(?P<noun>day|week|month|year)\b(?! (?:earlier|ago|before|later|prior|after|on))"
_ADJECTIVE = rf"(?P<adjective>{'|'.join(_ADJECTIVES)})(?:ly)?\b"
_AFTER_NUMBER = re.compile(
    rf"(?i)(?: (?!(?:in|for|over|of)\b)[\w-]+){{0,2}}?(?:(?: (?:a|per|each) |/){_NOUN}| {_ADJECTIVE})"
)
_IN_A_LABEL = re.compile(rf"(?i)(?:\bper |/){_NOUN}|\b{_ADJECTIVE}")


def per_after(tail: str) -> str:
    """Of the words that follow a number."""
    return _interval(_AFTER_NUMBER.match(tail))


def per_in(label: str) -> str:
    return _interval(_IN_A_LABEL.search(label))


def interval_ratio(own: str, other: str) -> Fraction:
    """What turns an amount for the other interval into one for this. It is 1 unless both are known."""
    if {own, other} == {"day", "week"}:
        return Fraction(7) if own == "week" else Fraction(1, 7)
    return Fraction(_IN_A_YEAR[other], _IN_A_YEAR[own]) if own and other else Fraction(1)


def _interval(found: re.Match[str] | None) -> str:
    if found is None:
        return ""
    return found["noun"].lower() if found["noun"] else _ADJECTIVES[found["adjective"].lower()]
