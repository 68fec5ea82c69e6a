"""Finds the numbers in a text, with their signs, multipliers and units. Imports without torch.

Every pattern here is either anchored at a known position or bounded in length, so time is linear.
"""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

from .text_currencies import SPACE, Currency, currency_after, currency_before
from .text_literals import (
    EXACT,
    LATEX_FRACTION,
    VULGAR_FRACTIONS,
    Reading,
    read_literal,
    separators_for,
    to_decimal,
    with_ascii_digits,
)
from .text_multipliers import EMPHASIS, MULTIPLIER_WORDS, is_range, scaled_by, shares_multiplier, with_multipliers
from .text_number_words import FIRST_WORD, WORDS, read_added_fraction, read_number_words


@dataclass(frozen=True)
class Number:
    """A number found in a text. `text` is the source from `start` to `end`, with its sign and unit."""

    start: int
    end: int
    text: str
    value: Decimal
    unit: str | None = None
    """`%`, or a currency's symbol or code."""

    def to_dict(self) -> dict[str, int | str | None]:
        """As JSON data. The value is a string, so that it stays exact."""
        return {"start": self.start, "end": self.end, "text": self.text, "value": str(self.value), "unit": self.unit}


WORDS_IN_NUMBERS = {*WORDS, *MULTIPLIER_WORDS, "e", "x"}

# Links, their escapes, character references and colours hold no numbers.
_CODE = (
    r"(?:://|www\.|\.(?:com|org|net|edu|gov|io)/)[^\s<>\"'|,;)\]]*"
    r"|%(?<=[A-Za-z/=]%)\d[\dA-F][\w%]*"
    r"|#(?:(?<=&#)x?\w{2,6};|(?i:[\da-f]{6}(?:[\da-f]{2})?|(?=\d*[a-f])[\da-f]{3}|000|333|666|999)\b)"
)
_CANDIDATE = re.compile(rf"[.,]?\d|[{VULGAR_FRACTIONS}]|{LATEX_FRACTION}|(?P<word>{FIRST_WORD})|(?P<code>{_CODE})")
# Digits glued to a letter are part of a name (`F1`, `v1.2`, `m^2`), except in `3x4`, `5ft10` and `_5_`.
_IN_NAME = re.compile(
    r"(?:(?<=[A-Za-z])(?<!\d[xXT])(?<!\dft)|(?<=[^\W_]_|[A-Za-z]\^))\d\w*(?:[.,'’\u00a0\u2009\u202f]\d\w*| 0\d\d\b)*"
    r"|(?:401k|24/7)\b"
)

# A dash is a sign only where a value can begin, which rules out scores, ranges, dates and names.
_SIGN = re.compile(r"(?<![^\s(\[{=<>~≈≤≥:;,*×÷+^|_`\\\"'“‘])(?<!\d['\"])(?<![\w%][\\`])[-−–‐‑－﹣+]")
_SIGN_WORD = re.compile(r"(?i)(?:\b(?P<before>\w+)\s)?\b(?P<word>minus|negative)\s\Z")
# `Minus` is a sign in `it reached minus five`, but an operator in `305 minus 17` and in `the price minus 17`.
_BEFORE_MINUS = re.compile(
    r"(?i)is|are|was|were|be|been|to|of|at|by|from|and|or|than|about|around|below|above|near|nearly|between|as|a|only"
    r"|equals?|hits?|gets?|gives?|reach(?:es|ing)?|times|plus|minus|\w\w+ed"
)
_NOT_A_SIGN = re.compile(r"(?i)(?:plus or minus|(?:test(?:s|ed)?|false|true) negative|[\d)%]\s*minus)\s\Z")

_UNIT_WORDS = {"percent": "%", "pct": "%", "dollar": "$", "dollars": "$", "euro": "€", "euros": "€"}
_UNIT = re.compile(rf"{EMPHASIS}{SPACE}?(?P<unit>\\?%|(?ai:per cent|{'|'.join(_UNIT_WORDS)})\b)")
_ABBREVIATION = re.compile(rf"{SPACE}?(?ai:[kmbt]|mm|[mb]il|tn)\b")
_ABBREVIATED = ("Tsd.", "Mio.", "Mrd.", "Bio.", "tys.", "тыс.")
_ENDS_HERE = re.compile(r"[.,;:)?]|\Z")
_YEAR = re.compile(r"(?:1[5-9]|20)\d\d")
_BEFORE_AN_AMOUNT = re.compile(r"\b(?:is|are|was|were|of|to|from) \(\Z")
_IN_BRACKETS = re.compile(r"\s*(\(\s*([^()]{1,60}?)\s*\))\s*")


def find_numbers(text: str, *, locale: str = "en") -> list[Number]:
    """The numbers in `text`, in order. `12%` has the value 12, and `$3.2m` has the value 3200000.

    `locale` chooses the decimal and thousands separators. Number words are English in every locale.
    """
    if not isinstance(text, str):
        raise TypeError(f"find_numbers takes a string, not {type(text).__name__}.")
    separators = separators_for(locale)
    plain = with_ascii_digits(text, separators)
    numbers = _Scanner(plain, locale).scan()
    return numbers if plain == text else [replace(each, text=text[each.start : each.end]) for each in numbers]


def parse_number(text: str, *, locale: str = "en") -> Decimal | None:
    """The value of a text that is one number and nothing else, apart from a closing full stop."""
    bare = text.strip().removesuffix(".")
    numbers = find_numbers(bare, locale=locale)
    return numbers[0].value if numbers and numbers[0].text == bare else None


class _Scanner:
    def __init__(self, text: str, locale: str) -> None:
        self._text, self._locale, self._separators = text, locale, separators_for(locale)
        self._numbers: list[Number] = []
        self._free_from = 0  # Where the last number ends.
        self._unscaled: Number | None = None  # The last number, if it may take the next one's multiplier.

    def scan(self) -> list[Number]:
        position = 0
        while candidate := _CANDIDATE.search(self._text, position):
            if candidate.lastgroup == "code":
                position = candidate.end()
            elif candidate.lastgroup == "word":
                position = self._read_words(candidate.start())
            else:
                position = self._read_digits(candidate.start())
        return self._numbers

    def _read_words(self, start: int) -> int:
        """Add the number that starts here, if there is one, and return where to go on."""
        reading = read_number_words(self._text, start)
        if reading.value is None:
            return reading.end
        sign = self._sign_word(start)
        return self._add(*self._completed(start if sign is None else sign, reading, None, is_negative=sign is not None))

    def _read_digits(self, start: int) -> int:
        text = self._text
        currency = currency_before(text, self._free_from, start) if start else None
        if not currency and (name := _IN_NAME.match(text, start)):
            return name.end()
        value, end, _ = reading = read_literal(text, start, self._separators)
        if value is None:
            return end
        if end - start < 4 and text.startswith(" and ", end) and (part := read_added_fraction(text, end)):
            reading = Reading(EXACT.add(value, to_decimal(part[0])), part[1])
        if text.startswith(")", end) and (bracketed := self._in_brackets(start, reading, currency)):
            return self._add(*bracketed)
        if currency and currency.inner == "(":  # As in `USD (5 items)`.
            currency = None
        first = currency.start if currency else start
        sign = self._sign(first)
        is_negative = text[sign] != "+" if sign is not None else bool(currency and currency.inner in ("-", "−"))
        number, multiplier = self._completed(
            first if sign is None else sign, reading, currency, is_negative=is_negative
        )
        return self._add(self._with_brackets(number), multiplier)

    def _with_brackets(self, number: Number) -> Number:
        """Brackets around a whole text, or in `the loss was ($1,200)`, are a minus. Elsewhere they add a remark."""
        text, (start, end) = self._text, (number.start - 1, number.end + 1)
        if not self._numbers and (whole := _IN_BRACKETS.fullmatch(text)) and whole[2] == number.text:
            start, end = whole.span(1)
        elif (
            not text.startswith(")", number.end)
            or number.text.isdigit()  # As in `the steps are (1) ...`.
            or not _BEFORE_AN_AMOUNT.search(text, max(start - 6, 0), number.start)
        ):
            return number
        if number.value <= 0 or _YEAR.fullmatch(number.text) or number.text[0] == "+":
            return number
        return Number(start, end, text[start:end], number.value.copy_negate(), number.unit)

    def _in_brackets(self, start: int, reading: Reading, currency: Currency | None) -> tuple[Number, int] | None:
        """A unit or a multiplier outside the brackets shows an accountant's minus: `$(1.2) million`, `(4.5)%`."""
        if start <= self._free_from or self._text[start - 1] != "(":
            return None
        if self._numbers and start - self._free_from <= 2 and self._numbers[-1].value == reading.value:
            return None  # A contract's `two (2) million`.
        end = reading.end + 1
        first = currency.start if currency else start - 1
        number, multiplier = self._completed(first, Reading(reading.value, end), currency, is_negative=True)
        is_marked = currency or multiplier > 1 or (number.unit and len(self._text[end : number.end].strip()) == 1)
        return (number, multiplier) if is_marked else None

    def _sign(self, start: int) -> int | None:
        """Where the sign before `start` begins."""
        text, free_from = self._text, self._free_from
        start -= text[start - 1 : start + 1] == "\\$"  # Markdown and LaTeX escape a dollar sign.
        if start <= free_from:
            return None
        if text[start - 1] == ";" and text.endswith("&minus;", free_from, start):
            return start - len("&minus;")
        if not _SIGN.match(text, start - 1):
            return self._sign_word(start)
        # An en dash right after another number makes a range, even with a space before it: `5% –10%`.
        return None if free_from and text[free_from:start] in (" –", "\u00a0–") else start - 1

    def _sign_word(self, start: int) -> int | None:
        text, earliest = self._text, max(start - 30, 0)
        if text[max(start - 4, 0) : start - 1].lower() not in ("nus", "ive"):
            return None
        found = _SIGN_WORD.search(text, earliest, start)
        if found is None or _NOT_A_SIGN.search(text, earliest, start):
            return None
        follows_a_noun = found["before"] and not _BEFORE_MINUS.fullmatch(found["before"])
        return None if follows_a_noun and found["word"].lower() == "minus" else found.start("word")

    def _completed(
        self, start: int, reading: Reading, currency: Currency | None, *, is_negative: bool
    ) -> tuple[Number, int]:
        """The number with its multipliers and its unit, and the multiplier."""
        text, digits_end = self._text, reading.end
        unit, scale = (currency.unit, currency.scale) if currency else (None, 1)
        if not _ENDS_HERE.match(text, digits_end):
            reading = with_multipliers(text, reading, unit or self._nearby_currency(start, digits_end), self._locale)
            if unit is None:
                reading, unit, scale = self._with_unit(start, reading)
        value, end, multiplier = reading
        assert value is not None
        if scale > 1 and multiplier == 1:
            value, multiplier = scaled_by(value, scale), scale
        if end > digits_end and ("*" in (span := text[start:end]) or "_" in span):
            start, end = _with_emphasis(text, start, end, self._free_from)
        value = _plain(value.copy_negate() if is_negative and value else value)
        return Number(start, end, text[start:end], value, unit), multiplier

    def _with_unit(self, start: int, reading: Reading) -> tuple[Reading, str | None, int]:
        """The reading up to the end of the unit that follows it, the unit, and the scale that is a part of that."""
        text, (value, end, multiplier) = self._text, reading
        unit_start = end + (multiplier > 1 and text.endswith(_ABBREVIATED, 0, end + 1))
        if found := _UNIT.match(text, unit_start):
            return Reading(value, found.end(), multiplier), _UNIT_WORDS.get(found["unit"].lower(), "%"), 1
        after = currency_after(text, unit_start)
        if after is None:
            return reading, None, 1
        with_unit = Reading(value, after.end, multiplier)
        scaled = with_multipliers(text, with_unit, None, self._locale) if multiplier == 1 else with_unit
        if (after.scale > 1 or scaled != with_unit) and _YEAR.fullmatch(text, start, end):
            return reading, None, 1  # A column's heading, such as `2019 €m`.
        return scaled, after.unit, after.scale

    def _nearby_currency(self, start: int, end: int) -> str | None:
        """What shows that the `m` of `4m EUR` or `$5-10m` is a million."""
        text, first = self._text, self._unscaled
        if not (abbreviation := _ABBREVIATION.match(text, end)):
            return None
        if after := currency_after(text, abbreviation.end()):
            return after.unit
        return first.unit if first and first.unit and is_range(text, first.start, first.end, start) else None

    def _add(self, number: Number, multiplier: int) -> int:
        first = self._unscaled
        if (
            first
            and multiplier > 1
            and is_range(self._text, first.start, first.end, number.start)
            and not _YEAR.fullmatch(first.text)
            and shares_multiplier(self._text, first.start, first.value, number.value, multiplier)
        ):
            self._numbers[-1] = replace(first, value=_plain(scaled_by(first.value, multiplier)))
        self._numbers.append(number)
        self._unscaled = number if multiplier == 1 and number.unit != "%" else None
        self._free_from = number.end
        return number.end


def _with_emphasis(text: str, start: int, end: int, free_from: int) -> tuple[int, int]:
    """`**41** million` is one span, so that no Markdown mark is left without its partner."""
    marks = re.findall(r"\*+|(?<!\d)_+|_+(?!\d)", text[start:end])
    if marks and text.endswith(marks[0], free_from, start):
        start -= len(marks.pop(0))
    if len(marks) % 2 and text.startswith(marks[-1], end):
        end += len(marks[-1])
    return start, end


def _plain(value: Decimal) -> Decimal:
    """3200000 rather than 3.2E+6, unless that would spell out an absurd number of zeros."""
    return Decimal(format(value, "f")) if "E" in str(value) and 0 <= value.adjusted() < 30 else value
