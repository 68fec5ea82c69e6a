"""Writes a built dataset as a repository that `load_dataset` opens: Parquet files and a card."""

import hashlib
import logging
import math
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from numeracy.data.catalog import DATASETS
from numeracy.data.origins import dataset_licence
from numeracy.dataset_scripts.built import BuiltDataset
from numeracy.io.records import MANIFEST, Record, read_record, write_record
from numeracy.io.tables import is_loaded
from numeracy.io.writing import check_writable, file_sha256, is_as_listed, replacing_folder
from numeracy.model_cards.cards import dataset_card
from numeracy.modeling.errors import NumeracyError

_logger = logging.getLogger(__name__)

_ROWS_IN_MEMORY = 10_000
_ROW_GROUP_BYTES = 100_000_000  # As in `datasets`. The Hub's viewer refuses a group of over three times as much.


def check_destination(out: Path, name: str) -> None:
    """Allow an empty folder, or an untouched earlier build of the same dataset, which can be built again."""
    manifest: Record = read_record(out / MANIFEST) if (out / MANIFEST).is_file() else {"name": name, "files": {}}
    if manifest["name"] != name:
        raise NumeracyError(f"{out} holds the dataset {manifest['name']!r}. Pass another folder as --out.")
    check_writable(
        out,
        "--out",
        lambda file: file == out / MANIFEST or is_as_listed(file, out, manifest["files"]),
        is_replaced=True,
    )


def write_repository(dataset: BuiltDataset, out: Path) -> Record:
    """Write the repository in one step, and return its manifest."""
    with replacing_folder(out) as draft:
        check_destination(out, dataset.name)  # In here, so that no file can come unseen between the two.
        return write_files(dataset, draft)


def write_files(dataset: BuiltDataset, draft: Path) -> Record:
    configs: list[dict[str, Any]] = []
    row_counts: dict[str, dict[str, int]] = {}
    for config, splits in dataset.configs.items():
        (draft / config).mkdir()
        counts = {split: _write_split(rows(), draft / config / f"{split}.parquet") for split, rows in splits.items()}
        # load_dataset refuses a repository with an empty split.
        row_counts[config] = {split: count for split, count in counts.items() if count}
        if not row_counts[config]:
            raise NumeracyError(f"{dataset.name} came out with no rows, so nothing was written. Check its source.")
        if empty := [split for split, count in counts.items() if not count]:
            _logger.warning("Left out %s, which came out with no rows.", " and ".join(empty))
        paths = {split: f"{config}/{split}.parquet" for split in row_counts[config]}
        content = hashlib.sha256("".join(_checksums(draft / config).values()).encode()).hexdigest()[:16]
        configs.append(
            {
                "config_name": config,
                "default": not configs,
                # datasets keys its cache on this block and not on the files. Without the hash,
                # a rebuilt folder would serve the old rows.
                "description": f"Content hash {content}",
                "data_files": [{"split": split, "path": path} for split, path in paths.items()],
            }
        )
    card = dataset_card(
        dataset.name,
        DATASETS.get(dataset.name),
        dataset_licence(dataset.name, dataset.details),
        configs,
        row_counts,
        dataset.details,
    )
    (draft / "README.md").write_text(card, encoding="utf-8")
    manifest = {"name": dataset.name, **dataset.details, "rows": row_counts, "files": _checksums(draft)}
    return write_record(draft / MANIFEST, manifest)


def _write_split(rows: Any, path: Path) -> int:
    """With a page index and bounded row groups, which the Hub's viewer needs."""
    if is_loaded(rows):  # A user's `Dataset`, which has its types already.
        if len(rows):
            with path.open("wb") as file:  # `datasets` would read the path as a pattern.
                rows.to_parquet(file)
        return len(rows)
    remaining, count = iter(rows), 0
    if batch := list(islice(remaining, _ROWS_IN_MEMORY)):
        schema = pyarrow.Table.from_pylist(batch).schema
        with pyarrow.parquet.ParquetWriter(path, schema, write_page_index=True) as writer:
            while batch:
                table = pyarrow.Table.from_pylist(batch, schema)
                writer.write_table(
                    table, math.ceil(len(table) * _ROW_GROUP_BYTES / max(table.nbytes, _ROW_GROUP_BYTES))
                )
                count += len(batch)
                batch = list(islice(remaining, _ROWS_IN_MEMORY))
    return count


def _checksums(folder: Path) -> dict[str, str]:
    files = (file for file in sorted(folder.rglob("*")) if file.is_file() and file.name not in (MANIFEST, ".DS_Store"))
    return {file.relative_to(folder).as_posix(): file_sha256(file) for file in files}
