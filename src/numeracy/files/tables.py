"""The one reader for users' tables. It never infers types, so `00731` and `2.50` stay as written."""

from collections.abc import Collection, Iterator
from numbers import Integral
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from numeracy.files.cells import Grid, Row, as_grid, column_key
from numeracy.files.sheets import sheet_grid, sheet_rows
from numeracy.files.text_files import TextFile, parse_json
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.limits import check_cells
from numeracy.modeling.table_headers import YEAR

SHEETS = (".csv", ".tsv", ".txt", ".xlsx")
_JSON = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (*SHEETS, *_JSON, ".parquet")
BATCH_ROWS = 1024


def read_table(path: Path, expected_columns: Collection[str] = ()) -> Iterator[Row]:
    """A file's rows, one at a time. `expected_columns` helps to find the delimiter, the sheet and the header."""
    for row in read_leniently(path, expected_columns):
        if isinstance(row, NumeracyError):
            raise row
        yield row


def read_leniently(path: Path, expected_columns: Collection[str] = ()) -> Iterator[Row | NumeracyError]:
    """The same, with an error in place of each row that is bad in itself."""
    suffix = path.suffix.lower()
    if suffix in SHEETS:
        return sheet_rows(path, {column_key(name) for name in expected_columns})
    if suffix in _JSON:
        return _read_json(path)
    if suffix == ".parquet":
        return _read_parquet(path)
    raise NumeracyError(f"Cannot read {path}, by its ending. Save it as one of: {', '.join(TABLE_SUFFIXES)}.")


def read_grid(path: Path) -> Grid:
    if path.suffix.lower() in SHEETS:
        return sheet_grid(path)
    records, count = [], 0
    for row in read_table(path):
        records.append(row.cells)
        count += max(len(row.cells), 1)
        check_cells(count, str(path))
    return as_grid(_index_first(records, path) if path.suffix.lower() == ".parquet" else records)


def are_row_numbers(index: Collection[Any]) -> bool:
    """Whether the values of a pandas index without a name only count the rows, in any order. Years name them."""
    return all(isinstance(each, Integral) for each in index) and not all(YEAR.fullmatch(str(each)) for each in index)


def _index_first(records: list[dict[str, Any]], path: Path) -> list[dict[str, Any]]:
    """pandas saves the rows' labels after the other columns."""
    about = pyarrow.parquet.read_schema(path).pandas_metadata or {}
    for name in reversed([each for each in about.get("index_columns", []) if isinstance(each, str)]):
        labels, is_unnamed = [record.pop(name, None) for record in records], name.startswith("__index_level_")
        if not (is_unnamed and are_row_numbers(labels)):
            records = [{name: label, **record} for label, record in zip(labels, records, strict=True)]
    return records


def arrow_records(table: Any) -> list[dict[str, Any]]:
    for index, field in enumerate(table.schema):
        if pyarrow.types.is_float32(field.type):  # By way of its digits, or 19.99 would become 19.989999771118164.
            table = table.set_column(index, field.name, table[index].cast(pyarrow.string()).cast(pyarrow.float64()))
    records: list[dict[str, Any]] = table.to_pylist()
    return records


def _read_parquet(path: Path) -> Iterator[Row]:
    try:
        # Read ahead, the whole file would end up in memory.
        batches = pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=2**20).iter_batches(BATCH_ROWS)
        records = (record for batch in batches for record in arrow_records(pyarrow.Table.from_batches([batch])))
        for number, record in enumerate(records, start=1):
            yield Row(f"{path}, row {number}", record)
    except FileNotFoundError as error:
        raise NumeracyError(f"There is no file {path}. Check the path.") from error
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise NumeracyError(f"{path} is not a whole Parquet file. Export it again.") from error


def _read_json(path: Path) -> Iterator[Row | NumeracyError]:
    file = TextFile.at(path)
    first_line = next(filter(None, map(str.strip, file.lines())), "{}")
    is_document = path.suffix.lower() == ".json" or first_line.startswith("[")
    if is_document and not (first_line.startswith("{") and first_line.endswith("}")):
        document = parse_json(file.text(), str(path))
        for number, item in enumerate(document if isinstance(document, list) else [document], start=1):
            yield _json_row(f"{path}, item {number}", item)
        return
    for number, line in enumerate(file.lines(), start=1):
        try:
            if line.strip():
                yield _json_row(f"{path}, line {number}", parse_json(line.rstrip(), f"{path}, line {number}"))
        except NumeracyError as error:
            yield error


def _json_row(where: str, record: Any) -> Row | NumeracyError:
    if isinstance(record, dict):
        return Row(where, record)
    return NumeracyError(f"{where} is not a JSON object. Write one object for each row.")
