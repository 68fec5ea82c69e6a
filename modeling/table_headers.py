"""Tells a table's headings and labels from its values."""

import re
from collections.abc import Sequence
from itertools import pairwise

YEAR = re.compile(r"(?:19|20)\d\d")
_PLAIN_NUMBER = re.compile(r"[\W_]*\d[\d\W_]*")  # With any sign, currency, brackets or percent sign.
_DATE = re.compile(r"\d+([-/.])\d+\1\d+|\d{4}[-/]\d\d(?:\d\d)?")

Rows = Sequence[Sequence[str]]


def _is_amount(cell: str) -> bool:
    return bool(_PLAIN_NUMBER.fullmatch(cell)) and not YEAR.fullmatch(cell) and not _DATE.fullmatch(cell)


def _is_run_of_years(cells: Sequence[str]) -> bool:
    years = sorted({int(found[0]) for cell in cells if (found := YEAR.search(cell))})
    return len(years) > 1 and all(later - earlier <= 10 for earlier, later in pairwise(years))


def header_rows(rows: Rows) -> int:
    """None if the first row has amounts. A further row counts if it has none, and has no label or a run of years."""
    count = 0
    for row in rows[:-1]:
        if any(map(_is_amount, row[1:] or row)) or (count and any(row[:1]) and not _is_run_of_years(row[1:])):
            break
        count += 1
    return count


def has_label_column(body: Rows) -> bool:
    return any(len(row) > 1 for row in body) and not any(_is_amount(row[0]) for row in body if row)
