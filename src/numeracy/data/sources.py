"""Opens whatever a user names as data: a built-in name, a Hub id, a folder, a file, or a table in memory."""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from numeracy.data.catalog import BUILT_IN_NAMES, build_dataset
from numeracy.data.splits import folder_files, no_splits, table_files
from numeracy.dataset_scripts import drop
from numeracy.dataset_scripts.built import DEFAULT_CONFIG, BuiltDataset
from numeracy.io.archives import ARCHIVE_ENDINGS, members
from numeracy.io.cells import Row
from numeracy.io.decimal_marks import DecimalMarks
from numeracy.io.downloads import explain_loading_errors, is_hub_id
from numeracy.io.examples import Example, expected_columns, read_rows, to_examples
from numeracy.io.records import MANIFEST, read_record
from numeracy.io.sheets import check_sheet_choice
from numeracy.io.spool import Spool
from numeracy.io.tables import TABLE_SUFFIXES, DataChoice, is_loaded, loaded_records, name_of
from numeracy.modeling.errors import NumeracyError, suggest

_logger = logging.getLogger(__name__)

# The one split of a file given on its own.
WHOLE_FILE = "all"

# Each split's rows are fetched only when asked for.
_Splits = Mapping[str, Callable[[], Iterable[Row]]]
_STREAMED_ROWS = 1000
_LONGEST_NAME = 255  # Bytes.


@dataclass(frozen=True)
class Data:
    name: str
    _splits: _Splits
    _columns: Mapping[str, str]
    _is_built: bool = False  # By us, from a publisher's files, whose cells are to stay as they are.

    @property
    def splits(self) -> list[str]:
        return list(self._splits)

    @property
    def test_splits(self) -> list[str]:
        """What is scored by default."""
        tests = [split for split in self.splits if split not in ("train", "validation")]
        return tests or (["validation"] if "validation" in self.splits else self.splits)

    def examples(self, split: str, locale: str, *, locale_was_chosen: bool, need_answers: bool = True) -> list[Example]:
        return list(self._checked(list(self._rows(split)), split, locale, locale_was_chosen, need_answers))

    def spooled(self, split: str, locale: str, *, locale_was_chosen: bool, need_answers: bool = True) -> Spool[Example]:
        """The same examples, all checked, but kept on disk."""
        return Spool(self._checked(Spool(self._rows(split)), split, locale, locale_was_chosen, need_answers))

    def _checked(
        self, rows: Collection[Row], split: str, locale: str, was_chosen: bool, need_answers: bool
    ) -> Iterator[Example]:
        marks = None if self._is_built else DecimalMarks(locale, was_chosen=was_chosen)
        others = (row for other in self.splits if other != split for row in self._rows(other))
        return self._convert(rows, split, locale, marks=marks, other_splits=others, need_answers=need_answers)

    def stream(self, split: str, locale: str) -> Iterator[Example]:
        """In one pass, with no more of them held than their source holds."""
        rows, first = iter(self._rows(split)), 1
        while (batch := list(islice(rows, _STREAMED_ROWS))) or first == 1:
            yield from self._convert(batch, split, locale, first=first)
            first += len(batch)

    def _rows(self, split: str) -> Iterable[Row]:
        if split not in self._splits:
            raise NumeracyError(f"{self.name} has no split {split!r}. {suggest(split, self._splits)}")
        return self._splits[split]()

    def _convert(self, rows: Collection[Row], split: str, locale: str, **options: Any) -> Iterator[Example]:
        name = _split_name(self.name, split)
        if rows and drop.has_drop_schema(next(iter(rows)).cells):
            rows = drop.to_rows(list(rows), name)
        return to_examples(rows, name, self._columns, locale, **options)


def _split_name(name: str, split: str) -> str:
    return name if split == WHOLE_FILE else f"{name} ({split})"


def built_data(dataset: BuiltDataset, config: str | None, columns: Mapping[str, str]) -> Data:
    return Data(dataset.name, _built_splits(dataset, config), columns, True)


def open_data(
    data: DataChoice,
    *,
    config: str | None = None,
    columns: Mapping[str, str] | None = None,
    rows: int | None = None,
    sheet: str | None = None,
) -> Data:
    """A path that exists wins over a built-in name, which wins over the Hub. `rows` sizes a generated dataset."""
    if not (isinstance(data, str | os.PathLike) or is_loaded(data)):
        raise NumeracyError(f"The data is a {type(data).__name__}. Pass a name, a path, a DataFrame or a Dataset.")
    name, columns = name_of(data), columns or {}
    path = Path(name)
    if any(len(os.fsencode(part)) > _LONGEST_NAME for part in path.parts):
        raise NumeracyError(f"{name[:30]!r}... is too long for a file's name. Pass a path, and not the data itself.")
    if rows is not None and (name not in BUILT_IN_NAMES or path.exists()):
        raise NumeracyError(f"data_rows sizes a generated dataset, which {name} is not. Use train_rows for a sample.")
    check_sheet_choice(name, sheet)
    if is_loaded(data):
        _check_config(name, config, [DEFAULT_CONFIG])
        splits = loaded_splits(name, data, expected_columns(columns))
    elif name and _holds_released_pairs(path):
        return Data(name, _built_splits(build_dataset("released-pairs", path), config), columns, True)
    elif path.is_file() and path.suffix in (".zip", ".gz") and "drop" in path.name.lower():
        return Data(name, _built_splits(drop.build(path, 0), config), columns, True)
    elif path.is_file():
        _check_config(name, config, [DEFAULT_CONFIG])
        splits = {WHOLE_FILE: lambda: read_rows(path, columns, sheet=sheet)}
    elif name and path.is_dir():
        splits = _folder_splits(path, config, columns)
    elif name in BUILT_IN_NAMES:
        return Data(name, _built_splits(build_dataset(name, rows=rows), config), columns, True)
    elif "/" in name and is_hub_id(name) and path.suffix.lower() not in (*TABLE_SUFFIXES, ".zip", ".gz"):
        splits = _repository_splits(name, config, columns)
    else:
        raise NumeracyError(
            f"There is no file or folder {name!r}. Pass a path, a Hub id such as ucinlp/drop, "
            f"or a built-in name: {', '.join(BUILT_IN_NAMES)}."
        )
    return Data(name, splits, columns, not is_loaded(data) and (path / MANIFEST).is_file())


def _holds_released_pairs(path: Path) -> bool:
    if path.is_file() and path.name.endswith(ARCHIVE_ENDINGS):
        return any(member.path.suffix == ".source" for member in members(path))
    return path.is_dir() and any(path.glob("*.source"))


def _check_config(name: str, config: str | None, available: Iterable[str]) -> str:
    if (config := config or next(iter(available))) not in available:
        raise NumeracyError(f"{name} has no config {config!r}. {suggest(config, available)}")
    return config


def _numbered(name: str, split: str, records: Callable[[], Iterable[dict[str, Any]]]) -> Callable[[], Iterable[Row]]:
    name = _split_name(name, split)
    return lambda: (Row(f"{name}, row {number}", cells) for number, cells in enumerate(records(), start=1))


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
    if (saved := load_saved(folder)) is not None:
        return loaded_splits(str(folder), saved, expected_columns(columns))

    configs = folder_files(folder)
    if not any(configs.values()):
        if (folder / "README.md").exists() or (folder / "data").is_dir():
            return _repository_splits(str(folder), config, columns)
        raise no_splits(folder)
    by_split = configs[_check_config(str(folder), config, configs)]
    used = {file for splits in configs.values() for files in splits.values() for file in files}
    if skipped := [file.name for file in table_files(folder) if file not in used]:
        _logger.warning("%s: skipped %s, whose names show no split.", folder, ", ".join(skipped))
    for split, parts in by_split.items():
        if len(parts) > 1:
            _logger.warning("%s: the split %s joins %s.", folder, split, ", ".join(part.name for part in parts))
    return {split: _from_files(parts, columns) for split, parts in by_split.items()}


def load_saved(folder: Path) -> Any:
    """What `save_to_disk` wrote there, or None."""
    if not any((folder / name).exists() for name in ("dataset_dict.json", "state.json")):
        return None
    import datasets  # Takes a second, and most data never needs it.

    with explain_loading_errors("dataset", str(folder)):
        return datasets.load_from_disk(str(folder))


def loaded_splits(name: str, loaded: Any, columns: Collection[str]) -> _Splits:
    """The rows of a DatasetDict's splits, or of a DataFrame or a Dataset as one split."""
    splits = loaded if isinstance(loaded, dict) else {WHOLE_FILE: loaded}
    records = partial(loaded_records, expected_columns=columns)
    return {str(split): _numbered(name, split, partial(records, table)) for split, table in splits.items()}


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
