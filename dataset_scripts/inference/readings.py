"""The ways in which a source might hold a claim's number: as it is, as a fraction, in millions, or negated."""

from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from numeracy.dataset_scripts.inference.cells import Cell
from numeracy.dataset_scripts.inference.claims import ARITHMETIC, Claim, is_comparable
from numeracy.dataset_scripts.inference.cues import Direction
from numeracy.dataset_scripts.inference.evidence import Evidence

_SAME_UNIT = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥"}


class Reading(NamedTuple):
    value: Decimal
    low: Decimal
    high: Decimal
    admits: Callable[[Cell], bool]
    is_negated: bool = False


def as_written(claim: Claim, admits: Callable[[Cell], bool] = lambda cell: True) -> Reading:
    return Reading(claim.number.value, claim.low, claim.high, admits)


def readings_of(claim: Claim, direction: Direction, sentence: str, evidence: Evidence) -> list[Reading]:
    """The first is the number as it is written."""
    number, traits = claim.number, evidence.traits

    def has_its_unit(cell: Cell) -> bool:
        own = traits[cell]
        if own.unit and number.unit and _unit(own.unit) != _unit(number.unit):
            return False
        if not claim.is_percentage or own.is_percentage:
            return True
        # From 80 to 100 is no rise of 20%. But large tables of scores seldom say that they hold percentages.
        is_plausible = own.kind == "amount" and own.scale == 1 and cell.value.copy_abs() <= 100
        return is_plausible and not (evidence.is_small and direction.is_close)

    readings = [as_written(claim, has_its_unit)]
    if not is_comparable(number.value):
        return readings
    if claim.is_percentage:
        readings.append(
            _times(readings[0], Decimal("0.01"), lambda cell: not traits[cell].unit and abs(cell.value) <= 1)
        )
    else:
        for scale in evidence.scales:

            def is_in_scale(cell: Cell, scale: Decimal = scale) -> bool:
                return traits[cell].scale == scale and has_its_unit(cell)

            readings.append(_times(readings[0], ARITHMETIC.divide(1, scale), is_in_scale))
    is_bracketed = sentence[: number.start].endswith("(") and sentence.startswith(")", number.end)
    if number.value > 0 and (direction.sign < 0 or is_bracketed):  # `a loss of 3` is the table's -3.
        readings += [_times(each, Decimal(-1), each.admits)._replace(is_negated=True) for each in readings]
    return readings


def _unit(unit: str) -> str:
    return _SAME_UNIT.get(unit, unit)[-1]


def _times(reading: Reading, factor: Decimal, admits: Callable[[Cell], bool]) -> Reading:
    value, *bounds = (ARITHMETIC.multiply(each, factor) for each in (reading.value, reading.low, reading.high))
    return Reading(value, min(bounds), max(bounds), admits)
