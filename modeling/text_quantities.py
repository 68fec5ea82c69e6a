"""Numbers in their context: the sign, scale, period and kind that a cell's or a sentence's other words give them."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

from .errors import LARGEST_EXPONENT
from .text_numbers import Number, find_numbers

_NEAR = 25  # Characters.
_YEAR = re.compile(r"(?<![\d.,])(?:1\d|20)\d\d(?![.,]?\d)")
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_DAY = re.compile(rf"(?i)\b\d\d?(?:st|nd|rd|th)? +{MONTH}|\b{MONTH} +\d\d?\b(?![.,]\d)|(?<=\b\d{{4}})-\d\d-\d\d\b")
_BEFORE_YEAR = re.compile(
    rf"(?i)\b(?:(?P<surely>in|fy|since|until|during|year|fiscal|q[1-4]|{MONTH}(?: \d\d?)?,?)"
    r"|from|to|between|and|of|by|for|than|over|with|vs\.?|versus) ?\Z"
)
# `by 2000 grams`, but not `by 2000 was`.
_COUNTS_SOMETHING = re.compile(r" (?!(?:was|is|has|as|its|his|this|versus|vs)\b)(?:[a-z]+s|people|feet|k[gm]|m[gl]?)\b")
_ABOUT_DATES = re.compile(
    rf"(?i)\b(?:{MONTH}|years?\b|date|born|birth|died|death|found|reign|releas|season|since|until"
    r"|(?:in|from|to) [12]\d{3})"
)
_ABOUT_PERCENTAGES = re.compile(
    r"(?i)%|\b(?:per ?cent|pct|rate|share|margin|score|acc|precision|recall|error|f1|em\b|bleu)"
)
# Digits that belong to a name, as in `BLEU-4` and `FY2024`, or that give a spread, as in `74.4 ±0.16`.
_BEFORE_NAME = re.compile(r"(?:[A-Za-z][-@]|± ?|FY)\Z")
_MONEY = r"(?:[$€£¥₹]|\b(?:usd|eur|gbp|chf|jpy|cny|rmb|inr|cad|aud|sek|nok|dkk|rs\.?))"
_CODE = r"(?:usd|eur|gbp|chf|sek|nok|dkk)"
THREE_ZEROS = r"['’$€£¥(] ?000s?\b"  # As in `$'000` and `(000s)`.
_SCALES = {
    Decimal(10**3): re.compile(
        rf"(?i)\bthousands?\b|{THREE_ZEROS}|(?<![\d,.])000s\b|(?:{_MONEY}|\() ?k\b|\b[kt]{_CODE}\b"
        r"|(?<!\d)(?<!\d )[x×] ?(?:1,?000|10\^?[3³])(?![\d,])"
    ),
    Decimal(10**5): re.compile(r"(?i)\b(?:lakhs?|lacs)\b"),
    Decimal(10**6): re.compile(rf"(?i)\b(?:millions?|mn|mln|mio|m{_CODE})\b|{_MONEY} ?mm?\b|\(m\)"),
    Decimal(10**7): re.compile(rf"(?i)\bcrores?\b|{_MONEY} ?(?:in )?cr\b"),
    Decimal(10**9): re.compile(rf"(?i)\b(?:billions?|bn|bln)\b|(?:{_MONEY}|\() ?b\b"),
}
# `$46 million` in a note is an amount, and says nothing of the table. `2024 $m` does.
_AMOUNT_IN_SCALE = re.compile(
    r"(?i)(?<![\d,.])(?!(?:19|20)\d\d |1 )\d[\d,.]{0,20} ?(?:thousand|[mb]illion|mn|bn|lakh|crore)\b"
)
# A table that is in millions does not mean these.
_NEVER_IN_SCALE = re.compile(
    r"(?i)\b(?:per (?:\w+ )?(?:share|unit|employee|capita|ads)|eps|ratio|margin|rate|headcount)\b"
)
_IN_BRACKETS = re.compile(r"([$€£]?) ?\(\s*(.+?)\s*\) ?(%?)")
SPREADSHEET_ERRORS = ("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")

YearCue = Literal["no", "maybe", "surely"]


def is_year(text: str, earliest: int = 1900) -> bool:
    """Without a word that says so, an earlier number is more often an amount."""
    return bool(_YEAR.fullmatch(text)) and int(text) >= earliest


def year_in(text: str, earliest: int = 1900) -> int | None:
    return next((int(year) for year in _YEAR.findall(text) if is_year(year, earliest)), None)


def scale_in(text: str) -> Decimal | None:
    """A million, for the heading `$m`."""
    text = _AMOUNT_IN_SCALE.sub(" ", text.replace("_", " "))
    return next((scale for scale, pattern in _SCALES.items() if pattern.search(text)), None)


def is_comparable(value: Decimal) -> bool:
    """Whether it is of a size that can be calculated with."""
    return abs(value.adjusted()) <= LARGEST_EXPONENT


def around(text: str, number: Number) -> str:
    return f"{text[max(number.start - _NEAR, 0) : number.start]} {text[number.end : number.end + _NEAR]}"


@dataclass(frozen=True)
class Quantity(Number):
    """A number of a sentence or a cell. What its context says about it is worked out when it is asked for."""

    line: str = ""  # The sentence or the cell.
    heading: str = ""  # A cell's row label and column heading.
    table_scale: Decimal | None = None
    is_label: bool = False  # It stands in a heading or a caption.

    @cached_property
    def kind(self) -> Literal["amount", "year", "day", "name"]:
        """A year is calculated only with years. A day of the month or a name can be quoted, and no more."""
        line, start, end = self.line, max(self.start - _NEAR, 0), self.end + _NEAR
        if self.is_label or not is_comparable(self.value) or _BEFORE_NAME.search(line, start, self.start):
            return "name"
        if any(day.start() <= self.start < day.end() for day in _DAY.finditer(line, start, end)):
            return "day"
        is_dated = is_year(self.text, 1000) and _ABOUT_DATES.search(f"{line[start:end]} {self.heading}")
        return "year" if is_dated else "amount"

    @property
    def year_cue(self) -> YearCue:
        """Whether the word before it makes it a year."""
        if not is_year(self.text, 1500):
            return "no"
        cue = _BEFORE_YEAR.search(self.line, max(self.start - 16, 0), self.start)
        if cue and cue["surely"]:
            return "surely"
        return "maybe" if self.start == 0 or (cue and not _COUNTS_SOMETHING.match(self.line, self.end)) else "no"

    @cached_property
    def scale(self) -> Decimal:
        """What its heading or its table multiplies it by."""
        has_own_scale = self.unit == "%" or self.kind != "amount" or self.text[-1].isalpha()
        of_table = None if _NEVER_IN_SCALE.search(self.heading) else self.table_scale
        return Decimal(1) if has_own_scale else scale_in(self.heading) or of_table or Decimal(1)

    @cached_property
    def is_percentage(self) -> bool:
        return self.unit == "%" or (self.unit is None and bool(_ABOUT_PERCENTAGES.search(self.heading)))

    @cached_property
    def period(self) -> tuple[int, str] | None:
        """The year and the quarter in its heading."""
        year, quarter = year_in(self.heading, 1000), re.search(r"\b[QH][1-4]\b", self.heading)
        return (year or 0, quarter[0] if quarter else "") if year or quarter else None

    @property
    def surroundings(self) -> str:
        return f"{around(self.line, self)} {self.heading}"


def read_sentence(sentence: str, locale: str, *, is_label: bool = False) -> list[Quantity]:
    return [Quantity(**vars(each), line=sentence, is_label=is_label) for each in _numbers(sentence, locale)]


def read_cell(
    cell: str, locale: str, heading: str = "", table_scale: Decimal | None = None, *, is_label: bool = False
) -> list[Quantity]:
    cell = cell.strip()
    numbers = [] if cell in SPREADSHEET_ERRORS else _numbers(cell, locale)  # `#DIV/0!` is no zero.
    context: dict[str, Any] = {"line": cell, "heading": heading, "table_scale": table_scale, "is_label": is_label}
    return [Quantity(**vars(_with_accounting_sign(each, cell)) | context) for each in numbers]


def _numbers(text: str, locale: str) -> list[Number]:
    return find_numbers(re.sub(r"\bFY(?=\d{4}\b)", "  ", text), locale=locale)


def _with_accounting_sign(number: Number, cell: str) -> Number:
    """The whole cell if it is this number in brackets or before a minus, as in `(1950)` or `12-`. Else the number."""
    unit = number.unit
    if (bracketed := _IN_BRACKETS.fullmatch(cell)) and bracketed[2] == number.text:
        unit = unit or bracketed[1] or bracketed[3] or None
    elif cell != f"{number.text}-" or is_year(number.text, 1500):  # `1990-` is an open range.
        return number
    return replace(number, start=0, end=len(cell), text=cell, value=number.value.copy_abs().copy_negate(), unit=unit)
