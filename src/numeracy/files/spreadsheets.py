"""Writes CSV that a spreadsheet opens as it was meant."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from numeracy.files.atomic import write_text

_PLAIN_NUMBER = re.compile(r"[-+]?[0-9][0-9.,]*")


def write_csv(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0])
    writer.writerows([_inert(cell) for cell in row.values()] for row in rows)
    write_text(path, "\ufeff" + text.getvalue())  # Excel takes a file without this mark for Windows-1252.


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula. An apostrophe keeps it text."""
    looks_active = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if looks_active and not _PLAIN_NUMBER.fullmatch(cell) else cell
