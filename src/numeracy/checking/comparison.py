"""Compares a statement's number with a reading: in its scale, its unit and its sign, and within its rounding."""

import re
from collections.abc import Iterator
from fractions import Fraction

from numeracy.checking import wording
from numeracy.checking.intervals import interval_ratio
from numeracy.checking.lines import Reading
from numeracy.checking.statements import Statement
from numeracy.modeling.expressions import decimals_of, exact, rounded
from numeracy.modeling.text_units import RATE, are_convertible, currency_of

# Of `Comparison.steps`. A vague number stands somewhere in any source, and a round one may by chance.
VAGUE, ROUND = 4, 10
_WRONG_SCALES = [Fraction(1000) ** power for power in (-3, -2, -1, 1, 2, 3)]


class Comparison:
    def __init__(self, statement: Statement) -> None:
        self.statement, mention = statement, statement.mention
        self.value, self._low, self._high = (
            exact(each) * statement.factor for each in (mention.number.value, mention.low, mention.high)
        )

    @property
    def steps(self) -> float:
        """How many numbers as precise as this one lie below it: 12 for `12`, and 118 for `11.8`."""
        return (
            float(min(abs(self.value) / (self._high - self._low), Fraction(10**9))) if self._high > self._low else 1e9
        )

    def holds(self, value: Fraction) -> bool:
        return self._low <= value <= self._high

    def gives(self, reading: Reading) -> bool:
        return self._has_its_unit(reading) and any(map(self.holds, self._values(reading)))

    def expected(self, reading: Reading) -> Fraction:
        """What the statement would have to say."""
        values = list(self._values(reading))
        return next(filter(self.holds, values), values[0] if values else reading.value)

    def is_near(self, reading: Reading) -> bool:
        """Whether the two could be figures for one thing."""
        value, own = abs(self.expected(reading)), abs(self.value)
        return own / 3 < value < own * 3 or abs(value - own) <= 10

    def is_a_slip_for(self, reading: Reading) -> bool:
        """Whether one digit is mistyped, or two are swapped, among so many that chance would seldom do it."""
        number = self.statement.mention.number
        if self.statement.mention.hedge or not self._has_its_unit(reading):
            return False
        places = decimals_of(number.value)
        expected = rounded(self.expected(reading) / self.statement.factor, places)
        own, other = (f"{each:.{places}f}" for each in (number.value, expected))
        if len(own) != len(other) or not re.search(r"[1-9]", own[-1] if not places else own):
            return False
        at = [index for index in range(len(own)) if own[index] != other[index]]
        is_swapped = len(at) == 2 and at[1] == at[0] + 1 and sorted(own) == sorted(other)
        return self.steps >= 100 if is_swapped else len(at) == 1 and self.steps >= 1000

    def is_in_another_scale(self, reading: Reading) -> bool:
        return any(self.holds(abs(self.expected(reading)) * factor) for factor in _WRONG_SCALES)

    def has_its_digits(self, reading: Reading) -> bool:
        """Whether only the sign, the scale, the currency or the unit is wrong."""
        statement, fact = self.statement, reading.like
        direction = statement.direction_of(fact.series.name, fact.measure)
        if self.holds(-self.expected(reading)) and (direction or not reading.is_change):
            return True
        if not reading.is_quote:
            return False
        has_another_unit = not self._has_its_unit(reading) or (
            statement.measure and fact.measure and statement.measure.size != fact.measure.size
        )
        has_another_unit = has_another_unit or interval_ratio(statement.per, fact.per) != 1
        is_scale_known = fact.scale > 1 or fact.series.is_prose
        return bool(has_another_unit and self.holds(abs(reading.value) * fact.scale)) or (
            is_scale_known and self.is_in_another_scale(reading)
        )

    def _has_its_unit(self, reading: Reading) -> bool:
        fact, measure = reading.like, self.statement.measure
        dimensions = {each.dimension for each in (measure, fact.measure) if each} - {RATE}
        number = self.statement.mention.number
        # Dollars and euros both have cents.
        currency = None if "cent" in number.text + fact.cell.text else currency_of(number.unit)
        return bool(reading.unit) or (len(dimensions) < 2 and (not currency or fact.unit in (None, currency)))

    def _values(self, reading: Reading) -> Iterator[Fraction]:
        """The reading's value in the statement's terms, and then other ways in which the statement may mean it."""
        return (self._signed(reading, each) for each in self._sizes(reading))

    def _sizes(self, reading: Reading) -> list[Fraction]:
        statement, fact, value = self.statement, reading.like, reading.value
        number, is_percentage = statement.mention.number, reading.unit in ("%", "points") or fact.unit == "%"
        if statement.mention.form == "fraction":
            return [value / 100] * (is_percentage or value > 1) + [value] * (not is_percentage)
        if reading.unit or is_percentage:
            return [value * interval_ratio(statement.per, fact.per) if reading.is_quote else value]
        if number.unit == "%" or statement.kind == "points":
            is_a_fraction = abs(value) < 1 and all(abs(each.value) <= 1 for each in fact.series.facts)
            return [value * 100] * is_a_fraction + [value] * (not fact.series.is_prose)
        if statement.measure and fact.measure and are_convertible(statement.measure, fact.measure):
            value *= fact.measure.size / statement.measure.size
        if reading.is_quote and not (statement.measure and statement.measure.dimension == RATE and fact.measure):
            value *= interval_ratio(statement.per, fact.per)
        is_bare = not (number.unit or number.text[-1].isalpha())  # So it may be as the table writes it.
        is_large = number.text[-1].isalpha() or (abs(number.value) >= 1000 * abs(value) and not statement.measure)
        lettered = [value * fact.possible_scale] if fact.possible_scale and is_large else []
        return [*lettered, value * fact.scale] + [value] * is_bare

    def _signed(self, reading: Reading, value: Fraction) -> Fraction:
        """As the statement would write it: a fall or a loss has no minus sign."""
        statement, fact = self.statement, reading.like
        if self.value < 0 or statement.kind == "times":
            return value
        if statement.kind != "level" or (reading.is_change and statement.direction):
            is_listed_as_a_fall = reading.is_quote and not fact.series.is_prose and wording.FALLS.search(reading.name)
            has_sign = reading.is_change and fact.has_sign and not is_listed_as_a_fall
            direction = statement.direction_of(fact.series.name, fact.measure)
            return value * direction if has_sign and direction else abs(value)
        if reading.unit or statement.is_percentage:
            return abs(value) if statement.direction < 0 or statement.is_loss or reading.is_change else value
        return self._signed_amount(reading, value)

    def _signed_amount(self, reading: Reading, value: Fraction) -> Fraction:
        statement, fact, name = self.statement, reading.like, reading.name
        if value >= 0 and not (reading.is_quote or statement.is_loss):
            return value
        is_a_profit = bool(wording.PROFIT.search(statement.head)) and not statement.is_loss
        if not fact.series.is_prose and wording.LOSS.search(name) and not wording.PROFIT.search(name):
            return -abs(value) if is_a_profit else abs(value)
        if statement.is_loss:
            return -value if value < 0 or wording.PROFIT.search(name) else value
        # Accounts show in brackets what is paid out, and a text does not.
        has_a_minus = fact.cell.value < 0 and "(" not in fact.cell.text
        keeps_its_sign = is_a_profit or has_a_minus or (not fact.series.is_prose and wording.SIGNED.search(name))
        is_bracketed = statement.head.endswith("(") and not statement.tail
        return value if keeps_its_sign and not (is_bracketed or wording.OUTLAY.search(name)) else abs(value)
