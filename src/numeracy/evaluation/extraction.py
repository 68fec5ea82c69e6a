"""Finds the number that a reply gives as its answer, after whatever reasoning and with whatever decoration."""

import re
from collections.abc import Collection
from decimal import Decimal
from fractions import Fraction

from numeracy.evaluation.metrics import numbers_in, within_limits
from numeracy.modeling.expressions import DECIMALS, exact, rounded
from numeracy.modeling.number_parser import Number

_THOUGHTS = re.compile(r"(?s)\A.*</think>|<think>.*\Z")
_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
# Markdown, LaTeX, and the power of a unit such as `cm^2`.
_DECORATION = re.compile(r"\*\*|\\(?=[$%])|\\[,!;()\[\]]|\\(?:text|mathrm|textbf)\b|(?<=[a-z])\}?\^\{?\d\}?")
_MARKER = re.compile(
    r"(?i)\\boxed|####|<answer>|\b(?:answer|result)\b(?: to [^.:\n]{1,40}?)?(?: is\b| would be\b| ?[:=])"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_EQUALS = re.compile(r"[=≈]|\\approx|\bequals\b")
# The number of a step or of an item in a list.
_NUMBERING = re.compile(r"(?im)^\W*step \d+\b|^ *\d{1,2}[.)] +(?=[A-Z])")


def extract_answer(reply: str, locale: str = "en", given: Collection[Decimal] = ()) -> Decimal | None:
    """What follows the last marker such as `Answer:`, or else the result in the last sentence with a number.

    `given` holds the problem's own numbers, which a closing sentence often repeats.
    """
    text = _FRACTION.sub(r"\1/\2", _THOUGHTS.sub("", reply)).replace("{,}", ",")
    text = _NUMBERING.sub("", _DECORATION.sub("", text))
    for marker in reversed(list(_MARKER.finditer(text))):
        sentence = _SENTENCE_END.split(text[marker.end() :].lstrip(": \n"), maxsplit=1)[0]
        if numbers := _results(sentence, locale)[0]:
            return within_limits(numbers[0].value)
    found = [each for sentence in _SENTENCE_END.split(text) if (each := _results(sentence, locale))[0]]
    # Words count only where there are no digits, since `one` is mostly a pronoun.
    found = [each for each in found if _has_digits(each[0][0])] or found
    if not found:
        return None
    numbers, is_equation = found[-1]
    new = [number for number in numbers if number.value not in given] or numbers
    return within_limits((numbers[0] if is_equation else new[-1]).value)


def _results(sentence: str, locale: str) -> tuple[list[Number], bool]:
    """Its numbers, and whether they are only those after its last equals sign."""
    *earlier, last = _EQUALS.split(sentence)
    numbers = numbers_in(last.replace("{", " ").replace("}", " "), locale)
    return [number for number in numbers if _has_digits(number)] or numbers, bool(earlier)


def _has_digits(number: Number) -> bool:
    return any(map(str.isnumeric, number.text))


def is_right(value: Decimal | None, truth: Fraction) -> bool:
    """To two decimals, or to two digits of a smaller truth. So a tie may go either way, and more decimals are fine."""
    places = max(DECIMALS, -int(rounded(truth).as_tuple().exponent))
    return value is not None and abs(exact(value) - truth) <= Fraction(1, 2 * 10**places)
