"""Adds up a split's scores, with bootstrap intervals, overall and by question type. It keeps no text."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeracy.evaluation.metrics import METRICS, Counts, RowScore, point_scores, statistics
from numeracy.files.examples import Example

RESAMPLES = 1000


class Tally:
    def __init__(self) -> None:
        self._rows: list[NDArray[np.float64]] = []
        self._others: list[dict[str, Counts]] = []
        self._passages, self._types = bytearray(), list[int]()
        self._type_numbers: dict[str, int] = {}

    def add(self, examples: Sequence[Example], rows: Sequence[RowScore], others: Mapping[str, Counts]) -> None:
        self._rows.append(np.array(rows))
        self._others.append({name: each._replace(rows=np.array(each.rows, float)) for name, each in others.items()})
        for example in examples:
            self._passages += hashlib.blake2b(example.passage.encode(), digest_size=8).digest()
            self._types.append(self._type_numbers.setdefault(example.type or "", len(self._type_numbers)))

    def summary(self) -> dict[str, Any]:
        table, passages, types = (
            np.concatenate(self._rows),
            np.frombuffer(self._passages, np.int64),
            np.array(self._types),
        )
        kinds = {name: each for part in self._others for name, each in part.items()}
        others = {name: self._joined(name, each) for name, each in kinds.items()}

        def of(chosen: Any) -> dict[str, Any]:
            own = table[chosen]
            counts = {name: each._replace(rows=np.asarray(each.rows)[chosen]) for name, each in others.items()}
            return {
                **point_scores(own, counts),
                "rows": len(own),
                "numeric_rows": int((~np.isnan(own[:, METRICS.index("mae")])).sum()),
                "intervals": _intervals(own, counts, passages[chosen]),
            }

        by_type = {name: of(types == number) for name, number in sorted(self._type_numbers.items()) if name}
        return {**of(slice(None)), "by_type": by_type}

    def _joined(self, name: str, like: Counts) -> Counts:
        """Where a metric does not apply, as without masked numbers, the rows count for nothing."""
        parts = (
            part[name].rows if name in part else np.zeros((len(rows), len(like.rows[0])))
            for rows, part in zip(self._rows, self._others, strict=True)
        )
        return like._replace(rows=np.concatenate(list(parts)))


def summarize(
    examples: Sequence[Example], rows: Sequence[RowScore], others: Mapping[str, Counts] | None = None
) -> dict[str, Any]:
    tally = Tally()
    tally.add(examples, rows, others or {})
    return tally.summary()


def _score(counts: Counts, times_each_row: NDArray[np.int64]) -> float:
    return counts.score((times_each_row @ np.asarray(counts.rows, np.float64)).tolist())


def _intervals(
    table: NDArray[np.float64], others: Mapping[str, Counts], passages: NDArray[np.int64]
) -> dict[str, list[float]]:
    """95% percentile intervals. Whole passages are resampled, since questions on one passage fail together."""
    _, first_rows, passage_of_row = np.unique(passages, return_index=True, return_inverse=True)
    passage_of_row, count = first_rows.argsort().argsort()[passage_of_row], len(first_rows)  # In order of appearance.
    if count < 2:
        return {}
    rng = np.random.default_rng(0)
    draws = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
    resampled = np.array(
        [
            [*statistics(np.repeat(table, times, axis=0)), *(_score(each, times) for each in others.values())]
            for times in (draw[passage_of_row] for draw in draws)
        ]
    )
    return {
        metric: [float(bound) for bound in np.nanpercentile(column, [2.5, 97.5])]
        for metric, column in zip([*METRICS, *others], resampled.T, strict=True)
        if not np.isnan(column).all()
    }
