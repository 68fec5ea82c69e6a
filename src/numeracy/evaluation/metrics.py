"""Scores predictions, row by row and as a whole."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Context, Decimal
from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from numeracy.evaluation.drop_metric import score_best
from numeracy.files.examples import SPAN_SEPARATOR, Example
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.number_parser import Number, find_numbers, parse_number

_ARITHMETIC = Context()
# Beyond this power of ten either way, errors would overflow a float. No real answer comes near it.
_LARGEST_EXPONENT = 100


class RowScore(NamedTuple):
    """One row's part in each metric. NaN where the answer is not a number and the metric needs one."""

    exact_match: float
    mae: float
    median_relative_error: float
    off_by_half: float
    unparseable: float
    drop_exact_match: float
    drop_f1: float


METRICS = RowScore._fields
_MEDIAN = METRICS.index("median_relative_error")


def _ratio(sums: Sequence[float]) -> float:
    return sums[0] / sums[1] if sums[1] else nan


class Counts(NamedTuple):
    """Any other metric, as a few counts for each row and a function of their sums. So BLEU too has an interval."""

    rows: Sequence[Sequence[float]] | NDArray[np.float64]
    score: Callable[[Sequence[float]], float] = _ratio


def within_limits(value: Decimal | None) -> Decimal | None:
    return value if value is None or abs(value.adjusted()) <= _LARGEST_EXPONENT else None


def numbers_in(prediction: str, locale: str) -> list[Number]:
    try:
        return find_numbers(prediction, locale=locale)
    except NumeracyError:  # A runaway exponent.
        return []


def predicted_value(prediction: str, locale: str) -> Decimal | None:
    """The one number in a prediction. With none or several, there is no answer to score."""
    numbers = numbers_in(prediction, locale)
    return within_limits(numbers[0].value) if len(numbers) == 1 else None


def score_row(example: Example, prediction: str, locale: str) -> RowScore:
    # The official metric splits only at spaces, and would miss a number that a newline follows.
    prediction = " ".join(prediction.split())
    accepted = example.answer_spans or ((" ".join(example.answer.split()),),)
    spans = prediction.split(SPAN_SEPARATOR) if example.answer_spans else [prediction]
    drop_scores = score_best(spans, accepted)

    value = predicted_value(prediction, locale)
    golds = [within_limits(parse_number(answer[0], locale=locale)) if len(answer) == 1 else None for answer in accepted]
    exact = any(
        sorted(map(str.casefold, spans)) == sorted(map(str.casefold, answer)) if gold is None else value == gold
        for answer, gold in zip(accepted, golds, strict=True)
    )
    if golds[0] is None:
        return RowScore(float(exact), nan, nan, nan, nan, *drop_scores)

    guess = value or Decimal(0)
    error, gold = min((_ARITHMETIC.subtract(guess, gold).copy_abs(), gold) for gold in golds if gold is not None)
    # Nothing is relative to zero, so there any miss counts as 100%.
    relative = float(_ARITHMETIC.divide(error, gold.copy_abs())) if gold else float(not exact)
    return RowScore(float(exact), float(error), relative, float(relative > 0.5), float(value is None), *drop_scores)


def point_scores(
    rows: Sequence[RowScore] | NDArray[np.float64], others: Mapping[str, Counts] | None = None
) -> dict[str, float | None]:
    """Each metric over `rows`, or None where no row counts towards it."""
    values = dict(zip(METRICS, statistics(np.array(rows)), strict=True))
    values |= {name: counts.score(np.sum(counts.rows, 0)) for name, counts in (others or {}).items()}
    return {metric: None if np.isnan(value) else float(value) for metric, value in values.items()}


def statistics(table: NDArray[np.float64]) -> list[float]:
    """Each of `METRICS`, from a table with a `RowScore` in each row."""
    counted = [column[~np.isnan(column)] for column in table.T]
    return [
        nan if not len(column) else float(np.median(column) if index == _MEDIAN else column.mean())
        for index, column in enumerate(counted)
    ]
