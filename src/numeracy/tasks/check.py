"""Checks whether the numbers in a text follow from a table or from another text."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from numeracy.dataset_scripts.inference.cells import Cell
from numeracy.dataset_scripts.inference.derivations import CHECKING, Deriver
from numeracy.dataset_scripts.inference.evidence import Evidence
from numeracy.dataset_scripts.linear_tables import Table
from numeracy.dataset_scripts.relevance import sentence_spans
from numeracy.files.examples import cell_text
from numeracy.files.tables import as_grid, read_grid
from numeracy.files.text_files import read_text
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.locales import separators_for
from numeracy.modeling.number_parser import Number

_PROSE_SUFFIXES = ("", ".txt", ".md", ".text")


@dataclass(frozen=True)
class CheckedNumber:
    """A number of the text, and how the source gives it, if it does."""

    number: Number
    derivation: str | None
    """Such as `10.8 = 76.58 − 65.78`."""
    cells: tuple[Cell, ...] = ()
    """The source's numbers in the derivation, each with `.value`, `.text`, `.row`, `.column` and `.label`."""

    @property
    def supported(self) -> bool:
        return self.derivation is not None


def check(text: str, source: Any, *, locale: str = "en") -> list[CheckedNumber]:
    """For each number in `text`, whether `source` supports it, and by what derivation.

    Supported means that the number can be derived, not that its sentence is true. Numbers that name something, as
    in `Table 3` or `GPT-2`, are not checked.

    Args:
        text: A summary or description.
        source: A text or Markdown table, a list of rows (lists or dicts), a DataFrame, or a file's `Path`.
        locale: How both of them write numbers.
    """
    if not isinstance(text, str):
        raise NumeracyError(f"The text to check is a {type(text).__name__}. Pass a string.")
    deriver = Deriver(Evidence(_read_source(source, separators_for(locale).decimal), locale), CHECKING)
    checked = []
    for start, end in sentence_spans(text):
        for claim, derivation, _ in deriver.derive(text[start:end]):
            number = replace(claim.number, start=claim.number.start + start, end=claim.number.end + start)
            if derivation is None:
                checked.append(CheckedNumber(number, None))
            else:
                checked.append(CheckedNumber(number, f"{number.text} = {derivation.expression}", derivation.cells))
    return checked


def _read_source(source: Any, decimal_mark: str) -> str | Table:
    title = ""
    if isinstance(source, os.PathLike):
        title, source = _read_file(Path(source))
    elif hasattr(source, "itertuples"):
        # An index that only counts the rows says nothing, but any other names them.
        source = source if type(source.index).__name__ == "RangeIndex" else source.reset_index(allow_duplicates=True)
        header = [" ".join(map(str, name)) if isinstance(name, tuple) else name for name in source.columns]
        # Column by column, which keeps the types. Or a float32's 88.55 would become 88.55000305175781.
        columns = [_column_cells(source.iloc[:, index]) for index in range(len(header))]
        source = [header, *zip(*columns, strict=True)] if len(source) else []
    if not isinstance(source, str | list | tuple):
        raise NumeracyError(f"The source is a {type(source).__name__}. Pass a text, a list of rows or a DataFrame.")
    if not (source.strip() if isinstance(source, str) else source):
        raise NumeracyError("The source is empty, so there is nothing to check against.")
    if isinstance(source, str):
        return _markdown_table(source) or source
    if all(isinstance(row, Mapping) for row in source):
        source = as_grid(source)
    rows = []
    for number, row in enumerate(source, start=1):
        if not isinstance(row, list | tuple):
            raise NumeracyError(
                f"Row {number} of the source is a {type(row).__name__}. Make all rows lists, or all dicts."
            )
        rows.append([cell_text(cell, f"A cell in row {number} of the source", decimal_mark) for cell in row])
    return Table(rows, title)


def _markdown_table(text: str) -> Table | None:
    """A text that holds one table drawn with bars. The rest of it is the caption."""
    lines = [line.strip() for line in text.splitlines()]
    rules = [line for line in lines if "|" in line and "-" in line and not line.strip("|:- ")]
    if len(rules) != 1:
        return None
    rows = [line.removeprefix("|").removesuffix("|").split("|") for line in lines if "|" in line and line != rules[0]]
    return Table(
        [[cell.strip(" *") for cell in row] for row in rows], " ".join(line for line in lines if "|" not in line)
    )


def _column_cells(column: Any) -> list[Any]:
    # Periods, intervals and the like are labels.
    cells = column.array if column.dtype.kind in "iuf" or column.dtype == object else column.astype(str)
    return [None if missing else cell for cell, missing in zip(cells, column.isna(), strict=True)]


def _read_file(path: Path) -> tuple[str, str | list[list[Any]]]:
    if path.suffix.lower() in _PROSE_SUFFIXES:
        text = read_text(path)
        # Spreadsheets save tab-separated values as .txt.
        if path.suffix.lower() != ".txt" or not all("\t" in line for line in text.strip().splitlines()):
            return "", text
    return read_grid(path)
