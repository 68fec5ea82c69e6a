"""The places that a statement cannot be quoting, whatever the ranker makes of the words that they share with it."""

import re
from collections.abc import Hashable
from functools import cached_property

from numeracy.checking import wording
from numeracy.checking.binding import Binding
from numeracy.checking.contrasts import alternatives_to
from numeracy.checking.facts import Series
from numeracy.modeling.text_labels import stem

_ARTICLE = re.compile(r"\W*(?:The )?")
# Weights of words: of one from an earlier sentence, too slight to count, implied, and from the number's own clause.
_FAINT, _UNSAID, _IMPLIED, _OWN = 0.15, 0.5, 0.6, 0.68
_FEWEST_ROWS, _MOST_COMPARED = 3, 16
_LONGEST_SUBJECT = 2  # Phrases. A longer one may describe a row in other words.


class Exclusions:
    def __init__(self, binding: Binding, said: set[str]) -> None:
        """`said` has the statement's own terms that have alternatives."""
        self._binding, self._statement, self._facts, self._said = binding, binding.statement, binding.facts, said

    def rule_out(self, series: Series) -> bool:
        if self._is_an_alternative(series):
            return True
        if series.is_prose:
            others = self._facts.by_row[series.row_key][:_MOST_COMPARED]
            return self._has_another_owner(series) or any(self._is_named_instead(each, series) for each in others)
        return not series.is_total and (self._is_another_row(series) or self._has_an_unknown_subject(series))

    def _is_an_alternative(self, series: Series) -> bool:
        """Whether the statement is about `men`, and the series about `women`, or one about `fat` and one `sugar`."""
        explained = self._binding.explained(series)
        # In prose, the verb may be what it is about, as in `3 died`.
        own = explained if series.is_prose else self._binding.terms_of(series.labels)
        for term in self._said:
            others = own & alternatives_to(term)
            # A series may have both, as `wind and solar` does, and so may the statement.
            has_both = any(alternatives_to(each) & others for each in explained - others)
            if others and not has_both and others.isdisjoint(self._mentioned):
                return True
        return False

    @cached_property
    def _mentioned(self) -> set[str]:
        said = {stem(text) for text, weight in self._statement.words.items() if weight > _IMPLIED}
        return said | {term for term, weight in self._binding.term_weights.items() if weight > _IMPLIED}

    def _has_another_owner(self, series: Series) -> bool:
        """Whether the statement says `Hale scored`, and the prose `Ortega scored`, and both are names in it."""
        facts = self._facts
        own, other = self._statement.owner & facts.names, series.owner & facts.names
        if own <= other or other <= own or any(name in self._binding.words for name in other - own):
            return False
        is_one_name = any(other <= facts.full_names[name] for name in own - other)
        return not is_one_name and self._binding.explained(series).isdisjoint(map(stem, own - other))

    def _is_named_instead(self, other: Series, series: Series) -> bool:
        """In `31% lower for stroke and 22% for dementia`, the words in the same place tell the two apart."""
        if other is series or other.column_key != series.column_key:
            return False
        places = [(series.before, other.before), (series.after, other.after)]
        if other.facts[0].slot < series.facts[0].slot:  # Its words hold for later numbers too, up to a `while`.
            places = places[:1] if series.is_set_apart else []
        weights = self._binding.term_weights
        for own, rival in places:
            is_said = any(weights.get(term, 0) >= _OWN for term in rival - self._binding.explained(series))
            if is_said and own - rival and all(weights.get(term, 0) < _UNSAID for term in own - rival):
                return True
        return False

    @cached_property
    def _owned_rows(self) -> set[Hashable]:
        """The rows that have the name of the clause's subject."""
        labels, rows = self._facts.labels, self._facts.rows_with
        found = (label for name in self._statement.owner for label in labels.labels_with(stem(name)))
        return {key for label in found if label in rows and self._binding.is_a_name([label]) for key in rows[label]}

    def _is_another_row(self, series: Series) -> bool:
        """In `Ann had 5 points, while Bob had 18`, the 18 is not Ann's, whatever else of her row is quoted."""
        statement, owned = self._statement, self._owned_rows
        if not owned or series.row_key in owned or statement.role or statement.is_comparison or statement.is_unclear:
            return False
        return statement.kind == "level" and not self._binding.is_named(series.rows, 0, _OWN)

    def _has_an_unknown_subject(self, series: Series) -> bool:
        """`Saturn has 95 moons` is not about Jupiter's row, though only that has the number."""
        binding, labels = self._binding, self._facts.labels
        rows = self._facts.by_column[series.column_key][:_MOST_COMPARED]
        if not (self._has_a_simple_subject and series.rows) or len(rows) < _FEWEST_ROWS:
            return False
        if len({each.facts[0].period for each in rows}) > 1:  # Of seasons, the subject is whose career it is.
            return False
        telling = (term for term in binding.terms_of(series.rows) if len(labels.labels_with(term)) == 1)
        if binding.is_named(series.rows, 0.6, _FAINT) or any(term in binding.term_weights for term in telling):
            return False
        return any(not labels.meanings(each.text) for each in binding.unexplained(series, self._statement.subject[:1]))

    @cached_property
    def _has_a_simple_subject(self) -> bool:
        """It opens the sentence, and no other number or superlative says which row is meant."""
        statement = self._statement
        if statement.neighbours or not statement.has_own_noun or wording.ANY_RANK.search(statement.clause):
            return False
        before = statement.head[: statement.subject[0][0].start - statement.head_start]
        return len(statement.subject) <= _LONGEST_SUBJECT and bool(_ARTICLE.fullmatch(before))
