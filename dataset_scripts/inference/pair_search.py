"""Finds two numbers of one group whose sum, difference, product or quotient lies in a range.

Each first operand leaves a range for the second, which a binary search finds, so n numbers take n log n steps.
Floats only narrow the search. The caller confirms each pair in decimals.
"""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from numeracy.dataset_scripts.inference.cells import Cell
from numeracy.dataset_scripts.inference.claims import ARITHMETIC

_Floats = NDArray[np.float64]
_SLACK = 1e-12


class Operation(NamedTuple):
    name: str
    template: str
    compute: Callable[[Decimal, Decimal], Decimal]
    second: Callable[[_Floats, float], _Floats]  # The second operand, given the first and the result.
    is_symmetric: bool = False


def _percent(part: Decimal, whole: Decimal) -> Decimal:
    return ARITHMETIC.divide(ARITHMETIC.multiply(part, 100), whole)


SUM = Operation("SUM", "{0} + {1}", ARITHMETIC.add, lambda a, x: x - a, is_symmetric=True)
DIFFERENCE = Operation("SUB", "{1} − {0}", lambda a, b: ARITHMETIC.subtract(b, a), lambda a, x: x + a)
PRODUCT = Operation("MUL", "{0} × {1}", ARITHMETIC.multiply, lambda a, x: x / a, is_symmetric=True)
QUOTIENT = Operation("DIV", "{1} ÷ {0}", lambda a, b: ARITHMETIC.divide(b, a), lambda a, x: x * a)
SHARE = Operation("SHARE", "{1} ÷ {0} × 100", lambda a, b: _percent(b, a), lambda a, x: x * a / 100)
RISE = Operation(
    "CHANGE",
    "({1} − {0}) ÷ {0} × 100",
    lambda a, b: _percent(ARITHMETIC.subtract(b, a), a),
    lambda a, x: a + x * a / 100,
)
FALL = Operation(
    "CHANGE",
    "({0} − {1}) ÷ {0} × 100",
    lambda a, b: _percent(ARITHMETIC.subtract(a, b), a),
    lambda a, x: a - x * a / 100,
)


class PairIndex:
    def __init__(self, groups: Sequence[Sequence[Cell]]) -> None:
        # Zero explains nothing that its partner does not, and cannot divide.
        groups = [kept for group in groups if len(kept := [cell for cell in group if cell.value]) > 1]
        self.pairs = sum(len(group) * (len(group) - 1) // 2 for group in groups)
        self._cells = [cell for group in groups for cell in sorted(group, key=lambda cell: cell.value)]
        self._values = np.array([float(cell.value) for cell in self._cells])
        self._groups = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        # Complex numbers sort by their real part first, so one search serves all groups at once.
        self._keys = self._groups + 1j * self._values

    def count(self, operation: Operation, low: float, high: float) -> float:
        starts, ends = self._partners(operation, low, high)
        own = np.arange(len(starts))
        found = (ends - starts).sum() - ((starts <= own) & (own < ends)).sum()
        return float(found) / (2 if operation.is_symmetric else 1)

    def find(self, operation: Operation, low: float, high: float) -> Iterator[tuple[Cell, Cell]]:
        starts, ends = self._partners(operation, low, high)
        for first in np.flatnonzero(ends > starts).tolist():
            for second in range(starts[first], ends[first]):
                if second != first:
                    yield self._cells[first], self._cells[second]

    def _partners(self, operation: Operation, low: float, high: float) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        bounds = operation.second(self._values, low), operation.second(self._values, high)
        slack = _SLACK * (np.abs(self._values) + np.abs(bounds[0]) + np.abs(bounds[1]))
        starts = self._keys.searchsorted(self._groups + 1j * (np.minimum(*bounds) - slack), "left")
        return starts, self._keys.searchsorted(self._groups + 1j * (np.maximum(*bounds) + slack), "right")
