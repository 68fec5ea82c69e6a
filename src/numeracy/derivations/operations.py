"""The calculations that the searches try, and an index that finds the operands for a result.

Each first operand leaves a range for the second, which a binary search finds, so n numbers take n log n steps.
Floats only narrow the search. The caller confirms each pair exactly.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Generic, NamedTuple, Protocol, SupportsFloat, TypeVar

import numpy as np
from numpy.typing import NDArray

from numeracy.modeling.calculator_programs import BINARY
from numeracy.modeling.expressions import Expression, node

_Floats = NDArray[np.float64]
_SLACK = 1e-12


class Operation(NamedTuple):
    name: str
    build: Callable[[Expression, Expression], Expression]
    second: Callable[[_Floats, float], _Floats]  # The second operand, given the first and the result.
    is_symmetric: bool = False


SUM = Operation("SUM", partial(node, "+"), lambda a, x: x - a, is_symmetric=True)
PRODUCT = Operation("MUL", partial(node, "*"), lambda a, x: x / a, is_symmetric=True)
DIFFERENCE = Operation("SUB", lambda a, b: node("-", b, a), lambda a, x: x + a)
QUOTIENT = Operation("DIV", lambda a, b: node("/", b, a), lambda a, x: x * a)
# The same with their operands swapped, for when the first and the second come from different lists.
REVERSE_DIFFERENCE = Operation("SUB", partial(node, "-"), lambda a, x: a - x)
REVERSE_QUOTIENT = Operation("DIV", partial(node, "/"), lambda a, x: a / x)
SHARE = Operation("SHARE", lambda a, b: node("*", node("/", b, a), 100), lambda a, x: x * a / 100)
RISE = Operation("CHANGE", BINARY["percent_rise"], lambda a, x: a + x * a / 100)
FALL = Operation("CHANGE", BINARY["percent_fall"], lambda a, x: a - x * a / 100)
# A percent change from the change itself, and either the old value or the new one.
CHANGE_ON_OLD = SHARE._replace(name="CHANGE")
RISE_TO_NEW = Operation("CHANGE", lambda a, b: SHARE.build(node("-", a, b), b), lambda a, x: x * a / (100 + x))
FALL_TO_NEW = Operation("CHANGE", lambda a, b: SHARE.build(node("+", a, b), b), lambda a, x: x * a / (100 - x))

# Of a row, a column or a run of numbers.
AGGREGATES: dict[str, Callable[..., Expression]] = {
    "total": partial(node, "+"),
    "mean": lambda *terms: node("/", node("+", *terms), len(terms)),
    "min": partial(node, "min"),
    "max": partial(node, "max"),
}


class _HasValue(Protocol):
    @property
    def value(self) -> SupportsFloat: ...


_Item = TypeVar("_Item", bound=_HasValue)


class PairIndex(Generic[_Item]):
    """Pairs within each of `groups`, or of one of `firsts` with a member of the only group."""

    def __init__(self, groups: Sequence[Sequence[_Item]], firsts: Sequence[_Item] | None = None) -> None:
        # Zero explains nothing that its partner does not, and cannot divide.
        groups = [
            sorted((each for each in group if each.value), key=lambda each: float(each.value)) for group in groups
        ]
        self.pairs = sum(len(group) * (len(group) - 1) // 2 for group in groups)
        self._seconds = [each for group in groups for each in group]
        self._firsts = self._seconds if firsts is None else [each for each in firsts if each.value]
        own_groups = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        self._values = np.array([float(each.value) for each in self._firsts])
        self._groups = own_groups if firsts is None else np.zeros(len(self._firsts))
        # Complex numbers sort by their real part first, so one search serves all groups at once.
        self._keys = own_groups + 1j * np.array([float(each.value) for each in self._seconds])

    def count(self, operation: Operation, low: float, high: float) -> float:
        """How many pairs within the groups have a result in this range."""
        starts, ends = self._partners(operation, low, high)
        own = np.arange(len(starts))
        found = (ends - starts).sum() - ((starts <= own) & (own < ends)).sum()
        return float(found) / (2 if operation.is_symmetric else 1)

    def find(
        self, operations: Sequence[Operation], low: float, high: float
    ) -> Iterator[tuple[Operation, _Item, _Item]]:
        """In the order of the first operands."""
        starts, ends = np.stack([self._partners(operation, low, high) for operation in operations], -1)
        for first, kind in np.argwhere(ends > starts).tolist():
            for second in self._seconds[starts[first, kind] : ends[first, kind]]:
                if second is not self._firsts[first]:
                    yield operations[kind], self._firsts[first], second

    def _partners(self, operation: Operation, low: float, high: float) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        bounds = operation.second(self._values, low), operation.second(self._values, high)
        slack = _SLACK * (np.abs(self._values) + np.abs(bounds[0]) + np.abs(bounds[1]))
        starts = self._keys.searchsorted(self._groups + 1j * (np.minimum(*bounds) - slack), "left")
        return starts, self._keys.searchsorted(self._groups + 1j * (np.maximum(*bounds) + slack), "right")
