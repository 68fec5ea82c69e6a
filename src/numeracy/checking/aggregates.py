"""The totals, averages, counts, shares and rates that a bound statement may state, the likeliest first."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, permutations

from numeracy.checking import wording
from numeracy.checking.binding import TINY_SOURCE, Binding
from numeracy.checking.facts import Fact, Series, facts_in
from numeracy.checking.lines import ALL_PERIODS, FEW, Line, Reading, levels, undated
from numeracy.derivations.operations import DIFFERENCE, PRODUCT, QUOTIENT, SHARE, SUM
from numeracy.modeling.expressions import Literal, exact, node
from numeracy.modeling.text_units import RATE, currency_of

_LONGEST_RUN, _MOST_ROWS_FOR_RUNS = 8, 40
_CUES = {"median": wording.MEDIAN, "mean": wording.MEAN, "total": wording.TOTAL}
_TITLES = {"total": "The total", "mean": "The average", "median": "The median"}


def derived_lines(binding: Binding, *, are_percentages: bool) -> Iterator[Line]:
    statement = binding.statement
    own, near = (
        [name for name, cue in _CUES.items() if cue.search(text)]
        for text in (f"{statement.head} {statement.tail}", statement.clause)
    )
    aggregates = _Aggregates(binding, [*own, *near, "total"][0])
    # In `it sold 700, an average of 70 a day`, the average is another number's.
    is_borrowed = not own and aggregates.combine != "total" and bool(statement.neighbours)
    if aggregates.combine != "total" or not are_percentages:
        yield from (line._replace(is_plain=line.is_plain and not is_borrowed) for line in aggregates.lines())
    if aggregates.combine == "total" and statement.measure and statement.measure.dimension == RATE:  # `900 a year`
        yield from (line._replace(is_plain=False) for line in _Aggregates(binding, "mean").lines())
    if is_borrowed and not are_percentages:
        yield from (line._replace(is_plain=False) for line in _Aggregates(binding, "total").lines())
    if are_percentages:
        yield from _shares(binding)
        if aggregates.is_asked and aggregates.combine == "total":
            yield from (line._replace(is_plain=False) for line in aggregates.lines())


def _by_column(series: list[Series]) -> list[list[Series]]:
    columns: dict[object, list[Series]] = {}
    for each in series:
        columns.setdefault(each.column_key, []).append(each)
    return list(columns.values())


def _matching(tied: list[Series], binding: Binding) -> list[Series]:
    """In records, the rows that meet the conditions in the number's own clause. Otherwise those that are tied."""
    conditions = {label for label in tied[0].rows if binding.is_named([label], weight=0.68)}
    column = binding.facts.by_column[tied[0].column_key]
    rows = [each for each in column if conditions.issubset(each.rows)] if conditions else []
    return [each for each in (rows if len(rows) > len(tied) else tied) if not each.is_total]


class _Aggregates:
    def __init__(self, binding: Binding, combine: str) -> None:
        self._binding, self._facts, clause = binding, binding.facts, binding.statement.clause
        self.combine = combine
        self.is_asked = self.combine != "total" or bool(wording.TOTAL.search(clause))

    def lines(self) -> Iterator[Line]:
        binding = self._binding
        pool = (binding.statement.kind == "level" and binding.quoted) or binding.operands
        columns = _by_column(pool)
        for tied in columns[:FEW]:
            yield from self._of_prose(tied) if tied[0].is_prose else self._of_column(tied, is_sole=len(columns) == 1)
        if pool and not pool[0].is_prose and binding.is_named(pool[0].rows):
            whole = self._facts.by_row[pool[0].row_key]
            row = [each for each in whole if each in pool]
            if len(row) > 1 and (self.is_asked or not binding.is_named(row[0].columns)):
                yield self._line(row)
            if len(whole) > len(row) and not any(binding.is_named(each.columns) for each in whole):
                yield self._line(whole)

    def _line(self, group: list[Series], name: str = "", *, is_plain: bool = False) -> Line:
        return Line(f"{_TITLES[self.combine]} of {name or 'all rows'}", facts_in(group), self.combine, None, is_plain)

    def _named(self, group: list[Series]) -> list[Series]:
        return [each for each in group if self._binding.is_named(each.rows, 0.6) or self._binding.is_a_name(each.rows)]

    def _of_prose(self, tied: list[Series]) -> Iterator[Line]:
        # A text that gives a median is quoted, and is not asked for the median of its numbers.
        if not self.is_asked or (self.combine != "total" and self._facts.labels.meanings(_TITLES[self.combine][4:])):
            return
        alike = self._facts.by_column[tied[0].column_key]
        related = [each for each in alike if self._binding.scores[each] > 0 or len(alike) <= TINY_SOURCE]
        sentence = [each for each in self._facts.by_row[tied[0].row_key] if each.column_key == tied[0].column_key]
        pairs = map(list, combinations(self._binding.top(FEW - 1, related), 2))
        groups = (tied, self._named(alike), related, sentence, *pairs)
        yield from (self._line(group) for group in groups if len(facts_in(group)) > 1)

    def _of_column(self, tied: list[Series], *, is_sole: bool) -> Iterator[Line]:
        first, texts = tied[0], self._facts.labels.texts
        column = [each for each in self._facts.by_column[first.column_key] if not each.is_total]
        named, tied = self._named(column), _matching(tied, self._binding)
        heading = " ".join(texts[label] for label in first.columns)
        if named:
            if len(tied) == 1 and len(first.facts) > 1:
                is_meant = self.is_asked or self._spans_several(first)
                is_alone = len(named) == 1 and not wording.JOINTLY.search(self._binding.statement.clause)
                yield self._line([first], first.name, is_plain=is_sole and is_meant and is_alone)
            # In records, the rows that share the named labels are those that meet the conditions.
            shared = [texts[label] for label in first.rows if all(label in each.rows for each in tied)]
            if len(tied) > 1 and (self.is_asked or shared):
                yield self._line(tied, ", ".join(filter(None, [*shared, heading])), is_plain=is_sole and bool(shared))
            if len(named) > len(tied) and self.is_asked:
                yield self._line(named)
            # The words may name several groups of records, as in `5 in Sales, against 7 in Support`.
            labels = dict.fromkeys(each for row in named[:FEW] for each in row.rows if self._binding.is_named([each]))
            groups = ([row for row in column if label in row.rows] for label in labels if len(first.rows) > 1)
            yield from (self._line(group) for group in groups if len(group) > 1)
        if len(column) + len(first.facts) > 2 and (self.is_asked or not named):
            is_whole = not named and not any(self._binding.is_touched(each.rows) for each in tied[:FEW])
            yield self._line(column, heading, is_plain=is_sole and is_whole)
        if self.is_asked and first.context:
            yield self._line([each for each in column if each.context == first.context])
        # Where no word marks off a part, a sum that leaves out a row is a mistake.
        is_a_part = bool(named or self._binding.unexplained(first, self._binding.statement.subject))
        is_a_part = is_a_part or any(self._binding.is_touched(each.rows) for each in column[:_MOST_ROWS_FOR_RUNS])
        if self.is_asked and is_a_part and self.combine == "total" and len(column) <= _MOST_ROWS_FOR_RUNS:
            for length in range(2, min(_LONGEST_RUN, len(column) - 1) + 1):  # Such as a statement's operating costs.
                yield from (self._line(column[start : start + length]) for start in range(len(column) - length + 1))

    def _spans_several(self, series: Series) -> bool:
        """Whether several of the series' facts make up the statement's period."""
        periods = [fact.period for fact in series.facts]
        depth = max((each.depth for each in self._binding.statement.periods), default=1)
        return len({*periods}) < len(periods) or periods[0].depth > depth


def _shares(binding: Binding) -> Iterator[Line]:
    amounts = [each for each in binding.facts.series if each.kind == "level" and each.facts[0].unit != "%"]
    named = [each for each in binding.top(2 * FEW, amounts) if binding.scores[each] > 0.3]
    if wording.MARGIN.search(binding.statement.clause):
        yield from _margins(binding, amounts)
    parts = binding.best(amounts)
    # In `rent takes 28% of take-home pay`, the whole scores higher than the part.
    before = [each for each in named if binding.is_named(each.rows) and not binding.is_named_after(each.rows)]
    if before and all(binding.is_named_after(each.rows) for each in parts[:FEW]):
        parts = binding.best(before)
    for tied in reversed(_by_column(parts)[-3:]):  # Records have their amounts last.
        yield from _shares_of_records(binding, _matching(tied, binding))
    for part in parts[:FEW]:
        yield from _shares_of(binding, part, named[:FEW], is_sole=len(parts) == 1)


def _margins(binding: Binding, amounts: list[Series]) -> Iterator[Line]:
    labels = binding.facts.labels
    profits, revenues = labels.match({"profit": 1}), labels.match({"revenue": 1, "total": 0.4, "net": 0.4})

    def as_revenue(series: Series) -> float:
        return max((revenues[label].score for label in series.labels if label in revenues), default=0)

    parts = binding.best(each for each in amounts if not profits.keys().isdisjoint(each.labels))
    for part in parts[:FEW]:
        whole = max(binding.facts.neighbours(part), key=as_revenue, default=None)
        if whole and as_revenue(whole) > 0.5:
            yield Line(f"{part.name} as a share of {whole.name}", part.facts, "", Line.of(whole), len(parts) == 1)


def _shares_of_records(binding: Binding, tied: list[Series]) -> Iterator[Line]:
    if not tied or tied[0].is_prose or not binding.is_named(tied[0].rows):
        return
    periods = binding.statement.periods if binding.statement.is_period_stated else (ALL_PERIODS,)
    column = [each for each in binding.facts.by_column[tied[0].column_key] if not each.is_total]
    own, whole = (
        [each for each in facts_in(group) if any(map(each.period.agrees, periods))] for group in (tied, column)
    )
    if 1 < len(own) < len(whole):
        yield Line("The share", undated(own), "total", Line("", undated(whole), "total"), is_plain=False)


def _shares_of(binding: Binding, part: Series, named: list[Series], *, is_sole: bool) -> Iterator[Line]:
    facts, name = binding.facts, f"The share of {part.name}"
    neighbours, column = facts.neighbours(part), facts.by_column[part.column_key]
    related = [each for each in named if each is not part and (part.is_prose or each.is_prose or each in neighbours)]

    def share(of: Series, whole: Line, *, is_plain: bool = False) -> Line:
        return Line(name, of.facts, "", whole, is_plain)

    yield from (share(part, Line.of(each)) for each in related[:3] if binding.is_named_after(each.labels_beyond(part)))
    if not part.is_prose and wording.A_RATE.search(
        binding.statement.head
    ):  # A `defect rate` is of its own row's units.
        yield from (share(part, Line.of(each)) for each in facts.by_row[part.row_key][:3] if each is not part)
    has_a_rival = any(each in column and binding.is_named(each.rows, 0.6) for each in related)
    is_subject = not (part.is_prose or part.is_total or binding.is_named_after(part.rows))
    is_plain = is_sole and is_subject and not has_a_rival and bool(wording.SHARE.search(binding.statement.clause))
    totals = [each for each in (facts.series if part.is_prose else column) if each.is_total and each is not part]
    yield from (share(part, Line.of(each), is_plain=is_plain and len(totals) == 1) for each in totals[:FEW])
    if len(column) > 1 and not part.is_prose:
        summed = Line("", facts_in(each for each in column if not each.is_total), "total")
        yield share(part, summed, is_plain=is_plain and not totals)
        if len(part.facts) > 1:
            yield share(part, Line("", undated(part.facts), "total"))
    row = [each for each in facts.by_row[part.row_key] if each.facts[0].unit == part.facts[0].unit]
    if len(row) > 2 and not (part.is_prose or facts.total_columns):
        yield share(part, Line("", facts_in(row), "total"))
    for other in dict.fromkeys([*related, *neighbours[: 2 * FEW]]):
        if other in related or not part.is_prose or other.row_key == part.row_key:
            yield share(part, Line.of(other))
        if other in related or (part.is_prose and other.row_key == part.row_key):
            yield share(other, Line.of(part))


def rates(binding: Binding) -> Iterator[Reading]:
    """Such as a price for each share, and the cost of several items."""
    facts, clause = binding.facts, binding.statement.clause
    is_total = bool(wording.TOTAL.search(clause) or wording.WORTH.search(clause))
    if not (is_total or wording.PER.search(clause) or wording.MEAN.search(clause)):
        return
    ranked = binding.top(FEW, facts.series)
    for series in dict.fromkeys([*ranked, *binding.quoted[:2]]):
        others = binding.top(FEW if series.is_prose else 3, facts.by_row[series.row_key])
        others += [each for each in ranked if each.column_key == series.column_key]
        for amount in levels(Line.of(series), binding)[:1] if binding.fits(series.facts[0]) else ():
            for other in others:
                for count in Line.of(other).at(amount.period or None)[:1]:
                    if count.value and other is not series:
                        each, product = Reading.of(QUOTIENT, count, amount), Reading.of(PRODUCT, count, amount)
                        yield each._replace(value=each.value / count.like.scale)
                        yield from [product._replace(value=product.value * count.like.scale)] * is_total


def remainders(binding: Binding) -> Iterator[Reading]:
    """Such as a profit, where the source has only the sales and the costs."""
    if wording.REMAINDER.search(binding.statement.clause):
        ranked = binding.top(FEW, (each for each in binding.facts.series if each.kind == "level"))
        for one, other in permutations(ranked, 2):
            for whole in levels(Line.of(one), binding)[:1] if binding.fits(one.facts[0]) else ():
                for part in Line.of(other).at(whole.period or None)[:1]:
                    if (
                        binding.fits(part.like)
                        and part.like.scale == whole.like.scale
                        and abs(part.value) < whole.value
                    ):
                        yield Reading.of(DIFFERENCE if part.value > 0 else SUM, part, whole)


def portions(binding: Binding) -> Iterator[Reading]:
    """How many passed, where one row or one sentence has the students and the pass rate."""
    for series in binding.quoted[:2]:
        percentages = (each for each in binding.facts.by_row[series.row_key] if each.facts[0].unit == "%")
        named = (each for each in percentages if binding.is_named(each.columns, 0.5, 0.68) or each.is_prose)
        for other in binding.top(2, (each for each in named if each.kind == "level")):
            for whole in levels(Line.of(series), binding)[:1] if series.facts[0].unit != "%" else ():
                for rate in Line.of(other).at(whole.period or None)[:1] if binding.scores[other] > 0 else ():
                    expression = node("/", node("*", whole.expression, rate.expression), 100)
                    yield Reading("", expression, whole.value * rate.value / 100, whole.like, is_plain=False)


def counts(binding: Binding) -> Iterator[Reading]:
    """How many rows the words leave open, as in `12 orders came from the West`, or their share of all rows."""
    statement, operands, counted = binding.statement, binding.operands, binding.counted
    if not operands or operands[0].is_prose or currency_of(statement.mention.number.unit):
        return
    yield from _counts_beyond(binding)
    first = operands[0].facts[0]
    if counted and not statement.is_percentage and binding.facts.topics.meanings(counted[-1].text):
        rows = {each.row_key for each in binding.facts.by_column[first.series.column_key] if not each.is_total}
        yield _count(len(rows), "rows", first)  # `Four channels`, where the rows are channels.
    # Unless a column has that count.
    is_a_count = counted and not (binding.facts.is_counted(counted[-1].text) and not first.unit)
    if not (statement.tail.startswith(" of ") if statement.is_percentage else is_a_count):
        return
    tied = facts_in(_matching(_by_column(operands)[0], binding))
    column = facts_in(each for each in binding.facts.by_column[first.series.column_key] if not each.is_total)
    for period in statement.periods or [ALL_PERIODS]:
        count, whole = (
            len({each.cell.row for each in facts if each.period.agrees(period)}) for facts in (tied, column)
        )
        if count > 1 and not statement.is_percentage:
            yield _count(count, "rows", first)
        elif 1 < count < whole:
            yield Reading.of(SHARE, _count(whole, "rows", first), _count(count, "rows", first), "%")


def _counts_beyond(binding: Binding) -> Iterator[Reading]:
    """As in `two reps sold more than $4,000`, or `it topped $10,000 in four months`."""
    statement = binding.statement
    limits = [each for each in statement.neighbours if each.hedge in ("above", "below")]
    if len(limits) != 1 or statement.is_percentage or statement.mention.hedge in ("above", "below"):
        return
    limit, sign = exact(limits[0].number.value), 1 if limits[0].hedge == "above" else -1
    for tied in _by_column(binding.operands)[:3]:
        facts = [
            fact
            for fact in facts_in(each for each in tied if not each.is_total)
            if not statement.is_period_stated or any(map(fact.period.agrees, statement.periods))
        ]
        if count := sum(sign * (fact.value * fact.scale - limit) > 0 for fact in facts):
            yield _count(count, f"figures {limits[0].hedge} {limits[0].number.text}", facts[0])


def _count(count: int, what: str, like: Fact) -> Reading:
    value = Fraction(count)
    return Reading(f"a count of {count} {what}", Literal(value), value, like, "rows", is_plain=False)
