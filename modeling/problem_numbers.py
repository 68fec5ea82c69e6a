"""Finds the numbers that a calculation can use, in prose and in tables. Imports without torch."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import Literal, NamedTuple

from .errors import NumeracyError
from .limits import LARGEST_EXPONENT, MOST_DIGITS
from .linear_tables import Table, find_table
from .number_literals import to_decimal
from .number_parser import Number, find_numbers
from .sentences import question_index, sentence_spans
from .table_headers import YEAR, has_label_column, header_rows

_YEAR = re.compile(r"(?:1[5-9]|20)\d\d")
_BEFORE_YEAR = re.compile(
    r"(?i)\b(?:(?P<surely>in|fy|since|until|during|year|fiscal|q[1-4]"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:[a-z]*ber|uary|ruary|ch|il|e|y|ust)?\.?(?: \d\d?)?,?)"
    r"|from|to|between|and|of|by|for|than|over|with|vs\.?|versus) ?\Z"
)
# `by 2000 grams`, but not `by 2000 was`.
_COUNTS_SOMETHING = re.compile(r" (?!(?:was|is|has|as|its|his|this|versus|vs)\b)(?:[a-z]+s|people|feet|k[gm]|m[gl]?)\b")
_DOZEN = re.compile(r"(?i)[ -]?dozen\b")
_PARTS = {"third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "seven": 7, "nine": 9}
# The general parser wants `of` after such a fraction. `Three quarters.` may be coins, and `a third game` is none.
_SPOKEN_FRACTION = re.compile(
    rf"(?i)\b({'|'.join(_COUNTS)}) ({'|'.join(_PARTS)})s?"
    r"(?= (?:is|are|was|were|as|has|have|had|the|more|less|off|cups?)\b|(?<!quarter)(?<!quarters)[,.?])"
)
_DIVISION = re.compile(r"(\d+)/(\d+)")
_SCALE = re.compile(r"(?i) ?(thousand|million|billion|trillion)\b")
_IN_BRACKETS = re.compile(r"([$€£]?) ?\(\s*(.+?)\s*\) ?(%?)")


@dataclass(frozen=True)
class Operand:
    """A number of the question or the context, and where it stands."""

    value: Decimal
    text: str
    unit: str | None
    source: str
    """`question`, `context`, `table` or `caption`."""
    start: int
    """With `end`, its characters in that text, or in its cell."""
    end: int
    row: int | None = None
    """In a table, whose header is row 0."""
    column: int | None = None

    @property
    def is_fraction(self) -> bool:
        """Whether it is written as a part of a whole, like `3/4` or `two-thirds`."""
        return 0 < self.value < 1 and not re.search(r"[.,^]|\d[eE]|point", self.text)


class Mention(NamedTuple):
    start: int  # In its line.
    end: int
    operand: Operand
    year: Literal["no", "maybe", "surely"] = "no"
    is_usable: bool = True  # A number in a heading only names something.


class Line(NamedTuple):
    """A sentence, or a table's row with its headings: the unit by which a long context is shortened."""

    text: str
    mentions: list[Mention]


class Problem(NamedTuple):
    context: list[Line]
    question: list[Line]

    @property
    def years(self) -> list[Decimal]:
        """In order. The `2000` of `from 2000` is one only if another is near it."""
        mentions = [each for line in self.context + self.question for each in line.mentions if each.year != "no"]
        values = {each.operand.value for each in mentions}
        sure = {each.operand.value for each in mentions if each.year == "surely"}
        return sorted(sure | {value for value in values if any(0 < abs(value - other) <= 30 for other in values)})

    @property
    def operands(self) -> list[Operand]:
        return [each.operand for line in self.context + self.question for each in line.mentions if each.is_usable]


def read_problem(question: str, context: str | Table, locale: str) -> Problem:
    """Where one text holds the whole problem, one of its sentences is what is asked."""
    table = context if isinstance(context, Table) else find_table(context)
    if table is None:
        told = _prose(str(context), "context", locale)
    else:
        told = [*_prose(table.caption, "caption", locale), *_rows(table.rows, locale)]
    asked = _prose(question, "question", locale)
    if told and asked:
        return Problem(told, asked)
    lines = told + asked
    last = question_index([line.text for line in lines])
    return Problem([line for index, line in enumerate(lines) if index != last], lines[last : last + 1])


def _prose(text: str, source: str, locale: str) -> list[Line]:
    lines = []
    for start, end in sentence_spans(text):
        sentence, mentions = text[start:end], []
        for number in _numbers(sentence, locale):
            operand = Operand(number.value, number.text, number.unit, source, start + number.start, start + number.end)
            mentions.append(Mention(number.start, number.end, operand, _as_year(number, sentence)))
        lines.append(Line(sentence, mentions))
    return lines


def _numbers(text: str, locale: str) -> Iterator[Number]:
    """`Half` and `dozen` stay words, like `twice`, for which the calculator has constants."""
    fractions = [
        Number(*found.span(), found[0], to_decimal(Fraction(_COUNTS[found[1].lower()], _PARTS[found[2].lower()])))
        for found in _SPOKEN_FRACTION.finditer(text)
    ]
    rest = re.sub(r"\bFY(?=\d{4}\b)", "  ", _SPOKEN_FRACTION.sub(lambda found: " " * len(found[0]), text))
    numbers = sorted([*fractions, *find_numbers(rest, locale=locale)], key=lambda number: number.start)
    for number, following in zip(numbers, [*numbers[1:], None], strict=False):
        if abs(number.value.adjusted()) > LARGEST_EXPONENT or len(number.value.as_tuple().digits) > MOST_DIGITS:
            raise NumeracyError(
                f"The number {number.text[:20]!r} is too long to calculate with. "
                f"The limits are {MOST_DIGITS} digits, and 1e{LARGEST_EXPONENT} either way."
            )
        if dozen := _DOZEN.search(number.text):
            counts = find_numbers(number.text[: dozen.start()], locale=locale)
            yield from (replace(each, start=each.start + number.start, end=each.end + number.start) for each in counts)
        elif number.value >= 1 and (sides := _DIVISION.fullmatch(number.text)):  # `144/12` is a sum to be done.
            for side in (1, 2):
                start, end = (number.start + place for place in sides.span(side))
                yield Number(start, end, sides[side], Decimal(sides[side]))
        elif number.text.lower() != "half":
            yield _in_scale_of(following, number, text, locale)


def _in_scale_of(following: Number | None, number: Number, text: str, locale: str) -> Number:
    """The 2 of `2 to 3 million` is two million."""
    scale = following and _SCALE.search(following.text)
    if not (following and scale) or any(map(str.isalpha, number.text)):
        return number
    joint = text[number.end : following.start].strip()
    is_range = joint in ("to", "-", "–", "or") or (joint == "and" and text[: number.start].endswith("etween "))
    written = find_numbers(following.text[: scale.start()], locale=locale)
    if is_range and written and written[0].value / 10 < number.value < written[0].value * 10:
        return replace(number, value=number.value * (following.value // written[0].value))
    return number


def _as_year(number: Number, text: str) -> Literal["no", "maybe", "surely"]:
    if not _YEAR.fullmatch(number.text):
        return "no"
    cue = _BEFORE_YEAR.search(text, max(number.start - 16, 0), number.start)
    if cue and cue["surely"]:
        return "surely"
    return "maybe" if number.start == 0 or (cue and not _COUNTS_SOMETHING.match(text, number.end)) else "no"


def _cell(text: str, row: int, column: int, locale: str) -> list[Operand]:
    try:
        numbers = [as_accountants_negative(each, text) for each in _numbers(text, locale)]
    except NumeracyError:  # A code such as `12e45` is no reason to refuse the other cells.
        return []
    return [Operand(each.value, each.text, each.unit, "table", each.start, each.end, row, column) for each in numbers]


def as_accountants_negative(number: Number, cell: str) -> Number:
    """The whole cell if it is this number in brackets or before a minus, as in `$(1,200)` or `12-`. Else the number."""
    unit = number.unit
    if (bracketed := _IN_BRACKETS.fullmatch(cell)) and bracketed[2] == number.text:
        unit = unit or bracketed[1] or bracketed[3] or None
    elif cell != f"{number.text}-" or _YEAR.fullmatch(number.text):  # `1990-` is an open range.
        return number
    return replace(number, start=0, end=len(cell), text=cell, value=number.value.copy_abs().copy_negate(), unit=unit)


def _rows(rows: Sequence[Sequence[str]], locale: str) -> list[Line]:
    """Each cell comes with its column's heading, since counting columns is hard for a small encoder."""
    texts = [[cell.strip() for cell in row] for row in rows]
    body = header_rows(texts)
    has_labels = has_label_column(texts[body:])

    def piece(row: int, column: int, *, is_usable: bool, holds_years: bool) -> Line:
        text = texts[row][column] if column < len(texts[row]) else ""
        return Line(
            text,
            [
                Mention(
                    each.start,
                    each.end,
                    each,
                    "surely" if holds_years and YEAR.fullmatch(each.text) else "no",
                    is_usable,
                )
                for each in _cell(text, row, column, locale)
            ],
        )

    headings = [
        [piece(row, column, is_usable=False, holds_years=True) for row in range(body)]
        for column in range(max(map(len, texts), default=0))
    ]
    lines = []
    for row in range(body, len(texts)):
        pieces: list[Line] = []
        for column in (column for column, text in enumerate(texts[row]) if text):
            is_label = column == 0 and has_labels
            holds_years = is_label or any(re.search(r"(?i)\byear\b", each.text) for each in headings[column])
            # A label's heading is told once, with the first row.
            pieces += headings[column] if not is_label or row == body else []
            pieces += [
                piece(row, column, is_usable=not is_label, holds_years=holds_years),
                Line(":" if is_label else ",", []),
            ]
        if pieces:
            lines.append(joined([*pieces[:-1], Line(".", [])]))
    return lines


def joined(lines: Sequence[Line]) -> Line:
    mentions, offset = [], 0
    for line in lines:
        mentions += [each._replace(start=each.start + offset, end=each.end + offset) for each in line.mentions]
        offset += len(line.text) + 1
    return Line(" ".join(line.text for line in lines), mentions)
