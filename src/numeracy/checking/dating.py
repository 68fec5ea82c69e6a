"""Gives each number of a sentence its period: its own, a neighbour's, or that of an earlier sentence."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from numeracy.checking.statements import REACH, Statement
from numeracy.checking.wording import either
from numeracy.modeling.text_periods import Period, PeriodMention

_PRIOR = either(
    r"""(?:year|quarter|month|week)[-~](?:earlier|ago|before(?!~\w+ing)|prior) previously initially originally
    once(?!~(?:a|per|daily|weekly|more|again|the|it|we|they)\b)
    (?:last|prior|previous|preceding)[-~](?:fiscal~)?(?:year|quarter|month|week|period)"""
)
_CURRENT = either("(?:this|current|latest)~(?:fiscal~)?(?:year|quarter|month|week) now currently today")
_RELATIVE = re.compile(
    rf"(?i)\b(?:(?P<prior>{_PRIOR})|(?P<current>{_CURRENT})|(?P<next>(?:next|following) (?:year|quarter|month)))\b"
)
_VERSUS = r"from|versus|vs\.?|against|compared (?:with|to)"
_BEFORE_A_BASE = re.compile(
    rf"(?i)\b(?:{_VERSUS}|since|after|than|over|on|above|below)(?: in| the| its| their| last)* \Z"
)
_IN_AN_ASIDE = re.compile(rf"(?i)\(\Z|\b(?:{_VERSUS}|(?<=\()was) \S*\d\S*(?: \w+){{1,3}} \Z")
_BEFORE_A_RIVAL = re.compile(
    rf"{_BEFORE_A_BASE.pattern}|\b(?:{_VERSUS}) \S*\d\S*(?: (?!to )\w+)? (?:in|for)(?: the)? \Z"
)
_NEW_CLAUSE = re.compile(r";|, (?:and|but|while|whereas) ")
_ANOTHER_TIME = re.compile(r", (?:after|following) |\bbefore \w+ing\b|\bthen\b")
_MOST_PERIODS = 8


class Dater:
    def __init__(self, sentence: str, periods: Sequence[PeriodMention], carried: Period | None) -> None:
        self._sentence, self._periods, self._carried = sentence, periods, carried
        self._starts = [each.start for each in periods]

    def date(self, statement: Statement, previous: Statement | None) -> None:
        number = statement.mention.number
        head = self._between(statement.head_start, number.start)
        tail = self._between(number.end, number.end + len(statement.tail))
        near = [
            each
            for each in self._between(number.start - REACH, number.end + REACH)
            if not _ANOTHER_TIME.search(self._sentence, min(each.end, number.end), max(each.start, number.start))
        ]
        if statement.kind == "level":
            periods = self._of_a_level(statement, previous, head, tail, near)
        else:
            # The base of `it rose 5% since 2020, and sales grew 2%` is only the first clause's.
            start = previous.mention.number.end if previous else number.start
            if _NEW_CLAUSE.search(self._sentence, start, number.start):
                near = [
                    each for each in near if not (start <= each.start < statement.head_start and self._is_base(each))
                ]
            periods = self._of_a_change(statement, head + tail, near, is_first=previous is None)
        statement.periods, statement.is_period_stated = tuple(periods), bool(periods)
        if self._carried and not (periods or statement.base or statement.when in ("current", "next")):
            statement.periods = (self._carried,)

    def carried(self) -> Period | None:
        """The 2023 of `up from 5 in 2023` is not what the next sentence is about."""
        own = (each.period for each in self._periods if not self._is_for_comparison(each))
        return max(own, default=self._carried)

    def _of_a_change(
        self, statement: Statement, own: list[PeriodMention], near: list[PeriodMention], *, is_first: bool
    ) -> list[Period]:
        has_its_own = len(_combined(own)) > 1 or (own and not is_first and not self._is_base(own[0]))
        chosen = own if has_its_own else near
        if len({each.period for each in chosen}) == 1 and any(map(self._is_for_comparison, chosen)):
            statement.base = chosen[0].period
            return []
        return _combined(chosen)

    def _of_a_level(
        self,
        statement: Statement,
        previous: Statement | None,
        head: list[PeriodMention],
        tail: list[PeriodMention],
        near: list[PeriodMention],
    ) -> list[Period]:
        relative = _RELATIVE.search(statement.tail) or _RELATIVE.search(statement.head)
        statement.when = (relative.lastgroup or "") if relative else ""
        if (
            relative
            and relative[0].lower().startswith("last")
            and not (previous or statement.role in ("from", "versus"))
        ):
            statement.when = "last"
        if previous and re.fullmatch(r",? \(?or ", statement.head) and not (tail or relative):
            statement.when, statement.role = previous.when, statement.role or previous.role
        (index, count), role = statement.place, statement.role
        if tail and not (len(tail) == 1 and self._is_base(tail[0]) and role != "from"):
            chosen = tail if count == 1 or len(tail) == 1 else near
            chosen = chosen + [each for each in head if not each.period.is_comparable(tail[0].period)]
        elif head:
            chosen = head if len(head) == 2 else [each for each in head if not self._is_base(each)] or head
        elif previous and previous.is_period_stated and previous.kind == "level" and not role and count == 1:
            return list(previous.periods)
        else:
            # Another number's period is this one's too only if that is not given for comparison.
            near = [each for each in near if statement.when != "current" and not self._follows(_IN_AN_ASIDE, each)]
            end = statement.mention.number.end
            near = [each for each in near if count > 1 or not _NEW_CLAUSE.search(self._sentence, end, each.start)]
            chosen = [each for each in near if role == "from" or (role and len(near) > 1) or not self._is_base(each)]
        periods = _combined(chosen)
        if len(periods) == count > 1:  # `5 and 7 in 2023 and 2024`
            return [periods[index]]
        if len(periods) == 2 and role in ("from", "to"):
            return [min(periods) if role == "from" else max(periods)]
        if len(periods) < 2 and role == "from" and not tail and not any(map(self._is_base, chosen)):
            statement.when = "prior"  # In `rose from 4 to 5 in 2024`, the year is that of the 5.
        return periods

    def _between(self, start: int, end: int) -> list[PeriodMention]:
        last = bisect_left(self._starts, end)
        return list(self._periods[max(bisect_left(self._starts, start), last - _MOST_PERIODS) : last])

    def _is_base(self, mention: PeriodMention) -> bool:
        return self._follows(_BEFORE_A_BASE, mention)

    def _is_for_comparison(self, mention: PeriodMention) -> bool:
        return self._follows(_BEFORE_A_RIVAL, mention)

    def _follows(self, words: re.Pattern[str], mention: PeriodMention) -> bool:
        return bool(words.search(self._sentence, max(mention.start - 60, 0), mention.start))


def _combined(mentions: Sequence[PeriodMention]) -> list[Period]:
    """`In 2024, ... in Q3` names one period."""
    periods = [each.period for each in mentions]
    years = {each.year for each in periods if each.year}
    if len(years) == 1 and any(not each.year for each in periods):
        periods = [each._replace(year=min(years)) for each in periods if each.depth > 1]
    return list(dict.fromkeys(periods))
