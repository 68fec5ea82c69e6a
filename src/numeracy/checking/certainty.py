"""Whether a statement is surely about one reading, so that a difference from it is an error."""

from numeracy.checking import readings, wording
from numeracy.checking.binding import Binding
from numeracy.checking.comparison import ROUND, Comparison
from numeracy.checking.facts import Fact
from numeracy.checking.lines import Reading, quote
from numeracy.checking.selection import Selection
from numeracy.modeling.expressions import exact

_NEAR_A_HALF = 5  # There, the rest is more likely a slip.


class Certainty:
    def __init__(self, binding: Binding, comparison: Comparison, selection: Selection) -> None:
        self._binding, self._comparison, self._selection = binding, comparison, selection
        self._statement, self._facts, self._number = binding.statement, binding.facts, binding.statement.mention.number

    def is_sure(self, reading: Reading) -> bool:
        """Whether nothing in the statement suggests that it is about something else."""
        return self.has_its_scope(reading) and self._is_well_named(reading) and self._has_no_other_subject(reading)

    def has_its_scope(self, reading: Reading) -> bool:
        statement, fact, facts = self._statement, reading.like, self._facts
        scope = wording.OTHER_SCOPE.search(f"{statement.head} {statement.tail} {statement.clause}")
        if statement.is_unclear or (scope and not facts.labels.meanings(scope[0])):
            return False
        if reading.is_quote:
            is_a_share = statement.is_percentage and fact.unit != "%"
            is_a_share &= statement.tail.startswith(" of ") or (fact.value.denominator == 1 and not self.rival(reading))
            is_per = self._selection.divisor or (self._number.unit and wording.PER.search(statement.tail[:12]))
            is_a_rate = is_per and not wording.PER.search(reading.name)
            lacks_the_past = statement.when in ("prior", "last") and not fact.is_prior and len(fact.series.facts) == 1
            if is_a_share or (is_a_rate and not fact.series.is_prose) or lacks_the_past:
                return False
        dated = [each.period for each in fact.series.facts if each.period]
        known = dated or (facts.periods if fact.series.is_prose or not facts.has_dated_facts else ())
        return not statement.is_period_stated or all(
            period.is_among(each for each in known if each.depth >= period.depth or period.day)
            for period in statement.periods
        )

    def _is_well_named(self, reading: Reading) -> bool:
        binding, series = self._binding, reading.like.series
        if series.is_prose:
            rival = self.rival(reading)
            # Prose names little, so a figure of quite another size is more likely of another thing.
            is_alike = self._comparison.is_near(reading) or self._comparison.is_in_another_scale(reading)
            if not (rival or is_alike) and not binding.is_named(series.rows, 0.9, 0.8):
                return False
            return (
                binding.is_named(series.labels, 0.4 if rival and rival.series is series else 0.9)
                or len(self._facts.series) == 1
            )
        row = self._facts.by_row[series.row_key]
        if not binding.is_named(series.columns, weight=0.68):
            counts_another_thing = binding.counted and not reading.is_quote and not self._comparison.is_near(reading)
            if counts_another_thing or sum(binding.fits(each.facts[0]) for each in row) > 1:
                return False
        is_named = binding.is_named(series.labels, 0.6) or binding.is_a_name(series.labels) or series.is_total
        is_named = is_named or binding.is_named_in_short(series.labels)
        return is_named or not reading.is_quote or len(self._facts.series) == 1

    def _has_no_other_subject(self, reading: Reading) -> bool:
        statement, binding, comparison, series = self._statement, self._binding, self._comparison, reading.like.series
        phrases = statement.subject[-3:] + statement.complement[:2]
        unexplained = [word for word in binding.unexplained(series, phrases) if not wording.MARGIN.match(word.text)]
        rival = self.rival(reading)
        if rival and rival.series is not series and self._may_be_meant(rival, reading.like, bool(unexplained)):
            return False
        is_taken = any(each.number.value == reading.like.cell.value for each in statement.neighbours)
        if series.is_prose and reading.is_quote and is_taken and not rival:  # By the 6 of `182 staff and 6 stores`.
            return False
        names = series.capitalised & self._facts.names
        if names and (owner := statement.owner & self._facts.names) and owner.isdisjoint(names) and not rival:
            return False
        if unexplained and not rival and comparison.steps > ROUND and self.elsewhere():
            return False  # The other words may name the place that has the number.
        if not unexplained or (
            rival and not series.is_prose and comparison.steps > ROUND and binding.is_named(series.labels, 0.9)
        ):
            return True
        is_pinned = reading.is_quote and binding.is_a_name(series.rows) and binding.is_named(series.columns, 0.9)
        is_pinned &= not series.is_prose
        for phrase in (each for each in phrases if each[0] in unexplained):
            # `Free cash flow` is not `cash`, and `40 stores` is not sales. A name before a label is only its owner.
            is_modified = any(word not in unexplained for word in phrase)
            is_owned = phrase[0].text.istitle() and phrase[0].start > 1
            if phrase is binding.counted and (len(phrase) == 1 or (is_modified and not is_owned)):
                return rival is not None
            if is_modified and not (is_owned or is_pinned):
                return False
        if series.is_prose:  # A word that the source has elsewhere may name what is really meant.
            is_used = any(self._facts.labels.meanings(word.text) and not word.text.istitle() for word in unexplained)
            if is_used or not reading.is_quote:
                return False
        has_own_subject = any(word in unexplained for phrase in statement.subject[-2:] for word in phrase)
        if has_own_subject and not (reading.is_quote or binding.is_named(series.rows or series.labels)):
            return False
        return bool(is_pinned or rival or comparison.is_near(reading) or comparison.is_in_another_scale(reading))

    def _may_be_meant(self, rival: Fact, meant: Fact, has_other_words: bool) -> bool:
        """Whether the fact that has the number is a whole, or has the currency, the noun or a part of the name."""
        binding, own, other = self._binding, meant.series, rival.series
        if other.is_total or not other.is_named:
            return True
        if own.is_prose:
            noun = [binding.counted or []]
            is_its_noun = binding.is_named(other.columns, 0.4, 0.9) > binding.is_named(own.columns, 0.4, 0.9)
            return is_its_noun or (bool(binding.unexplained(own, noun)) and not binding.unexplained(other, noun))
        has_the_unit = bool(self._number.unit and rival.unit and not meant.unit)
        is_half_named = has_other_words and binding.is_named(other.labels_beyond(own), 0.4, 0.68)
        return other.row_key == own.row_key and (has_the_unit or is_half_named)

    def rival(self, reading: Reading) -> Fact | None:
        """The fact beside the meant one that has the statement's number."""
        if self._statement.kind != "level" or not reading.is_quote or self._statement.mention.hedge:
            return None
        series = reading.like.series
        beside = (
            each
            for each in readings.of_its_size(self._binding)
            if each.series.row_key == series.row_key or each.series.column_key == series.column_key
        )
        found = (each for each in beside if self._binding.fits(each) and self._comparison.gives(quote(each)))
        return min(found, key=lambda each: (each.series is not series, each.slot), default=None)

    def elsewhere(self) -> Fact | None:
        """The best named of the facts that have the statement's very number."""
        value, binding = self._number.value, self._binding
        found = (each for each in readings.of_its_size(binding) if binding.fits(each))
        found = (each for each in found if abs(each.value * each.scale) == exact(value))
        return max(found, key=lambda each: binding.scores[each.series], default=None)

    def is_the_rest_of(self, reading: Reading) -> bool:
        """`A third waited longer`, where 68% were seen in time."""
        is_a_share = reading.like.unit == "%" and self._statement.kind == "level" and not self.rival(reading)
        is_a_share &= self._statement.mention.hedge not in ("above", "below")
        is_a_share &= abs(reading.value - 50) > _NEAR_A_HALF
        return is_a_share and self._comparison.gives(reading._replace(value=100 - reading.value))
