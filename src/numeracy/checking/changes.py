"""The changes over time, and the gaps between two things, that a bound statement may state, the likeliest first."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, combinations, pairwise, permutations

from numeracy.checking import wording
from numeracy.checking.aggregates import derived_lines
from numeracy.checking.binding import Binding
from numeracy.checking.facts import Series, facts_in
from numeracy.checking.lines import FEW, Line, Reading, levels, quote
from numeracy.checking.statements import Statement
from numeracy.derivations.operations import DIFFERENCE, FALL, QUOTIENT, RISE, Operation
from numeracy.modeling.expressions import node
from numeracy.modeling.text_periods import Period

_Span = tuple[Period, Period, bool]  # A start, an end, and whether the words say so.


def changes(binding: Binding) -> Iterator[Reading]:
    statement = binding.statement
    over_time = (reading for line in _lines(binding) for reading in changes_of(line, binding))
    gaps = (reading for series in binding.operands[:FEW] for reading in _gaps(series, binding))
    is_about_a_gap = statement.is_comparison and len(statement.periods) < 2 and not statement.base
    # `It is now 5 minutes faster` is about the figure that the source gives for comparison.
    is_about_a_gap &= " than " in statement.tail or not any(Line.of(each).has_prior for each in binding.operands[:1])
    yield from chain(gaps, over_time) if is_about_a_gap else chain(over_time, gaps)
    candidates = (each for each in binding.facts.series if each.kind == "level" and len(each.facts) > 1)
    for series in binding.top(4 * FEW, candidates):
        if (series.is_prose or binding.is_touched(series.rows)) and binding.is_open(series, binding.operands):
            yield from changes_of(Line.of(series, is_plain=False), binding)
    yield from _within_sentences(binding)


def _lines(binding: Binding) -> Iterator[Line]:
    """If the statement names no row, it is more likely about their total than about any one."""
    operands = binding.operands
    is_named = any(
        each.is_prose or each.is_total or not each.rows or binding.is_named(each.rows) for each in operands[:1]
    )
    yield from map(Line.of, operands[:FEW] if is_named else ())
    yield from derived_lines(binding, are_percentages=binding.statement.kind == "points")
    is_any = not is_named and (len(operands) == 1 or not wording.WHOLE.search(binding.statement.head))
    yield from (Line.of(each, is_plain=len(operands) == 1) for each in operands[: 4 * FEW * is_any])


def changes_of(line: Line, binding: Binding) -> Iterator[Reading]:
    for start, end, is_stated in _ends(line, binding.statement):
        span = f" from {start.period} to {end.period}" if start.period and end.period else ""
        name = f"change in {line.name.replace('The ', 'the ', 1)}{span}"
        years, is_plain = end.period.year - start.period.year if start.period.year else 0, is_stated and line.is_plain
        for reading in between(start, end, f"The {name}", binding):
            if years > 1 and wording.YEARLY.search(binding.statement.clause):
                yield _yearly(reading, start, end, years)._replace(name=f"The yearly {name}", is_plain=is_plain)
                is_plain = False
            yield reading if is_plain else reading.loosely()


def _ends(line: Line, statement: Statement) -> Iterator[tuple[Reading, Reading, bool]]:
    for start in line.at(None, is_prior=True):
        yield from ((start, end, True) for end in line.at(None, is_prior=False)[:1])
    named = sorted(each for each in statement.periods if line.at(each))
    if not line.periods() or (statement.is_period_stated and not named):
        return
    order = [fact.period for fact in line.facts]
    if len(named) == 2 and not named[0].year and all(each in order for each in named):
        first, last = sorted(named, key=order.index)
        if first > last and (first, last) == statement.periods:  # `From October to January` crosses a year's end.
            yield from ((start, end, True) for start in line.at(first)[:1] for end in line.at(last)[:1])
            return
    finest = max(each.depth for each in line.periods())
    depth = max((each.depth for each in [*named, statement.base] if each), default=finest)
    if finest > depth and not line.combine:  # A change from one year to the next, of a table in months.
        line, depth = (line._replace(combine="total"), depth) if len(line.periods(depth)) > 1 else (line, finest)
    for first, last, is_stated in _spans(line.periods(depth), named, statement):
        yield from ((start, end, is_stated) for start in line.at(first)[:1] for end in line.at(last)[:1])


def _spans(periods: list[Period], named: list[Period], statement: Statement) -> list[_Span]:
    ends = [each for each in reversed(periods) if not named or each.agrees(named[-1])]
    if len(named) > 1 or statement.base:
        base = statement.base or named[0]
        spans = [
            (start, end, True) for end in ends[:1] for start in reversed(periods) if start.agrees(base) and start < end
        ]
        return spans[:1] + [(start, end, False) for start, end in combinations(named, 2) if len(named) > 2]
    is_one_end = statement.is_period_stated and len(ends) == 1
    spans = []
    for end in ends[: 1 if named else None]:
        earlier = [each for each in periods if each < end]
        year_before = [each for each in earlier if each.depth > 1 and each == end._replace(year=end.year - 1)]
        # Without a period, a change is the latest year's. Of months or quarters, it may be any.
        is_clear = len(periods) == 2 or (not year_before if is_one_end else not named and end.depth == 1)
        spans += [(start, end, is_clear and end == ends[0]) for start in dict.fromkeys([*year_before, *earlier[-1:]])]
    if not is_one_end:
        spans.insert(1, (periods[0], periods[-1], False))
    return spans + [(start, end, False) for start, end in pairwise(periods) if not statement.is_period_stated]


def _gaps(series: Series, binding: Binding) -> Iterator[Reading]:
    """To another row or column."""
    statement = binding.statement
    neighbours = [each for each in binding.facts.neighbours(series) if each.kind == "level"]
    named = binding.top(FEW, (each for each in neighbours if binding.is_touched(each.labels_beyond(series))))
    is_open = statement.is_comparison or len(series.facts) == 1
    if not is_open and not any(binding.is_named(each.labels_beyond(series), 0.9) for each in named):
        return
    if series.is_prose and not statement.is_comparison:  # An earlier figure would be in the same sentence.
        neighbours = [each for each in neighbours if each.row_key == series.row_key]
    for other in dict.fromkeys([*named, *(neighbours if is_open and (series.is_prose or not named) else ())]):
        own_start, other_start = (
            binding.first_mention(one.labels_beyond(two)) for one, two in permutations((series, other))
        )
        is_first = own_start is not None and (other_start is None or own_start < other_start)
        if not is_first and own_start != other_start and own_start is not None and other in binding.operands:
            continue  # The other is the subject, and has its own turn.
        is_object = binding.is_named_after(series.labels_beyond(other))
        # `Rent was 5 under budget` is about the actual figure, though it names only the other.
        is_subject = not is_object and (is_first or binding.is_named_after(other.labels_beyond(series)))
        is_plain = is_subject and is_first and other in named[:1] and binding.is_touched(series.columns or series.rows)
        for own in levels(Line.of(series), binding)[:3]:
            for base in Line.of(other).at(own.period or None)[:1]:
                start, end = (own, base) if is_object else (base, own)
                for reading in between(start, end, f"{end.name} against {start.name}", binding):
                    # Where the words do not show which of the two is the subject, either may be.
                    has_sign = reading.is_change and statement.is_comparison and (is_subject or is_object)
                    yield reading._replace(is_change=has_sign, is_plain=reading.is_plain and is_plain and has_sign)


def _within_sentences(binding: Binding) -> Iterator[Reading]:
    """Between any two like numbers of the sentences that the words point to, where the prose does not link them."""
    sentences = dict.fromkeys(each.row_key for each in binding.operands if each.is_prose and binding.scores[each] > 0.5)
    for key in list(sentences)[:2]:
        facts = facts_in(each for each in binding.facts.by_row[key][:FEW] if each.kind == "level")
        for start, end in permutations(facts[: 2 * FEW], 2):
            is_backwards = end.is_prior > start.is_prior or (end.period and start.period > end.period)
            if not is_backwards and (start.unit, start.measure) == (end.unit, end.measure):
                yield from (each.loosely() for each in between(quote(start), quote(end), "", binding))


def between(start: Reading, end: Reading, name: str, binding: Binding) -> Iterator[Reading]:
    statement = binding.statement
    if start.like.scale != end.like.scale or len({start.like.unit, end.like.unit} - {None}) > 1:
        return
    if start.like.series.column_key != end.like.series.column_key and bool(start.like.measure) != bool(
        end.like.measure
    ):
        return
    # Costs that a statement shows in brackets rise as they move away from zero.
    is_outlay = wording.OUTLAY.search(end.name) or wording.LOSS.search(end.name) or statement.is_loss
    change = (end.value - start.value) * (-1 if start.value < 0 and end.value < 0 and is_outlay else 1)
    is_percentage = "%" in (end.unit, end.like.unit)

    def reading(operation: Operation, first: Reading, second: Reading, value: Fraction, unit: str) -> Reading:
        expression = operation.build(first.expression, second.expression)
        return Reading(name, expression, value, end.like, unit, end.period, is_change=unit != "times")

    low, high = sorted((start, end), key=lambda each: each.value)
    difference = reading(DIFFERENCE, low, high, change, "points" if is_percentage else "")
    if statement.kind == "times":
        yield from [reading(QUOTIENT, start, end, end.value / start.value, "times")] if start.value else []
        if statement.is_comparison and statement.direction <= 0 and abs(start.value) > end.value > 0:
            yield reading(QUOTIENT, end, start, start.value / end.value, "times").loosely()  # `3 times cheaper`
    elif statement.kind == "change" and statement.is_percentage:
        if start.value:
            operation = RISE if end.value / start.value >= 1 else FALL
            yield reading(operation, start, end, change / abs(start.value) * 100, "%")
        is_a_score = not (is_percentage or start.period or end.like.unit) and wording.SCORE.search(end.name)
        if is_a_score and statement.is_comparison and abs(end.value) <= 100:  # Papers call such a gap a percentage.
            yield difference._replace(unit="%", is_plain=False)
    elif statement.kind == "points" or binding.fits(end.like):
        yield difference


def _yearly(change: Reading, start: Reading, end: Reading, years: int) -> Reading:
    if change.unit != "%" or start.value * end.value <= 0:
        return change._replace(expression=node("/", change.expression, years), value=change.value / years)
    root = node("**", node("/", end.expression, start.expression), node("/", 1, years))
    rate = Fraction(float(end.value / start.value) ** (1 / years) - 1) * 100  # A root has no exact value.
    return change._replace(expression=node("*", node("-", root, 1), 100), value=rate)
