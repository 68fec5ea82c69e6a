"""Finds the numbers that a calculation can use, in prose and in tables. Imports without torch."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

from .errors import NumeracyError
from .linear_tables import Table, parse_markdown_table, parse_table
from .number_parser import Number, find_numbers
from .sentences import sentence_spans
from .token_numbers import LARGEST_EXPONENT

_MOST_DIGITS = 60
_YEAR = re.compile(r"(?:1[5-9]|20)\d\d")
_BEFORE_YEAR = re.compile(
    r"(?i)\b(?:(?P<surely>in|since|until|during|year|fiscal|q[1-4]"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:[a-z]*ber|uary|ruary|ch|il|e|y|ust)?\.?(?: \d\d?)?,?)"
    r"|from|to|between|and|of|by|for|than|over|with|vs\.?|versus) \Z"
)
# `by 2000 grams`, but not `by 2000 was`.
_COUNTS_SOMETHING = re.compile(r" (?!(?:was|is|has|as|its|his|this|versus|vs)\b)(?:[a-z]+s|people|feet|k[gm]|m[gl]?)\b")
_DOZEN = re.compile(r"(?i)[ -]?dozen\b")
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


class Mention(NamedTuple):
    start: int  # In its line.
    end: int
    operand: Operand
    is_year: bool = False
    is_usable: bool = True  # A number in a heading only names something.


class Line(NamedTuple):
    """A sentence, or a table's row with its headings: the unit by which a long context is shortened."""

    text: str
    mentions: list[Mention]


class Problem(NamedTuple):
    context: list[Line]
    question: list[Line]

    @property
    def operands(self) -> list[Operand]:
        return [each.operand for line in self.context + self.question for each in line.mentions if each.is_usable]


def read_problem(question: str, context: str | Table, locale: str) -> Problem:
    """Where one text holds the whole problem, its last sentence is taken for the question."""
    table = context if isinstance(context, Table) else parse_table(context) or parse_markdown_table(context)
    if table is None:
        told = _prose(str(context), "context", locale)
    else:
        told = [*_prose(table.caption, "caption", locale), *_rows(table.rows, locale)]
    asked = _prose(question, "question", locale)
    if told and asked:
        return Problem(told, asked)
    return Problem((told + asked)[:-1], (told + asked)[-1:])


def _prose(text: str, source: str, locale: str) -> list[Line]:
    lines = []
    for start, end in sentence_spans(text):
        sentence, mentions = text[start:end], []
        for number in _numbers(sentence, locale):
            operand = Operand(number.value, number.text, number.unit, source, start + number.start, start + number.end)
            mentions.append(Mention(number.start, number.end, operand, _is_year(number, sentence)))
        lines.append(Line(sentence, mentions))
    return lines


def _numbers(text: str, locale: str) -> Iterator[Number]:
    """`Half` and `dozen` stay words, like `twice`, for which the calculator has constants."""
    for number in find_numbers(text, locale=locale):
        if abs(number.value.adjusted()) > LARGEST_EXPONENT or len(number.value.as_tuple().digits) > _MOST_DIGITS:
            raise NumeracyError(
                f"The number {number.text[:20]!r} is too long to calculate with. "
                f"The limits are {_MOST_DIGITS} digits, and 1e{LARGEST_EXPONENT} either way."
            )
        if dozen := _DOZEN.search(number.text):
            counts = find_numbers(number.text[: dozen.start()], locale=locale)
            yield from (replace(each, start=each.start + number.start, end=each.end + number.start) for each in counts)
        elif number.text.lower() != "half":
            yield number


def _is_year(number: Number, text: str) -> bool:
    cue = _YEAR.fullmatch(number.text) and _BEFORE_YEAR.search(text, max(number.start - 16, 0), number.start)
    return bool(cue and (cue["surely"] or not _COUNTS_SOMETHING.match(text, number.end)))


def _cell(text: str, row: int, column: int, locale: str) -> list[Operand]:
    found = [
        Operand(each.value, each.text, each.unit, "table", each.start, each.end, row, column)
        for each in _numbers(text, locale)
    ]
    # An accountant's negative.
    if len(found) == 1 and (bracketed := _IN_BRACKETS.fullmatch(text)) and bracketed[2] == found[0].text:
        unit = found[0].unit or bracketed[1] or bracketed[3] or None
        return [Operand(-found[0].value.copy_abs(), text, unit, "table", 0, len(text), row, column)]
    return found


def _is_amount(text: str, operands: Sequence[Operand]) -> bool:
    """Whether a cell holds a quantity, rather than a name or a date."""
    if len(operands) != 1 or _YEAR.fullmatch(text):
        return False
    return not any(map(str.isalpha, text[: operands[0].start])) and any(map(str.isdigit, text))


def _rows(rows: Sequence[Sequence[str]], locale: str) -> list[Line]:
    """Each cell comes with its column's heading, since counting columns is hard for a small encoder."""
    texts = [[cell.strip() for cell in row] for row in rows]
    numbers = [[_cell(text, r, c, locale) for c, text in enumerate(row)] for r, row in enumerate(texts)]
    amounts = [list(map(_is_amount, *pair)) for pair in zip(texts, numbers, strict=True)]
    first_values = next((r for r, row in enumerate(amounts) if any(row[1:] or row)), 1)
    # Below the first row, a header goes on only while it leaves the label column empty, or gives years.
    body = min(first_values, 1)
    while body < first_values and (not texts[body][0] or any(map(_YEAR.search, texts[body][1:]))):
        body += 1

    def piece(row: int, column: int, *, is_usable: bool) -> Line:
        text = texts[row][column] if column < len(texts[row]) else ""
        mentions = [
            Mention(each.start, each.end, each, bool(_YEAR.fullmatch(each.text)) and not is_usable, is_usable)
            for each in (numbers[row][column] if text else [])
        ]
        return Line(text, mentions)

    lines = []
    for row in range(body, len(texts)):
        pieces: list[Line] = []
        for column, text in enumerate(texts[row]):
            is_label = column == 0 and len(texts[row]) > 1 and not amounts[row][0]
            if text:
                headings = [piece(above, column, is_usable=False) for above in range(body)]
                # A label's heading is told once, with the first row.
                pieces += headings if not is_label or row == body else []
                pieces += [piece(row, column, is_usable=not is_label), Line(":" if is_label else ",", [])]
        if pieces:
            lines.append(joined([*pieces[:-1], Line(".", [])]))
    return lines


def joined(lines: Sequence[Line]) -> Line:
    mentions, offset = [], 0
    for line in lines:
        mentions += [each._replace(start=each.start + offset, end=each.end + offset) for each in line.mentions]
        offset += len(line.text) + 1
    return Line(" ".join(line.text for line in lines), mentions)
