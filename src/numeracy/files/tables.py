"""The one reader for users' tabular files. It never infers types, so `00731` and `2.50` stay as written."""

import csv
import io
import logging
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow
import pyarrow.parquet

from numeracy.files.text_files import parse_json, read_text
from numeracy.modeling.errors import NumeracyError

_logger = logging.getLogger(__name__)

DELIMITED = (".csv", ".tsv", ".txt")
_JSON = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (*DELIMITED, *_JSON, ".parquet")
_DELIMITERS = ",\t;|"
_ROWS_SEARCHED_FOR_HEADER = 20
_BATCH_ROWS = 4096


class Row(NamedTuple):
    where: str  # For messages, such as `data.csv, line 7`.
    cells: dict[str, Any]


def column_key(name: str) -> str:
    """Column names match whatever their case and surrounding spaces."""
    return " ".join(name.split()).casefold()


def read_table(path: Path, expected_columns: Collection[str] = ()) -> Iterator[Row]:
    """The rows of a file. `expected_columns` helps to find the delimiter, and a header below a title."""
    for row in read_leniently(path, expected_columns):
        if isinstance(row, NumeracyError):
            raise row
        yield row


def read_leniently(path: Path, expected_columns: Collection[str] = ()) -> Iterator[Row | NumeracyError]:
    """The same, with an error in place of each row that is bad in itself."""
    suffix = path.suffix.lower()
    if suffix in DELIMITED:
        return _read_delimited(path, {column_key(name) for name in expected_columns})
    if suffix in _JSON:
        return _read_json(path)
    if suffix == ".parquet":
        return _read_parquet(path)
    raise NumeracyError(f"Cannot read {path}, by its ending. Save it as one of: {', '.join(TABLE_SUFFIXES)}.")


def read_grid(path: Path) -> tuple[str, list[list[Any]]]:
    """A table's title, and its lists of cells. Unlike `read_table`, it keeps unnamed and repeated columns."""
    if path.suffix.lower() in DELIMITED:
        text = _delimited_text(path)
        delimiter = max(_DELIMITERS, key=lambda delimiter: _usual_width(text, delimiter))
        grid = [cells for _, cells in _records(text, delimiter, path)]
        header = next((index for index, cells in enumerate(grid) if sum(map(bool, cells)) > 1), 0)
        if header and len(grid[0]) == 1 and not any(map(str.isalpha, "".join(grid[header]))):
            return "", [[delimiter.join(cells)] for cells in grid]  # One column, whose numbers have commas.
        header = header if header < len(grid) - 1 else 0
        return " ".join(cell for cells in grid[:header] for cell in cells), grid[header:]
    return "", as_grid([row.cells for row in read_table(path)])


def as_grid(records: Sequence[Mapping[Any, Any]]) -> list[list[Any]]:
    """A header of all the records' keys, and then their values."""
    names = list(dict.fromkeys(name for record in records for name in record))
    return [names, *([record.get(name) for name in names] for record in records)] if records else []


def _usual_width(text: str, delimiter: str) -> tuple[float, int]:
    """How many of the first rows agree on having several cells, and how many cells that is."""
    try:
        widths = [len(cells) for _, cells in islice(_records(text, delimiter), _ROWS_SEARCHED_FOR_HEADER)]
    except NumeracyError:  # Quotes look stray under the wrong delimiter.
        return 0, 0
    return max(((widths.count(width), width) for width in widths if width > 1), default=(0, 0))


def arrow_records(table: Any) -> list[dict[str, Any]]:
    for index, field in enumerate(table.schema):
        if pyarrow.types.is_float32(field.type):  # By way of its digits, or 19.99 would become 19.989999771118164.
            table = table.set_column(index, field.name, table[index].cast(pyarrow.string()).cast(pyarrow.float64()))
    records: list[dict[str, Any]] = table.to_pylist()
    return records


def _read_parquet(path: Path) -> Iterator[Row]:
    try:
        batches = pyarrow.parquet.ParquetFile(path).iter_batches(_BATCH_ROWS)
        records = (record for batch in batches for record in arrow_records(pyarrow.Table.from_batches([batch])))
        for number, record in enumerate(records, start=1):
            yield Row(f"{path}, row {number}", record)
    except (pyarrow.ArrowException, OSError) as error:
        raise NumeracyError(f"{path} is not a whole Parquet file. Export it again.") from error


def _read_json(path: Path) -> Iterator[Row | NumeracyError]:
    text = read_text(path)
    # Not splitlines(), which also splits at characters that JSON strings may hold.
    lines = [(number, line) for number, line in enumerate(re.split("\r\n|[\r\n]", text), start=1) if line.strip()]
    first_line = lines[0][1].strip() if lines else "{}"
    is_document = path.suffix.lower() == ".json" or first_line.startswith("[")
    if is_document and not (first_line.startswith("{") and first_line.endswith("}")):
        document = parse_json(text, str(path))
        for number, item in enumerate(document if isinstance(document, list) else [document], start=1):
            yield _json_row(f"{path}, item {number}", item)
        return
    for number, line in lines:
        try:
            yield _json_row(f"{path}, line {number}", parse_json(line, f"{path}, line {number}"))
        except NumeracyError as error:
            yield error


def _json_row(where: str, record: Any) -> Row | NumeracyError:
    if isinstance(record, dict):
        return Row(where, record)
    return NumeracyError(f"{where} is not a JSON object. Write one object for each row.")


def _delimited_text(path: Path) -> str:
    text = read_text(path)
    # The module's limit of 128 kB a cell is below the size of real passages.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    return text


def _read_delimited(path: Path, expected: set[str]) -> Iterator[Row | NumeracyError]:
    text = _delimited_text(path)
    delimiter, header_index = _find_header(text, expected)
    above = list(islice(_records(text, delimiter, path), header_index + 1))
    if not above:
        return
    header_line, header = above[-1]
    # With one column, a comma is part of the cell.
    records = islice(_records_or_errors(text, delimiter if len(header) > 1 else "\x1f", path), header_index + 1, None)
    if header_index:
        _logger.warning("%s: the header is on line %d, and what stands above it was skipped.", path, header_line)
    named = [column_key(name) for name in header if name.strip()]
    if repeated := next((key for key in named if key in expected and named.count(key) > 1), None):
        raise NumeracyError(f"{path} has two columns named {repeated!r}. Rename one.")

    width = max(index for index, name in enumerate(header, start=1) if name.strip())
    for line, cells in records:
        if isinstance(cells, NumeracyError):
            yield cells
        elif any(cell.strip() for cell in cells[width:]):
            yield NumeracyError(
                f"{path}, line {line} has more cells than the header's {width} names. "
                f"Put quotes around text that contains {delimiter!r}, or name every column."
            )
        elif cells == header:
            _logger.warning("%s, line %d repeats the header, and was skipped.", path, line)
        else:
            yield Row(f"{path}, line {line}", dict(zip(header, cells + [""] * len(header), strict=False)))


def _records(text: str, delimiter: str, path: Path | None = None) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with the line that it starts on."""
    for line, cells in _records_or_errors(text, delimiter, path):
        if isinstance(cells, NumeracyError):
            raise cells
        yield line, cells


def _records_or_errors(text: str, delimiter: str, path: Path | None) -> Iterator[tuple[int, list[str] | NumeracyError]]:
    """After a line with a stray quote, it goes on with the next."""
    source, line = io.StringIO(text, newline=""), 1
    while True:
        # Strict, or one unclosed quote would silently swallow the rest of the file.
        reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
        first, start = line, source.tell()
        try:
            for cells in reader:
                if any(cell.strip() for cell in cells):
                    yield line, cells
                line, start = first + reader.line_num, source.tell()
        except csv.Error:
            advice = "Put the cell in quotes, and double those inside it."
            yield line, NumeracyError(f"{path}, line {line} has a stray quotation mark. {advice}")
            source.seek(start)
            source.readline()
            line += 1
        else:
            return


def _find_header(text: str, expected: set[str]) -> tuple[str, int]:
    """The delimiter and row that show most of the expected names, or else the widest first row."""
    best, choice = (0, 0, 0), (",", 0)
    for delimiter in _DELIMITERS:
        with suppress(NumeracyError):  # Quotes look stray under the wrong delimiter.
            for index, (_, cells) in enumerate(islice(_records(text, delimiter), _ROWS_SEARCHED_FOR_HEADER)):
                score = (len(expected & set(map(column_key, cells))), -index, len(cells))
                if score > best:
                    best, choice = score, (delimiter, index)
    return choice
