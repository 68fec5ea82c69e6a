"""Binds a statement to the series that its words name. Its number plays no part in that, but its unit does."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from heapq import nlargest

from numeracy.checking import wording
from numeracy.checking.facts import Fact, Facts, Series
from numeracy.checking.statements import Phrase, Statement
from numeracy.modeling.text_labels import Match, Word, stem, words_of
from numeracy.modeling.text_units import RATE, are_convertible, currency_of, is_a_unit

# Scores count matched words, and a word in the number's own clause weighs about one.
_MARGIN = 0.25  # Series that score this close to the best may be meant as well.
_PLAIN_EVIDENCE = 0.3
_CONTEXT_WEIGHTS = (0.6, 0.2)  # In prose, of the rest of the number's clause, and of the other clauses.
_SECTION_WEIGHT = 0.6
_WRONG_UNIT, _SAME_UNIT, _UNASKED_FORECAST = -1.2, 0.5, -0.6
_ANOTHER_NAME, _UNASKED_COLUMN = -1.2, -0.3
_TOTAL_ROW, _TOTAL_COLUMN = 0.2, 0.35  # A text that names no part usually means the whole.
_UNITS_IN_FULL = {"degrees": "°", "pounds": "lb"}  # Alone, these may be something else.
_WE = wording.cue("we our")
_NO_MATCH = Match(0, 0, 0)
TINY_SOURCE = 4  # Facts. A reader would try everything on so few.


class Binding:
    def __init__(self, statement: Statement, facts: Facts) -> None:
        self.statement, self.facts = statement, facts
        words = statement.words | ({} if statement.kind == "level" else {"change": 0.5})
        # A survey has `Yes` and `No`, or `Agree` and `Disagree`, which a sentence says by a negation or by none.
        answers = ("no", "disagree") if wording.NEGATION.search(statement.head + statement.tail) else ("yes", "agree")
        words = {each: 0.6 for each in answers if facts.labels.labels_with(stem(each))} | words
        if _WE.search(statement.head):  # A paper's own row.
            words = {"ours": 0.8} | words
        for phrase in (*statement.subject, *statement.complement, words_of(statement.head)[-12:]):
            for _, end, name in facts.labels.spelt_out([word.text for word in phrase]):
                words[name] = words.get(phrase[end - 1].text, 0.8)
        self.words = words
        self._matches, self.term_weights = facts.labels.match(words), facts.labels.term_weights(words)
        known = facts.names_beside
        self._names = {word: known[word] for word, weight in words.items() if weight > 0.5 and word in known}
        self._total_row = _TOTAL_ROW * (2 if wording.TOTAL.search(statement.clause) else 1)
        # A career's total is not meant if one of its years is named.
        years = {each.year for each in statement.periods if statement.is_period_stated}
        self._names_a_year = facts.has_dated_facts and len(years) == 1 and years <= {*facts.years}
        self._names_a_plan = bool(wording.PLANNED.search(statement.head))
        self._is_forecast = bool(wording.FORECAST.search(statement.clause))
        cues = (wording.MEAN, wording.PER, wording.DERIVED, wording.MOVED)
        is_a_ratio = statement.is_percentage or statement.mention.number.text.startswith(".")
        self._is_an_amount = not (is_a_ratio or any(cue.search(statement.clause) for cue in cues))
        self.scores = {each: self._prose_score(each) if each.is_prose else self._score(each) for each in facts.series}

    def _score(self, series: Series) -> float:
        matches = self._matches
        score = sum(matches[label].score for label in series.labels if label in matches)
        score += sum(_SECTION_WEIGHT * matches[label].score for label in series.context if label in matches)
        is_total_column = not self.facts.total_columns.isdisjoint(series.columns)
        score += _UNASKED_COLUMN * self.is_unasked(series)
        is_of_all_time = self._names_a_year and series.is_total and not any(each.period for each in series.facts)
        return score + self._total_row * (series.is_total - 2 * is_of_all_time) + _TOTAL_COLUMN * is_total_column

    def is_unasked(self, series: Series) -> bool:
        """`Rushed for 282` means the amount, and not the average or the rate beside it."""
        side = [label for label in series.columns if label in self.facts.side_columns]
        if side and self._names_a_plan and any(wording.PLANNED.search(self.facts.labels.texts[each]) for each in side):
            return False
        return self._is_an_amount and bool(side) and not self.is_named(side, 0.9, 0.68)

    def _prose_score(self, series: Series) -> float:
        labels = self.facts.labels
        score = sum(self._matches[label].score for label in series.labels if label in self._matches)
        for label, weight in zip(series.context, _CONTEXT_WEIGHTS, strict=True):
            if label in self._matches:
                score += weight * sum(
                    self.term_weights.get(term, 0) * labels.rarity(term) for term in labels.terms[label]
                )
        score += _ANOTHER_NAME * self.is_of_another(series)
        return score + _UNASKED_FORECAST * (series.is_forecast and not self._is_forecast)

    def is_of_another(self, series: Series) -> bool:
        """Whether the statement is about `Baikal`, and the prose about `Superior`, which it never says together."""
        if not self._names:
            return False
        names = series.capitalised & self.facts.names
        others = names - self._names.keys()
        return any(
            name not in names and others - beside and names - others <= beside for name, beside in self._names.items()
        )

    @cached_property
    def quotable(self) -> set[Series]:
        """Those whose numbers are of the statement's kind."""
        kind, names_a_change = self.statement.kind, bool(wording.CHANGE.search(self.statement.clause))
        if kind == "level":
            return {each for each in self.facts.series if each.kind == kind or not each.is_prose or names_a_change}
        return {each for each in self.facts.series if each.kind == kind or self._may_be_a_change(each)}

    def _may_be_a_change(self, series: Series) -> bool:
        """A table may list changes without saying so. It does not if it has the figures that they are between."""
        statement, fact = self.statement, series.facts[0]
        if series.is_prose:
            return series.may_be_a_change and statement.kind == "change"
        if series.kind != "level":
            return series.kind == "change"
        is_relative = statement.mention.number.unit == "%" or statement.kind in ("points", "times")
        is_small = fact.unit == "%" or (abs(fact.value) <= 100 and series.column_key not in self.facts.counting_columns)
        return is_relative and is_small and len(series.facts) == 1 and not (fact.period.day or statement.is_comparison)

    @cached_property
    def quoted(self) -> list[Series]:
        """The series that the statement may quote from, the likeliest first."""
        quoted = self.best((each for each in self.facts.series if each in self.quotable), by_unit=True)
        if self.statement.kind == "level" or len(self.facts.facts) <= TINY_SOURCE:
            return quoted
        # A change that the source gives counts only if it is of the thing that is named.
        least = max((self.scores[each] for each in self.operands), default=0) - 2 * _MARGIN
        return [each for each in quoted if self.scores[each] > least]

    @cached_property
    def operands(self) -> list[Series]:
        """The series that it may calculate with."""
        levels = (each for each in self.facts.series if each.kind == "level")
        return self.best(levels, by_unit=self.statement.kind == "points")

    def top(self, count: int, pool: Iterable[Series]) -> list[Series]:
        return nlargest(count, pool, key=self.scores.__getitem__)

    def best(self, pool: Iterable[Series], *, by_unit: bool = False) -> list[Series]:
        """Those that the words leave open, the likeliest first."""
        # Prose says many things in few words, so there a unit rules out.
        pool = [each for each in pool if not (by_unit and each.is_prose) or self.fits(each.facts[0])]
        scores = {each: self.scores[each] + (self._unit_score(each) if by_unit else 0) for each in pool}
        least = max(scores.values(), default=0) - _MARGIN
        return sorted((each for each in pool if scores[each] >= least), key=lambda each: -scores[each])

    def _unit_score(self, series: Series) -> float:
        fact, statement = series.facts[0], self.statement
        if not self.fits(fact):
            return _WRONG_UNIT
        is_same = (fact.unit and statement.mention.number.unit) or are_convertible(statement.measure, fact.measure)
        return _SAME_UNIT if is_same and not series.is_prose else 0

    def is_open(self, series: Series, rivals: Sequence[Series]) -> bool:
        """Whether it may be meant although the rivals score higher, since no word plainly names them instead."""
        if not series.is_named and any(each.row_key == series.row_key for each in rivals):
            return True
        return all(self._evidence(each, series) - self._hints(series, each) <= _PLAIN_EVIDENCE for each in rivals[:4])

    def _evidence(self, rival: Series, series: Series) -> float:
        """The weight of the statement's own words that name the rival well, and that the series does not explain."""
        named = [label for label in rival.labels if self.match(label).coverage >= 0.5 or self.is_a_name([label])]
        # In prose, a synonym is too little, unless it only tells apart two numbers of a sentence.
        least = 0.5 if not rival.is_prose else 0.61 if rival.row_key == series.row_key else 0.72
        weights = [self.term_weights.get(term, 0) for term in self.terms_of(named) - self.explained(series)]
        is_the_whole = rival.row_key == series.row_key and self.facts.total_columns & {*rival.labels_beyond(series)}
        is_plainer = not series.is_prose and self._is_a_longer_name(series, rival)
        is_plainer |= rival.row_key == series.row_key and self.is_unasked(series) > self.is_unasked(rival)
        return sum(weight for weight in weights if weight >= least) + _TOTAL_COLUMN * bool(is_the_whole or is_plainer)

    def _is_a_longer_name(self, series: Series, rival: Series) -> bool:
        """A text that says `revenue` means that row, and not `Cost of revenue`."""
        own, other = series.labels_beyond(rival), rival.labels_beyond(series)
        is_longer = len(own) == len(other) == 1 and self.terms_of(other) < self.terms_of(own)
        extra = self.terms_of(own) - self.terms_of(other)
        return is_longer and self.is_named(other, 0.6) and all(self.term_weights.get(term, 0) < 0.5 for term in extra)

    def _hints(self, series: Series, rival: Series) -> float:
        """The weight of any words that the series explains, and the rival does not."""
        own = self.terms_of(series.labels)
        weights = {term: self.term_weights.get(term, 0) for term in self.explained(series) - self.explained(rival)}
        return sum(
            weight * (1 if term in own and (weight >= 0.72 or not series.is_prose) else 0.6)
            for term, weight in weights.items()
            if weight >= 0.3
        )

    def terms_of(self, labels: Iterable[int]) -> set[str]:
        return {term for label in labels for term in self.facts.labels.terms[label]}

    def explained(self, series: Series) -> set[str]:
        return self.terms_of(series.labels + series.context[: 1 if series.is_prose else None])

    def fits(self, fact: Fact) -> bool:
        """Whether the statement's number is of the fact's kind. Another currency or another unit of time fits."""
        statement, mention, is_prose = self.statement, self.statement.mention, fact.series.is_prose
        if fact.is_year != (mention.form == "year") and (fact.is_year or is_prose):
            return False
        if mention.number.unit == "%" or statement.kind == "points":
            return fact.unit == "%" or self._may_be_a_percentage(fact)
        if mention.form == "fraction":
            is_bare = not (fact.unit or fact.measure or fact.series.is_money)
            return fact.unit == "%" or (is_bare and abs(fact.value) <= 100)
        is_measured = fact.measure is not None and fact.measure.dimension != RATE
        if is_measured and statement.measure and statement.measure.dimension != RATE:
            return fact.measure is not None and statement.measure.quantity == fact.measure.quantity
        if (
            is_prose
            and fact.series.columns
            and statement.measure
            and statement.measure.dimension not in (RATE, "time")
            and not is_measured
        ):
            return False
        if currency_of(mention.number.unit):
            return fact.unit != "%" and bool(fact.unit or not (is_measured or is_prose or fact.series.is_count))
        if is_prose and is_measured and not statement.measure and self._counts_another_thing(fact.series):
            return False
        if fact.unit == "%" and statement.is_a_count:
            return False
        if fact.series.is_money and self._counts_rows:
            return False
        return not (fact.unit and (is_prose or fact.unit == "%") and (statement.measure or self.counted))

    def _may_be_a_percentage(self, fact: Fact) -> bool:
        series = fact.series
        if fact.measure or fact.scale != 1:
            return False
        if 0 < abs(fact.value) < 1:  # A currency that is given for a whole table does not reach a rate.
            return not (series.is_prose and fact.unit)
        is_a_count = series.is_count or (series.kind == "level" and series.column_key in self.facts.counting_columns)
        return not (series.is_prose or fact.unit or is_a_count) and abs(fact.value) <= 1000

    @cached_property
    def counted(self) -> Phrase | None:
        """The words right after the number, as in `40 new stores`."""
        phrases, end = self.statement.complement, self.statement.mention.number.end
        return phrases[0] if phrases and phrases[0][0].start - end <= len(" - ") else None

    def _counts_another_thing(self, series: Series) -> bool:
        """`18,500 volunteers` are not `18,500 hours`."""
        noun = self.counted[0].text if self.counted else ""
        is_its_own = self.facts.labels.meanings(noun).keys() & self.terms_of(series.columns)
        units = [each.measure.name for each in series.facts[:1] if each.measure]
        is_its_unit = any(
            noun == name and each.lower().startswith(short) for name, short in _UNITS_IN_FULL.items() for each in units
        )
        return len(noun) > 3 and noun.endswith("s") and not (is_its_own or is_its_unit)

    @cached_property
    def _counts_rows(self) -> bool:
        """`38 kettles` is a quantity of that row, and not its revenue."""
        noun = self.counted[-1].text if self.counted and not self.statement.mention.number.unit else ""
        labels = (label for term in self.facts.labels.meanings(noun) for label in self.facts.labels.labels_with(term))
        return noun.endswith("s") and any(label in self.facts.rows_with for label in labels)

    def match(self, label: int) -> Match:
        return self._matches.get(label, _NO_MATCH)

    def score_of(self, label: int) -> float:
        return self.match(label).score

    def is_named(self, labels: Sequence[int], coverage: float = 0.4, weight: float = 0.5) -> bool:
        """Whether the statement's own words name one of these labels."""
        return any(match.coverage >= coverage and match.weight >= weight for match in map(self.match, labels))

    def is_named_in_short(self, labels: Sequence[int]) -> bool:
        """`Conversion` is enough for `Conversion rate`."""
        lasts = (self.facts.labels.texts[label].split()[1:] for label in labels if self.is_named([label], 0.45, 0.9))
        return any(len(last) == 1 and wording.is_generic(last[0]) for last in lasts)

    def is_touched(self, labels: Sequence[int]) -> bool:
        return self.is_named(labels, 0, 0.26)

    def is_a_name(self, labels: Sequence[int], weight: float = 0.5) -> bool:
        """`Horford` is enough for `Al Horford`."""
        return any(
            self.is_named([label], 0.3, weight) and _is_a_name(self.facts.labels.texts[label]) for label in labels
        )

    def first_mention(self, labels: Sequence[int]) -> int | None:
        """Where the words around the number first name one of these labels."""
        terms, index = self.terms_of(labels), self.facts.labels
        words = (word for phrase in (*self.statement.subject, *self.statement.complement) for word in phrase)
        found = [(term, word.start) for word in words for term in index.meanings(word.text).keys() & terms]
        # `Orion Max` is named by its `Max`, and not by the `Orion` that other labels have too.
        return min(((len(index.labels_with(term)), start) for term, start in found), default=(0, None))[1]

    def is_named_after(self, labels: Sequence[int]) -> bool:
        """After the number, or after the `beat` of `A beat B by 5`."""
        return (self.first_mention(labels) or 0) > (self.statement.pivot or self.statement.mention.number.start)

    def unexplained(self, series: Series, phrases: Iterable[Phrase]) -> list[Word]:
        """The words of these phrases that neither the series' labels nor its source's title explain."""
        labels, own, found = self.facts.labels, self.explained(series), []
        for phrase in phrases:
            spelt = {
                at for start, end, _ in labels.spelt_out([each.text for each in phrase]) for at in range(start, end)
            }
            for at, word in enumerate(phrase):
                is_known = (
                    at in spelt or labels.meanings(word.text).keys() & own or self.facts.topics.meanings(word.text)
                )
                is_its_name = word.text in self._names and word.text in series.capitalised
                is_a_verb = len(phrase) == 1 and wording.is_verb(word.text)
                if not (is_known or is_its_name or is_a_verb or wording.is_generic(word.text) or is_a_unit(word.text)):
                    found.append(word)
        return found


def _is_a_name(label: str) -> bool:
    words = label.split()
    return label.istitle() or (len(words) > 1 and all(each[0].isupper() for each in words))
