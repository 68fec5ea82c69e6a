"""Stages a dataset, as Parquet files and a card. A user's own has the rows and columns that `load_dataset` finds."""

import logging
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from numeracy.data.catalog import build_dataset
from numeracy.data.origins import origin_of
from numeracy.data.repository import write_files
from numeracy.dataset_scripts.built import BuiltDataset
from numeracy.hub.dataset_files import load_own
from numeracy.hub.staging import Staged, copy_licence_files, files_in, licensed, staging
from numeracy.io.records import MANIFEST, Record, read_record
from numeracy.io.text_files import read_text
from numeracy.io.writing import file_sha256
from numeracy.model_cards.dataset_contents import sheet_notes, with_contents
from numeracy.model_cards.licence_ids import OTHER, UNKNOWN
from numeracy.model_cards.licences import declared_details, declared_terms, read_card
from numeracy.modeling.errors import NumeracyError, first_few

_logger = logging.getLogger(__name__)


def stage_built_in(name: str, repo_id: str, folder: Path) -> Staged:
    with staging(folder) as draft:
        manifest = write_files(build_dataset(name), draft)
    return Staged(repo_id, "dataset", folder, manifest["rows"])


def stage_dataset(
    source: Path, repo_id: str, folder: Path, licence: str | None = None, sheet: str | None = None
) -> Staged:
    origin, own_card = origin_of(source), source / "README.md"
    around = [source.resolve(), *source.resolve().parents]
    if origin.licence == UNKNOWN:  # As for `data/train/rows.csv`, whose card is further up than `origin_of` looks.
        origin = next((term for each in around for term in declared_terms(each)), origin)
    with staging(folder, source) as draft:
        if (source / MANIFEST).is_file():
            manifest, text = _copy(source, draft), read_text(own_card)
            used = {source / name for name in (MANIFEST, *manifest["files"])}
        else:
            manifest, text, used = _convert(source, repo_id, origin.licence, draft, sheet)
        details = next(filter(None, (declared_details(str(each)) for each in around)), {})
        text = licensed(text, licence, origin.licence, [origin], details, "This dataset")
        (draft / "README.md").write_text(with_contents(text, repo_id, draft, manifest["rows"]), encoding="utf-8")
        used |= {own_card, *copy_licence_files(source, draft)}
        if origin.licence == OTHER and not own_card.is_file():  # Its terms may be in a file beside the card.
            copy_licence_files(next((each for each in around if (each / "README.md").is_file()), source), draft)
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


def _convert(source: Path, repo_id: str, licence: str, draft: Path, sheet: str | None) -> tuple[Record, str, set[Path]]:
    own = read_card(read_text(source / "README.md")) if (source / "README.md").is_file() else None
    with tempfile.TemporaryDirectory() as scratch, _quiet_datasets():
        loaded = load_own(source, sheet, Path(scratch))
        for name in (name for config, splits in loaded.configs.items() for name in (config, *splits)):
            if not re.fullmatch(r"\w[\w.-]*", name):
                raise NumeracyError(f"{name!r} cannot name a config or a split. Use letters, digits and _.")
        configs = {
            name: {split: partial(rows.with_format, None) for split, rows in splits.items()}
            for name, splits in loaded.configs.items()
        }
        details = {"title": repo_id.partition("/")[2], "license": licence}
        manifest = write_files(BuiltDataset("converted", configs, details), draft)
    made = read_card(read_text(draft / "README.md"))
    if own is not None:
        own.data["configs"] = made.data["configs"]
        own.data.pop("dataset_info", None)  # It describes the files that were converted.
    return manifest, str(own or made) + sheet_notes(loaded.titles), loaded.files


@contextmanager
def _quiet_datasets() -> Iterator[None]:
    """It draws bars for every split, and logs an error before it raises it."""
    import datasets

    had_bars, verbosity = datasets.is_progress_bar_enabled(), datasets.logging.get_verbosity()
    datasets.disable_progress_bars()
    datasets.logging.set_verbosity(logging.CRITICAL)
    try:
        yield
    finally:
        datasets.logging.set_verbosity(verbosity)
        if had_bars:
            datasets.enable_progress_bars()
