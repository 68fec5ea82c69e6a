"""The English words by which a sentence suggests how its numbers were calculated."""

import re
from typing import NamedTuple

from numeracy.modeling.text_numbers import Number

Cue = re.Pattern[str]


def _starting(words: str) -> Cue:
    return re.compile(rf"(?i)\b(?:{words})")


ORDERING = _starting(
    r"(?:best|worst|top|most|least|(?:high|low|larg|small|great|bigg|long|short|fast|slow|few|old|young|heavi|cheap)est)\b"
    r"|maxim|minim|peak"
)
TOTAL = _starting(r"total|sum\b|overall|combin|together|in all\b|both\b|altogether")
TIMES = re.compile(r"(?i)\b(?:times|ratio|factor|per|each|every|averag\w+|speed-?up|multipl\w+)\b|fold\b|\d ?[x×]")
MEAN = _starting(r"averag|mean\b")
SHARE = re.compile(
    r"(?i)(?:%|per ?cent),? of\b|\b(?:represent|account|compris|share\b|percentage of|ma[dk]e up|margin)"
)
MAKES_UP = re.compile(r"(?i)\bma[dk]e up \Z")  # Before a share, though `up` also begins a change.
CHANGE = _starting(r"chang")
SERIES = _starting(r"respectively|weighted")  # Its numbers stand side by side, and do not combine.
_UP_IN_TIME, _DOWN_IN_TIME = (
    r"r[io]se|gr[eo]w|increas|up\b|climb|jump",
    r"drop|f[ae]ll|decreas|declin|down\b|shr[aiu]nk",
)
_DIRECTION = _starting(
    rf"(?P<up>(?P<later_up>{_UP_IN_TIME})|gain|higher|more\b)"
    rf"|(?P<later_down>{_DOWN_IN_TIME})|los[st]|lower|reduc|less\b|fewer|deficit|worse|cut\b"
)
COMPARISON = _starting(
    r"than\b|by\b|improv|outperform|boost|differen|gap|margin|compar|chang|better|ahead|behind|le[a]?d\b|beat|left\b"
    rf"|remain|profit|net\b|aged?\b|years|{_DIRECTION.pattern.removeprefix('(?i)')}"
)


class Direction(NamedTuple):
    sign: int = 0  # Up, down, or unstated.
    is_over_time: bool = False  # `rose` says which number came later, and `higher` does not.
    is_close: bool = False  # As in `rose by 5%`, where the number is itself the change.


_RESTATED = re.compile(r"(?:,? or|,| ?\() ?\Z")


def states_a_change(number: Number, sentence: str) -> bool:
    """As both numbers do in `rose $5 million, or 4%`. The words are right beside it, and not just in the sentence."""
    direction = direction_of(number, sentence)
    is_restated = number.unit == "%" and _RESTATED.search(sentence, 0, number.start)
    return direction.is_close or bool(direction.sign and is_restated)


def direction_of(number: Number, sentence: str) -> Direction:
    """From the word right after the number, as in `a 5% drop`, or else the last such word before it."""
    after = re.compile(r"\s*(?:(?:percentage )?points?\s+)?").match(sentence, number.end)
    before = list(_DIRECTION.finditer(sentence, max(number.start - 200, 0), number.start))
    word = _DIRECTION.match(sentence, after.end() if after else number.end) or (before[-1] if before else None)
    if word is None:
        return Direction()
    between = sentence[word.end() : number.start]
    is_close = bool(re.fullmatch(r"\w*\s*(?:(?:by|of|about|around|nearly|over)\s+)*", between))
    return Direction(1 if word["up"] else -1, bool(word["later_up"] or word["later_down"]), is_close)
