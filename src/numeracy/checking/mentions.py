"""Which numbers of a sentence assert something, and the range of values that each could stand for."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal, localcontext
from itertools import zip_longest
from typing import NamedTuple

from numeracy.checking.wording import POINTS, SUPERLATIVE, either
from numeracy.derivations.claims import ARITHMETIC, rounding_of
from numeracy.modeling.text_numbers import Number, find_numbers
from numeracy.modeling.text_periods import PeriodMention, find_periods
from numeracy.modeling.text_quantities import Quantity, is_comparable

_NEAR = 48  # Characters.
_REFERENCE = either(
    r"""tables? tab\. figures? figs?\. sections? sec\. appendix equations? eq\. rows? columns? footnotes? notes?
    chapters? pages? pp?\. exhibit article slide no\. steps? items? version phase grade level tier type week day
    layer sprint round episode"""
)
_REFERRED = r"\d{1,3}(?:\.\d{1,3}){0,4}\b(?!,\d|\.\d|%)"
_SMALL = either("two three four five six seven eight nine ten twelve")
_PEOPLE = either("adults people children those aged women men voters")
CITATION = re.compile(r"\[\^?\d[\d,–\s-]{0,30}\]|<sup>[^<]{0,30}</sup>|【[^】]{0,30}】")
_ASSERT_NOTHING = (
    # List markers and numbered headings.
    r"\A[\s>*_]*(?:#+\s*\**\d[\d.]*|(?:[-*•]\s+)?\(?\d\d?[.)](?=\s|\Z|\*))",
    # Citations and cross-references. The 300 of `each day 300 came` is none.
    CITATION.pattern,
    r"\b[A-Z][a-z]+(?: et al\.?)?(?:, | \()(?:19|20)\d\d[a-z]?(?=[);])|\bet al\.?,? \(?\d{4}|§ ?\d[\d.]{0,12}",
    rf"(?i:(?<!\ba )(?<!per )(?<!each )(?<!every )(?<!last )(?<!this )\b(?:{_REFERENCE}) ?){_REFERRED}"
    r"(?:(?:,| and| or| to|[-–]) ?\d\d?(?:\.\d+){0,4}\b(?![,.]\d|%))?",
    # Names: forms, versions, `GPT-2`, `P@5`, a unit's exponent, and terms that have a number in them.
    r"\b(?:10-[KQ]|8-K|20-F|\d(?:Pt|PT|pt|D|G|xx)|\d+(?:\.\d+){2,9})\b"
    r"|(?<=[A-Za-z])(?:\^[-−]?|[-−@])\d+(?:\.\d+)?(?:-\d+[BM]|[BMKbk])?\b(?!,\d|%)",
    r"\b(?:[Ff]lat|[Aa]partment|[Rr]oom|[Gg]ate|[Bb]lock|[Cc]lass|[Pp]latform|[Ss]eat) \d{1,3}[A-H]\b",
    r"\b(?:S&P|Fortune|FTSE|[Tt]op|[Bb]ottom) \d+\b|\b95% (?:CI|confidence)|\bper 1[0,]{0,8}0\b",
    r"\b(?:three|3) ?- ?point(?:ers?| range| line| land| shoot\w+| attempts)",
    # Times of day, ordinals and decades.
    r"\b\d\d?:\d\d(?::\d\d)?\b|\b\d{1,4}(?:st|nd|rd|th|ers)\b|\b(?:\d\d[-–])?\d{2,4}s\b",
    # Age groups.
    r"\b(?i:age[sd]?|age group) \d\d?(?: ?(?:to|and|[-–]) ?\d\d|\+| (?:and|or) (?:older|over|under|younger))",
    rf"\b(?:{_PEOPLE}) (?:under|over) \d\d\b(?![,.]\d|%)|\b\d\d?-? ?(?:to|[-–]) ?\d\d[- ]year(?:s of age|s old|-olds?)",
    r"\b\d\d (?:and|or) (?:older|over|younger|under)\b(?! \d)",
    rf"(?i:\b(?:(?:the|its|their|our) (?:{_SMALL})(?= {SUPERLATIVE})|(?:top|bottom) (?:{_SMALL})\b))",
    # Counts that only point at something: `the three regions`, `the last 12 months`.
    rf"(?i:\b(?:(?:the|these|those|all|other|its|their) (?:{_SMALL})|(?:last|past|next|first|final) (?:{_SMALL}|\d\d?))"
    r"(?= (?:[a-z]{4,}(?<!s) )?(?!thirds|points)[a-z]+s\b)"
    r"|\b(?:the|other) (?:two|three|four|five)(?=[.,]| (?:at|with|is|was|are|were|ha[ds]|have|together|[a-z]+ed)\b))",
)
_ASSERTS_NOTHING = re.compile("|".join(_ASSERT_NOTHING))
_MONTHS_ENDED = re.compile(
    r"(?i)[ -](?:months?|weeks?|years?)(?: period)? end(?:ed|ing)|-(?:year|month) (?:period|span)"
)
_EVENT = re.compile(
    r"(?i)(?<!year )(?<!quarter )\b(?:founded|established|born|died|began|begun|started|opened|closed|built|launched"
    r"|released|published|completed|ended|introduced|incorporated|discovered|invented|signed)\b[^.,\d]{0,24}\bin \Z"
)
_MULTIPLES = {"doubl": 2, "twice": 2, "tripl": 3, "quadr": 4, "halve": 0.5}
_MULTIPLES |= {f"{word}fold"[:5]: count for count, word in enumerate(_SMALL.split("|")[:9], 2)}
_IN_WORDS = re.compile(
    r"(?i)\b(?:(?P<multiple>(?:doubl|tripl|quadrupl)(?:ed|ing)|halved|(?:two|three|four|five|six|seven|eight|nine|ten)fold"
    r"|twice(?= as| the| that)"
    r"|(?<!- )(?<!-)(?:double|triple)(?= the| that of| its| their))"
    r"|(?P<pair>a pair(?= of ))|(?P<article>(?:(?<=, )|(?<= and ))an?(?= (?P<noun>[a-z]+) ?(?:[.,]|and\b|\Z)))"
    r"|(?P<quarter>a quarter(?! (?:earlier|ago|before|later|mile)))"
    r"|(?P<half>(?<=by a )half|(?<!first )(?<!second )(?<!the )(?<!a )(?<!one )(?<!-)half(?= ?[.,]|\Z| w| s)))\b"
)
_BEFORE_A_QUARTER = re.compile(
    r"(?i)\b(?:by|up|down|about|roughly|around|nearly|almost|than) \Z"
)  # Not `$5 a quarter`.
_OF_A_UNIT = re.compile(r"(?: of)? an?(?= (?:second|minute|hour|day|week|year|mile|kilo\w*|(?:percentage )?point)\b)")
_OUT_OF = re.compile(
    rf"(?i)(?:(?<=one) [a-z]+(?= in (?:{_SMALL})\b(?! [a-z]{{3,}}s\b)))?[ -](?:in|out of)(?: every)?[ -]"
)
_COUNTS_SOMETHING = re.compile(r"(?: - |[ -])([a-z]+)")
_ONE_PER = re.compile(r" [a-z]+ (?:per|for every|to every) ")
_PLURAL = re.compile(r" (?!(?:was|is|has|as|its|this|vs|versus)\b)[a-z]+s\b")
_SUFFIX = re.compile(r"(?:K| cents?| pence|p(?!\.p))\b")

_ABOUT = r"about|around|roughly|approximately|approx\.|some|close to|near|an estimated|circa|[~≈∼]"
_ABOVE = either(
    r"""over above (?:more|greater|higher)~than at~least top(?:ped|s|ping) exceed\w* surpass\w* crossed
    passed(?=~\Z)
    (?:upwards|in~excess|north)~of [>≥]"""
)
_BELOW = r"under|below|less than|fewer than|lower than|at most|shy of|short of|[<≤]"
HEDGE = re.compile(
    rf"(?i)(?<![a-z])(?P<just>(?:just|slightly|a little|a bit) )?(?:(?P<about>{_ABOUT})"
    rf"|(?P<nearly>nearly|almost|approach\w+)|(?P<above>{_ABOVE})|(?P<below>{_BELOW}))\s*[*_]*\Z"
)
_ALMOST = Decimal("0.999999")  # Nobody writes `over 50` for 60.


class Mention(NamedTuple):
    number: Number
    low: Decimal
    high: Decimal
    hedge: str = ""  # `about`, `nearly`, `above` or `below`.
    form: str = ""  # `year`, `fraction` or `multiple`, for what is no plain amount.


class Vocabulary:
    """What a source shows about how to read a text. This one knows only its names that end in a number."""

    def __init__(self, numbered: set[str]) -> None:
        self.numbered = numbered

    def is_period(self, number: Quantity) -> bool:
        """Whether a number such as 2050 is a year."""
        counts_something = _PLURAL.match(number.line, number.end)
        is_usual = 1900 <= number.value < 2060 and not counts_something
        return number.year_cue != "no" or is_usual or number.line.endswith(("the ", "its ", "'s "), 0, number.start)

    def is_counted(self, noun: str) -> bool:
        """Whether `one steal` is a count."""
        return noun not in ("of", "that", "who", "and")

    def has_column(self, name: str) -> bool:
        return False

    def is_label(self, number: Number, sentence: str) -> bool:
        """Whether the number is a part of a row's or a column's name."""
        before = sentence[max(number.start - _NEAR, 0) : number.start].split()[-1:]
        return " ".join([*before, number.text]) in self.numbered


def mentions_in(sentence: str, locale: str, vocabulary: Vocabulary) -> tuple[list[Mention], list[PeriodMention]]:
    """What the sentence asserts, and the periods that it names."""
    is_counted = vocabulary.is_counted
    numbers = {each.start: each for each in find_numbers(sentence, locale=locale)}
    skipped = [found.span() for found in _ASSERTS_NOTHING.finditer(sentence)]
    periods, years, is_skipped = [], set(), _inside(skipped)
    for each in find_periods(sentence):
        number = numbers.get(each.start)
        if each.is_bare_year and number and _EVENT.search(sentence, max(each.start - _NEAR, 0), each.start):
            years.add(each.start)
        elif not each.is_bare_year:
            periods.append(each)
        elif number and number.end == each.end and vocabulary.is_period(Quantity(**vars(number), line=sentence)):
            periods += [each] * (
                not is_skipped(each.start) or sentence[each.start - 1] == "-"
            )  # But `mid-2023` is one.
    is_in_period = _inside([(each.start, each.end) for each in periods])

    def asserts(number: Number) -> bool:
        digits = number.start + next((at for at, each in enumerate(number.text) if each.isalnum()), 0)
        if is_in_period(digits) or _MONTHS_ENDED.match(sentence, number.end):
            return False
        is_money = number.unit not in (None, "%")
        if not is_money and (is_skipped(digits) or vocabulary.is_label(number, sentence)):
            return False
        if number.text.lower() != "one":  # Alone, that is nearly always a pronoun.
            return True
        noun = None if _ONE_PER.match(sentence, number.end) else _COUNTS_SOMETHING.match(sentence, number.end)
        return bool(_OUT_OF.match(sentence, number.end) or (noun and is_counted(noun[1])))

    found = [(each, "year" if each.start in years else "") for each in numbers.values() if asserts(each)]
    is_in_number = _inside([(each.start, each.end) for each in numbers.values()])
    found += [each for each in _without_digits(sentence, is_counted) if not is_in_number(each[0].start)]
    merged = _with_ratios(sorted(found, key=lambda each: each[0].start), sentence)
    return [_mention(number, form, sentence, locale) for number, form in merged], periods


def _inside(spans: Sequence[tuple[int, int]]) -> Callable[[int], bool]:
    starts = [start for start, _ in spans]
    return lambda position: (index := bisect_right(starts, position)) > 0 and position < spans[index - 1][1]


def _without_digits(sentence: str, is_counted: Callable[[str], bool]) -> Iterator[tuple[Number, str]]:
    for found in _IN_WORDS.finditer(sentence):
        if found["multiple"]:
            yield Number(*found.span(), found[0], Decimal(_MULTIPLES[found[0][:5].lower()])), "multiple"
        elif found["quarter"]:
            if _BEFORE_A_QUARTER.search(sentence, max(found.start() - _NEAR, 0), found.start()):
                yield Number(*found.span(), found[0], Decimal("0.25")), ""
        elif found["half"]:
            yield Number(*found.span(), found[0], Decimal("0.5")), ""
        elif found["pair"] or is_counted(found["noun"]):
            yield Number(*found.span(), found[0], Decimal(2 if found["pair"] else 1)), ""


def _with_ratios(numbers: list[tuple[Number, str]], sentence: str) -> Iterator[tuple[Number, str]]:
    """`One in five` is one number."""
    done = 0
    for (number, form), following in zip_longest(numbers, [each for each, _ in numbers[1:]]):
        if following and _is_a_ratio(number, following, sentence):
            value, done = ARITHMETIC.divide(number.value, following.value), following.end
            yield Number(number.start, done, sentence[number.start : done], value), "fraction"
        elif number.start >= done and not (number.text.lower() == "one" and _OUT_OF.match(sentence, number.end)):
            is_fraction = 0 < number.value < 1 and not number.unit and not re.search(r"[.,^]|\d[eE]|point", number.text)
            yield number, form or ("fraction" if is_fraction else "")


def _is_a_ratio(part: Number, whole: Number, sentence: str) -> bool:
    """`7 out of 10` is more often a score."""
    joint = _OUT_OF.match(sentence, part.end)
    are_small = 0 < part.value < whole.value <= (100 if part.text.lower() == "one" else 10) and not (
        part.unit or whole.unit or part.value % 1
    )
    return (
        joint is not None
        and joint.end() == whole.start
        and are_small
        and ("out of" not in joint[0] or part.text.isalpha())
    )


def _with_suffix(number: Number, sentence: str) -> Number:
    """In a summary, `15.3K` is no temperature. `33 cents` is an amount of money."""
    found = None if number.unit else _SUFFIX.match(sentence, number.end)
    if found is None:
        return number
    value = ARITHMETIC.multiply(number.value, 1000 if found[0] == "K" else Decimal("0.01"))
    unit = None if found[0] == "K" else "$" if "cent" in found[0] else "£"
    return Number(number.start, found.end(), sentence[number.start : found.end()], value, unit)


def unit_start_of(number: Number, sentence: str) -> int:
    """That is after the `an` of `half an hour`."""
    found = _OF_A_UNIT.match(sentence, number.end) if number.value < 1 and number.text[0].isalpha() else None
    return found.end() if found else number.end


def _mention(number: Number, form: str, sentence: str, locale: str) -> Mention:
    if not is_comparable(number.value) or form == "year":
        return Mention(number, number.value, number.value, form=form)
    number = _with_suffix(number, sentence)
    found = HEDGE.search(sentence, max(number.start - _NEAR, 0), number.start)
    hedge = (found.lastgroup or "") if found else "above" if sentence.startswith("+", number.end) else ""
    with localcontext(ARITHMETIC):
        below, above = _tolerance(number, form, hedge, locale, is_just=bool(found and found["just"]))
        if not hedge and number.value % 10 == 0 and (points := POINTS.match(sentence, number.end)) and points["basis"]:
            below = above = Decimal(5)  # Such a change is of percentages with one decimal.
        below, above = (above, below) if number.value < 0 else (below, above)
        form = "" if unit_start_of(number, sentence) > number.end else form  # `Half an hour` is no share.
        return Mention(number, number.value - below, number.value + above, hedge, form)


def _tolerance(number: Number, form: str, hedge: str, locale: str, *, is_just: bool) -> tuple[Decimal, Decimal]:
    """How much smaller and how much larger the true value may be."""
    size = abs(number.value)
    if form == "multiple":  # `Doubled` is said of 2.1 times.
        step = coarse = size / 10
        reach = size / 2
    elif form == "fraction":  # And `two-thirds` of 65%.
        step = coarse = min(size / 5, Decimal("0.05"))
        reach = step * 2
    else:
        step, coarse = rounding_of(number, locale)
        # Nobody takes the zeros of `15,000` for digits, but those of `120` may be.
        step, reach = coarse if coarse >= 100 * step and size >= 10 * coarse else step, coarse
    reach = (min(reach, max(step, size / 10)) if is_just else reach) * _ALMOST
    near = max(step / 2, min(max(coarse / 2, size / 50), size / 10))
    short = max(step / 2, min(max(coarse, size / 25), size / 10))
    return {
        "": (step / 2, step / 2),
        "about": (near, near),
        "nearly": (short, step / (2 if step < coarse else 10)),
        "above": (Decimal(0), reach),
        "below": (reach, Decimal(0)),
    }[hedge]
