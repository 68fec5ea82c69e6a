"""A line is something that has a value in each period. A reading is one such value, with its expression."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from numeracy.checking import wording
from numeracy.checking.binding import Binding
from numeracy.checking.facts import Fact, Series
from numeracy.derivations.operations import AGGREGATES, DIFFERENCE, QUOTIENT, SHARE, SUM, Operation
from numeracy.modeling.expressions import Expression, Literal, evaluate
from numeracy.modeling.text_labels import stem
from numeracy.modeling.text_periods import Period

FEW = 6  # Series that are calculated with, where the words leave many open.
ALL_PERIODS = Period()


class Reading(NamedTuple):
    name: str  # What it is, such as `Revenue, 2025`.
    expression: Expression  # Its literals' slots are those of facts.
    value: Fraction  # In the scale of `like`, unless it has a unit of its own.
    like: Fact  # One of its facts.
    unit: str = ""  # `%`, `points`, `times` or `rows`. Otherwise that of `like`.
    period: Period = Period()
    is_change: bool = False  # Its value has the sign of the change, whatever the order in its expression.
    is_plain: bool = True  # The words call for this very reading, so that another value contradicts them.

    @classmethod
    def of(cls, operation: Operation, first: "Reading", second: "Reading", unit: str = "") -> "Reading":
        """One that the words only allow."""
        expression = operation.build(first.expression, second.expression)
        return cls("", expression, evaluate(expression), second.like, unit, is_plain=False)

    @property
    def is_quote(self) -> bool:
        return isinstance(self.expression, Literal) and self.expression.slot is not None

    def loosely(self) -> "Reading":
        return self._replace(is_plain=False)


def quote(fact: Fact) -> Reading:
    name = _dated(fact.series.name, fact.period) if fact.series.is_prose else fact.cell.label
    is_change = fact.series.kind in ("change", "points")
    return Reading(name, Literal(fact.value, fact.slot), fact.value, fact, period=fact.period, is_change=is_change)


def undated(facts: Sequence[Fact]) -> list[Fact]:
    return [replace(fact, period=Period()) for fact in facts]


class Line(NamedTuple):
    """A series, an aggregate of several, or one line in relation to another."""

    name: str
    facts: Sequence[Fact]
    combine: str = ""  # `total`, `mean` or `median`, for the facts of one period. Otherwise each stands alone.
    whole: "Line | None" = None
    is_plain: bool = True
    relation: str = "share"  # To the whole. Or `per`, or `less`.

    @classmethod
    def of(cls, series: Series, *, is_plain: bool = True) -> "Line":
        return cls(series.name, series.facts, is_plain=is_plain)

    @property
    def has_prior(self) -> bool:
        return any(fact.is_prior for fact in self.facts)

    def periods(self, depth: int = len(ALL_PERIODS)) -> list[Period]:
        return sorted({fact.period.cut(depth) for fact in self.facts if fact.period})

    def at(self, period: Period | None, *, is_prior: bool | None = None) -> list[Reading]:
        """The latest first. None is any period, and `ALL_PERIODS` combines them."""
        facts = self._facts_at(period, [fact for fact in self.facts if is_prior in (None, fact.is_prior)])
        if self.combine:
            groups: dict[Period, list[Fact]] = {}
            for fact in facts:
                groups.setdefault(fact.period if period is None else fact.period.cut(period.depth), []).append(fact)
            readings = [self._combined(group, key) for key, group in groups.items() if _are_alike(group)]
        else:
            readings = [quote(fact)._replace(is_plain=self.is_plain) for fact in facts]
        readings.sort(key=lambda each: each.period, reverse=True)
        if self.whole is None:
            return readings
        wholes = ((part, self.whole.at(part.period or period, is_prior=part.like.is_prior)) for part in readings)
        related = (self._related(part, found[0]) for part, found in wholes if found)
        return [each for each in related if each]

    @staticmethod
    def _facts_at(period: Period | None, facts: list[Fact]) -> list[Fact]:
        if period:
            agreeing = [fact for fact in facts if fact.period.is_comparable(period) and fact.period.agrees(period)]
            return agreeing or [fact for fact in facts if not fact.period.is_comparable(period)]
        if facts and not facts[0].series.is_prose:  # Beside `Sales Q1` to `Sales Q4`, a plain `Sales` is their sum.
            return [fact for fact in facts if bool(fact.period) == (period is not None)] or facts
        return facts

    def _combined(self, facts: Sequence[Fact], period: Period) -> Reading:
        if self.combine == "median":
            facts = sorted(facts, key=lambda fact: fact.value)[(len(facts) - 1) // 2 : len(facts) // 2 + 1]
        literals = [Literal(fact.value, fact.slot) for fact in facts]
        build = AGGREGATES["total" if self.combine == "total" else "mean"]
        expression = build(*literals) if len(facts) > 1 else literals[0]
        name = _dated(self.name, period)
        return Reading(name, expression, evaluate(expression), facts[0], period=period, is_plain=self.is_plain)

    def _related(self, part: Reading, whole: Reading) -> Reading | None:
        if not whole.value or whole.expression == part.expression or "%" in (part.like.unit, whole.like.unit):
            return None
        if self.relation == "per":
            reading = Reading.of(QUOTIENT, whole, part)
            reading = reading._replace(value=reading.value / whole.like.scale)
        elif self.relation == "less" and _are_alike([part.like, whole.like]) and abs(whole.value) < part.value:
            reading = Reading.of(DIFFERENCE if whole.value > 0 else SUM, whole, part)._replace(like=part.like)
        elif self.relation == "share" and part.like.scale == whole.like.scale:
            reading = Reading.of(SHARE, whole, part, "%")
        else:
            return None
        return reading._replace(name=_dated(self.name, part.period), period=part.period, is_plain=self.is_plain)


def levels(line: Line, binding: Binding) -> list[Reading]:
    """The line's values in the periods that the statement may mean."""
    statement = binding.statement
    is_a_base = statement.role in ("from", "versus") and not (statement.has_own_subject or statement.is_period_stated)
    # Unless it is set against something, `last year` may be a table's latest.
    if statement.when == "prior" or is_a_base or (statement.when == "last" and line.has_prior):
        return _earlier_levels(line, statement.periods) or line.at(None)
    if statement.periods:
        return _dated_levels(line, binding)
    if line.has_prior:
        said = {stem(word) for word, weight in statement.words.items() if weight > 0.5}
        said -= {term for label in line.facts[0].series.labels for term in binding.facts.labels.terms[label]}
        priors = [each for each in line.at(None, is_prior=True) if each.like.prior_words & said]
        return priors or line.at(None, is_prior=False) or line.at(None)
    readings = line.at(None)
    if statement.role == "to" and statement.direction and readings and readings[-1].period.year:
        # Nothing rose or fell to the first figure.
        readings = [each for each in readings if each.period != readings[-1].period] or readings
    is_so_far = (
        line.combine and wording.TOTAL.search(statement.clause) and len(line.periods(1)) < 2
    )  # `So far this year`
    if statement.when == "current" and not is_so_far:
        return [each for each in readings if each.period == readings[0].period]
    if line.combine and line.whole is None and line.periods():
        return line.at(ALL_PERIODS) + [each.loosely() for each in readings if not each.period.day]
    return readings


def _earlier_levels(line: Line, named: Sequence[Period]) -> list[Reading]:
    periods = line.periods()
    if line.has_prior or not periods:
        return line.at(None, is_prior=True)
    end = ([each for each in periods if any(map(each.agrees, named))] or periods)[-1]
    return [reading for each in reversed(periods) if each < end for reading in line.at(each)]


def _dated_levels(line: Line, binding: Binding) -> list[Reading]:
    named = binding.statement.periods
    readings = [each for period in named for each in line.at(period)]
    if line.has_prior and any(period.is_among(binding.facts.periods) for period in named):
        readings = [each for each in readings if each.period or not each.like.is_prior] or readings
    if not binding.statement.is_period_stated:
        others = line.at(ALL_PERIODS) * bool(line.combine and line.whole is None) + line.at(None)
        return readings + [each.loosely() for each in others if each not in readings]
    if line.facts[0].series.is_prose and not (readings and all(period.year for period in named)):
        # Which period a sentence means is less sure than a table's heading is.
        others = [each for each in line.at(None, is_prior=False) if not each.period or len(line.facts) == 1]
        others = [each for each in others if any(each.period.cut(1).agrees(period) for period in named)]
        return readings + [each.loosely() for each in others if each not in readings]
    return readings


def _dated(name: str, period: Period) -> str:
    return ", ".join(filter(None, [name, str(period)]))


def _are_alike(facts: Sequence[Fact]) -> bool:
    sizes = {(fact.scale, fact.measure and fact.measure.size) for fact in facts}
    return len(sizes) == 1 and len({fact.unit for fact in facts} - {None}) < 2
