"""Split names, seeded subsamples, and validation rows held out by passage."""

import hashlib
import json
import random
import re
from collections.abc import Collection, Iterable
from operator import attrgetter
from pathlib import Path, PurePath

from numeracy.files.examples import Example
from numeracy.files.tables import TABLE_SUFFIXES
from numeracy.modeling.errors import NumeracyError

VALIDATION_FRACTION = 0.1
_SPLIT_WORDS = {"train": "train", "training": "train", "test": "test"} | dict.fromkeys(
    ("validation", "valid", "val", "dev"), "validation"
)


def split_in_name(path: PurePath) -> str | None:
    """The split that a file's name shows, as in `drop_dataset_dev.json`."""
    words = re.split("[^a-z]+", path.name.lower())
    return next((_SPLIT_WORDS[word] for word in words if word in _SPLIT_WORDS), None)


def table_files(files: Iterable[Path]) -> list[Path]:
    """Not the hidden ones, nor the lock file that Excel keeps beside an open workbook."""
    return sorted(
        file for file in files if file.suffix.lower() in TABLE_SUFFIXES and not file.name.startswith((".", "~$"))
    )


def files_by_split(files: Iterable[Path]) -> dict[str, list[Path]]:
    """`test_ood.csv` is a split of its own, but `test_2.csv` is a part of `test`."""
    found: dict[str, list[Path]] = {}
    for file in files:
        if split := split_in_name(file):
            is_named_test = re.fullmatch("test(?:[-_][a-z]+[0-9]?)+", file.stem)
            found.setdefault(file.stem.replace("-", "_") if is_named_test else split, []).append(file)
    return {split: found[split] for split in in_usual_order(found)}


def in_usual_order(splits: Iterable[str]) -> list[str]:
    return sorted(splits, key=lambda split: (split != "train", split != "validation", split))


def hold_out(examples: Collection[Example], fraction: float, seed: int) -> tuple[list[Example], list[Example]]:
    """Training and validation rows, with no passage on both sides. The file's row order does not matter."""
    passages = sorted({example.passage for example in examples})
    if len(passages) < 2:
        raise NumeracyError("All rows share one passage, so none can be held out for validation. Add more passages.")
    count = min(max(1, round(fraction * len(passages))), len(passages) - 1)
    held = set(random.Random(seed).sample(passages, count))
    return (
        [example for example in examples if example.passage not in held],
        [example for example in examples if example.passage in held],
    )


def subsample(examples: Collection[Example], limit: int | None, seed: int) -> list[Example]:
    """At most `limit` rows, drawn at random and kept in their order."""
    if limit is None or limit >= len(examples):
        return list(examples)
    drawn = set(random.Random(seed).sample(range(len(examples)), limit))
    return [example for index, example in enumerate(examples) if index in drawn]


def fingerprint(examples: Iterable[Example]) -> str:
    digest = hashlib.sha256()
    values = attrgetter("id", "question", "context", "answer", "type", "answer_spans")
    for example in examples:
        digest.update(json.dumps(values(example)).encode())
    return digest.hexdigest()[:16]
