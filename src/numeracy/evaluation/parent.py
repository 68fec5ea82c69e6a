"""PARENT (Dhingra et al., 2019): n-gram precision and recall that also credit what the table says."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, geometric_mean

Tokens = Sequence[str]

_ORDERS = (1, 2, 3, 4)
_SMOOTHING = 1e-5


def parent_f(
    prediction: Tokens, reference: Tokens, values: Sequence[Tokens], table_weight: float | None = 0.5
) -> float:
    """`values` are the table's cells. Without a `table_weight`, the table counts for as much as the reference omits."""
    in_table = {token for value in values for token in value}
    precisions, recalls = zip(*(_overlap(prediction, reference, in_table, order) for order in _ORDERS), strict=True)
    precision = _smoothed_mean(precisions) if precisions[0] else 0.0
    reference_recall = _smoothed_mean(recalls) if recalls[0] else _SMOOTHING
    if table_weight is None:
        table_weight = 1 - _coverage(values, reference)
    recall = reference_recall ** (1 - table_weight) * (_coverage(values, prediction) or _SMOOTHING) ** table_weight
    return float(2 * precision * recall / (precision + recall + 1e-8))


def _overlap(prediction: Tokens, reference: Tokens, in_table: set[str], order: int) -> tuple[float, float]:
    made, wanted = (
        Counter(tuple(tokens[start : start + order]) for start in range(len(tokens) - order + 1))
        for tokens in (prediction, reference)
    )
    entailed = {gram: sum(token in in_table for token in gram) / order for gram in made + wanted}
    shared = made & wanted
    credit = sum(shared[gram] + (count - shared[gram]) * entailed[gram] for gram, count in made.items())
    found, due = (sum(count * entailed[gram] for gram, count in grams.items()) for grams in (shared, wanted))
    return credit / made.total() if made else 0.0, found / due if due else 1.0


def _smoothed_mean(values: Sequence[float]) -> float:
    return geometric_mean([value or _SMOOTHING for value in values])


def _coverage(values: Sequence[Tokens], text: Tokens) -> float:
    return fmean([_longest_common_subsequence(value, text) / len(value) for value in values if value] or [0])


def _longest_common_subsequence(first: Tokens, second: Tokens) -> int:
    lengths = [0] * (len(second) + 1)
    for token in first:
        diagonal = 0
        for index, other in enumerate(second, start=1):
            best = diagonal + 1 if token == other else max(lengths[index], lengths[index - 1])
            diagonal, lengths[index] = lengths[index], best
    return lengths[-1]
