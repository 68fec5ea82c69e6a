"""The numbers in one cell or sentence of a source, with what their surroundings say about them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

from numeracy.dataset_scripts.inference.claims import is_comparable
from numeracy.modeling.number_parser import Number, find_numbers
from numeracy.modeling.problem_numbers import as_accountants_negative

_NEAR = 25  # Characters.
# Digits that belong to a name, as in `BLEU-4`, or that give a spread, as in `74.4 ±0.16`.
_NOT_AN_OPERAND = re.compile(r"(?:[A-Za-z][-@]|± ?)\Z")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_DAY = re.compile(rf"(?i)\b\d\d?(?:st|nd|rd|th)? +{_MONTH}|\b{_MONTH} +\d\d?\b(?![.,]\d)|(?<=\b\d{{4}})-\d\d-\d\d\b")
YEAR = re.compile(r"(?<![\d.,])(?:1\d|20)\d\d(?![.,]?\d)")
_ABOUT_DATES = re.compile(
    rf"(?i)\b(?:{_MONTH}|years?\b|date|born|birth|died|death|found|reign|releas|season|since|until"
    r"|(?:in|from|to) [12]\d{3})"
)
_ABOUT_PERCENTAGES = re.compile(
    r"(?i)%|\b(?:per ?cent|pct|rate|share|margin|score|acc|precision|recall|error|f1|em\b|bleu)"
)
_SCALES = {
    Decimal(10**3): re.compile(r"(?i)\bthousands?\b|['’$€£(]000s?\b|[$€£(] ?k\b"),
    Decimal(10**6): re.compile(r"(?i)\b(?:millions?|mn|mio)\b|(?:[$€£]|usd|eur|gbp) ?m\b|\(m\)"),
    Decimal(10**9): re.compile(r"(?i)\b(?:billions?|bn)\b|[$€£(] ?b\b"),
}


@dataclass(frozen=True)
class Cell:
    """A number of the source. In a table, row 0 is the header. In a text, `row` counts sentences from 0."""

    value: Decimal
    text: str
    row: int | None  # None in a caption.
    column: int | None  # None in a caption or a text.
    label: str  # For a reader, such as `Our Approach, F1 Score`.


class Traits(NamedTuple):
    # A year is calculated only with years. A day of the month or a name can be quoted, and no more.
    kind: Literal["amount", "year", "day", "name"]
    unit: str | None
    scale: Decimal  # A million, under the heading `$m`.
    is_percentage: bool
    time: tuple[str, str] | None  # The year and quarter in its label.
    surroundings: str


def scale_in(text: str) -> Decimal | None:
    return next((scale for scale, pattern in _SCALES.items() if pattern.search(text)), None)


def around(text: str, number: Number) -> str:
    return f"{text[max(number.start - _NEAR, 0) : number.start]} {text[number.end : number.end + _NEAR]}"


def read_cells(
    text: str, row: int | None, column: int | None, label: str, locale: str, table_scale: Decimal | None = None
) -> Iterator[tuple[Cell, Traits]]:
    days = {place for day in _DAY.finditer(text) for place in range(*day.span())}
    heading = label if column is not None else ""
    year, quarter = YEAR.search(heading), re.search(r"\b[QH][1-4]\b", heading)
    time = (year[0] if year else "", quarter[0] if quarter else "") if year or quarter else None
    for number in find_numbers(text, locale=locale):
        whole = number if column is None else as_accountants_negative(number, text.strip())
        value, shown, unit = whole.value, whole.text, whole.unit
        near = f"{text[max(number.start - _NEAR, 0) : number.end + _NEAR]} {heading}"
        kind: Literal["amount", "year", "day", "name"] = "amount"
        if not is_comparable(value) or _NOT_AN_OPERAND.search(text[max(number.start - 2, 0) : number.start]):
            kind = "name"
        elif number.start in days:
            kind = "day"
        elif YEAR.fullmatch(shown) and _ABOUT_DATES.search(near):
            kind = "year"
        has_own_scale = unit == "%" or kind != "amount" or shown[-1].isalpha()
        scale = Decimal(1) if has_own_scale else scale_in(heading) or table_scale or Decimal(1)
        is_percentage = unit == "%" or (unit is None and bool(_ABOUT_PERCENTAGES.search(heading)))
        traits = Traits(kind, unit, scale, is_percentage, time, f"{around(text, number)} {heading}")
        yield Cell(value, shown, row, column, label), traits
