"""Reads a user's dataset as typed tables, with every row and column that it has."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from numeracy.dataset_scripts.built import DEFAULT_CONFIG
from numeracy.dataset_scripts.sources import load_saved
from numeracy.dataset_scripts.splits import files_by_split, table_files
from numeracy.files.sheets import sheet_grid
from numeracy.files.tables import SHEETS, read_table
from numeracy.modeling.errors import NumeracyError

_logger = logging.getLogger(__name__)

_Files = dict[str, list[Path]]  # By split.


def own_tables(source: Path, configs: Any) -> tuple[dict[str, dict[str, Any]], set[Path]]:
    """The tables by config and split, and the files that they came from. `configs` is what a card declares."""
    if (saved := load_saved(source)) is not None:
        splits = saved if isinstance(saved, dict) else {"train": saved}
        tables = {name: rows.with_format("arrow")[:] for name, rows in splits.items()}
        return {DEFAULT_CONFIG: tables}, set(source.rglob("*"))
    if source.is_file():
        found = {DEFAULT_CONFIG: {"train": [source]}}
    elif isinstance(configs, list) and all(isinstance(each, dict) and "config_name" in each for each in configs):
        ordered = sorted(configs, key=lambda each: not each.get("default"))
        found = {str(each["config_name"]): _declared(source, each) for each in ordered}
    else:
        found = {DEFAULT_CONFIG: _by_name(source)}
    used = {file for splits in found.values() for files in splits.values() for file in files}
    return {name: _alike(source, splits) for name, splits in found.items()}, used


def _by_name(folder: Path) -> _Files:
    if not (files := files_by_split(table_files([*folder.glob("*"), *folder.glob("data/*")]))):
        raise NumeracyError(f"{folder} has no files named train, validation or test. Rename them, or pass one file.")
    return files


def _declared(source: Path, config: dict[str, Any]) -> _Files:
    folder, declared = source / str(config.get("data_dir", "")), config.get("data_files")
    if not folder.resolve().is_relative_to(source.resolve()):
        raise NumeracyError(f"README.md names the data_dir {config['data_dir']!r}, outside {source}. Correct it.")
    if not declared:
        return _by_name(folder)
    files: _Files = {}
    for entry in _listed(declared):
        split, patterns = (entry.get("split"), entry.get("path")) if isinstance(entry, dict) else ("train", entry)
        for pattern in map(str, _listed(patterns)):
            is_inside = pattern and not Path(pattern).is_absolute() and ".." not in Path(pattern).parts
            if not (is_inside and (matches := sorted(filter(Path.is_file, folder.glob(pattern))))):
                raise NumeracyError(f"README.md names the data files {pattern!r}, which {source} lacks. Correct it.")
            files.setdefault(str(split), []).extend(matches)
    return files


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _alike(source: Path, splits: _Files) -> dict[str, Any]:
    """With the same columns in every split, which `load_dataset` needs."""
    parts = {split: [_table(file) for file in files] for split, files in splits.items()}
    for split, tables in parts.items():
        if len({frozenset(table.column_names) for table in tables}) > 1:
            names = " and ".join(file.name for file in splits[split])
            raise NumeracyError(f"{names} would form the split {split}, but their columns differ. Move or rename one.")
    with _typed(source):
        whole = pyarrow.concat_tables(
            [table for each in parts.values() for table in each], promote_options="permissive"
        )
    joined, start = {}, 0
    for split, tables in parts.items():
        joined[split] = whole.slice(start, sum(map(len, tables)))
        start += len(joined[split])
    return joined


def _table(file: Path) -> Any:
    with _typed(file):
        if file.suffix.lower() == ".parquet":
            return pyarrow.parquet.read_table(file)
        if file.suffix.lower() in SHEETS:
            return _sheet(file)
        rows = [row.cells for row in read_table(file)]
        names = dict.fromkeys(name for row in rows for name in row)
        return pyarrow.table({name: [_as_json(row.get(name)) for row in rows] for name in names})


def _sheet(file: Path) -> Any:
    """Through our reader, since `load_dataset` would turn 00731 into 731 and trip over a semicolon."""
    grid, title, _ = sheet_grid(file, is_limited=False)
    if title:
        _logger.warning("%s: what stands above the header was left out.", file)
    columns: dict[str, list[str]] = {}
    for index in range(max(map(len, grid), default=0)):
        name, *cells = (row[index] if index < len(row) else "" for row in grid)
        if name in columns:
            raise NumeracyError(f"{file} has two columns named {name!r}. Rename one.")
        if name.strip() or any(cells):
            columns[name if name.strip() else f"column_{index + 1}"] = cells
    return pyarrow.table({name: pyarrow.array(cells, pyarrow.string()) for name, cells in columns.items()})


def _as_json(value: Any) -> Any:
    """Our reader keeps a number's digits, but a dataset's users expect JSON's integers and floats."""
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, dict):
        return {name: _as_json(each) for name, each in value.items()}
    return [_as_json(each) for each in value] if isinstance(value, list) else value


@contextmanager
def _typed(source: Path) -> Iterator[None]:
    try:
        yield
    except (pyarrow.ArrowException, OverflowError, UnicodeError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise NumeracyError(f"Cannot make a table of {source}: {cause}. Give each column one kind of value.") from error
