"""How likely a statement is to mean each series, by a small network. `benchmarks/train_ranker.py` trains it."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np

from numeracy.checking.binding import Binding
from numeracy.checking.facts import Series
from numeracy.checking.features import Matrix, features

WEIGHTS = Path(__file__).with_name("ranker.npz")
_SHORTLIST = 32


def shortlist(binding: Binding, holders: Iterable[Series]) -> list[Series]:
    """The best named series, and those that have the statement's number."""
    return list(dict.fromkeys([*binding.top(_SHORTLIST, binding.facts.series), *holders]))


@lru_cache(1)
def _weights() -> dict[str, Matrix]:
    with np.load(WEIGHTS) as file:
        return {name: file[name].astype(np.float32) for name in file}


def log_odds(binding: Binding, holders: Iterable[Series]) -> dict[Series, float]:
    """That each series of the shortlist is meant, rather than something that the source lacks."""
    candidates, weights = shortlist(binding, holders), _weights()
    inputs = features(binding, candidates)
    hidden = np.maximum(inputs @ weights["hidden"] + weights["hidden_bias"], 0)
    scores = np.hstack([inputs, hidden]) @ weights["output"] + weights["output_bias"]
    return dict(zip(candidates, scores.ravel().tolist(), strict=True))
