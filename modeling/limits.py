"""How large an input may be. Each limit is far above real use, and docs/limits.md lists them."""

from .errors import NumeracyError

LONGEST_TEXT = 5_000_000  # Characters of a question, a context or a cell.
LARGEST_READ = 500_000_000  # Bytes that are read at once: a line, a JSON document, or an unpacked workbook.
MOST_CELLS = 200_000  # Of a table that is asked about or checked against.
MOST_FAR_CELLS = 10_000_000  # In a workbook's rows of over a thousand columns, empty cells included.

LONGEST_NUMBER = 1000  # Digits of any number that is read.
LONGEST_EXPONENT = 6  # Digits. So a short hash such as `3e812345` still passes as a number.

# What is calculated with. Beyond it, no float holds a model's error, and exact sums grow without bound.
LARGEST_EXPONENT = 30
MOST_DIGITS = 60


def check_length(text: str, what: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise NumeracyError(f"{what} has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}. Split it.")


def check_cells(cells: int, what: str) -> None:
    if cells > MOST_CELLS:
        raise NumeracyError(f"{what} has more than {MOST_CELLS:,} cells, which is the limit. Pass a part of it.")
