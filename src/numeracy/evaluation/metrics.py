"""Scores predictions, with bootstrap intervals, overall and by question type."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Context, Decimal
from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from numeracy.evaluation.drop_metric import score_best
from numeracy.files.examples import SPAN_SEPARATOR, Example
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.number_parser import Number, find_numbers, parse_number

RESAMPLES = 1000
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

    rows: Sequence[Sequence[float]]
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


def point_scores(rows: Sequence[RowScore], others: Mapping[str, Counts] | None = None) -> dict[str, float | None]:
    """Each metric over `rows`, or None where no row counts towards it."""
    values = dict(zip(METRICS, _statistics(np.array(rows)), strict=True))
    values |= {name: counts.score(np.sum(counts.rows, 0)) for name, counts in (others or {}).items()}
    return {metric: None if np.isnan(value) else float(value) for metric, value in values.items()}


def summarize(
    examples: Sequence[Example], rows: Sequence[RowScore], others: Mapping[str, Counts] | None = None
) -> dict[str, Any]:
    def of(chosen: Sequence[int]) -> dict[str, Any]:
        own = [rows[index] for index in chosen]
        counts = {name: each._replace(rows=[each.rows[i] for i in chosen]) for name, each in (others or {}).items()}
        return {
            **point_scores(own, counts),
            "rows": len(own),
            "numeric_rows": sum(not np.isnan(row.mae) for row in own),
            "intervals": _intervals(np.array(own), counts, [examples[index].passage for index in chosen]),
        }

    kinds = sorted({example.type for example in examples if example.type})
    by_type = {kind: of([index for index, example in enumerate(examples) if example.type == kind]) for kind in kinds}
    return {**of(range(len(rows))), "by_type": by_type}


def _statistics(table: NDArray[np.float64]) -> list[float]:
    counted = [column[~np.isnan(column)] for column in table.T]
    return [
        nan if not len(column) else float(np.median(column) if index == _MEDIAN else column.mean())
        for index, column in enumerate(counted)
    ]


def _intervals(
    table: NDArray[np.float64], others: Mapping[str, Counts], passages: Sequence[str]
) -> dict[str, list[float]]:
    """95% percentile intervals. Whole passages are resampled, since questions on one passage fail together."""
    numbering: dict[str, int] = {}
    passage_of_row = np.array([numbering.setdefault(passage, len(numbering)) for passage in passages])
    count = len(numbering)
    if count < 2:
        return {}
    rng = np.random.default_rng(0)
    draws = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
    counted = [(np.array(counts.rows, dtype=float), counts.score) for counts in others.values()]
    resampled = np.array(
        [
            [*_statistics(np.repeat(table, times, axis=0)), *(score(times @ rows) for rows, score in counted)]
            for times in (draw[passage_of_row] for draw in draws)
        ]
    )
    return {
        metric: [float(bound) for bound in np.nanpercentile(column, [2.5, 97.5])]
        for metric, column in zip([*METRICS, *others], resampled.T, strict=True)
        if not np.isnan(column).all()
    }
