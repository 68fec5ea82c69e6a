"""Loads a user's dataset with `load_dataset`, which alone decides its files, configs, splits and columns."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet
import yaml

from numeracy.data.sources import load_saved
from numeracy.dataset_scripts.built import DEFAULT_CONFIG
from numeracy.hub.file_tables import file_table
from numeracy.hub.misreadings import check_json, unharmed
from numeracy.hub.staging import INVENTORY
from numeracy.io.downloads import causes_of
from numeracy.io.sheets import is_workbook
from numeracy.io.tables import TABLE_SUFFIXES
from numeracy.io.text_files import read_text
from numeracy.model_cards.licences import metadata_of, read_card
from numeracy.modeling.errors import NumeracyError, first_few

_logger = logging.getLogger(__name__)

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip")
# The other builders of `datasets` give paths to files on this machine, such as images.
_ENDINGS = {
    "csv": (".csv", ".tsv"),
    "json": (".json", ".jsonl", ".ndjson"),
    "parquet": (".parquet",),
    "arrow": (".arrow",),
    "text": (".txt",),
}
_NO_OPTIONS = {"config_name", "data_files", "data_dir", "default", "description", "version"}
_NAME_THE_FILES = "Name its data files in the configs of README.md, or pass one file."
_MEND = "Correct the files, or say in the configs of README.md which of them to read and how."


class Loaded(NamedTuple):
    configs: dict[str, dict[str, Any]]  # A `Dataset` by config, the default first, and by split.
    files: set[Path]  # Those that were read.
    titles: list[str]  # What stood above the header of a sheet.


def data_format(file: Path) -> str | None:
    """The ending of a data file, under any compression."""
    suffix = (file.with_suffix("") if file.suffix.lower() in _COMPRESSED else file).suffix.lower()
    return suffix if suffix in (*TABLE_SUFFIXES, ".arrow") else None


def load_own(source: Path, sheet: str | None, scratch: Path) -> Loaded:
    """The rows lie in `scratch`. The usual cache would serve those of files that have changed since."""
    import datasets  # Takes a second, and models do not need it.

    _check_whole(source)
    if (saved := load_saved(source)) is not None:
        return Loaded(
            {DEFAULT_CONFIG: saved if isinstance(saved, dict) else {"train": saved}}, {*source.rglob("*")}, []
        )
    view = scratch.resolve() / "view"
    originals, titles = _lay_out(source, sheet, view)
    declared = {str(each["config_name"]): each for each in _configs(_metadata(source))}
    loaded = Loaded({}, set(), titles)
    with _explained(source, view):
        default = datasets.get_dataset_default_config_name(str(view))
        for name in sorted(datasets.get_dataset_config_names(str(view)), key=lambda name: name != default):
            options = {"path": str(view), "name": name, "cache_dir": str(scratch / "cache")}
            builder = datasets.load_dataset_builder(**options)
            _check_builder(source, builder, declared.get(name, {}))
            for split, found in builder.config.data_files.items():
                files = [_original(source, view, Path(file), builder.name, originals) for file in found]
                _logger.info("%s/%s is read from %s.", name, split, first_few([str(file) for file in files]))
                loaded.files.update(files)
            # The card's row counts are those of an earlier day, and are not published.
            builder.download_and_prepare(verification_mode="no_checks")
            loaded.configs[name] = {str(split): rows for split, rows in builder.as_dataset().items()}
            if builder.name == "csv":
                loaded.configs[name] = unharmed(source, loaded.configs[name], options, builder.config)
    for file in sorted(file for file in loaded.files if file.suffix == ".json" and file != source):
        check_json(file)
    return loaded


def _metadata(folder: Path) -> dict[str, Any]:
    card, apart = folder / "README.md", folder / ".huggingface.yaml"
    metadata = metadata_of(read_card(read_text(card))) if card.is_file() else {}
    with _explained(folder, folder):
        return metadata | (yaml.safe_load(read_text(apart)) or {} if apart.is_file() else {})


def _configs(metadata: dict[str, Any]) -> list[dict[str, Any]]:
    declared = metadata.get("configs") or []
    if not (isinstance(declared, list) and all(isinstance(each, dict) and "config_name" in each for each in declared)):
        raise NumeracyError("The configs in README.md must be a list, each with a config_name. Correct them.")
    return declared


def _check_whole(source: Path) -> None:
    """A part of a dataset would be read without the card that leaves some of its columns out."""
    for folder in () if _metadata(source).get("configs") else source.resolve().parents:
        try:
            metadata = _metadata(folder)
        except NumeracyError as error:
            raise NumeracyError(f"The card of {folder} may say how {source.name} is read. {error}") from error
        if metadata.get("dataset_info") or any({*config} - _NO_OPTIONS for config in _configs(metadata)):
            raise NumeracyError(
                f"{source} lies in the dataset {folder}, whose card says how its files are read. "
                "Publish that folder, or copy this part elsewhere."
            )


def _lay_out(source: Path, sheet: str | None, view: Path) -> tuple[dict[Path, Path], list[str]]:
    """Makes `view` the folder that `load_dataset` reads. Returns the original of each converted file, and their titles.

    It links to the user's files, but not to Excel's lock files or an earlier staging, which would count as data.
    """
    view.mkdir()
    staged = [file.parent for file in source.glob(f"*/**/{INVENTORY}")]
    files = [
        file
        for file in sorted(source.rglob("*"))
        if (file.is_file() or file.is_symlink()) and not file.name.startswith("~$")
        if not any(map(file.is_relative_to, staged))
    ]
    for file in files:
        link = view / file.relative_to(source)
        link.parent.mkdir(parents=True, exist_ok=True)
        if file == source / "README.md":  # `datasets` would overlook the metadata after a byte order mark.
            link.write_text(str(read_card(read_text(file))), encoding="utf-8")
        else:
            link.symlink_to(file.resolve())

    # `load_dataset` takes neither a file on its own nor workbooks, so it is given their tables.
    originals = {view / "train.parquet": source} if source.is_file() else {}
    data = [file for file in files if data_format(file) and not re.search(r"/\.", f"/{file.relative_to(source)}")]
    if data and all(map(is_workbook, data)):
        originals = {(view / file.relative_to(source)).with_suffix(".parquet"): file for file in data}
    elif sheet is not None and not is_workbook(source):
        raise NumeracyError(f"--sheet has no effect on {source}, whose other data files are read. Pass one workbook.")
    titles = []
    for converted, file in originals.items():
        table, title = file_table(file, sheet)
        pyarrow.parquet.write_table(table, converted)
        titles.append(title)
    return originals, list(dict.fromkeys(filter(None, titles)))


def _check_builder(source: Path, builder: Any, declared: dict[str, Any]) -> None:
    if builder.name not in _ENDINGS:
        raise NumeracyError(f"load_dataset reads {source} as {builder.name}, and not as tables. {_NAME_THE_FILES}")
    # `datasets` only warns, but such an option may be all that keeps a private column out.
    if ignored := [name for name in declared if name not in _NO_OPTIONS and not hasattr(builder.config, name)]:
        raise NumeracyError(
            f"README.md sets {' and '.join(ignored)}, which load_dataset ignores for {builder.name} files, "
            "so every column would be published. Correct or remove it."
        )


def _original(source: Path, view: Path, file: Path, builder: str, originals: dict[Path, Path]) -> Path:
    if not file.is_relative_to(view) or ".." in file.parts:
        raise NumeracyError(f"README.md names the data file {file}, outside {source}. Correct it.")
    original = originals.get(file) or source / file.relative_to(view)
    if data_format(file) not in (*_ENDINGS[builder], None):
        raise NumeracyError(
            f"load_dataset would read {original} as {builder}, since it takes one format for a whole dataset. "
            "Convert it, or leave it out of the configs in README.md."
        )
    return original


@contextmanager
def _explained(source: Path, view: Path) -> Iterator[None]:
    try:
        yield
    except NumeracyError:
        raise
    except Exception as error:  # `datasets` raises a dozen unrelated types, and wraps the telling one in a vague one.
        cause = _cause(error).replace(str(view), str(source))
        raise NumeracyError(f"load_dataset cannot read {source}: {cause}. {_MEND}") from error


def _cause(error: Exception) -> str:
    from datasets.exceptions import DatasetGenerationError
    from datasets.table import CastError

    causes: list[Any] = causes_of(error)
    if cast := next((cause for cause in causes if isinstance(cause, CastError)), None):
        return f"a file has the columns {cast.table_column_names}, and not {cast.requested_column_names}"
    telling = next((cause for cause in causes if not isinstance(cause, DatasetGenerationError)), error)
    said = re.sub(r" with any supported extension .*", "", " ".join(str(telling).split())).rstrip(".!")
    return f"it finds no {said}" if isinstance(telling, KeyError) else said or "it finds no rows"
