"""Finds what is wrong beside a right number: `rose to 5` of a fall, `5 over budget` for under, or a false `highest`."""

import re
from collections import defaultdict
from fractions import Fraction
from itertools import permutations
from typing import NamedTuple

from numeracy.checking import wording
from numeracy.checking.binding import Binding
from numeracy.checking.facts import Fact, Series, facts_in
from numeracy.checking.lines import Reading, quote
from numeracy.checking.reasons import shown, stated
from numeracy.modeling.expressions import literals, rounded

_WIDEST_ROW = 50
_RANKED_BY = re.compile(r", at \Z")  # As in `it is the cheapest, at $5`.
_OPENING = 14  # Characters.


class Fault(NamedTuple):
    reason: str
    other: Fact  # The fact that shows it.


def fault_beside(fact: Fact, binding: Binding) -> Fault | None:
    series = fact.series
    is_bound = binding.is_touched(series.labels) or series.is_total or not series.rows
    if binding.statement.kind != "level" or not is_bound:
        return None
    return _wrong_direction(fact, binding) or (None if series.is_prose else _false_rank(fact, binding))


def has_its_direction(reading: Reading, binding: Binding) -> bool:
    """Whether the gap between two numbers goes the way that the statement says, as far as that can be told."""
    statement, facts = binding.statement, binding.facts.facts
    used = list(dict.fromkeys(facts[each.slot] for each in literals(reading.expression) if each.slot is not None))
    if len(used) != 2 or statement.kind not in ("change", "points") or min(each.value for each in used) < 0:
        return True
    direction = statement.direction_of(used[0].series.name, used[0].measure)
    for base, end in permutations(used):
        if _is_a_base(base, end, binding) and not _is_a_base(end, base, binding):
            return (end.value - base.value) * direction >= 0
    return True


def _is_a_base(fact: Fact, other: Fact, binding: Binding) -> bool:
    """Whether the other is measured from it: it is earlier, or a plan, or it is named after `more` or `exceeded`."""
    statement, beyond = binding.statement, fact.series.labels_beyond(other.series)
    if fact.series is other.series:
        is_earlier = fact.is_prior or bool(fact.period.year and fact.period < other.period)
        return is_earlier and not statement.is_comparison
    if not statement.is_comparison and any(wording.EARLIER.match(binding.facts.labels.texts[each]) for each in beyond):
        return True
    if any(wording.PLANNED.search(binding.facts.labels.texts[label]) for label in beyond):
        return not wording.PLANNED.search(statement.head[:_OPENING])  # But `the budget was 5 more`.
    return statement.is_comparison and binding.is_named_after(beyond)


def _wrong_direction(fact: Fact, binding: Binding) -> Fault | None:
    statement, series = binding.statement, fact.series
    if statement.is_comparison or fact.is_prior or series.kind != "level":
        return None
    earlier = [each for each in series.facts if each.is_prior or (each.period and each.period < fact.period)]
    if not earlier and fact.direction * statement.own_direction < 0:
        return Fault(f"{stated(quote(fact))}, which is a {'rise' if fact.direction > 0 else 'fall'}", fact)
    if statement.role != "to" or not earlier:
        return None
    last = max(earlier, key=lambda each: each.period)
    # Unless a year is named, and nothing else that it may be since, it may have moved from any earlier period.
    is_yearly = statement.is_period_stated and fact.period.depth == 1 and not wording.SINCE.search(statement.clause)
    moves = [
        move
        for each in ([last] if is_yearly else earlier)
        for move in (fact.value - each.value, abs(fact.value) - abs(each.value))
    ]
    if not all(move * statement.direction < 0 for move in moves):
        return None
    return Fault(
        f"{series.name} {'rose' if fact.value > last.value else 'fell'}, from {shown(last)} to {shown(fact)}", last
    )


def _false_rank(fact: Fact, binding: Binding) -> Fault | None:
    statement, series = binding.statement, fact.series
    ranks = [*wording.RANK.finditer(statement.head + statement.tail if statement.neighbours else statement.clause)]
    if len(ranks) != 1 or wording.LIMITS_A_RANK.search(statement.clause) or statement.place[1] > 1:
        return None
    word, sign = ranks[0][0].lower(), -1 if ranks[0].lastgroup == "min" else 1
    if word in fact.cell.label.lower().split():  # As in `Peak position`.
        return None

    def leader(line: list[Fact], sign: int = sign) -> Fact:
        return max(line, key=lambda each: sign * each.value)

    row = [
        each
        for other in binding.facts.by_row[series.row_key][:_WIDEST_ROW]
        for each in other.facts
        if each.period == fact.period and (other is series or not wording.TOTAL.search(other.name))
    ]
    alike = [each for each in row if (each.unit, each.measure) == (fact.unit, fact.measure)]
    lines = _rankings(fact, binding, alike if len(alike) == len(row) else []) or [alike] * (len(alike) > 1)
    leaders = [*map(leader, lines)]
    if ranks[0].lastgroup == "either" and wording.LOWER_IS_BETTER.search(series.name):
        leaders += [leader(line, -1) for line in lines]
    if not leaders or any(each.value == fact.value for each in leaders):
        return None
    # Where the text does not say by what, its row may lead by another column, or it may be the largest of its row.
    others = [each for each in row if each not in alike and not (series.is_total or binding.is_named(series.columns))]
    if not _RANKED_BY.search(statement.head) and any(
        leader(_column_of(each, binding)).value == each.value for each in others
    ):
        return None
    if series.rows and len(alike) > 1 and not binding.is_named(series.rows) and leader(alike).value == fact.value:
        return None
    return Fault(
        f"{stated(quote(fact))}, but the {word} is {leaders[0].cell.label}, with {shown(leaders[0])}", leaders[0]
    )


def outranked_total(reading: Reading, binding: Binding) -> str | None:
    """As for `kettles earned the most`, where the records of another product add up to more."""
    statement, facts = binding.statement, binding.facts
    ranks = [*wording.RANK.finditer(statement.head + statement.tail)]
    used = [facts.facts[each.slot] for each in literals(reading.expression) if each.slot is not None]
    is_a_sum = len(used) > 1 and not reading.unit and sum(each.value for each in used) == reading.value
    if len(ranks) != 1 or not is_a_sum or used[0].series.is_prose or wording.LIMITS_A_RANK.search(statement.clause):
        return None
    first, sign = used[0].series, -1 if ranks[0]["min"] else 1
    places = [at for at, label in enumerate(first.rows) if all(label in each.series.rows for each in used)]
    column = facts_in(each for each in facts.by_column[first.column_key] if not each.is_total)
    totals: dict[int, Fraction] = defaultdict(Fraction)
    for each in column if len(places) == 1 else ():
        if len(each.series.rows) == len(first.rows):
            totals[each.series.rows[places[0]]] += each.value
    # Another sum than the label's whole has a condition, such as a period, that the others lack here.
    if not totals or totals[first.rows[places[0]]] != reading.value:
        return None
    leader = max(totals, key=lambda label: sign * totals[label])
    if totals[leader] == reading.value:
        return None
    return f"The total is right, but that of {facts.labels.texts[leader]} is {rounded(totals[leader]):,}"


def outranked(fact: Fact, binding: Binding) -> str | None:
    """Why a superlative cannot be confirmed, where it is too unclear what is ranked for a contradiction."""
    statement, series, facts = binding.statement, fact.series, binding.facts
    ranks = [*wording.ANY_RANK.finditer(statement.head + statement.tail if statement.neighbours else statement.clause)]
    if len(ranks) != 1 or wording.LIMITS_A_RANK.search(statement.clause) or statement.place[1] > 1 or series.is_total:
        return None
    if binding.counted and any(each.number.unit for each in statement.neighbours) and not fact.unit:
        return None  # `The largest order, for 5 machines, came to $7,250` is ranked by the amount.
    word = ranks[0][0].split()[-1].lower()
    if statement.kind != "level" or facts.labels.meanings(word).keys() & binding.explained(series):
        return None
    row = [
        each
        for each in facts_in(facts.by_row[series.row_key][:_WIDEST_ROW])
        if (each.unit, each.measure) == (fact.unit, fact.measure)
    ]
    if series.is_prose:
        lines = [
            [each for each in row if each.unit == "%" and each.series.kind == "level"]
        ]  # Amounts may hold their total.
    else:
        lines = [_column_of(fact, binding)]
        lines += [series.facts] * bool(wording.PERIOD_WORD.search(statement.clause) or len(lines[0]) < 2)
        lines += [row] * (
            len(lines[0]) < 2 or not binding.is_named(series.rows) or _is_ranked_in_its_row(series, binding)
        )
    picks = [max] * (not ranks[0]["min"]) + [min] * (not ranks[0]["max"])
    leaders = [pick(line, key=lambda each: abs(each.value)) for line in lines if len(line) > 1 for pick in picks]
    if not leaders or any(each.value == fact.value for each in leaders):
        return None
    return f"{stated(quote(fact))}, but the source does not show that it is the {word}"


def _rankings(fact: Fact, binding: Binding, row: list[Fact]) -> list[list[Fact]]:
    """What the fact may be ranked among. Of a row and a column, that is the one that the sentence names first."""
    series, statement = fact.series, binding.statement
    is_in_its_row = len(row) > 1 and _is_ranked_in_its_row(series, binding)
    lines = [row] if is_in_its_row else [] if series.is_total else [_column_of(fact, binding)]
    lines = [line for line in lines if len(line) > 1]
    is_over_time = wording.PERIOD_WORD.search(statement.clause) or (statement.is_period_stated and not lines)
    return lines + [series.facts] * bool(is_over_time and len(series.facts) > 1 and not fact.period.day)


def _is_ranked_in_its_row(series: Series, binding: Binding) -> bool:
    """As in `Muesli has the most fibre`, where cereals are the columns. An earlier clause may name the column."""
    by_row, by_column = binding.first_mention(series.rows), binding.first_mention(series.columns)
    if by_row is None or by_column is None:
        return by_row is not None and binding.is_named(series.columns)
    return by_column < by_row


def _column_of(fact: Fact, binding: Binding) -> list[Fact]:
    """Each row of records has a date of its own."""
    column = binding.facts.by_column[fact.series.column_key]
    rows = [
        each for each in column if each is fact.series or (not each.is_total and each.context == fact.series.context)
    ]
    own = (each for each in facts_in(rows) if each.cell.source == fact.cell.source)
    return [each for each in own if each.period == fact.period or fact.period.day]
