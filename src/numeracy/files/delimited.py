"""Splits CSV and its kin into cells, a line at a time."""

import csv
from collections import deque
from collections.abc import Iterator

from numeracy.files.text_files import TextFile
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.limits import LONGEST_TEXT

DELIMITERS = ",\t;|"
NO_DELIMITER = "\x1f"  # For a file of one column, in which a comma is part of the cell.

# The line that a row starts on, and its cells.
Line = tuple[int, list[str] | NumeracyError]


def split_lines(file: TextFile, delimiter: str) -> Iterator[Line]:
    """The rows that are not empty. After a line with a stray quote, it goes on with the next."""
    # The module's limit of 128 kB a cell is below the size of real passages.
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_TEXT))
    unread, again, taken = file.lines(), deque[str](), list[str]()

    def take() -> str:
        taken.append(again.popleft() if again else next(unread, ""))
        return taken[-1]

    number = 1
    while True:
        try:
            # Strict, or one unclosed quote would silently swallow the rest of the file.
            for cells in csv.reader(iter(take, ""), delimiter=delimiter, skipinitialspace=True, strict=True):
                if any(cell.strip() for cell in cells):
                    yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            fault = "a stray quotation mark. Put the cell in quotes, and double those inside it."
            if "field limit" in str(error):
                fault = f"a cell of over {LONGEST_TEXT:,} characters, which is the limit. Split it, or close its quote."
            yield number, NumeracyError(f"{file.path}, line {number} has {fault}")
            again.extendleft(reversed(taken[1:]))
            taken.clear()
            number += 1
