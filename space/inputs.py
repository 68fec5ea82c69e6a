"""What the demo accepts. Its limits are tighter than the library's, since visitors share one machine."""

import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import pyarrow
import pyarrow.parquet

from numeracy.io.cells import Grid, cell_text
from numeracy.io.contexts import read_source
from numeracy.io.decimal_marks import UnclearNumbersError
from numeracy.io.sheets import is_workbook
from numeracy.io.tables import TABLE_SUFFIXES
from numeracy.io.workbooks import sheet_names
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.text_tables import Table, find_table

LARGEST_FILE = 1_000_000
LONGEST_TEXT, LONGEST_SOURCE, MOST_CELLS = 2000, 20_000, 1000
FILE_TYPES = (*TABLE_SUFFIXES, ".md", ".markdown", ".html", ".htm")
DETECT = "detect"
LOCALES = (("Detect", DETECT), ("1,234.5", "en"), ("1.234,5", "de"), ("1 234,5", "fr"), ("1’234.5", "de-ch"))
# Unpacked. Parquet may repeat its largest value in every cell.
_LARGEST_WORKBOOK, _LARGEST_PARQUET = 10_000_000, 200_000

_Read = TypeVar("_Read")


def in_its_locale(read: Callable[[str, bool], _Read], choice: str) -> tuple[_Read, str]:
    """`read` takes a locale, and whether it was chosen. Detecting takes another only if a number leaves no doubt."""
    try:
        try:
            locale = "en" if choice == DETECT else choice
            return read(locale, choice != DETECT), locale
        except UnclearNumbersError as error:
            if choice != DETECT or error.shown_locale is None:
                raise
            return read(error.shown_locale, False), error.shown_locale
    except UnclearNumbersError as error:
        raise NumeracyError(f"{error.cause} Choose how numbers are written.") from error


def checked_text(text: str | None, name: str, limit: int = LONGEST_TEXT) -> str:
    if not (text := cell_text(text, f"The {name}", ".")):
        raise NumeracyError(f"The {name} is empty. Write one, or choose an example.")
    if len(text) > limit:
        raise NumeracyError(f"The {name} has {len(text):,} characters, and the demo takes {limit:,}. Shorten it.")
    return text


def checked_source(
    text: str | None, file: str | None, sheet: str | None, choice: str, beside: str = ""
) -> tuple[str | Table, str]:
    """A passage or a table, and its locale. The page greys the typed text out while there is a file."""
    typed = "" if file else (text or "").strip()
    given: Path | Grid | str = (
        _checked_upload(Path(file)) if file else typed and checked_text(typed, "text", LONGEST_SOURCE)
    )
    if pasted := find_table(typed):
        given = Grid(pasted.rows, pasted.caption)
    options: dict[str, Any] = {"beside": beside, "sheet": sheet if file and is_workbook(file) else None}
    try:
        source, locale = in_its_locale(
            lambda locale, is_chosen: read_source(given, locale, locale_was_chosen=is_chosen, **options), choice
        )
    except NumeracyError as error:  # A visitor has no use for the server's folders.
        raise NumeracyError(str(error).replace(file, Path(file).name) if file else str(error)) from error
    if isinstance(source, Table):
        _check_cells(len(source.rows) * source.width)
    if file:
        checked_text(source.text() if isinstance(source, Table) else source, "file", LONGEST_SOURCE)
    return source, locale


def sheets_of(file: str | None) -> tuple[list[str], str | None]:
    """A workbook's sheets, and the active one. What is wrong with a file is said when it is used."""
    with suppress(NumeracyError):
        if file and is_workbook(file):
            return sheet_names(_checked_upload(Path(file)))
    return [], None


def _check_cells(cells: int) -> None:
    if cells > MOST_CELLS:
        raise NumeracyError(f"The table has {cells:,} cells, and the demo takes {MOST_CELLS:,}. Leave out some rows.")


def _checked_upload(path: Path) -> Path:
    if path.suffix.lower() not in FILE_TYPES:
        raise NumeracyError(f"The demo cannot read {path.name}. Save it as one of: {', '.join(FILE_TYPES)}.")
    if not path.is_file():
        raise NumeracyError("Uploads are deleted after an hour. Upload the file again.")
    if path.stat().st_size > LARGEST_FILE:
        raise NumeracyError(f"{path.name} is over {LARGEST_FILE // 10**6} MB, which is all that the demo takes.")
    if _unpacks_too_large(path):
        raise NumeracyError(f"{path.name} unpacks to more than the demo takes. Leave out some of it.")
    return path


def _unpacks_too_large(path: Path) -> bool:
    with suppress(zipfile.BadZipFile, pyarrow.ArrowException, OSError):  # The reader says what is wrong with it.
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            with zipfile.ZipFile(path) as archive:
                return sum(info.file_size for info in archive.infolist()) > _LARGEST_WORKBOOK
        if path.suffix.lower() == ".parquet":
            about = pyarrow.parquet.read_metadata(path)
            groups = [about.row_group(index) for index in range(about.num_row_groups)]
            cells = sum(group.column(index).num_values for group in groups for index in range(group.num_columns))
            return bool(cells > MOST_CELLS or sum(group.total_byte_size for group in groups) > _LARGEST_PARQUET)
    return False
