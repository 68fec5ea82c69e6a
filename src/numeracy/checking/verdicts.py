"""Gives a statement its verdict. A contradiction must be worth acting on, so any doubt makes it `unverified`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

from numeracy.checking import readings, reasons, wording
from numeracy.checking.binding import Binding
from numeracy.checking.certainty import Certainty
from numeracy.checking.comparison import ROUND, VAGUE, Comparison
from numeracy.checking.compositions import compositions
from numeracy.checking.facts import Facts, Series
from numeracy.checking.framing import fault_beside, has_its_direction, outranked, outranked_total
from numeracy.checking.lines import FEW, Reading, quote
from numeracy.checking.quoting import DOUBTFUL, LIKELY, POSSIBLE, best_quote, pinned_series
from numeracy.checking.searching import search
from numeracy.checking.selection import Selection
from numeracy.checking.statements import Statement
from numeracy.derivations.candidates import Derivation
from numeracy.derivations.evidence import Cell
from numeracy.modeling.expressions import Expression, exact, literals, rounded
from numeracy.modeling.text_quantities import is_comparable

Verdict = Literal["supported", "contradicted", "unverified"]

# A calculation that the words do not plainly call for may match by chance. So only as many are tried as keep that
# risk near one in ten, given that their values spread over a factor of about a hundred.
_TRIES_FOR_EACH_STEP = 0.4
_FEWEST_TRIES, _MOST_TRIES = 5, 400
_MOST_COMPOSED = 40
_SMALL_SOURCE, _TRIES_IN_A_SMALL_SOURCE = 8, 30
_MOST_SHOWN_CELLS = 8
_AGGREGATE_CUES = (wording.TOTAL, wording.MEAN, wording.MEDIAN)
_CALCULATING_CUES = (*_AGGREGATE_CUES, wording.PER, wording.INCLUDING, wording.REMAINDER, wording.GAP)


class Judgement(NamedTuple):
    verdict: Verdict
    reason: str
    expected: Decimal | None = None
    correction: str | None = None
    derivation: str | None = None
    cells: tuple[Cell, ...] = ()


def judge(statement: Statement, facts: Facts) -> Judgement:
    value = statement.mention.number.value
    if not is_comparable(value):
        return Judgement("unverified", "The number is too large or too small to compare")
    one = _Judge(statement, facts)
    first = one.judgement()
    is_misstated = first.verdict == "contradicted" and first.expected is None  # The number itself is right.
    if first.verdict == "supported" or is_misstated or not statement.other_kind:
        return first
    other = _Judge(replace(statement, kind=statement.other_kind), facts)
    second = other.judgement()
    for each, found in ((one, first), (other, second)):
        if found.verdict == "contradicted" and each.pinned:  # Where a thing has one figure, `added 15` quotes it.
            return found
    # `Gained 7 kg`, of one who lost 7, is not saved by a calculation that happens to give 7.
    is_reversed = first.verdict == "contradicted" and first.expected == -value
    if second.verdict == "supported" and not (is_reversed and len(second.cells) > 1):
        return second
    if is_reversed:
        return first
    # It is contradicted only if it is wrong both ways, and then by the nearer figure.
    return min(first, second, key=lambda each: (each.verdict == "contradicted", abs((each.expected or value) - value)))


class _Judge:
    def __init__(self, statement: Statement, facts: Facts) -> None:
        self._statement, self._facts, self._number = statement, facts, statement.mention.number
        self._binding, self._comparison = Binding(statement, facts), Comparison(statement)
        self._selection = Selection(self._binding)
        self._certainty = Certainty(self._binding, self._comparison, self._selection)
        is_small = len(facts.facts) <= _SMALL_SOURCE
        tries = int(_TRIES_FOR_EACH_STEP * self._comparison.steps)
        self._tries = min(max(tries, _TRIES_IN_A_SMALL_SOURCE if is_small else _FEWEST_TRIES), _MOST_TRIES)

    def judgement(self) -> Judgement:
        binding, comparison, admits = self._binding, self._comparison, self._selection.admits
        quotes = list(filter(admits, readings.quotes(binding)))
        sized = list(filter(admits, readings.quotes_of_its_size(binding)))
        equal = best_quote([*quotes[:_MOST_TRIES], *sized], binding, comparison)
        if equal and equal.lead >= LIKELY:
            return self._supported(equal.reading)
        is_plain = self.pinned and not any(cue.search(self._statement.clause) for cue in _CALCULATING_CUES)
        is_plain = is_plain or self._statement.is_a_count
        calculations, is_misplaced = [], bool(is_plain or self._is_misplaced(quotes) or self._near_miss(quotes[:FEW]))
        for reading in self._calculations():
            is_sound = comparison.gives(reading) and has_its_direction(reading, binding)
            if is_sound and (reading.is_plain or not (is_misplaced or self._has_an_idle_term(reading))):
                return self._supported(reading)
            calculations.append(reading)
        if equal and equal.lead >= POSSIBLE:
            return self._supported(equal.reading, is_loose=True)
        if by_years := self._by_the_years():
            return by_years
        if equal and equal.reading in quotes:
            reason = reasons.not_named(self._number.text, equal.reading.like)
            return Judgement("unverified", reason, cells=(equal.reading.like.cell,))
        others = (each for each in sized if binding.is_open(each.like.series, binding.quoted or binding.operands))
        if missed := self._near_miss([*quotes, *calculations[:_FEWEST_TRIES], *others]):
            return self._contradicted(missed)
        plain = [each for each in calculations if each.is_plain]
        quoted, calculated = self._meant_quote(quotes), _sole(plain, self._statement)
        if quoted and calculated and self._is_no_listed_change(quoted):
            quoted = None
        meant = self.pinned or quoted or calculated
        # Where the ranker can hardly tell the two places apart, a correction would be a guess.
        is_doubtful = equal is not None and equal.lead >= DOUBTFUL
        sure = meant if meant and not is_doubtful and (self.pinned or self._certainty.is_sure(meant)) else None
        # A figure that is far from the named cell was not misread from it, and may be calculated from it.
        is_precise_prose = sure is not None and sure.like.series.is_prose and comparison.steps > ROUND
        is_open = sure is None or (sure.is_quote and (is_precise_prose or not comparison.is_near(sure)))
        if is_open and not is_misplaced and (found := self._unforeseen(calculations)):
            return self._supported(equal.reading if equal and self._has_an_idle_term(found) else found, is_loose=True)
        if sure:
            return self._contradicted(sure)
        if not equal and (slip := self._slip(calculations[:_FEWEST_TRIES])):
            return self._contradicted(slip)
        return Judgement("unverified", reasons.what_is_missing(binding, meant, self._certainty.elsewhere()))

    @cached_property
    def pinned(self) -> Reading | None:
        """No other word of the sentence casts doubt on this cell, unless it gives another scope."""
        series = pinned_series(self._binding)
        reading = quote(series.facts[0]) if series and not self._selection.listed else None
        is_sure = reading and self._selection.admits(reading) and self._certainty.has_its_scope(reading)
        return reading if reading and is_sure and self._comparison.is_near(reading) else None

    def _unforeseen(self, tried: Sequence[Reading]) -> Reading | None:
        """A calculation that no word calls for. It cannot save one that had the wrong direction."""
        binding, comparison = self._binding, self._comparison
        if any(each.is_change and comparison.has_its_digits(each) for each in tried):
            return None
        if comparison.steps <= ROUND and wording.OTHER_SCOPE.search(self._statement.head + self._statement.tail):
            return None
        # A number that stands in the source was more likely taken from there than calculated.
        if comparison.steps > ROUND and self._certainty.elsewhere():
            return None
        return search(binding, comparison, self._selection)

    def _calculations(self) -> Iterator[Reading]:
        """Those of one step, and then those of several. Each kind has its own tries."""
        seen: set[Expression] = set()

        def distinct(found: Iterator[Reading]) -> Iterator[Reading]:
            for reading in found:
                if reading.is_plain or reading.expression not in seen:
                    seen.add(reading.expression)
                    yield reading

        simple = filter(self._selection.admits, islice(readings.calculations(self._binding), 4 * _MOST_TRIES))
        yield from islice(distinct(simple), self._tries)
        yield from islice(distinct(compositions(self._binding, self._selection)), min(self._tries, _MOST_COMPOSED))

    def _has_an_idle_term(self, reading: Reading) -> bool:
        """`About 25,000` is 24,500, and not 24,500 + 18."""
        slots = {each.slot for each in literals(reading.expression)} - {None}
        own = (quote(self._facts.facts[slot]) for slot in slots if slot is not None)
        comparison = self._comparison
        return len(slots) > 1 and any(comparison.gives(each) or comparison.has_its_digits(each) for each in own)

    def _is_its_subject(self, series: Series) -> bool:
        return self._binding.is_named(series.labels if series.is_prose else series.rows)

    def _is_misplaced(self, quotes: Sequence[Reading]) -> bool:
        """Whether the number stands beside a cell that the words name. It was then taken from there, not calculated."""
        if self._comparison.steps <= ROUND or wording.PER.search(self._statement.head + self._statement.tail):
            return False
        named = (each for each in quotes[:FEW] if self._is_its_subject(each.like.series))
        rivals = ((each.like.series, self._certainty.rival(each)) for each in named)
        return any(rival and (not own.is_prose or rival.series.row_key == own.row_key) for own, rival in rivals)

    def _by_the_years(self) -> Judgement | None:
        """A year that the source names only as a period, or a span such as `over 10 years`."""
        statement, (text, value) = self._statement, (self._number.text, self._number.value)
        years, named = self._facts.years, sorted(each.year for each in statement.periods if each.year)
        derivation = None
        if (
            statement.mention.form == "year"
            and value in years
            and not any(map(self._certainty.is_sure, readings.quotes(self._binding)))
        ):
            derivation = f"{text} = {text}"
        elif statement.measure and statement.measure.name.lower().startswith("year") and value:
            spans = (each for each in (named, years) if each and each[-1] - each[0] == value)
            derivation = next((f"{text} = {each[-1]} − {each[0]}" for each in spans), None)
            if not derivation and len(years) == value == years[-1] - years[0] + 1:
                derivation = f"{text} = {years[-1]} − {years[0]} + 1"
        return Judgement("supported", derivation, value, derivation=derivation) if derivation else None

    def _near_miss(self, candidates: Sequence[Reading]) -> Reading | None:
        """One that has the number's digits, with another sign, scale, currency or unit. The digits then bind it."""
        if (self._comparison.steps < VAGUE and not self._statement.measure) or self._statement.is_unclear:
            return None
        has_scope = wording.OTHER_SCOPE.search(self._statement.head)
        for reading in candidates:
            series = reading.like.series
            is_bound = (self._binding.is_named(series.labels, 0.3) or series.is_total) and (
                series.is_prose or not has_scope
            )
            if (
                is_bound
                and reading.name
                and (reading.is_quote or reading.is_change)
                and self._comparison.has_its_digits(reading)
            ):
                return reading
        return None

    def _slip(self, calculations: Sequence[Reading]) -> Reading | None:
        """The only figure of the named thing that the number is a typing error for. The digits then bind it."""
        binding = self._binding
        named = [each for each in binding.top(FEW, binding.quotable) if self._is_its_subject(each)]
        candidates = [*(each for series in named for each in readings.quotes_from(series, binding)), *calculations]
        found = [
            each
            for each in candidates
            if each.name and self._is_its_subject(each.like.series) and self._comparison.is_a_slip_for(each)
            if self._selection.admits(each) and self._certainty.has_its_scope(each)
        ]
        return found[0] if len({each.value for each in found}) == 1 else None

    def _is_no_listed_change(self, reading: Reading) -> bool:
        """`Up 18%` is not about a column of margins that nothing names."""
        series = reading.like.series
        return self._statement.kind != series.kind == "level" and not self._binding.is_touched(series.columns)

    def _meant_quote(self, quotes: Sequence[Reading]) -> Reading | None:
        """The one cell that the words call for, if there is one."""
        statement, quoted = self._statement, self._binding.quoted
        if 1 < len(quoted) <= 3 and len({each.row_key for each in quoted}) == 1:  # Its size may tell them apart.
            quotes = list(filter(self._comparison.is_near, quotes))
            quoted = list({each.like.series for each in quotes})
        if len(quoted) != 1 or not (meant := _sole([each for each in quotes if each.is_plain], statement)):
            return None
        series, words = meant.like.series, statement.head + statement.tail
        if series.is_prose and wording.TOTAL.search(words) and not self._comparison.is_near(meant):
            return None
        if series.is_prose or series.is_total:
            return meant
        # `He totalled 13 points` quotes a cell, and `sales totalled 900` may add up several.
        cues = _AGGREGATE_CUES if len(series.facts) > 1 else (wording.MEAN,)
        is_aggregate = any(cue.search(words) for cue in cues) and not any(
            cue.search(series.name) for cue in _AGGREGATE_CUES
        )
        return meant if (self._binding.is_named(series.rows) or not series.rows) and not is_aggregate else None

    def _expected(self, reading: Reading) -> Decimal:
        return rounded(self._comparison.expected(reading) / self._statement.factor, 6)

    def _supported(self, reading: Reading, *, is_loose: bool = False) -> Judgement:
        if reading.is_quote and (fault := fault_beside(reading.like, self._binding)):
            return Judgement(
                "unverified" if is_loose else "contradicted", fault.reason, cells=(reading.like.cell, fault.other.cell)
            )
        if reading.is_quote and (doubt := outranked(reading.like, self._binding)):
            return Judgement("unverified", doubt, cells=(reading.like.cell,))
        derivation = Derivation("", reading.expression, self._facts.cells)
        if doubt := outranked_total(reading, self._binding):
            return Judgement("unverified", doubt, cells=derivation.cells)
        source = (
            reading.like.cell.text if reading.is_quote else reading.name if reading.unit == "rows" else derivation.text
        )
        equation = f"{self._number.text} = {source}"
        reason = reasons.stated(reading) if reading.is_quote else equation
        return Judgement("supported", reason, self._expected(reading), None, equation, derivation.cells)

    def _contradicted(self, reading: Reading) -> Judgement:
        statement, comparison, text = self._statement, self._comparison, self._number.text
        expected, reason = comparison.expected(reading), reasons.stated(reading)
        hedge = statement.mention.hedge
        if (hedge == "above" and expected > comparison.value) or (
            hedge == "below" and 0 <= expected < comparison.value
        ):
            return Judgement("unverified", f"{reason}, which is far from {text}")  # True, but no figure for it.
        if reading.is_quote and self._certainty.is_the_rest_of(reading):
            return Judgement("unverified", f"{reason}, and {text} may be the rest")
        derivation = Derivation("", reading.expression, self._facts.cells)
        cells = derivation.cells
        if rival := self._certainty.rival(reading):
            reason += f"; {reasons.mixed_up_with(rival, reading.like)}"
        elif not reading.is_quote and len(cells) <= _MOST_SHOWN_CELLS:
            reason += f", from {derivation.text}"
        if reading.unit == reading.like.unit == "%" and len(cells) == 2:
            is_in_points = comparison.holds(abs(exact(cells[0].value) - exact(cells[1].value)))
            reason += f"; {text} is the change in percentage points" * is_in_points
        correction = reasons.correction(statement, reading, expected, self._facts.locale)
        return Judgement("contradicted", reason, self._expected(reading), correction, None, cells)


def _sole(plain: Sequence[Reading], statement: Statement) -> Reading | None:
    """The only one, or the latest year's if the statement names no period."""
    if len({each.name for each in plain}) < 2:
        return plain[0] if len({each.value for each in plain}) == 1 else None
    first, second = plain[:2]
    is_latest = first.like.series is second.like.series and first.period > second.period and first.period.depth == 1
    return first if is_latest and not statement.periods else None
