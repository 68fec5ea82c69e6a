"""Turns a run's examples into pretraining examples: with a mask for an inferable number, or with ordinary masks."""

import logging
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from numeracy.dataset_scripts.inferable_numbers import mine_all
from numeracy.files.examples import Example
from numeracy.modeling.linear_tables import MASK, SEPARATOR, split_masked

_logger = logging.getLogger(__name__)

# BART's text infilling hides 30% of a text, in spans of three words on average.
_HIDDEN_SHARE, _LONGEST_SPAN = 0.3, 5


def with_inferable_numbers(examples: Sequence[Example], split: str, locale: str) -> list[Example]:
    """Rows that have been mined already are kept as they are."""
    ready = [example for example in examples if split_masked(example.context)[1]]
    raw = [example for example in examples if not split_masked(example.context)[1]]
    mined = [
        Example(row["id"], None, row["source"], row["target"], row["operation"], origin=row["mined_from"])
        for row in mine_all(raw, locale, Counter())
    ]
    if raw:
        _logger.info("%s: mined %d inferable numbers from %d rows.", split, len(mined), len(raw))
    return ready + mined


def with_random_masks(examples: Sequence[Example], seed: int) -> list[Example]:
    """The same sources and sentences, masked without regard to numbers."""
    rng = random.Random(seed)
    return [
        replace(example, context=split_masked(example.context)[0] + SEPARATOR + _infill(example.answer.split(), rng))
        for example in examples
    ]


def _infill(words: list[str], rng: random.Random) -> str:
    hidden: set[int] = set()
    wanted = max(1, round(_HIDDEN_SHARE * len(words)))
    while len(hidden) < wanted:
        start, length = rng.randrange(len(words)), min(rng.randint(1, _LONGEST_SPAN), wanted - len(hidden))
        hidden |= set(range(start, min(start + length, len(words))))
    shown = (index for index in range(len(words)) if not {index - 1, index} <= hidden)
    return " ".join(MASK if index in hidden else words[index] for index in shown)
