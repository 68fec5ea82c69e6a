"""What the demo accepts. Its limits are tighter than the library's, since visitors share one machine."""

from pathlib import Path

from numeracy.files.contexts import read_source
from numeracy.files.examples import cell_text
from numeracy.files.tables import read_table
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.linear_tables import Table
from numeracy.modeling.locales import separators_for

LARGEST_FILE = 1_000_000
LONGEST_TEXT, LONGEST_SOURCE, MOST_CELLS = 2000, 20_000, 1000
# Not Parquet, of which a small file can unpack to any size.
FILE_TYPES = (".csv", ".tsv", ".txt", ".md", ".json", ".jsonl")
LOCALES = (("1,234.5", "en"), ("1.234,5", "de"), ("1 234,5", "fr"), ("1’234.5", "de-ch"))


def checked_text(text: str | None, name: str, limit: int = LONGEST_TEXT) -> str:
    if not (text := cell_text(text, f"The {name}", ".")):
        raise NumeracyError(f"The {name} is empty. Write one, or choose an example.")
    if len(text) > limit:
        raise NumeracyError(f"The {name} has {len(text):,} characters, and the demo takes {limit:,}. Shorten it.")
    return text


def checked_source(text: str | None, file: str | None, locale: str) -> str | Table:
    """A passage or a table, either typed or uploaded."""
    typed, mark = (text or "").strip(), separators_for(locale).decimal
    if file and typed:
        raise NumeracyError("There is both a text and an uploaded file. Clear one of them.")
    source = _read_upload(Path(file), mark) if file else typed and checked_text(typed, "text", LONGEST_SOURCE)
    source = read_source(source, mark)
    if isinstance(source, Table):
        _check_cells(len(source.rows) * source.width)
    if file:
        checked_text(source.text() if isinstance(source, Table) else source, "file", LONGEST_SOURCE)
    return source


def _check_cells(cells: int) -> None:
    if cells > MOST_CELLS:
        raise NumeracyError(f"The table has {cells:,} cells, and the demo takes {MOST_CELLS:,}. Leave out some rows.")


def _read_upload(path: Path, decimal_mark: str) -> str | Table:
    if path.suffix.lower() not in FILE_TYPES:
        raise NumeracyError(f"The demo cannot read {path.name}. Save it as one of: {', '.join(FILE_TYPES)}.")
    if not path.is_file():
        raise NumeracyError("Uploads are deleted after an hour. Upload the file again.")
    if path.stat().st_size > LARGEST_FILE:
        raise NumeracyError(f"{path.name} is over {LARGEST_FILE // 10**6} MB, which is all that the demo takes.")
    try:
        if path.suffix.lower().startswith(".json"):  # Rows with keys of their own would make a vast, empty table.
            rows = [row.cells for row in read_table(path)]
            _check_cells(len(rows) * len({name for row in rows for name in row}))
        return read_source(path, decimal_mark)
    except NumeracyError as error:  # A visitor has no use for the server's folders.
        raise NumeracyError(str(error).replace(str(path), path.name)) from error
