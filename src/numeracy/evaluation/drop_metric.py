"""DROP's official exact match and F1, with their quirks, so that scores compare with published ones.

They take `-5` for `5` and `12.5%` for `125`. The numeric match in `metrics` does not.
"""

import re
import string
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

Answer = str | Sequence[str]

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def _as_float(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def normalize(span: str) -> str:
    words: list[str] = []
    for piece in re.split("[ -]", span.lower()):
        if _as_float(piece) is None:
            piece = piece.translate(_NO_PUNCTUATION)
        if (number := _as_float(piece)) is not None:
            piece = str(number)
        words += re.sub(r"\b(?:a|an|the)\b", " ", piece).split()
    return " ".join(words)


def _span_f1(predicted: set[str], gold: set[str]) -> float:
    gold_numbers = {word for word in gold if _as_float(word) is not None}
    if gold_numbers and not gold_numbers & predicted:
        return 0.0
    shared = len(predicted & gold)
    precision = shared / len(predicted) if predicted else 1.0
    recall = shared / len(gold) if gold else 1.0
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def score_answer(prediction: Answer, gold: Answer) -> tuple[float, float]:
    """Exact match and F1 against one answer, each a text or a list of spans."""
    predicted, expected = (
        [normalize(span) for span in ([answer] if isinstance(answer, str) else answer)] for answer in (prediction, gold)
    )
    exact = set(predicted) == set(expected) and len(predicted) == len(expected)
    if not predicted or not expected:
        return float(exact), float(exact)
    pairs = np.array([[_span_f1(set(ours.split()), set(theirs.split())) for ours in predicted] for theirs in expected])
    aligned = pairs[linear_sum_assignment(pairs, maximize=True)]
    return float(exact), float(round(aligned.sum() / max(pairs.shape), 2))


def score_best(prediction: Answer, golds: Iterable[Sequence[str]]) -> tuple[float, float]:
    """The best exact match and the best F1 over all accepted answers, leaving out empty ones."""
    scores = [score_answer(prediction, gold) for gold in golds if gold and gold[0].strip()]
    return max((exact for exact, _ in scores), default=0.0), max((f1 for _, f1 in scores), default=0.0)
