"""Writes a verdict's reason, and a contradicted number's correction."""

import re
from fractions import Fraction

from numeracy.checking import wording
from numeracy.checking.binding import Binding
from numeracy.checking.facts import Fact
from numeracy.checking.lines import Reading
from numeracy.checking.statements import Statement
from numeracy.modeling.expressions import decimals_of, exact, rounded
from numeracy.modeling.text_literals import separators_for
from numeracy.modeling.text_numbers import Number, parse_number
from numeracy.modeling.text_units import currency_of

_SCALE_NAMES = {10**3: " thousand", 10**5: " lakh", 10**6: " million", 10**7: " crore", 10**9: " billion"}
_UNIT_NAMES = {"%": "%", "points": " percentage points", "times": " times"}


def shown(fact: Fact, text: str | None = None, *, with_measure: bool = True) -> str:
    """With the unit and the scale that its table gives it. `text` stands in for its own digits."""
    text = text or fact.cell.text
    if fact.unit == "%":
        return (
            text
            if re.search(r"[%A-Za-z]", text)
            else text + _UNIT_NAMES["points" if fact.series.kind == "points" else "%"]
        )
    currency = fact.unit if fact.unit and not re.search(r"[^\d\s.,()−-]", text) else ""
    sign, digits = ("-", text.strip("-−()")) if text[0] in "-−(" and currency else ("", text)
    measure = f" {fact.measure.name}" if fact.measure and with_measure else ""
    return f"{sign}{currency}{' ' * currency.isalpha()}{digits}{_SCALE_NAMES.get(int(fact.scale), '')}{measure}"


def stated(reading: Reading) -> str:
    """Such as `Revenue, 2025 is $4,820 million`."""
    if reading.is_quote and reading.like.excerpt:
        return f"The source has {shown(reading.like)} in “{reading.like.excerpt}”"
    if reading.is_quote:
        sign = "minus " * (reading.value < 0 < reading.like.cell.value)
        return f"{reading.name} is {sign}{shown(reading.like)}"
    digits = f"{rounded(reading.value, 1 if reading.unit == '%' and abs(reading.value) >= 1 else None):,}"
    value = digits + _UNIT_NAMES[reading.unit] if reading.unit in _UNIT_NAMES else shown(reading.like, digits)
    return f"{reading.name} is {'+' * (reading.is_change and reading.value > 0)}{value}"


def mixed_up_with(rival: Fact, meant: Fact) -> str:
    if rival.series is meant.series and rival.period:
        name = str(rival.period)
    elif rival.series is meant.series and rival.is_prior:
        name = "an earlier period"
    elif rival.excerpt:
        return f"{rival.cell.text} is from “{rival.excerpt}”"
    else:
        name = rival.cell.label
    return f"{rival.cell.text} is the figure for {name}"


def not_named(text: str, fact: Fact) -> str:
    if fact.excerpt:
        return f"The source has {text} in “{fact.excerpt}”, which may be about something else"
    return f"{text} is the figure for {fact.cell.label}, which the text does not name"


def what_is_missing(binding: Binding, meant: Reading | None, elsewhere: Fact | None) -> str:
    """`elsewhere` has the statement's number."""
    statement, known = binding.statement, binding.facts.periods
    missing = [each for each in statement.periods if statement.is_period_stated and not each.is_among(known)]
    if missing and any(known):
        return f"The source has no figure for {missing[0]}"
    if elsewhere and abs(elsewhere.value) not in range(11) and not meant:  # Any source has a 2 somewhere.
        return not_named(statement.mention.number.text, elsewhere)
    best = next(iter(binding.quoted or binding.operands), None)
    if best is None or not binding.is_named(best.labels, 0.6):
        for phrase in statement.subject[-2:] + statement.complement[:1]:
            is_a_verb = len(phrase) == 1 and wording.is_verb(phrase[0].text)
            is_known = all(binding.facts.labels.meanings(word.text) for word in phrase)
            if not (is_a_verb or is_known) and (not best or binding.unexplained(best, [phrase])):
                name = " ".join(word.text for word in phrase)
                name = name.lower() if len(phrase) > 1 and name[1:].islower() else name
                return f"The source has no {'row' if best and not best.is_prose else 'figure'} for {name}"
    is_foreign = binding.counted and not any(binding.facts.labels.meanings(word.text) for word in binding.counted)
    if meant and not (is_foreign and binding.unexplained(meant.like.series, [binding.counted or []])):
        return f"{stated(meant)}, but the text may mean something else"
    return "No figure or calculation that the text may mean gives it"


def correction(statement: Statement, reading: Reading, expected: Fraction, locale: str) -> str | None:
    """There is none where the words around the number would have to change too."""
    number, fact, measure = statement.mention.number, reading.like, statement.measure
    has_a_sign_word = statement.direction or statement.is_loss or wording.PROFIT.search(statement.head)
    is_other_measure = measure and fact.measure and measure[1:] != fact.measure[1:]
    if (
        (expected < 0 <= number.value and has_a_sign_word)
        or is_other_measure
        or statement.mention.form in ("fraction", "multiple")
    ):
        return None
    has_its_unit = fact.unit == ("%" if number.unit == "%" else currency_of(number.unit))
    if reading.is_quote and has_its_unit and statement.kind == "level" and 0 <= expected == fact.value * fact.scale:
        return shown(fact, with_measure=False)
    return _written_like(number, expected / statement.factor, None if reading.unit else fact.unit, locale)


def _written_like(number: Number, value: Fraction, unit: str | None, locale: str) -> str:
    """With the number's currency, multiplier and decimals, unless the value is of another size or currency."""
    found = re.search(r"\d(?:[\d.,]*\d)?", number.text)
    written = parse_number(found[0], locale=locale) if found else None
    if not (found and written and number.value):
        return _digits(value, decimals_of(rounded(value)), locale) + "%" * (number.unit == "%")
    multiplier = exact(number.value) / exact(written)
    before, after = number.text[: found.start()].lstrip("+" * (value < 0)), number.text[found.end() :]
    if multiplier < 0 or (multiplier > 1 and not 1 <= abs(value / multiplier) < 10**5):
        multiplier = Fraction(max((each for each in (10**6, 10**9) if abs(value) >= each), default=1))
        before = "" if number.unit in (None, "%") else f"{number.unit}{' ' * str(number.unit).isalpha()}"
        after = _SCALE_NAMES.get(int(multiplier), "%" * (number.unit == "%"))
    if number.unit and unit not in (None, "%") and currency_of(number.unit) not in (None, unit):
        before, after = (each.replace(number.unit, unit or "") for each in (before, after))
    value, decimals = value / multiplier, decimals_of(written)
    if rounded(value, decimals) != value and (abs(value) < 10 or rounded(value, decimals) == written):
        decimals += 1
    return f"{'-' * (value < 0)}{before}{_digits(abs(value), decimals, locale)}{after}"


def _digits(value: Fraction, decimals: int, locale: str) -> str:
    separators = separators_for(locale)
    marks = str.maketrans(",.", separators.thousands[0] + separators.decimal)
    return f"{rounded(value, decimals):,.{decimals}f}".translate(marks)
