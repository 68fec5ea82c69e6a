"""The order in which cells and calculations are tried for a bound statement."""

from collections.abc import Iterator
from itertools import chain, permutations

from numeracy.checking import wording
from numeracy.checking.aggregates import counts, derived_lines, portions, rates, remainders
from numeracy.checking.binding import TINY_SOURCE, Binding
from numeracy.checking.changes import changes
from numeracy.checking.facts import Fact, Series
from numeracy.checking.lines import Line, Reading, levels, quote
from numeracy.derivations.operations import DIFFERENCE, PRODUCT, SUM
from numeracy.modeling.expressions import exact

_MOST_HOLDERS = 16


def quotes(binding: Binding) -> Iterator[Reading]:
    for series in binding.quoted:
        yield from quotes_from(series, binding)


def of_its_size(binding: Binding) -> list[Fact]:
    """The facts that may have the statement's number, wherever they stand."""
    statement, mention = binding.statement, binding.statement.mention
    low, high = sorted(abs(float(each)) * float(statement.factor) for each in (mention.low, mention.high))
    factors = [
        1.0,
        *[100.0] * (mention.form == "fraction"),
        *([float(statement.measure.size)] if statement.measure else []),
    ]
    return [fact for factor in factors for fact in binding.facts.between(low * factor, high * factor)]


def quotes_of_its_size(binding: Binding) -> list[Reading]:
    """From the best named series that have a number of the statement's size."""
    sized = dict.fromkeys(fact.series for fact in of_its_size(binding) if fact.series in binding.quotable)
    return [each for series in binding.top(_MOST_HOLDERS, sized) for each in quotes_from(series, binding)]


def quotes_from(series: Series, binding: Binding) -> list[Reading]:
    line, periods = Line.of(series), binding.statement.periods
    if binding.statement.kind == "level":
        readings = levels(line, binding)
    else:  # A change is listed under its end, or under the period that it is since.
        readings = line.at(max(periods, default=None)) or line.at(min(periods))
    return [each for each in readings if binding.fits(each.like)]


def calculations(binding: Binding) -> Iterator[Reading]:
    statement, facts = binding.statement, binding.facts.facts
    if statement.mention.form == "year":
        return
    if statement.kind != "level":
        yield from changes(binding)
        return
    lines = derived_lines(binding, are_percentages=statement.is_percentage)
    derived = (each for line in lines if line.facts for each in levels(line, binding))
    if statement.is_percentage:
        is_of_rows = not any(binding.is_touched(each.columns) for each in binding.operands[:1])
        yield from counts(binding) if is_of_rows else ()
        # A part that is larger than its whole would only use up a try.
        yield from (each for each in derived if each.is_plain or each.value <= 100 or statement.mention.high > 100)
        return
    yield from counts(binding)
    is_a_rate = wording.PER.search(statement.tail) and not wording.MEAN.search(statement.clause)
    yield from chain(rates(binding), derived) if is_a_rate else chain(derived, rates(binding))
    yield from remainders(binding)
    yield from portions(binding)
    # A short story, or a text in another language, may call for a calculation with no word that is known here.
    is_open = binding.facts.locale[:2] != "en" or all(fact.series.is_prose for fact in facts[:TINY_SOURCE])
    for first, second in permutations(map(quote, facts if is_open and len(facts) <= TINY_SOURCE else ()), 2):
        is_addable = bool(first.like.measure) == bool(second.like.measure)
        tried = (Reading.of(each, first, second) for each in ((SUM, DIFFERENCE, PRODUCT) if is_addable else (PRODUCT,)))
        yield from (each for each in tried if each.value == exact(statement.mention.number.value))
