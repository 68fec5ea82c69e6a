"""Tells a level from a change, and reads the direction: `rose by 5`, `rose to 5`, `5 more than`, `a 5% drop`."""

import re

from numeracy.checking.statements import Statement
from numeracy.checking.wording import APART, DOWN, EITHER_WAY, LESS, MORE, POINTS, UP, either

_DIRECTION = re.compile(
    rf"(?i)\b(?:(?P<up>{UP})|(?P<down>{DOWN})|(?P<either>{EITHER_WAY})|(?P<more>{MORE})|(?P<less>{LESS})"
    rf"|(?P<apart>{APART}))\b"
)
_SIGNS = {"up": 1, "more": 1, "down": -1, "less": -1}
_YEAR_ON_YEAR = r"year[-~]o\w+[-~]year yoy"
_ADVERBS = either(
    rf"""\w+ly by of an? another further just only again rate was were is at compound annual average about some
    {_YEAR_ON_YEAR} an?~[a-z]+(?=~\Z)"""
)
_RIGHT_BEFORE = re.compile(rf"(?i)[\s:(+]*(?:(?:{_ADVERBS})[\s:(]+){{0,6}}[*_]*")
_UNITS = either(rf"{_YEAR_ON_YEAR} annual quarterly [a-z]+s point \w{{1,3}}")
_RIGHT_AFTER = re.compile(rf"(?i)[\s)*-]*(?:(?:{_UNITS})[ -])??")
_A_VERB = re.compile(r"(?i).*(?:ed|ing)|rose|fell|grew|went|up|down|lead|beat")
_WITH_AN_OBJECT = re.compile(  # `It raised output 7%.`
    r"(?i)\b(?:raised|cut|increased|reduced|grew|boosted|lowered|trimmed|expanded)"
    r"(?: (?!(?:to|at|from|of|in|on|and|was|were|is)\b)[a-z]+){1,3} \Z"
)
_AS_NOUN = re.compile(
    r"(?i)(?:growth|increase|decrease|decline|change|rise|drop|gap|difference|lead|(?:winning )?margin)\b"
    r".* (?:was|is|of|at|were) \Z"
)
_A_COMPARATIVE = re.compile(r"(?i)more|less|worse|(?!over|under)\w+er")
_BY = re.compile(r"(?i)\bby (?:\w+ly |just |only |an? |a further |another |net )*\Z")
# Not the `by` of `reported by 40%`.
_PASSIVE = either("follow led own us shar support caus attend complet cit report chos watch visit staff serv")
_VERB_BEFORE_BY = re.compile(rf"(?i)\b(?:(?!{_PASSIVE})\w+ed|took|broken?|lost)\b.{{0,40}} by ")
_IN_THE_PASSIVE = re.compile(r"(?i)(?:\b(?:is|are|was|were|been)|,) (?:\w+ly )?\w+(?:ed|en) by [\w ]{0,12}\Z")
_EITHER_KIND = re.compile(
    r"(?i)\b(?:(?P<up>add(?:ed|s|ing)|gain(?:ed|s|ing)|raised|picked up|signed up|hired|extra|additional)"
    r"|(?P<down>lost|los(?:es|ing)|cut|shed|dropped)|sav(?:es?|ed|ing)|shifted|moved"
    r"|(?:margin|lead|shortfall|surplus) of)(?: an?| another| just| only| net| further){0,2} [*_]*\Z"
)
_ROLE = re.compile(
    r"(?i)\b(?:(?P<from>from)|(?P<to>to)|(?P<at>reach\w*|at)|(?P<versus>versus|vs\.?|compared (?:with|to)|against))"
    r"(?: an?| just| only| an? (?:\w+ )?(?:loss|profit|deficit|surplus|low|high|peak) of)?[\s*_(]*\Z"
)
_AMOUNTS_TO = re.compile(r"(?i)(?:came|amount\w+|equa\w+|add\w+ up) to")
_AS_A_RATE = re.compile(r"(?i) (?:\w+ ){0,3}(?:rate|pace|cagr)\b")
_GROWTH = re.compile(r"(?i)\bgrowth (?:rate )?(?:\w+ed|rose|fell|went)\b")
_MORE_OF_THEM = re.compile(r" more (?!.*\bthan\b)| (?:changes|drops|shifts|leads|gaps)\b|\W*\w+\W+(?:late|early)")
_TIMES = re.compile(r"(?i)[ -]?(?:times|fold|[x×])(?!\w)")
_OCCASIONS = re.compile(r" times(?:\W*\Z| (?:in|on|at|this|last|during|a|per)\b)")  # `He scored 15 times.`
_RESTATES = re.compile(r"(?i)(?=.),? ?\(?(?:or )?")
_IN_PARALLEL = re.compile(r"(?i)(?:,? (?:and )?|and )(?:(?!(?:was|were|is|of|to|from|at) )[\w&]+(?<!ed) ){0,3}")


def read_direction(statement: Statement, previous: Statement | None, *, counts_points: bool) -> None:
    """Sets the statement's kind, role and direction. With `counts_points`, `20 points` is a score."""
    head, tail, mention = statement.head, statement.tail, statement.mention
    points = POINTS.match(tail)
    before, after = [None, *_DIRECTION.finditer(head)][-1], _word_after(tail, points.end() if points else 0)
    word, is_by = after or before, bool(_BY.search(head)) and not _names_an_agent(statement, before)
    is_close = before is not None and (is_by or _is_right_before(before, head))
    is_close = is_close or (
        statement.is_percentage and bool(_WITH_AN_OBJECT.search(head)) and not tail.startswith(" of ")
    )
    continues = previous is not None and not word and (is_by or _continues(statement, previous))
    if word:
        statement.direction = _SIGNS.get(word.lastgroup or "", 0)
        statement.is_comparison = word.lastgroup in ("more", "less", "apart")
        statement.comparing = word[0] * statement.is_comparison
        statement.pivot = _pivot(statement, word, is_after=word is after) if statement.is_comparison else None
    elif previous and (continues or not statement.has_own_subject):
        statement.direction, statement.is_comparison = previous.direction, previous.is_comparison
        statement.comparing = previous.comparing

    role = None if _AS_A_RATE.match(tail) else _ROLE.search(head)
    sign = mention.number.text[0]
    has_a_sign = sign == "+" or (sign in "-−" and previous is not None and head.endswith("("))
    if mention.form == "multiple" or (_TIMES.match(tail) and (word or not _OCCASIONS.match(tail))):
        statement.kind, statement.other_kind = "times", "" if mention.form else "level"  # `It was shown 40 times.`
    elif points and (re.search(r"(?i)percent|pp|b", points[0]) or ((after or is_close) and not counts_points)):
        statement.kind = "points"
    elif after or (not role and (is_close or continues or has_a_sign or (is_by and _VERB_BEFORE_BY.search(head)))):
        is_plain = is_close or is_by or (after and not _MORE_OF_THEM.match(tail))
        statement.kind, statement.other_kind = "change", "" if is_plain else "level"
    elif role and role.lastgroup != "at":
        is_an_end = role.lastgroup != "to" or ((word or previous) and not _AMOUNTS_TO.search(head))
        statement.role = (role.lastgroup or "") if is_an_end else ""
    if statement.role == "versus" and previous and _is_set_against_a_change(statement, previous):
        statement.kind, statement.other_kind = previous.kind, "level"
    if statement.kind == "level" and statement.is_percentage and _GROWTH.search(statement.clause):
        statement.other_kind = "change"  # `Growth slowed from 9% to 4%`
    if not role and statement.kind in ("level", "change") and (verb := _EITHER_KIND.search(head)):
        statement.other_kind = "change" if statement.kind == "level" else "level"
        statement.direction = statement.direction or _SIGNS.get(verb.lastgroup or "", 0)


def _pivot(statement: Statement, word: re.Match[str], *, is_after: bool) -> int | None:
    """`5 ahead of` and `beat` take what follows. `5 higher in the West` takes only what follows a `than`."""
    if not _A_COMPARATIVE.fullmatch(word[0]):
        return None if is_after else statement.head_start + word.start()
    if not is_after and (than := statement.head.find(" than ")) >= 0:
        return statement.head_start + than
    return statement.mention.number.end + len(statement.tail.partition(" than ")[0])


def _names_an_agent(statement: Statement, word: re.Match[str] | None) -> bool:
    """As in `it was reached by 46% of patients`, and not `it was delayed by 3 weeks`."""
    has_a_noun = statement.tail.startswith(" of ") or (statement.complement and not statement.measure)
    return bool(not word and has_a_noun and _IN_THE_PASSIVE.search(statement.head) and not POINTS.match(statement.tail))


def _is_set_against_a_change(statement: Statement, previous: Statement) -> bool:
    """As in `it fell by 24 minutes, compared with 9 minutes`."""
    units = {(each.mention.number.unit, each.measure and each.measure.dimension) for each in (statement, previous)}
    return previous.kind == "change" and len(units) == 1


def _is_right_before(word: re.Match[str], head: str) -> bool:
    """As in `rose sharply by`, `an increase of` and `growth in the West was`."""
    takes_a_change = word.lastgroup not in ("more", "less") and word[0].lower() not in (
        "added",
        "led",
        "went",
        "raised",
    )
    return bool((takes_a_change and _RIGHT_BEFORE.fullmatch(head, word.end())) or _AS_NOUN.match(head, word.start()))


def _word_after(tail: str, start: int) -> re.Match[str] | None:
    """As in `a 5% drop`, `5 more than` and `300 units higher`."""
    found = _DIRECTION.search(tail, start, start + 45)
    if found is None or not _RIGHT_AFTER.fullmatch(tail, start, found.start()) or _A_VERB.fullmatch(found[0]):
        return None
    return None if re.match(r"(?i) (?:the )?(?:age|\d)", tail[found.end() :]) else found


def _continues(statement: Statement, previous: Statement) -> bool:
    """As in `rose by 180, or 6%`, and in `revenue grew 5% and profit 8%`."""
    is_parallel = (
        _IN_PARALLEL.fullmatch(statement.head) and statement.mention.number.unit == previous.mention.number.unit
    )
    return previous.kind != "level" and bool(is_parallel or _RESTATES.fullmatch(statement.head))
