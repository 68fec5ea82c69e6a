"""Writes CSV that a spreadsheet opens as it was meant."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from numeracy.files.atomic import write_text

_PLAIN_NUMBER = re.compile(r"[-+]?[0-9][0-9.,]*%?")
# Where a cell starts. A spreadsheet that expects semicolons splits at these, and then overlooks our quotes.
_FORMULA = re.compile(r'\A(?=\s*[-=+@])|(?<=[;\t\r\n])(?="*[-=+@])')
_GUARD = re.compile(r"""\A'(?=\s*[-=+@])|(?<=[;\t\r\n])'(?="*[-=+@])""")


def write_csv(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    write_text(path, as_csv(rows))


def as_csv(rows: Sequence[Mapping[str, Any]], *, starts_file: bool = True) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    if starts_file:
        text.write("\ufeff")  # Excel takes a file without this mark for Windows-1252.
        writer.writerow(map(inert, rows[0]))
    writer.writerows(map(inert, row.values()) for row in rows)
    return text.getvalue()


def inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula. An apostrophe keeps it text."""
    return _FORMULA.sub("'", cell) if isinstance(cell, str) and not _PLAIN_NUMBER.fullmatch(cell) else cell


def as_written(cell: str) -> str:
    """Undoes `inert`."""
    return _GUARD.sub("", cell)
