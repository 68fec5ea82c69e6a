"""Stages a dataset, as Parquet files and a card."""

import logging
import re
import shutil
from functools import partial
from pathlib import Path

from numeracy.dataset_scripts.built import BuiltDataset
from numeracy.dataset_scripts.catalog import build_dataset
from numeracy.dataset_scripts.origins import origin_of
from numeracy.dataset_scripts.repository import MANIFEST, write_files
from numeracy.files.downloads import file_sha256
from numeracy.files.records import Record, read_record
from numeracy.files.text_files import read_text
from numeracy.hub.own_tables import own_tables
from numeracy.hub.relicensing import copy_licence_files, licensed, read_card
from numeracy.hub.staging import Staged, files_in, staging
from numeracy.model_cards.licences import dataset_terms
from numeracy.modeling.errors import NumeracyError, first_few

_logger = logging.getLogger(__name__)


def stage_built_in(name: str, repo_id: str, folder: Path) -> Staged:
    with staging(folder) as draft:
        manifest = write_files(build_dataset(name), draft)
    return Staged(repo_id, "dataset", folder, manifest["rows"])


def stage_dataset(source: Path, repo_id: str, folder: Path, licence: str | None = None) -> Staged:
    origin, own_card = origin_of(source), source / "README.md"
    with staging(folder, source) as draft:
        if (source / MANIFEST).is_file():
            manifest, text = _copy(source, draft), read_text(own_card)
            used = {source / name for name in (MANIFEST, *manifest["files"])}
        else:
            manifest, text, used = _convert(source, repo_id, origin.licence, draft)
        text = licensed(text, licence, origin.licence, dataset_terms(origin), "This dataset")
        (draft / "README.md").write_text(text, encoding="utf-8")
        used |= {own_card, *copy_licence_files(source, draft)}
    files = {name: file for name, file in files_in(source).items() if not name.startswith(".") and file not in used}
    if others := [name for name, file in files.items() if not file.resolve().is_relative_to(folder.resolve())]:
        _logger.warning("Left out, as no part of a split: %s", first_few(others))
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


def _convert(source: Path, repo_id: str, licence: str, draft: Path) -> tuple[Record, str, set[Path]]:
    own = read_card(read_text(source / "README.md")) if (source / "README.md").is_file() else None
    tables, used = own_tables(source, (own and own.data.get("configs")) or None)
    for name in (name for config, splits in tables.items() for name in (config, *splits)):
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise NumeracyError(f"{name!r} cannot name a config or a split. Use letters, digits and _.")
    configs = {name: {split: partial(table.slice, 0) for split, table in each.items()} for name, each in tables.items()}
    details = {"title": repo_id.partition("/")[2], "license": licence}
    manifest = write_files(BuiltDataset("converted", configs, details), draft)
    made = read_card(read_text(draft / "README.md"))
    if own is not None:
        own.data["configs"] = made.data["configs"]
        own.data.pop("dataset_info", None)  # It describes the files that were converted.
    return manifest, str(own or made), used
