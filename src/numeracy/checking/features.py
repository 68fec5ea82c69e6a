"""What the ranker sees of a statement and a series. The value of the statement's number is no part of it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from numeracy.checking import wording
from numeracy.checking.binding import Binding
from numeracy.checking.facts import Series
from numeracy.checking.readings import quotes_from
from numeracy.modeling.text_labels import stem
from numeracy.modeling.text_units import are_convertible

Matrix = NDArray[np.float32]
_NAMED = 0.3  # The least weight of a term that the statement names.
_MOST_HOLDERS = 3  # A number that stands in more places points to none.


def features(binding: Binding, candidates: Sequence[Series]) -> Matrix:
    """A row for each candidate. Each value comes twice: as it is, and as its distance from the candidates' highest."""
    plain = np.hstack(
        [each(binding, candidates) for each in (_by_words, _by_labels, _by_kind, _by_place)], dtype=np.float32
    )
    return np.hstack([plain, plain - plain.max(0)])


def _by_words(binding: Binding, candidates: Sequence[Series]) -> Matrix:
    """How much of the statement each series explains, and how much of the series the statement names."""
    terms, has = _terms(binding, candidates)
    means = np.zeros((len(binding.words), len(terms)), np.float32)
    for index, word in enumerate(binding.words):
        for term, strength in binding.facts.labels.meanings(word).items():
            if term in terms:
                means[index, terms[term]] = strength
    weights, columns = _weights(binding), []
    for depth in (2, 3, 4):
        explained = (has[:depth].max(0)[:, None] * means).max(2)
        columns += [*weights @ explained.T, explained * (1 - explained.mean(0)) @ weights[0]]
    named = (means * weights[0, :, None]).max(0, initial=0)
    telling = 1 - has.max(0).mean(0)  # A term that most candidates have tells nothing apart.
    for part in has[:3]:
        unnamed = part @ (telling * (named < _NAMED))
        coverage = part @ (telling * named) / (part @ telling + 0.1)
        columns += [part.max(1), coverage, np.log1p(unnamed), (part * named).max(1)]
    return np.array(columns, np.float32).T


def _terms(binding: Binding, candidates: Sequence[Series]) -> tuple[dict[str, int], Matrix]:
    """Each term's index, and which candidates have it in their rows, their columns, and their near and far context."""
    terms, places = {"": 0}, []
    for index, series in enumerate(candidates):
        near = 1 if series.is_prose else len(series.context)
        for part, labels in enumerate((series.rows, series.columns, series.context[:near], series.context[near:])):
            own = (term for label in labels for term in binding.facts.labels.terms[label])
            places += [(part, index, terms.setdefault(term, len(terms))) for term in own]
    has = np.zeros((4, len(candidates), len(terms)), np.float32)
    has[*np.array(places, int).reshape(-1, 3).T] = 1
    return terms, has


def _weights(binding: Binding) -> Matrix:
    """Four ways to weigh the words: all of them, the number's own, those just after it, and those just before it."""
    after = {word.text for word in binding.counted or ()}
    before = {word.text for phrase in binding.statement.subject[-1:] for word in phrase}
    weights = [(weight, weight**4, word in after, word in before) for word, weight in binding.words.items()]
    return np.array(weights, np.float32).reshape(-1, 4).T


@lru_cache(4096)
def _pairs(text: str) -> frozenset[tuple[str, str]]:
    """With the small words, which tell `on reserve` from `off reserve`."""
    return frozenset(pairwise(map(stem, re.findall(r"[^\W_]+", text))))


def _by_labels(binding: Binding, candidates: Sequence[Series]) -> Matrix:
    texts, pairs = binding.facts.labels.texts, _pairs(f"{binding.statement.head} {binding.statement.tail}")

    def row(series: Series) -> list[float]:
        coverages = [[binding.match(label).coverage for label in part] or [0] for part in (series.rows, series.columns)]
        return [
            binding.scores[series] / 2,
            *map(min, coverages),
            *map(max, coverages),
            min(sum(len(_pairs(texts[label]) & pairs) for label in series.labels), 3),
            binding.is_a_name(series.rows),
            binding.is_of_another(series),
            binding.is_unasked(series),
        ]

    return np.array([*map(row, candidates)], np.float32)


def _by_kind(binding: Binding, candidates: Sequence[Series]) -> Matrix:
    statement, unit = binding.statement, binding.statement.mention.number.unit
    is_counting, is_forecast = bool(binding.counted and not unit), bool(wording.FORECAST.search(statement.clause))

    def row(series: Series) -> list[float]:
        fact = series.facts[0]
        is_dated = bool(fact.period or series.facts[-1].period)
        return [
            series.is_prose,
            series.is_named,
            series.is_forecast and not is_forecast,
            series in binding.quotable,
            series.kind == statement.kind,
            binding.fits(fact),
            bool(quotes_from(series, binding)),
            is_dated and statement.is_period_stated,
            is_dated and not statement.periods,
            bool(unit and fact.unit),
            bool(unit and not fact.unit),
            bool(fact.unit and not unit),
            are_convertible(statement.measure, fact.measure),
            bool(statement.measure) != bool(fact.measure),
            is_counting and fact.scale == 1 and fact.value.denominator != 1,
        ]

    return np.array([*map(row, candidates)], np.float32)


def _by_place(binding: Binding, candidates: Sequence[Series]) -> Matrix:
    statement, facts = binding.statement, binding.facts
    own = statement.mention.number.value  # A number that is written twice says nothing about where it is from.
    sizes = (abs(float(each.number.value)) for each in statement.neighbours if each.number.value != own)
    holders = (facts.between(size, size) for size in sizes)
    beside = {fact.series for found in holders if len(found) <= _MOST_HOLDERS for fact in found}
    is_whole, rank = bool(wording.TOTAL.search(statement.clause)), wording.RANK.search(statement.clause)

    def row(series: Series) -> list[float]:
        others, is_table = beside - {series}, not series.is_prose
        smallest, largest = facts.extremes[series.column_key]
        is_first = is_table and facts.by_column[series.column_key][0] is series
        return [
            any(each.row_key == series.row_key for each in others),
            is_table and any(each.column_key == series.column_key for each in others),
            series in beside and len(series.facts) > 1,
            series in beside and len(series.facts) == 1,
            series.is_total,
            series.is_total and is_whole,
            not facts.total_columns.isdisjoint(series.columns),
            is_first,
            facts.by_row[series.row_key][0] is series,
            # The largest is often the whole, as `Canada` is above its provinces.
            is_table and series is largest,
            is_table and series is largest and (series.is_total or is_first),
            rank is not None and series is (smallest if rank["min"] else largest),
            statement.role in ("from", "versus"),
        ]

    return np.array([*map(row, candidates)], np.float32)
