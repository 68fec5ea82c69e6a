"""Split names, seeded subsamples, and validation rows held out by passage."""

import hashlib
import json
import random
import re
from collections.abc import Iterable, Sequence
from operator import attrgetter
from pathlib import PurePath

from numeracy.files.examples import Example
from numeracy.modeling.errors import NumeracyError

VALIDATION_FRACTION = 0.1
_SPLIT_WORDS = {"train": "train", "training": "train", "test": "test"} | dict.fromkeys(
    ("validation", "valid", "val", "dev"), "validation"
)


def split_in_name(path: PurePath) -> str | None:
    """The split that a file's name shows, as in `drop_dataset_dev.json`."""
    words = re.split("[^a-z]+", path.name.lower())
    return next((_SPLIT_WORDS[word] for word in words if word in _SPLIT_WORDS), None)


def in_usual_order(splits: Iterable[str]) -> list[str]:
    return sorted(splits, key=lambda split: (split != "train", split != "validation", split))


def hold_out(examples: Sequence[Example], fraction: float, seed: int) -> tuple[list[Example], list[Example]]:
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


def subsample(examples: Sequence[Example], limit: int | None, seed: int) -> list[Example]:
    """At most `limit` rows, drawn at random and kept in their order."""
    if limit is None or limit >= len(examples):
        return list(examples)
    return [examples[index] for index in sorted(random.Random(seed).sample(range(len(examples)), limit))]


def fingerprint(examples: Iterable[Example]) -> str:
    digest = hashlib.sha256()
    values = attrgetter("id", "question", "context", "answer", "type", "answer_spans")
    for example in examples:
        digest.update(json.dumps(values(example)).encode())
    return digest.hexdigest()[:16]
