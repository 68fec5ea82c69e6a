"""Reads tables that are already in memory: a pandas DataFrame, or a `datasets` Dataset."""

import os
from collections.abc import Iterator
from typing import Any

from numeracy.files.cells import column_key, is_blank
from numeracy.files.tables import BATCH_ROWS, are_row_numbers, arrow_records
from numeracy.modeling.errors import NumeracyError

# A name, a path, a DataFrame, a Dataset or a DatasetDict. Neither library is imported only to name its types.
DataChoice = Any


def is_frame(data: object) -> bool:
    return hasattr(data, "itertuples")


def is_loaded(data: object) -> bool:
    return is_frame(data) or hasattr(data, "with_format")


def name_of(data: DataChoice) -> str:
    return type(data).__name__ if is_loaded(data) else os.fspath(data)


def frame_rows(frame: Any) -> Iterator[list[Any]]:
    """The header, and then each row's cells."""
    if frame.index.name is not None or not are_row_numbers(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    yield [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    for start in range(0, len(frame), BATCH_ROWS):
        # Column by column, which keeps the types. Or a float32's 88.55 would become 88.55000305175781.
        columns = [_cells(frame.iloc[start : start + BATCH_ROWS, index]) for index in range(len(frame.columns))]
        yield from map(list, zip(*columns, strict=True))


def _cells(column: Any) -> list[Any]:
    # Periods, intervals and the like are labels.
    cells = column.array if column.dtype.kind in "iufb" or column.dtype == object else column.astype(str)
    return [None if missing else cell for cell, missing in zip(cells, column.isna(), strict=True)]


def loaded_records(table: Any) -> Iterator[dict[str, Any]]:
    if not is_frame(table):
        for batch in table.with_format("arrow").iter(BATCH_ROWS):
            yield from arrow_records(batch)
        return
    rows = frame_rows(table)
    header = next(rows)
    keys = [*map(column_key, header)]
    if repeated := next((key for key in keys if keys.count(key) > 1), None):
        raise NumeracyError(f"The DataFrame has two columns named {repeated!r}. Rename one.")
    # A spreadsheet's empty rows are still there after `read_excel`.
    yield from (dict(zip(header, row, strict=True)) for row in rows if not all(map(is_blank, row)))
