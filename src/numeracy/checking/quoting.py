"""Where a statement's number stands in the source, and whether that is the place that its words mean."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from numeracy.checking import wording
from numeracy.checking.binding import Binding
from numeracy.checking.comparison import ROUND, Comparison
from numeracy.checking.facts import Series
from numeracy.checking.lines import Reading
from numeracy.checking.ranking import log_odds

# All of these are logarithms of odds.
LIKELY, POSSIBLE = -0.3, -1.0  # Leads. Between the two, a calculation that gives the number comes first.
DOUBTFUL = -1.3  # Too little for support, and too much for a contradiction.
_APART, _OTHER_SIZE = -1.0, -0.5  # A number is most often mixed up with one beside it, and of its size.
_LACKING, _LACKING_IF_ROUND = -3.5, -1.5  # A round number may stand in the source by chance.
_NESTED = 0.6  # Of several levels of headings, a sentence names only some.
_FOR_EACH_WORD, _UNASKED = 0.8, -1.6
_WIDEST_ROW = 50
_SYNONYM = 0.7  # How surely one stands for a label.
_CLEARLY = 0.25  # In matched words.
_AN_END_OF_A_RANGE = 2.0
_FARTHEST = 3  # Sizes that differ by a factor of twenty are as unlike as any.


class Quote(NamedTuple):
    reading: Reading
    lead: float  # Over the likeliest other thing that the words may mean.


def best_quote(quotes: Sequence[Reading], binding: Binding, comparison: Comparison) -> Quote | None:
    """Of those that give the statement's number."""
    if not (found := list(filter(comparison.gives, quotes))):
        return None
    holders = dict.fromkeys(each.like.series for each in found)
    odds = {each: own + _by_rule(each, binding) for each, own in log_odds(binding, holders).items()}
    best = max(found, key=lambda each: odds[each.like.series])
    series = best.like.series
    others = [each for each in odds if each not in holders]
    # The limit in `two earn over 80,000` may be about any row.
    is_a_limit = binding.statement.mention.hedge in ("above", "below") and bool(binding.statement.neighbours)
    if is_a_limit:
        others = [each for each in others if binding.is_touched(each.labels_beyond(series))]
    if any(_is_swapped(series, each, binding) for each in others):
        return Quote(best, -math.inf)
    rivals = (odds[each] + _confusion(series, each) for each in others)
    lacking = _LACKING if comparison.steps > ROUND or is_a_limit else _LACKING_IF_ROUND
    return Quote(best, odds[series] - max([lacking, *rivals]) + _NESTED * series.is_nested)


def pinned_series(binding: Binding) -> Series | None:
    """That of `Horford had 12 points`: its row is a name, and its column is what the number counts."""
    statement, facts = binding.statement, binding.facts
    if statement.kind != "level" or statement.is_percentage or wording.MEAN.search(statement.head + statement.tail):
        return None
    nouns = ["made", "attempted"] if statement.is_a_count else [word.text for word in (binding.counted or ())[:1]]
    terms = {term for noun in nouns for term, strength in facts.labels.meanings(noun).items() if strength >= _SYNONYM}
    named = (each for each in binding.quoted if binding.is_a_name(each.rows) and binding.is_named(each.columns, 0.9))
    found = [each for each in named if not each.is_prose and terms & binding.terms_of(each.columns)]
    if len(found) != 1 or len(found[0].facts) != 1 or len(facts.rows_with[found[0].rows[0]]) != 1:
        return None
    # `544 pupils passed` names the pass rate too.
    others = binding.terms_of(label for each in facts.by_row[found[0].row_key] for label in each.columns)
    names_another = any(binding.term_weights.get(term, 0) > _SYNONYM for term in others - binding.explained(found[0]))
    return None if names_another and not statement.is_a_count else found[0]


def _is_swapped(holder: Series, other: Series, binding: Binding) -> bool:
    """As in `14 assists and 12 goals`, of 14 goals and 12 assists. The ranker trusts the neighbours, and is misled."""
    statement = binding.statement
    if statement.place[1] > 1 or binding.scores[other] < binding.scores[holder] + _CLEARLY or holder.is_prose:
        return False
    values = {fact.cell.value for fact in other.facts}
    own, rival = holder.labels_beyond(other), other.labels_beyond(holder)
    is_named = (
        binding.is_named(rival, 0.9, 0.6) and binding.is_named(own, 0.9, 0.15) and not binding.is_named(own, 0, 0.6)
    )
    is_beside = other.row_key == holder.row_key or other.column_key == holder.column_key
    return is_named and is_beside and any(each.number.value in values for each in statement.neighbours)


def _by_rule(series: Series, binding: Binding) -> float:
    """Alone, the ranker leans on a series' place, and has seen few budgets and averages beside a figure."""
    odds = _FOR_EACH_WORD * binding.scores[series] + _UNASKED * binding.is_unasked(series)
    return odds + _AN_END_OF_A_RANGE * _ends_a_range(series, binding)


def _ends_a_range(series: Series, binding: Binding) -> bool:
    """`It ranges from 4 to 6` means the smallest and the largest of a row or a column, and need not name them."""
    if series.is_prose or not wording.RANGE.search(binding.statement.clause):
        return False
    row = [each.facts[0].value for each in binding.facts.by_row[series.row_key][:_WIDEST_ROW]]
    return series in binding.facts.extremes[series.column_key] or series.facts[0].value in (min(row), max(row))


def _confusion(one: Series, other: Series) -> float:
    """How readily the number of one is written for the other."""
    is_beside = one.row_key == other.row_key or one.column_key == other.column_key
    first, second = (math.log(abs(each.facts[0].value) + 1) for each in (one, other))
    return _APART * (not is_beside) + _OTHER_SIZE * min(abs(first - second), _FARTHEST)
