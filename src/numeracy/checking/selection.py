"""The rows and the columns that a statement's own words name, one by one, and what follows for its calculation."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import NamedTuple

from numeracy.checking import wording
from numeracy.checking.binding import Binding
from numeracy.checking.contrasts import alternatives_to, opposites_of
from numeracy.checking.exclusions import Exclusions
from numeracy.checking.facts import Series
from numeracy.checking.lines import FEW, Reading
from numeracy.modeling.expressions import Expression, Node, literals
from numeracy.modeling.text_labels import stem
from numeracy.modeling.text_units import Measure, is_a_unit, measure_after

_JOINT = re.compile(r"(?i)(?: [\w-]+){0,2}(?:,|,? and| plus| &)(?: [\w-]+){0,2} ")
_PER = re.compile(r"(?i)\b(?:per|for (?:every|each)) (?:1[0,]+ )?([a-z]+)")
_EXCLUDES = re.compile(rf"{wording.EXCLUDING.pattern}(?: the| its| your| our)? \Z")
_LACKS = re.compile(r"(?i)\A[-−–]|\b(?:w/o|without|ex|excl\w*|except|no|non|outside)\b")  # As in `w/o dropout`.
_NEAR = 24  # Characters.
_IMPLIED = -1  # The position of a word that another clause supplies.
_LEAST_STRENGTH, _LEAST_IMPLIED = 0.6, 0.6


class Name(NamedTuple):
    label: int
    start: int
    end: int


class Group(NamedTuple):
    """The rows that meet one condition, such as `Mira in the West`."""

    name: str
    keys: frozenset[Hashable]
    start: int = _IMPLIED
    end: int = _IMPLIED


def joined(groups: Iterable[Group]) -> Group:
    groups = list(groups)
    return Group(" and ".join(each.name for each in groups), frozenset().union(*(each.keys for each in groups)))


def _are_one_unit(one: Measure | None, other: Measure | None) -> bool:
    return one is not None and other is not None and one[1:] == other[1:]


def _is_of(expression: Expression, operation: str) -> bool:
    return isinstance(expression, Node) and expression.operation == operation


class Selection:
    def __init__(self, binding: Binding) -> None:
        self._binding, self._statement, self._facts = binding, binding.statement, binding.facts
        self._exclusions = Exclusions(binding, self._said)

    @cached_property
    def _words(self) -> list[tuple[str, int, int]]:
        statement = self._statement
        own = [*statement.subject * statement.has_own_subject, *statement.complement]
        found = [(word.text, word.start, word.end) for phrase in own for word in phrase]
        said = {text for text, _, _ in found}
        implied = (text for text, weight in statement.words.items() if weight >= _LEAST_IMPLIED and text not in said)
        return [(text, _IMPLIED, _IMPLIED) for text in implied if not wording.is_filler(text)] + found

    def _names(self, pool: Iterable[int]) -> list[Name]:
        """Each word stands for the label that the whole statement names best, unless two are level."""
        binding, labels, names = self._binding, self._facts.labels, list[Name]()
        pool = {label for label in pool if binding.is_named([label], 0.4, 0.4) or binding.is_a_name([label])}
        for text, start, end in self._words:
            terms = {term for term, strength in labels.meanings(text).items() if strength >= _LEAST_STRENGTH}
            scores = {label: binding.score_of(label) for label in pool if terms.intersection(labels.terms[label])}
            most = max(scores.values(), default=0)
            best = [label for label, score in scores.items() if score == most]
            if len(best) == 1 and names and names[-1].label == best[0] and names[-1].start != _IMPLIED:
                names[-1] = names[-1]._replace(end=end)
            elif len(best) == 1:
                names = [*(each for each in names if each.label != best[0]), Name(best[0], start, end)]
        return names[-2 * FEW :]

    @cached_property
    def groups(self) -> list[Group]:
        """In the text's order. Names that some row has together are one condition."""
        groups: list[Group] = []
        for name in self._names(self._facts.rows_with):
            keys, text = self._facts.rows_with[name.label], self._facts.labels.texts[name.label]
            if groups and (both := groups[-1].keys & keys):
                groups[-1] = Group(f"{groups[-1].name}, {text}", both, groups[-1].start, name.end)
            else:
                groups.append(Group(text, frozenset(keys), name.start, name.end))
        return groups

    @cached_property
    def columns(self) -> list[Hashable]:
        """The keys of the named columns, in the text's order."""
        firsts = {key: group[0] for key, group in self._facts.by_column.items() if not group[0].is_prose}
        names = self._names({label for each in firsts.values() for label in each.columns})
        found = (
            max((key for key in firsts if name.label in firsts[key].columns), key=lambda key: self._score(firsts[key]))
            for name in names
        )
        # A unit names the one column that is measured in it, as in `5 minutes per km`.
        units = (measure_after(text, 0) for text, start, _ in self._words if start != _IMPLIED)
        measured = (
            [key for key, each in firsts.items() if _are_one_unit(unit, each.facts[0].measure)] for unit in units
        )
        return list(dict.fromkeys([*found, *(keys[0] for keys in measured if len(keys) == 1)]))

    def _score(self, series: Series) -> float:
        return sum(map(self._binding.score_of, series.columns))

    @cached_property
    def in_prose(self) -> list[Series]:
        """The amounts in prose that are named, the best first."""
        binding = self._binding
        named = (
            each
            for each in self._facts.series
            if each.is_prose
            and (binding.is_named(each.labels, 0.3, 0.45) or self.opposites & binding.terms_of(each.labels))
        )
        return binding.top(FEW, (each for each in named if each.kind == "level" and not each.facts[0].is_year))

    @cached_property
    def rivals(self) -> list[Group]:
        """What follows `than`."""
        statement = self._statement
        if not (statement.is_comparison and " than " in statement.tail):
            return []
        than = statement.mention.number.end + statement.tail.index(" than ")
        return [each for each in self.groups if each.start > than][:1]

    @cached_property
    def _wholes(self) -> list[Group]:
        """The row in `5% of net sales`."""
        statement, end = self._statement, self._statement.mention.number.end
        is_a_share = statement.is_percentage and statement.kind == "level"
        return [each for each in self.groups if is_a_share and self._text(end, each.start) in (" of ", " of the ")]

    @cached_property
    def divisor(self) -> set[str]:
        """The labels' terms for what follows `per`."""
        found = _PER.search(f"{self._statement.head} {self._statement.tail}")
        return set(self._facts.labels.meanings(found[1])) if found and not is_a_unit(found[1]) else set()

    def has_its_divisor(self, reading: Reading) -> bool:
        """An average divides by a count of rows, and so is free of this."""
        expression, terms = reading.expression, self._facts.labels.terms
        if not (self.divisor and isinstance(expression, Node) and _is_of(expression, "/")):
            return True
        used = self._series_in(expression.arguments[1])
        return not used or any(self.divisor.intersection(terms[label]) for each in used for label in each.labels)

    @cached_property
    def _said(self) -> set[str]:
        return {stem(text) for text, _, _ in self._words if alternatives_to(stem(text))}

    @cached_property
    def opposites(self) -> set[str]:
        """The labels' terms that the statement has only the opposite of."""
        said = {stem(text) for text, weight in self._statement.words.items() if weight > 0.3}
        found = (opposites_of(each) for each in self._said)
        return {
            term for terms in found if terms.isdisjoint(said) for term in terms if self._facts.labels.labels_with(term)
        }

    def _is_one_of_an_average(self, series: Series) -> bool:
        """`Engineers earn 5 on average` is not about one of them."""
        statement = self._statement
        if not wording.MEAN.search(statement.head + statement.tail) or wording.MEAN.search(series.name):
            return False
        own = [each for each in self.groups if series.row_key in each.keys]
        return len(own) == 1 and len(own[0].keys) > 1 and not (statement.is_period_stated or series.is_total)

    def _series_in(self, expression: Expression) -> list[Series]:
        return [self._facts.facts[each.slot].series for each in literals(expression) if each.slot is not None]

    def _text(self, start: int, end: int) -> str:
        """On one side of the number."""
        statement, after = self._statement, self._statement.mention.number.end
        text, offset = (statement.tail, after) if start >= after else (statement.head + "·", statement.head_start)
        return text[max(start - offset, 0) : max(end - offset, 0)]

    @cached_property
    def excluded(self) -> list[Group]:
        """As in `apart from rent`, with any that are listed after it."""
        groups = [each for each in self.groups if each.start != _IMPLIED]
        after = self._statement.mention.number.end
        for group in groups:
            start = max(group.start - _NEAR, after if group.start >= after else 0)
            if _EXCLUDES.search(self._text(start, group.start)) and not _LACKS.search(group.name):
                return self.listed if group in self.listed else [group]
        return []

    @cached_property
    def listed(self) -> list[Group]:
        """The subject of `wind, solar and hydro supplied 5`, if the number is of them all."""
        statement, listed = self._statement, list[Group]()
        if statement.place[1] > 1 or wording.SEVERALLY.search(statement.clause):
            return []
        # After the number, a list is its subject only with a word such as `combined`.
        end = math.inf if wording.AS_ONE.search(statement.tail) else statement.mention.number.start
        for group in (each for each in self.groups if _IMPLIED < each.start < end):
            goes_on = listed and _JOINT.fullmatch(self._text(listed[-1].end, group.start))
            listed = [*listed, group] if goes_on else [group]
        is_a_list = len(listed) > 1 and re.search(r"and|plus|&", self._text(listed[-2].end, listed[-1].start))
        return listed if is_a_list else []

    def uses_what_is_named(self, reading: Reading) -> bool:
        """For a calculation that no word calls for. A named row must be in it, and not only in a column's total."""
        used = self._series_in(reading.expression)
        if any(each.is_prose for each in used):
            return self._counts_its_noun(used)
        rows = Counter(each.row_key for each in used)
        is_one_column = len({each.column_key for each in used}) == 1
        own = {key for key, count in rows.items() if len(rows) <= 2 or (count > 1 and is_one_column)}
        named = [each for each in self.groups if each.start != _IMPLIED] or self.groups[-1:]
        return (
            all(own & each.keys for each in named) and self._has_a_named_column(used) and self.has_its_divisor(reading)
        )

    def admits(self, reading: Reading) -> bool:
        """Whether it uses what the statement names. Any other reading that gives the number does so by chance."""
        used = self._series_in(reading.expression)
        if reading.is_quote:
            is_outdated = reading.like.is_prior and self._statement.when == "current"
            return not is_outdated and self._admits_a_quote(used[0])
        if not self.has_its_divisor(reading):
            return False
        if not used or any(each.is_prose for each in used):
            return self._counts_its_noun(used)
        rows, is_a_difference = {each.row_key for each in used}, _is_of(reading.expression, "-")
        if any(rows.isdisjoint(each.keys) for each in self.listed + self.rivals):
            return False
        if not is_a_difference and any(rows & each.keys for each in self.excluded):
            return False
        if len(used) == 2 and any(rows.isdisjoint(each.keys) for each in self._wholes):
            return False
        return self._has_a_named_column(used) and (bool(self.excluded) or self._has_its_rows(used))

    def _counts_its_noun(self, used: list[Series]) -> bool:
        """Where prose counts rebounds, `9 rebounds` is no gap between two scores."""
        binding = self._binding
        if not (used and binding.counted) or self._statement.mention.number.unit or self._statement.measure:
            return True
        noun = binding.counted[-1].stem
        if noun == stem("people") or not self._facts.labels.labels_with(noun):
            return True
        return any(not each.columns or noun in binding.explained(each) for each in used)

    def _admits_a_quote(self, series: Series) -> bool:
        if self._exclusions.rule_out(series):
            return False
        if series.is_prose or series.is_total:
            return True
        is_a_part = self.listed and wording.AS_ONE.search(self._statement.clause)
        is_excluded = any(series.row_key in each.keys for each in self.excluded)
        return not (is_a_part or is_excluded or self._is_one_of_an_average(series))

    def _has_a_named_column(self, used: list[Series]) -> bool:
        binding, own = self._binding, {each.column_key for each in used}
        if len(own) > 1 < len(self.columns) and wording.AS_ONE.search(self._statement.clause):
            return own.issuperset(self.columns)
        is_named = any(binding.is_named(self._facts.by_column[key][0].columns, 0.9, 0.8) for key in self.columns)
        return not is_named or any(not each.columns or binding.is_touched(each.columns) for each in used)

    def _has_its_rows(self, used: list[Series]) -> bool:
        statement = self._statement
        strays = [each for each in used if each.rows and not (each.is_total or self._binding.is_touched(each.rows))]
        is_a_pair = len({*used}) == 2 and len(self._facts.by_column[used[0].column_key]) > 2
        if all(each.start == _IMPLIED for each in self.groups):
            return not (is_a_pair and strays and wording.WHOLE.search(statement.head + statement.tail))
        # Where a row is a thing with several measures, the text names any other thing that it is set against.
        is_a_thing = any(len(self._facts.by_row[each.row_key]) > 1 for each in strays)
        is_implied = any(cue.search(statement.clause) for cue in (wording.MARGIN, wording.NEXT_IN_RANK, wording.RANK))
        pivot = statement.pivot or statement.mention.number.start  # `It beat Spain by 5` names only the other.
        is_implied |= statement.is_comparison and all(each.start > pivot for each in self.groups)
        return len(strays) < len(used) and not (is_a_pair and is_a_thing and not is_implied)
