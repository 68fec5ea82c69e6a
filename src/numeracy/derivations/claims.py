"""The numbers that a sentence asserts, each with the range of values that could have been written so."""

import re
from dataclasses import replace
from decimal import Context, Decimal
from typing import NamedTuple

from numeracy.modeling.text_numbers import Number, find_numbers
from numeracy.modeling.text_quantities import is_comparable, is_year, read_sentence

ARITHMETIC = Context(prec=60)

_DIGITS = re.compile(r"[-−–]?[.,]?\d(?:.*\d)?")
_CONTEXT = 32
# What names something instead of measuring it: `Table 3`, `GPT-2`, `P@5`, and the year of a citation.
_LABEL_BEFORE = re.compile(
    r"(?i:\b(?:tables?|tab\.|figures?|fig\.|sections?|sec\.|appendix|equations?|eq\.|rows?|columns?|footnote)\s*"
    r"(?:\d+(?:,| and| or) |[\d.]+)?)\Z"
    r"|(?:[A-Za-z](?<!\b[Mm]id)(?<!\b[Pp]re)(?<!\b[Pp]ost)[-@]|§ ?|\bFY|\bet al\.?,? ?\(? ?)\Z"
)
_HEDGE = re.compile(
    r"(?i)(?:\b(?:about|around|roughly|approximately|approx\.|some|close to|over|above|more than|at least|nearly|almost"
    r"|under|below|less than|fewer than|at most)\s+|[~≈∼>≥<≤]\s*)\Z"
)


class Claim(NamedTuple):
    number: Number
    low: Decimal
    high: Decimal
    digits: tuple[int, int] | None  # Where its sign and digits stand in the sentence. None for a number word.
    is_hedged: bool = False  # As in `about 40` or `under 45`.
    is_date: bool = False  # A year, or a day of the month.

    @property
    def is_percentage(self) -> bool:
        return self.number.unit == "%"

    @property
    def is_fraction(self) -> bool:
        return "/" in self.number.text

    @property
    def is_vague(self) -> bool:
        """Whether it has only one significant digit, which nearly any large table holds or yields somewhere."""
        return self.high > self.low and abs(self.high + self.low) < 20 * (self.high - self.low)

    @property
    def is_precise(self) -> bool:
        """Whether it has three significant digits or more."""
        return abs(self.high + self.low) >= 200 * (self.high - self.low)

    def counted_in(self, unit: Decimal) -> "Claim":
        """As a table in thousands or millions would give it."""
        value, low, high = (ARITHMETIC.divide(each, unit) for each in (self.number.value, self.low, self.high))
        return self._replace(number=replace(self.number, value=value), low=low, high=high)


def claims_in(sentence: str, locale: str) -> list[Claim]:
    claims = []
    for quantity in read_sentence(sentence, locale):
        number = Number(quantity.start, quantity.end, quantity.text, quantity.value, quantity.unit)
        before = sentence[max(number.start - _CONTEXT, 0) : number.start]
        # Alone, `one` is nearly always a pronoun.
        if (number.unit or not _LABEL_BEFORE.search(before)) and number.text.lower() != "one":
            is_date = quantity.kind == "day" or (not number.unit and is_year(number.text, 1000))
            claims.append(_claim(number, before, locale)._replace(is_date=is_date))
    return claims


def _claim(number: Number, before: str, locale: str) -> Claim:
    value, found = number.value, _DIGITS.search(number.text)
    digits = (number.start + found.start(), number.start + found.end()) if found else None
    if not is_comparable(value) or "/" in number.text:  # A fraction is not rounded.
        return Claim(number, value, value, digits)
    is_hedged = bool(_HEDGE.search(before))
    half = ARITHMETIC.divide(rounding_of(number, locale)[is_hedged], 2)
    return Claim(number, ARITHMETIC.subtract(value, half), ARITHMETIC.add(value, half), digits, is_hedged)


def multiplier_of(number: Number, locale: str) -> Decimal:
    """A million, for `$3.5 million`."""
    found = _DIGITS.search(number.text)
    written = next((each.value for each in find_numbers(found[0], locale=locale)), None) if found else None
    return ARITHMETIC.divide(number.value, written).copy_abs() if written else Decimal(1)


def rounding_of(number: Number, locale: str) -> tuple[Decimal, Decimal]:
    """The worth of its last written digit, and that of its last digit that is not a closing zero."""
    value, found = number.value, _DIGITS.search(number.text)
    written = next((each.value for each in find_numbers(found[0], locale=locale)), value) if found else value
    multiplier = ARITHMETIC.divide(value, written).copy_abs() if written else Decimal(1)
    is_scaled_whole = multiplier.normalize(ARITHMETIC).as_tuple().digits in ((1,), (1, 2))
    if not is_scaled_whole or (not found and value >= 1000):  # As in `2 and a half million`.
        written, multiplier = value.normalize(ARITHMETIC), Decimal(1)
    last_place = int(written.as_tuple().exponent)
    last_digit = int(written.normalize(ARITHMETIC).as_tuple().exponent) if last_place == 0 else last_place
    return multiplier.scaleb(last_place, ARITHMETIC), multiplier.scaleb(last_digit, ARITHMETIC)
