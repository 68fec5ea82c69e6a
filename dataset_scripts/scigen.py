"""SciGen (Moosavi et al., 2021): describe a scientific table. Its licence is non-commercial."""

import logging
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from numeracy.dataset_scripts.built import BuiltDataset, in_usual_order, split_in_name
from numeracy.io.archives import Member, members
from numeracy.io.downloads import download
from numeracy.io.text_files import parse_json
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.text_tables import Table

_logger = logging.getLogger(__name__)

NAME = "scigen"
URL = "https://github.com/UKPLab/SciGen/archive/e4c169d910.zip"
SIZES = ("few-shot", "medium", "large")
_MARKUP = re.compile(r"\[(?:BOLD|ITALIC|EMPTY|CONTINUE)\]|</?(?:bold|italic)>")
_SPLIT_FILE = re.compile(r"(?:train|dev|test)(?:-(\w+))?\.json")


def build(path: Path | None, seed: int) -> BuiltDataset:
    """Each size of training set is a config, and all share the test sets."""
    sized: dict[str, dict[str, Member]] = {}
    tests = {}
    for file in members(path := path or download(URL, NAME)):
        if not (match := _SPLIT_FILE.fullmatch(file.path.name)):
            continue
        if (split := str(split_in_name(file.path))) == "test":
            tests[f"test_{match[1].lower()}" if match[1] else split] = file
        else:
            size = next((part for part in reversed(file.path.parts) if part in SIZES), SIZES[0])
            sized.setdefault(size, {})[split] = file
    if not sized and not tests:
        raise NumeracyError(f"{path} has no train.json, dev.json or test-*.json. Pass SciGen's dataset folder.")
    configs = {}
    for size in [size for size in SIZES if size in sized] or SIZES[:1]:
        splits = sized.get(size, {}) | tests
        configs[size] = {split: partial(_rows, split, splits[split]) for split in in_usual_order(splits)}
    return BuiltDataset(NAME, configs, {})


def _rows(split: str, file: Member) -> Iterator[dict[str, Any]]:
    records, empty = parse_json(file.text(), str(file.path)), 0
    if not isinstance(records, dict):
        raise NumeracyError(f"{file.path} is not an object of numbered records. Use the publisher's file.")
    for key, record in records.items():
        try:
            rows = [
                [_clean(cell) for cell in row]
                for row in [record["table_column_names"], *record["table_content_values"]]
            ]
            table, target = Table(rows, _clean(record["table_caption"])), _clean(record["text"])
        except (KeyError, TypeError) as error:
            raise NumeracyError(f"{file.path}, record {key} is not in SciGen's format ({error!r}).") from error
        if target and any(map(any, rows)):
            yield {
                "id": f"{split}-{key}",
                "paper_id": str(record.get("paper_id", "")),
                "source": table.text(),
                "target": target,
            }
        else:
            empty += 1
    if empty:
        _logger.warning("%s: left out %d records with an empty table or description.", file.path, empty)


def _clean(text: object) -> str:
    return " ".join(_MARKUP.sub(" ", str(text)).split())
