"""Reads a text's numbers as facts. The phrases before and after a number become its labels."""

import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from numeracy.checking import wording
from numeracy.checking.facts import Fact, Facts, Series
from numeracy.checking.intervals import per_in
from numeracy.checking.mentions import Vocabulary
from numeracy.checking.parsing import statements_in
from numeracy.checking.statements import Phrase, Statement, texts_in
from numeracy.derivations.evidence import Cell
from numeracy.modeling.expressions import exact
from numeracy.modeling.text_labels import stem, words_of
from numeracy.modeling.text_periods import Period, find_periods
from numeracy.modeling.text_quantities import is_comparable
from numeracy.modeling.text_units import currency_of

_JOINS_PHRASES = r"(?:['’]s| (?:of|in|for|and|from|before|after|on|per|at|to)(?: the| an?)?) "
# A capital that starts a sentence shows no name, unless another follows.
_NAME = re.compile(r"(?<=[A-Za-z,] )[A-Z][a-z]+\b|\b[A-Z][a-z]+(?= [A-Z][a-z]|['’]s )")
_FULL_NAME = re.compile(r"\b[A-Z]\w+(?: [A-Z]\w+){0,4}")
_PLANNED = re.compile(r"(?i)\b(?:planned|budgeted|required|requirement of) \Z")
_A_SPAN = wording.cue("day week month")
_EARLIER_ASIDE = re.compile(r"(?i)\((?:(?:prev\w*|prior|last|was|before)\b[^()]{0,20}|\w+ \d+: )\Z|\A, was \Z")
# As in `Aster 9`, if the source has it again.
_NUMBERED = re.compile(r"\b[A-Z][A-Za-z]+ \d{1,4}\b(?![.,]\d|%)")
_MOST_EARLIER = 8  # Numbers of its sentence that a number may continue.
_LONGEST_KEY = 4  # Phrases.
_OPENING = 120  # Characters. The names in them are what the whole text is about.
_BEFORE, _AFTER = 60, 40  # Characters of an excerpt.
_Read = tuple[Statement, Fact]


def read_prose(text: str, source: int, facts: Facts, *, is_caption: bool = False) -> None:
    facts.numbered |= {name for name, count in Counter(_NUMBERED.findall(text)).items() if count > 1}
    facts.topics.add(" ".join(word.text for word in words_of(text[:_OPENING]) if word.text.istitle()))
    facts.periods.update(each.period for each in find_periods(text) if not each.is_bare_year)
    facts.names |= {*_NAME.findall(text)} - {word.text.title() for word in words_of(text) if word.text.islower()}
    for run in map(str.split, _FULL_NAME.findall(text)):
        for name in run:
            facts.full_names[name].update(run)
    earlier: list[_Read] = []
    for statement in statements_in(text, facts.locale, Vocabulary(facts.numbered)):
        number = statement.mention.number
        if is_comparable(number.value) and number.text not in ("a", "an"):
            earlier = [each for each in earlier[-_MOST_EARLIER:] if each[0].sentence == statement.sentence]
            row, label = (None, "caption") if is_caption else (statement.sentence, f"sentence {statement.sentence + 1}")
            fact = _fact(statement, Cell(number.value, number.text, row, None, label, source), earlier, facts)
            if (
                statement.when == "current"
                and fact.series.facts
                and not any(each.is_prior for each in fact.series.facts)
            ):
                fact.series.facts[-1].is_prior = True  # `It was 80, and is now 50.`
            for each in fact.series.facts[-1:]:  # In `from 5 to 7 kg`, both are in kilograms.
                each.measure = each.measure or fact.measure
            if earlier and _is_parallel(fact, earlier[-1][1]):  # `Ann works 5 hours a day, and Bob 8 hours.`
                fact.per = fact.per or earlier[-1][1].per
            fact.excerpt = _excerpt(text, statement)
            fact.series.capitalised |= _capitalised(statement)
            heads = (each.head for each, _ in [*earlier, (statement, fact)] if each.subject == statement.subject)
            fact.series.is_set_apart |= any(map(wording.CONTRAST.search, heads))
            fact.series.owner |= statement.owner
            facts.periods.update(statement.periods)
            facts.add(fact)
            earlier.append((statement, fact))


def _fact(statement: Statement, cell: Cell, earlier: Sequence[_Read], facts: Facts) -> Fact:
    period = statement.periods[0] if len(statement.periods) == 1 and statement.is_period_stated else Period()
    is_aside = not statement.has_own_subject and (
        statement.role == "versus" or ("(" in statement.head and bool(period))
    )
    is_aside = is_aside or bool(earlier and _EARLIER_ASIDE.search(statement.head))
    is_start = statement.role == "from" and bool(earlier or statement.direction or not statement.has_own_subject)
    is_prior = statement.when in ("prior", "last") or is_aside or is_start
    if is_start and earlier and not statement.direction and _counted(earlier[-1][0]) and _counted(statement):
        is_prior = _counted(earlier[-1][0]) == _counted(statement)  # Not in `450 people from 180 homes`.
    if is_prior and earlier and period == earlier[0][1].period:
        period = Period()  # That is the period of what it is compared with.
    value, unit = _value_and_unit(statement)
    series = _continued(statement, unit, earlier, is_prior=is_prior) or _new_series(statement, unit, cell, facts)
    is_of_its_subject = statement.kind == "level" and (statement.has_own_subject or bool(statement.role))
    words = words_of(statement.head + statement.tail) if is_prior else []
    return Fact(
        cell,
        series,
        value,
        unit,
        statement.measure,
        period,
        is_year=statement.mention.form == "year",
        has_sign=statement.kind == "level" or bool(statement.direction),
        direction=statement.own_direction,
        per=statement.per or (per_in(" ".join(texts_in(statement.subject[-1:]))) if is_of_its_subject else ""),
        is_prior=is_prior,
        prior_words=frozenset(
            word.stem for word in words if not (wording.is_filler(word.text) or _A_SPAN.match(word.text))
        ),
    )


def _is_parallel(fact: Fact, earlier: Fact) -> bool:
    return fact.measure is not None and fact.measure == earlier.measure


def _excerpt(text: str, statement: Statement) -> str:
    """The number's sentence, or the part of it that is near."""
    number, offset = statement.mention.number, statement.offset
    start, end = offset + max(number.start - _BEFORE, 0), offset + number.end
    after = re.split(r"\n|\.\s", text[end : end + _AFTER])[0]
    after = f"{after.rpartition(' ')[0]} …" if len(after) == _AFTER else after
    words = (text[start:end] + after).rstrip(".").split()
    return " ".join(["…", *words[1:]] if start > offset else words)


def _capitalised(statement: Statement) -> set[str]:
    """A subject goes on from the start of its sentence, or through a pronoun, but not past a `while`."""
    own = {word for word, weight in statement.words.items() if weight > 0.5 and word.istitle()}
    return {word for word in own if word in statement.head or not wording.CONTRAST.search(statement.head)}


def _value_and_unit(statement: Statement) -> tuple[Fraction, str | None]:
    number = statement.mention.number
    value, unit = exact(number.value) * statement.factor, currency_of(number.unit)
    is_loss = unit is not None and statement.kind == "level" and statement.is_loss
    if value > 0 and (is_loss or (statement.kind in ("change", "points") and statement.direction < 0)):
        value = -value
    if statement.mention.form == "fraction":
        return value * 100, "%"
    return value, "%" if number.unit == "%" or statement.kind == "points" else unit


def _counted(statement: Statement) -> list[str]:
    return [word.stem for phrase in statement.complement[:1] for word in phrase]


def _own_verb(statement: Statement) -> list[str]:
    """The `delivered` of `we promised 64 and delivered 55`, which would otherwise only say how a number is stated."""
    is_new = not (statement.has_own_subject or statement.role or statement.direction)
    return [word.text for word in words_of(statement.head) if is_new and wording.is_verb(word.text)]


def _has_no_other_noun(statement: Statement, earlier: Statement) -> bool:
    """A `risk of dementia` is not a `risk of stroke`."""
    own, other = ([[word.stem for word in phrase] for phrase in each.complement[:2]] for each in (statement, earlier))
    return own[:1] in ([], other[:1]) and (
        own[1:] == other[1:] or not (own[1:] and other[1:]) or bool(statement.periods)
    )


def _continued(statement: Statement, unit: str | None, earlier: Sequence[_Read], *, is_prior: bool) -> Series | None:
    """A number with no words of its own, as in `up from 5`, is the same thing as an earlier one of its size."""
    is_bare = not (statement.complement or _own_verb(statement))
    is_marked = statement.role or statement.when or statement.periods or _counted(statement) or is_bare
    if statement.role == "to" and earlier and earlier[-1][0].role == "from" and not statement.has_own_subject:
        return earlier[-1][1].series
    if earlier and statement.is_unclear and not statement.head and earlier[-1][1].unit == unit:  # A range's end.
        return earlier[-1][1].series
    if not is_prior and (statement.has_own_subject or not is_marked):
        return None
    alike = [
        fact
        for other, fact in reversed(earlier)
        if (fact.unit, fact.series.kind) == (unit, statement.kind)
        and (is_prior or (_has_no_other_noun(statement, other) and other.subject == statement.subject))
        and not (fact.measure and statement.measure and fact.measure.quantity != statement.measure.quantity)
    ]
    size = abs(exact(statement.mention.number.value))
    return min(alike, key=lambda fact: abs(abs(fact.value) - size)).series if alike else None


def _new_series(statement: Statement, unit: str | None, cell: Cell, facts: Facts) -> Series:
    complement = [phrase for phrase in statement.complement[:1] if not wording.is_verb(phrase[0].text)]
    parts = [[word.text for phrase in part for word in phrase] for part in (_core(statement), complement)]
    if not any(parts):  # In `60 received placebo`, the number is the subject.
        parts[1] = [word for word in texts_in(statement.complement[:2]) if not wording.is_verb(word)]
    if all(map(wording.is_verb, parts[0])):
        parts[0] = _own_verb(statement) or parts[0]
    rows, columns = ((facts.labels.add(" ".join(words), "prose"),) if words else () for words in parts)
    others = {
        word: weight
        for word, weight in statement.words.items()
        if word not in parts[0] + parts[1] and not wording.is_filler(word)
    }
    near, far = (
        " ".join(word for word in others if low <= others[word] < high) for low, high in ((0.7, 2), (0.3, 0.7))
    )
    context = facts.labels.add(near, "context"), facts.labels.add(far, "context")
    measure = statement.measure.name if statement.measure else ""
    name = " ".join(word for word in dict.fromkeys(parts[0] + parts[1]) if word != measure) or "The number"
    row_key, column_key = (cell.source, statement.sentence), ("prose", unit, statement.kind)
    series = Series(
        name[0].upper() + name[1:], rows, columns, context, row_key, column_key, statement.kind, is_prose=True
    )
    series.is_named = statement.has_own_noun or bool(complement)
    series.before = frozenset(map(stem, parts[0]))
    series.after = frozenset(map(stem, texts_in(statement.complement[:3])))
    series.may_be_a_change = statement.other_kind == "change"
    series.is_forecast = bool(wording.FORECAST.search(statement.head) or _PLANNED.search(statement.head))
    return facts.series_for((row_key, column_key, rows, columns, context[0]), series)


def _core(statement: Statement) -> list[Phrase]:
    """The subject's last phrase, with the one before if they are joined as in `cost of revenue`."""
    if statement.head.rstrip(" *").endswith(":") and len(statement.subject) <= _LONGEST_KEY:
        return statement.subject  # A key is a label as a whole.
    nouns = [phrase for phrase in statement.subject if len(phrase) > 1 or not wording.is_verb(phrase[0].text)]
    if len(nouns) > 1:
        joined = re.escape(nouns[-2][-1].text) + _JOINS_PHRASES + re.escape(nouns[-1][0].text)
        return nouns[-2:] if re.search(joined, statement.head) else nouns[-1:]
    return nouns or statement.subject[-1:]
