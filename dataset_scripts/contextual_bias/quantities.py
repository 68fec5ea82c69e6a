"""A value together with the arithmetic that produced it, so that answers and expressions cannot disagree."""

import operator
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

_CENT = Decimal("0.01")
_SUM, _PRODUCT, _ATOM = range(3)
_OPERATIONS = {
    "+": (operator.add, _SUM, "addition"),
    "-": (operator.sub, _SUM, "subtraction"),
    "*": (operator.mul, _PRODUCT, "multiplication"),
    "/": (operator.truediv, _PRODUCT, "division"),
}


def plain(value: Decimal) -> str:
    """A decimal string with no exponent and no trailing zeros."""
    text = format(value, "f")
    return text.rstrip("0").removesuffix(".") if "." in text else text


@dataclass(slots=True)
class Quantity:
    value: Decimal  # Only the answer is rounded. Expressions divide last, so no tie is lost before that.
    expression: str
    operations: frozenset[str] = frozenset()
    precedence: int = _ATOM

    @classmethod
    def stated(cls, value: Decimal | int) -> "Quantity":
        return cls(Decimal(value), plain(Decimal(value)))

    @property
    def answer(self) -> str:
        """The value, rounded half-up to two places."""
        return plain(self.value.quantize(_CENT, ROUND_HALF_UP))

    @property
    def type(self) -> str:
        return next(iter(self.operations)) if len(self.operations) == 1 else "mixed"

    def __add__(self, other: "Quantity") -> "Quantity":
        return self._combine("+", other)

    def __sub__(self, other: "Quantity") -> "Quantity":
        return self._combine("-", other)

    def __mul__(self, other: "Quantity") -> "Quantity":
        return self._combine("*", other)

    def __truediv__(self, other: "Quantity") -> "Quantity":
        return self._combine("/", other)

    def __abs__(self) -> "Quantity":
        return Quantity(abs(self.value), f"abs({self.expression})", self.operations)

    def percent(self, share: "Quantity") -> "Quantity":
        """`share` percent of this. The paper counts that as one multiplication."""
        product = self * share
        return Quantity(product.value / 100, f"{product.expression} / 100", product.operations, _PRODUCT)

    def whole_if_percent(self, share: "Quantity") -> "Quantity":
        """That of which this is `share` percent, counted as one division."""
        result = self * Quantity.stated(100) / share
        return Quantity(result.value, result.expression, (self / share).operations, _PRODUCT)

    def _combine(self, symbol: str, other: "Quantity") -> "Quantity":
        apply, precedence, name = _OPERATIONS[symbol]
        left = self.expression if self.precedence >= precedence else f"({self.expression})"
        right = other.expression if other.precedence > precedence else f"({other.expression})"
        operations = self.operations | other.operations | {name}
        return Quantity(apply(self.value, other.value), f"{left} {symbol} {right}", operations, precedence)
