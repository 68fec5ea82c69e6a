"""Where a statement's number stands in the source, and whether that is the place that its words mean."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from numeracy.checking.binding import Binding
from numeracy.checking.comparison import ROUND, Comparison
from numeracy.checking.facts import Series
from numeracy.checking.lines import Reading
from numeracy.checking.ranking import log_odds

# All of these are logarithms of odds.
LIKELY, POSSIBLE = -0.3, -0.8  # Leads. Between the two, a calculation that gives the number comes first.
DOUBTFUL = -1.3  # Too little for support, and too much for a contradiction.
_APART, _OTHER_SIZE = -1.0, -0.5  # A number is most often mixed up with one beside it, and of its size.
_LACKING, _LACKING_IF_ROUND = -3.5, -1.5  # A round number may stand in the source by chance.
_FOR_EACH_WORD, _UNASKED = 0.8, -1.0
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
    rivals = (odds[each] + _confusion(series, each) for each in others)
    lacking = _LACKING if comparison.steps > ROUND or is_a_limit else _LACKING_IF_ROUND
    return Quote(best, odds[series] - max([lacking, *rivals]))


def _by_rule(series: Series, binding: Binding) -> float:
    """Alone, the ranker leans on a series' place, and has seen few budgets and averages beside a figure."""
    return _FOR_EACH_WORD * binding.scores[series] + _UNASKED * binding.is_unasked(series)


def _confusion(one: Series, other: Series) -> float:
    """How readily the number of one is written for the other."""
    is_beside = one.row_key == other.row_key or one.column_key == other.column_key
    first, second = (math.log(abs(each.facts[0].value) + 1) for each in (one, other))
    return _APART * (not is_beside) + _OTHER_SIZE * min(abs(first - second), _FARTHEST)
