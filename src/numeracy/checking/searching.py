"""Looks for a calculation that no word calls for, since no list of words names them all.

It tries every step that the units allow, on the numbers that the words point to. Many results lie close together, so
a match counts only if few of the likelier results lie near it.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import NamedTuple

from numeracy.checking import wording
from numeracy.checking.binding import Binding
from numeracy.checking.comparison import ROUND, Comparison
from numeracy.checking.facts import Series, facts_in
from numeracy.checking.framing import has_its_direction
from numeracy.checking.lines import Line, Reading, levels, quote
from numeracy.checking.selection import Selection
from numeracy.checking.statements import Statement
from numeracy.derivations.operations import DIFFERENCE, FALL, PRODUCT, QUOTIENT, RISE, SHARE, SUM, Operation
from numeracy.modeling.expressions import Literal, node

_MOST_SERIES, _MOST_COLUMNS, _MOST_PERIODS = 12, 6, 2
_RISK = 0.12  # Of a match by chance, for a number that is wrong.
_WINDOW = 2.0  # Results within this factor of the number show how closely they lie.
# In matched words, as a binding's scores are.
_MOST_LEFT_OUT = 0.65  # Operands that explain this much less than the best pair are not tried.
_FAINT = 0.15  # The weight of a name from an earlier sentence is above it.
_BESIDE, _STRAY, _APART = 0.5, 0.7, 0.2

_PART_OF_BOTH = Operation("SHARE", lambda a, b: SHARE.build(node("+", b, a), b), lambda a, x: x * a / (100 - x))
_PORTION = Operation("MUL", lambda a, b: node("/", node("*", b, a), 100), lambda a, x: 100 * x / a)


class _Operand(NamedTuple):
    reading: Reading
    series: Sequence[Series]
    size: float
    terms: set[str]  # Of its labels.
    is_stray: bool  # Nothing names its row, or a total's column.
    factor: float  # Into the statement's terms. Zero unless it is of the statement's kind.
    is_beside: bool  # The sentence quotes it too.


class _Step(NamedTuple):
    size: float  # Of its result, in the statement's terms. It only narrows the search.
    operation: Operation | None  # None leaves the second operand as it is.
    first: Reading
    second: Reading
    unit: str = ""


def search(binding: Binding, comparison: Comparison, selection: Selection) -> Reading | None:
    """The likeliest that gives the number, unless that may be by chance."""
    mention = binding.statement.mention
    low, high = sorted(abs(float(each) * float(binding.statement.factor)) for each in (mention.low, mention.high))
    if mention.form == "year" or low <= 0:
        return None
    # Some quotient of any table rounds to 5.
    is_a_small_count = (
        comparison.steps <= ROUND and high <= ROUND and not wording.RATED.search(binding.statement.clause)
    )
    is_a_small_count &= binding.statement.kind == "level" and not wording.PER.search(binding.statement.clause)
    operands = list(_operands(binding, comparison))
    pairs = [
        (_fit(*pair, binding), pair)
        for pair in combinations_with_replacement(operands, 2)
        if _go_together(*pair, binding)
    ]
    pairs.sort(key=lambda each: -each[0])
    near, best = set[float](), -math.inf
    most_near = _RISK * comparison.steps * 2 * math.log(_WINDOW)
    for fit, (one, other) in pairs:
        if fit < best - _MOST_LEFT_OUT:
            break
        for step in _alone(one, binding) if one is other else _steps(one, other, binding):
            best = max(best, fit) if step.size else best
            size = step.size / 100 if mention.form == "fraction" and step.unit == "%" else step.size
            if low * 0.999999 <= size <= high * 1.000001:
                reading = _reading(step)
                is_meant = selection.uses_what_is_named(reading) and has_its_direction(reading, binding)
                is_meant &= step.operation not in (QUOTIENT, PRODUCT, _PORTION) or not is_a_small_count
                if is_meant and comparison.gives(reading):
                    return reading
            elif low / _WINDOW < size < high * _WINDOW:
                near.add(size)
        if len(near) > most_near:
            break
    return None


def _operands(binding: Binding, comparison: Comparison) -> Iterator[_Operand]:
    facts, statement = binding.facts, binding.statement
    sizes = (abs(float(each.number.value)) for each in statement.neighbours)
    beside = [
        max(found, key=lambda fact: binding.scores[fact.series])
        for size in sizes
        if (found := facts.between(size, size))
    ]
    pool = binding.top(
        _MOST_SERIES, (each for each in facts.series if each.kind == "level" and not each.facts[0].is_year)
    )

    def operand(reading: Reading, series: Sequence[Series], terms: set[str], *, is_stray: bool = False) -> _Operand:
        fits = binding.fits(reading.like) and reading.like.unit != "%" and reading.value
        factor = abs(float(comparison.expected(reading) / reading.value)) if fits else 0
        is_beside = reading.is_quote and reading.like in beside
        return _Operand(reading, series, abs(float(reading.value)), terms, is_stray, factor, is_beside)

    for fact in beside:
        yield operand(quote(fact), [fact.series], binding.explained(fact.series))
    for series in pool:
        names = series.labels if series.is_prose else series.rows
        is_stray = not (
            binding.is_named(names, 0, _FAINT) or series.is_total or len(facts.by_column[series.column_key]) == 1
        )
        for reading in levels(Line.of(series), binding)[:_MOST_PERIODS]:
            if reading.like not in beside:
                yield operand(reading, [series], binding.explained(series), is_stray=is_stray)
    firsts = (group[0] for group in facts.by_column.values() if not group[0].is_prose and group[0].kind == "level")
    for key in (each.column_key for each in binding.top(_MOST_COLUMNS, firsts)):
        column = [each for each in facts.by_column[key] if not each.is_total]
        if column and column[0].facts[0].unit != "%" and len(column) == len(facts.by_column[key]):
            for reading in levels(Line("", facts_in(column), "total"), binding)[:_MOST_PERIODS]:
                if not reading.is_quote:
                    heading = column[0].columns
                    is_stray = bool(heading) and not binding.is_touched(heading)
                    yield operand(reading, column, binding.terms_of(heading), is_stray=is_stray)


def _go_together(one: _Operand, other: _Operand, binding: Binding) -> bool:
    """A table's cells must be of one period, and of one row or one column."""
    first, second = one.series[0], other.series[0]
    is_a_total = one is other and not one.reading.is_quote
    if not (one.size and other.size) or (one.is_stray and other.is_stray and not (first.is_prose or is_a_total)):
        return False
    if one is other or first.is_prose or second.is_prose:
        return True
    if one.series == other.series:  # A stated change has its periods, and is not searched for.
        return binding.statement.kind == "level"
    is_in_line = first.column_key == second.column_key or _is_in_a_row(one, other)
    is_in_line = is_in_line or one.reading.like.cell.source != other.reading.like.cell.source
    periods = one.reading.period, other.reading.period
    return is_in_line and (periods[0] == periods[1] or not all(periods))


def _is_in_a_row(one: _Operand, other: _Operand) -> bool:
    return [each.row_key for each in one.series] == [each.row_key for each in other.series]


def _fit(one: _Operand, other: _Operand, binding: Binding) -> float:
    """How much of the statement the two explain."""
    first, second = one.series[0], other.series[0]
    weight = sum(binding.term_weights.get(term, 0) for term in one.terms | other.terms)
    weight += _BESIDE * (one.is_beside + (other.is_beside and other is not one))
    is_apart = (first.is_prose or second.is_prose) and first.row_key != second.row_key
    return weight - _STRAY * (one.is_stray + other.is_stray) - _APART * is_apart


def _alone(one: _Operand, binding: Binding) -> Iterator[_Step]:
    statement, reading = binding.statement, one.reading
    if statement.kind != "level":
        return
    if reading.like.unit == "%" and statement.is_percentage:
        yield _Step(100 - one.size, DIFFERENCE, reading, _constant(100, reading), "%")
    elif not statement.is_percentage:
        if not reading.is_quote:  # A total, as it is.
            yield _Step(one.size * one.factor, None, reading, reading)
        for count in (count for cue, count in wording.IN_A_PERIOD if cue.search(statement.clause)):
            yield _Step(one.size * one.factor * count, PRODUCT, _constant(count, reading), reading)
            yield _Step(one.size * one.factor / count, QUOTIENT, _constant(count, reading), reading)


def _constant(value: int, like: Reading) -> Reading:
    return like._replace(expression=Literal(Fraction(value)), value=Fraction(value))


def _steps(one: _Operand, other: _Operand, binding: Binding) -> Iterator[_Step]:
    statement = binding.statement
    small, large = sorted((one, other), key=lambda each: each.size)
    facts = small.reading.like, large.reading.like
    measures = {each.measure[1:] for each in facts if each.measure}
    are_alike = len({(each.scale, each.unit) for each in facts}) == 1 and len(measures) < 2
    is_apart = facts[0].series.is_prose and facts[0].series.row_key != facts[1].series.row_key
    are_alike &= not (is_apart and bool(facts[0].measure) != bool(facts[1].measure))
    if statement.kind in ("times", "points") or statement.is_percentage:
        if are_alike or (statement.kind == "level" and all(each.unit == "%" for each in facts)):
            yield from _relations(small, large, statement)
        return
    if are_alike and large.factor:
        yield _Step((large.size - small.size) * large.factor, DIFFERENCE, small.reading, large.reading)
        # A sum has two parts that are named or belong together, or else a word that calls for it.
        is_named = one.terms - other.terms and other.terms - one.terms and not (one.is_stray or other.is_stray)
        is_meant = is_named or _is_in_a_row(one, other) or wording.TOTAL.search(statement.clause)
        if statement.kind == "level" and is_meant:
            yield _Step((small.size + large.size) * large.factor, SUM, small.reading, large.reading)
    if statement.kind == "level":
        yield from _products(one, other)
        yield from _products(other, one)


def _relations(small: _Operand, large: _Operand, statement: Statement) -> Iterator[_Step]:
    """Multiples, gaps in points, changes in percent and shares."""
    first, second, a, b = small.reading, large.reading, small.size, large.size
    if statement.kind == "times":
        yield _Step(b / a, QUOTIENT, first, second, "times")
    elif statement.kind == "points":
        yield _Step(b - a, DIFFERENCE, first, second, "points")
    elif statement.kind == "change":
        if statement.direction >= 0:
            yield _Step((b - a) / a * 100, RISE, first, second, "%")
        if statement.direction <= 0:
            yield _Step((b - a) / b * 100, FALL, second, first, "%")
    elif first.like.unit == "%":
        yield _Step(a + b, SUM, first, second, "%")
    else:
        yield _Step(a / b * 100, SHARE, second, first, "%")
        if not (small.is_stray or large.is_stray):
            yield _Step((b - a) / b * 100, FALL, second, first, "%")
        if first.value + second.value:
            yield _Step(a / (a + b) * 100, _PART_OF_BOTH, second, first, "%")
            yield _Step(b / (a + b) * 100, _PART_OF_BOTH, first, second, "%")


def _products(amount: _Operand, by: _Operand) -> Iterator[_Step]:
    """A percentage of an amount, and an amount times a count or for each."""
    size, fact = amount.size * amount.factor, by.reading.like
    is_another_measure = fact.series.is_prose or fact.series.column_key != amount.series[0].column_key
    if fact.unit == "%":
        yield _Step(size * by.size / 100, _PORTION, by.reading, amount.reading)
    elif not fact.unit and fact.scale == 1 and is_another_measure:
        yield _Step(size / by.size, QUOTIENT, by.reading, amount.reading)
        yield _Step(size * by.size, PRODUCT, by.reading, amount.reading)


def _reading(step: _Step) -> Reading:
    if step.operation is None:
        return step.second.loosely()
    first, second = step.first, step.second
    if step.operation in (SUM, DIFFERENCE) and first.value * second.value < 0:  # Accounts bracket what is paid out.
        return Reading.of(SUM if step.operation is DIFFERENCE else DIFFERENCE, first, second, step.unit)
    return Reading.of(step.operation, first, second, step.unit)
