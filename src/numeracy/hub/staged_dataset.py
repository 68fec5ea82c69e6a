"""Stages a dataset, as Parquet files and a card."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow

from numeracy.dataset_scripts.built import DEFAULT_CONFIG, BuiltDataset
from numeracy.dataset_scripts.catalog import build_dataset
from numeracy.dataset_scripts.origins import origin_of
from numeracy.dataset_scripts.repository import MANIFEST, write_files
from numeracy.dataset_scripts.sources import WHOLE_FILE, Data, open_data
from numeracy.files.downloads import file_sha256
from numeracy.files.records import Record, read_record
from numeracy.files.text_files import read_text
from numeracy.hub.relicensing import licensed, read_card
from numeracy.hub.staging import Staged, staging
from numeracy.model_cards.licences import dataset_terms
from numeracy.modeling.errors import NumeracyError


def stage_built_in(name: str, repo_id: str, folder: Path) -> Staged:
    with staging(folder) as draft:
        manifest = write_files(build_dataset(name), draft)
    return Staged(repo_id, "dataset", folder, manifest["rows"])


def stage_dataset(source: Path, repo_id: str, folder: Path, licence: str | None = None) -> Staged:
    origin, own_card = origin_of(source), source / "README.md"
    with staging(folder, source) as draft:
        if (source / MANIFEST).is_file():
            manifest, text = _copy(source, draft), read_text(own_card)
        else:
            manifest, text = _convert(source, repo_id, origin.licence, draft)
        text = licensed(text, licence, origin.licence, dataset_terms(origin), "This dataset")
        (draft / "README.md").write_text(text, encoding="utf-8")
    return Staged(repo_id, "dataset", folder, manifest["rows"])


def _copy(source: Path, draft: Path) -> Record:
    manifest = read_record(source / MANIFEST)
    for name, checksum in manifest["files"].items():
        if name == "README.md":
            continue
        file = source / name
        if not (file.resolve().is_relative_to(source.resolve()) and file.is_file() and file_sha256(file) == checksum):
            raise NumeracyError(f"{file} is not as it was built, so its card would be wrong. Build the dataset again.")
        (draft / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(file, draft / name)
    shutil.copyfile(source / MANIFEST, draft / MANIFEST)
    return manifest


def _convert(source: Path, repo_id: str, licence: str, draft: Path) -> tuple[Record, str]:
    """Through our reader, since `load_dataset` would turn 00731 into 731 and trip over a semicolon."""
    own = read_card(read_text(source / "README.md")) if (source / "README.md").is_file() else None
    names = [config.get("config_name") for config in (own.data.get("configs") if own else None) or [{}]]
    configs = {}
    for name in names:
        data = open_data(source, config=name)
        splits = {"train" if split == WHOLE_FILE else split: partial(_rows, data, split) for split in data.splits}
        configs[name or DEFAULT_CONFIG] = splits
    details = {"title": repo_id.partition("/")[2], "license": licence}
    try:
        manifest = write_files(BuiltDataset("converted", configs, details), draft)
    except (pyarrow.ArrowException, OverflowError) as error:
        raise NumeracyError(f"A column of {source} mixes kinds of value: {error}. Write them all as texts.") from error
    made = read_card(read_text(draft / "README.md"))
    if own is None:
        return manifest, str(made)
    own.data["configs"] = made.data["configs"]
    own.data.pop("dataset_info", None)  # It describes the files that were converted.
    return manifest, str(own)


def _rows(data: Data, split: str) -> Iterator[dict[str, Any]]:
    """All with the same columns, since Parquet would keep only the first row's."""
    rows = [row.cells for row in data.rows(split)]
    columns = [name for name in dict.fromkeys(name for row in rows for name in row) if name.strip()]
    return ({name: row.get(name) for name in columns} for row in rows)
