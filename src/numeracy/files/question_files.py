"""Reads a file of questions row by row, so that a bad row costs no other."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from numeracy.files.cells import cell_text, column_key
from numeracy.files.decimal_marks import DecimalMarks
from numeracy.files.examples import ROLES
from numeracy.files.tables import read_leniently
from numeracy.modeling.errors import NumeracyError, suggest

_logger = logging.getLogger(__name__)

_ROLES = ("question", "context", "id")


class QuestionRow(NamedTuple):
    where: str
    id: str | None = None
    question: str = ""
    context: Any = ""  # A JSON file may give a table as a list of rows.
    fault: str | None = None


def read_questions(path: Path, columns: Mapping[str, str], marks: DecimalMarks) -> Iterator[QuestionRow]:
    if role := next((role for role in columns if role not in _ROLES), None):
        raise NumeracyError(f"Unknown column role {role!r}. {suggest(role, _ROLES)}")
    names = {role: [column_key(columns[role])] if role in columns else ROLES[role] for role in _ROLES}
    is_first = True
    for row in read_leniently(path, [name for each in names.values() for name in each]):
        if isinstance(row, NumeracyError):
            yield QuestionRow(str(path), fault=str(row))
            continue
        cells = {column_key(name): cell for name, cell in row.cells.items()}
        found = {role: cells[name] for role in _ROLES for name in reversed(names[role]) if name in cells}
        # A JSON row may lack a key that the others have, but a header holds for all rows.
        if is_first and "json" not in path.suffix.lower():
            _check_header(path, [role for role in ("question", *columns) if role not in found], columns, row.cells)
        if is_first and "context" not in found and cells.keys() - {*names["question"], *names["id"], "answer"}:
            _logger.warning("%s has no context column. If another holds it, pass --column context=NAME.", path)
        is_first = False
        try:
            texts = {
                role: cell
                if role == "context" and isinstance(cell, list)
                else cell_text(cell, f"The {role}", marks.own)
                for role, cell in found.items()
            }
            for role in ("question", "context"):
                if type(found.get(role)) is str:
                    marks.see_prose(found[role], row.where)
            yield QuestionRow(row.where, **texts)  # type: ignore[arg-type]
        except NumeracyError as error:
            yield QuestionRow(row.where, fault=f"{row.where}: {error}")
    marks.settle()


def _check_header(path: Path, missing: list[str], columns: Mapping[str, str], header: Mapping[str, Any]) -> None:
    if missing:
        shown = ", ".join(repr(name[:30]) for name in list(header)[:12])
        raise NumeracyError(
            f"{path} has no {columns.get(missing[0], missing[0])!r} column, only {shown}. "
            f"Rename one, or pass --column {missing[0]}=NAME."
        )
