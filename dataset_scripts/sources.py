"""Opens whatever a user names as data: a built-in name, a Hub id, a folder or a file."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from numeracy.dataset_scripts import drop, released_pairs
from numeracy.dataset_scripts.built import DEFAULT_CONFIG, BuiltDataset
from numeracy.dataset_scripts.catalog import NAMES, build_dataset
from numeracy.dataset_scripts.repository import MANIFEST
from numeracy.dataset_scripts.splits import in_usual_order, split_in_name
from numeracy.files.archives import ARCHIVE_ENDINGS, members
from numeracy.files.examples import Example, check_decimal_marks, read_rows, to_examples
from numeracy.files.hub_access import explain_loading_errors, is_hub_id
from numeracy.files.records import read_record
from numeracy.files.tables import TABLE_SUFFIXES, Row, arrow_records
from numeracy.modeling.errors import NumeracyError, suggest

_logger = logging.getLogger(__name__)

# The one split of a file given on its own.
WHOLE_FILE = "all"

# Each split's rows are fetched only when asked for.
_Splits = Mapping[str, Callable[[], Iterable[Row]]]
_STREAMED_ROWS = 1000


@dataclass(frozen=True)
class Data:
    name: str
    _splits: _Splits
    _columns: Mapping[str, str]

    @property
    def splits(self) -> list[str]:
        return list(self._splits)

    @property
    def test_splits(self) -> list[str]:
        """What is scored by default."""
        tests = [split for split in self.splits if split not in ("train", "validation")]
        return tests or (["validation"] if "validation" in self.splits else self.splits)

    def examples(self, split: str, locale: str, *, locale_was_chosen: bool, need_answers: bool = True) -> list[Example]:
        examples = self._convert(list(self._rows(split)), split, locale, need_answers, 1)
        check_decimal_marks(examples, self._name_of(split), locale, chosen=locale_was_chosen)
        return examples

    def stream(self, split: str, locale: str) -> Iterator[Example]:
        """The same examples, without holding more of them than their source does."""
        rows, first = iter(self._rows(split)), 1
        while (portion := list(islice(rows, _STREAMED_ROWS))) or first == 1:
            yield from self._convert(portion, split, locale, True, first)
            first += len(portion)

    def _rows(self, split: str) -> Iterable[Row]:
        if split not in self._splits:
            raise NumeracyError(f"{self.name} has no split {split!r}. {suggest(split, self._splits)}")
        return self._splits[split]()

    def _name_of(self, split: str) -> str:
        return self.name if split == WHOLE_FILE else f"{self.name} ({split})"

    def _convert(self, rows: list[Row], split: str, locale: str, need_answers: bool, first: int) -> list[Example]:
        name = self._name_of(split)
        if rows and drop.has_drop_schema(rows[0].cells):
            rows = drop.to_rows(rows, name)
        return to_examples(rows, name, self._columns, locale, need_answers=need_answers, first=first)


def built_data(dataset: BuiltDataset, config: str | None, columns: Mapping[str, str]) -> Data:
    return Data(dataset.name, _built_splits(dataset, config), columns)


def open_data(
    data: str | os.PathLike[str],
    *,
    config: str | None = None,
    columns: Mapping[str, str] | None = None,
    rows: int | None = None,
) -> Data:
    """A path that exists wins over a built-in name, which wins over the Hub. `rows` sizes a generated dataset."""
    name, columns = os.fspath(data), columns or {}
    path = Path(name)
    if rows is not None and (name not in NAMES or path.exists()):
        raise NumeracyError(f"data_rows sizes a generated dataset, which {name} is not. Use train_rows for a sample.")
    if name and _holds_released_pairs(path):
        splits = _built_splits(released_pairs.build(path, 0), config)
    elif path.is_file() and path.suffix in (".zip", ".gz") and "drop" in path.name.lower():
        splits = _built_splits(drop.build(path, 0), config)
    elif path.is_file():
        _check_config(name, config, [DEFAULT_CONFIG])
        splits = {WHOLE_FILE: lambda: read_rows(path, columns)}
    elif name and path.is_dir():
        splits = _folder_splits(path, config, columns)
    elif name in NAMES:
        splits = _built_splits(build_dataset(name, rows=rows), config)
    elif "/" in name and is_hub_id(name) and path.suffix.lower() not in (*TABLE_SUFFIXES, ".zip", ".gz", ".xlsx"):
        splits = _repository_splits(name, config, columns)
    else:
        raise NumeracyError(
            f"There is no file or folder {name!r}. Pass a path, a Hub id such as ucinlp/drop, "
            f"or a built-in name: {', '.join(NAMES)}."
        )
    return Data(name, splits, columns)


def _holds_released_pairs(path: Path) -> bool:
    if path.is_file() and path.name.endswith(ARCHIVE_ENDINGS):
        return any(member.path.suffix == ".source" for member in members(path))
    return path.is_dir() and any(path.glob("*.source"))


def _check_config(name: str, config: str | None, available: Iterable[str]) -> str:
    if (config := config or next(iter(available))) not in available:
        raise NumeracyError(f"{name} has no config {config!r}. {suggest(config, available)}")
    return config


def _numbered(name: str, split: str, records: Callable[[], Iterable[dict[str, Any]]]) -> Callable[[], Iterable[Row]]:
    return lambda: (Row(f"{name} ({split}), row {number}", cells) for number, cells in enumerate(records(), start=1))


def _from_files(files: Iterable[Path], columns: Mapping[str, str]) -> Callable[[], Iterable[Row]]:
    return lambda: (row for file in files for row in read_rows(file, columns))


def _built_splits(dataset: BuiltDataset, config: str | None) -> _Splits:
    splits = dataset.configs[_check_config(dataset.name, config, dataset.configs)]
    return {split: _numbered(dataset.name, split, rows) for split, rows in splits.items()}


def _folder_splits(folder: Path, config: str | None, columns: Mapping[str, str]) -> _Splits:
    if (folder / MANIFEST).exists():
        configs = read_record(folder / MANIFEST)["rows"]
        config = _check_config(str(folder), config, configs)
        return {split: _from_files([folder / config / f"{split}.parquet"], columns) for split in configs[config]}
    if (folder / "dataset_dict.json").exists() or (folder / "state.json").exists():
        return _saved_splits(str(folder))

    files = [file for file in sorted(folder.iterdir()) if file.suffix.lower() in TABLE_SUFFIXES]
    by_split: dict[str, list[Path]] = {}
    for file in files:
        if split := split_in_name(file):
            is_named_test = re.fullmatch("test[-_][a-z]+[0-9]?", file.stem)
            by_split.setdefault(file.stem.replace("-", "_") if is_named_test else split, []).append(file)
    if not by_split:
        if (folder / "README.md").exists() or (folder / "data").is_dir():
            return _repository_splits(str(folder), config, columns)
        raise NumeracyError(f"{folder} has no files named train, validation or test. Rename them, or pass one file.")
    _check_config(str(folder), config, [DEFAULT_CONFIG])
    if skipped := [file.name for file in files if not split_in_name(file)]:
        _logger.warning("%s: skipped %s, whose names show no split.", folder, ", ".join(skipped))
    for split, parts in by_split.items():
        if len(parts) > 1:
            _logger.warning("%s: the split %s joins %s.", folder, split, ", ".join(part.name for part in parts))
    return {split: _from_files(by_split[split], columns) for split in in_usual_order(by_split)}


def _saved_splits(name: str) -> _Splits:
    import datasets  # Takes a second, and most data never needs it.

    with explain_loading_errors("dataset", name):
        loaded = datasets.load_from_disk(name)
    splits = loaded if isinstance(loaded, dict) else {WHOLE_FILE: loaded}
    return {split: _numbered(name, split, partial(arrow_records, rows.data.table)) for split, rows in splits.items()}


def _repository_splits(name: str, config: str | None, columns: Mapping[str, str]) -> _Splits:
    """datasets finds and fetches each split's files. Our reader parses them, since it would turn 00731 into 731."""
    import datasets

    with explain_loading_errors("dataset", name):
        locations = datasets.load_dataset_builder(name, config).config.data_files

    def rows(split: str) -> Iterable[Row]:
        with explain_loading_errors("dataset", name):
            files = datasets.DownloadManager().download(list(locations[split]))
        return _from_files(map(Path, files), columns)()

    return {str(split): partial(rows, split) for split in locations}
