"""One file of a user's as an Arrow table, through the reader that `train` uses."""

from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from numeracy.io.sheets import sheet_grid
from numeracy.io.tables import SHEETS, read_table
from numeracy.modeling.errors import NumeracyError


def file_table(file: Path, sheet: str | None) -> tuple[Any, str]:
    """With the title above its header, if it has one."""
    try:
        if file.suffix.lower() == ".parquet":
            return pyarrow.parquet.read_table(file), ""
        if file.suffix.lower() in SHEETS:
            return _sheet(file, sheet)
        rows = [row.cells for row in read_table(file)]
        names = dict.fromkeys(name for row in rows for name in row)
        return pyarrow.table({name: [_as_json(row.get(name)) for row in rows] for name in names}), ""
    except (pyarrow.ArrowException, OverflowError, UnicodeError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise NumeracyError(f"Cannot make a table of {file}: {cause}. Give each column one kind of value.") from error


def _sheet(file: Path, sheet: str | None) -> tuple[Any, str]:
    grid, title, _ = sheet_grid(file, sheet, is_limited=False)
    columns: dict[str, list[str]] = {}
    for index in range(max(map(len, grid), default=0)):
        name, *cells = (row[index] if index < len(row) else "" for row in grid)
        if name in columns:
            raise NumeracyError(f"{file} has two columns named {name!r}. Rename one.")
        if name.strip() or any(cells):
            columns[name if name.strip() else f"column_{index + 1}"] = cells
    return pyarrow.table({name: pyarrow.array(cells, pyarrow.string()) for name, cells in columns.items()}), title


def _as_json(value: Any) -> Any:
    """Our reader keeps a number's digits, but a dataset's users expect JSON's integers and floats."""
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, dict):
        return {name: _as_json(each) for name, each in value.items()}
    return [_as_json(each) for each in value] if isinstance(value, list) else value
