"""Reads the text or table that a user asks about, or checks against."""

import os
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from pathlib import Path
from typing import Any

from numeracy.files.examples import cell_text
from numeracy.files.tables import as_grid, read_grid
from numeracy.files.text_files import read_text
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.linear_tables import Table, find_table

_PROSE_SUFFIXES = ("", ".txt", ".md", ".text")


def read_source(source: Any, decimal_mark: str) -> str | Table:
    """From a text or Markdown table, a list of rows (lists or dicts), a DataFrame, or a file's `Path`."""
    if isinstance(source, Table):
        return source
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
    if isinstance(source, str):
        return find_table(source) or source
    if all(isinstance(row, Mapping) for row in source):
        source = as_grid(source)
    elif all(isinstance(row, Real | Decimal) for row in source):
        source = [[value] for value in source]
    rows = []
    for number, row in enumerate(source, start=1):
        if not isinstance(row, list | tuple):
            raise NumeracyError(
                f"Row {number} of the source is a {type(row).__name__}. Make all rows lists, or all dicts."
            )
        rows.append([cell_text(cell, f"A cell in row {number} of the source", decimal_mark) for cell in row])
    return Table(rows, title) if rows else ""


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
