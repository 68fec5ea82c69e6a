"""NumNet's arithmetic: a plus, a minus or a zero for each number."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import reduce

from .number_literals import EXACT

# What each of the sign head's classes multiplies by.
SIGNS = (0, 1, -1)
PERCENT_BASE = Decimal(100)


def matching_signs(values: Sequence[Decimal], answer: Decimal) -> list[tuple[int, int, int, int]]:
    """Each way to reach `answer` with two of the values, as (index, sign class, index, sign class)."""
    earlier: dict[Decimal, list[tuple[int, int]]] = defaultdict(list)
    matches = []
    for index, value in enumerate(values):
        terms = [(EXACT.multiply(value, SIGNS[sign]), sign) for sign in (1, 2)]
        for term, sign in terms:
            matches += [(*other, index, sign) for other in earlier.get(EXACT.subtract(answer, term), ())]
        for term, sign in terms:
            earlier[term].append((index, sign))
    return matches


def signed_sum(values: Sequence[Decimal], signs: Sequence[int]) -> Decimal:
    return reduce(
        EXACT.add, (EXACT.multiply(v, SIGNS[sign]) for v, sign in zip(values, signs, strict=True)), Decimal(0)
    )
