"""Reads the arithmetic before an equals sign, as language models write it. Imports without torch.

Whatever may be something else, such as algebra, code, a date or a sum of different units, is not read.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from .errors import NumeracyError
from .expressions import Expression, Literal, Node, evaluate, parse
from .text_latex import unstyled, without_spacing
from .text_multipliers import MULTIPLIER_WORDS
from .text_number_words import MULTIPLIERS
from .text_quantities import MONTH, is_year
from .text_units import measure_named

UNREADABLE = "\ufffd"  # Stands for text that is not known.

_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\(?:times|cdot|ast)(?![a-z])|[·⋅∗✕]", "×"),
        (r"\\div(?![a-z])", "÷"),
        (r"[−–]", "-"),
        (r"(?<=[\d)}] )\*\*(?= )|(?<=[\d)}])\*\*(?=[\d(])", "^"),
        (r"\*\*|__", ""),
        (r"(?<=[\d)])²", "^2"),
        (r"(?<=[\d)])³", "^3"),
        (r"(?<=[a-z]{2}) ?\^\{?[23]\}?(?![\d.])|(?<=\d m) ?\^\{?[23]\}?(?![\d.])", "²"),  # Of a unit.
        (r"(?<=\d) ?per ?cent\b", "%"),
        (r"\\sqrt ?(?=\{)|\bsqrt(?=\()", "√"),
        (r"\bplus\b", "+"),
        (r"\bminus\b", "-"),
        (r"\bmultiplied by\b|(?<=[\d)%] )times(?= [$€£(]?\d)", "×"),
        (r"\bdivided by\b", "÷"),
        (r"(?<=[^\s+*/×÷=(-] )[xX](?= [$€£(]?\.?\d)|(?<=\d)(?<!\b0)[xX](?=\d)", "×"),
    )
]
_INNERMOST_FRACTION = re.compile(r"\\frac ?(?:\{([^{}]*)\}|(\d)) ?(?:\{([^{}]*)\}|(\d))")
_INNERMOST_GROUP = re.compile(r"(?<=[\^√])\{([^{}]*)\}")
_STYLED_TEXT = re.compile(r"\\(?:text\w*|math\w+|mbox) ?\{[^{}]*\}")

_CURRENCY = "[$€£¥₹]"
# A word that could change a value, or that begins another clause, is no unit.
_NO_UNIT = (
    rf"(?i:{MONTH}|(?:squared?|cubed|mod|modulo|factorial|choose|pi|times|than|more|less|fewer|and|or|but|so|then|if|is"
    r"|are|was|were|to|from|off|over|out|half|twice|by|with|am|pm|st|nd|rd|th|we|you|he|she|they|it|gives|gets?)\b)"
)
_WORD = rf"(?!{_NO_UNIT})[°µ]?[^\W\d_]+²?(?:'s)?"
_TOKEN = re.compile(
    rf"(?P<operand>(?P<currency>{_CURRENCY} ?)?(?<![\w.])(?P<digits>\d(?:[\d,.]*\d)?|\.\d+)(?P<percent> ?%)?"
    rf"(?P<unit> ?(?!of\b)(?:{_CURRENCY}|°|{_WORD})(?:(?: | ?/ ?){_WORD}){{0,4}}|/{_WORD})?"
    r"(?P<label> \((?=[^()]*[a-z]{3})[A-Za-z' /]+\))?(?= ?(?:[-+*/×÷^()\[\]]|\Z)| of [$€£¥₹(]?\d))"
    r"|(?P<operator>[-+*/×÷^]|(?<=[%)\d] )of(?= [$€£¥₹(]?\d))|(?P<opening>√?[(\[])|(?P<closing>[)\]])"
    r"|(?P<root>√)|(?P<other>[^\W\d_]+|\d(?:[\d,.]*\d)?|\S)"
)
_WELL_FORMED = re.compile(r"(?:0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?|\.\d+")
_PYTHON = {"×": "*", "÷": "/", "^": "**", "of": "*", "[": "(", "]": ")", "√(": "sqrt(", "√[": "?"}

# What may stand before the arithmetic without being a part of it.
_OPENS = re.compile(r"(?:\A|[^\W\d_][ ,]|[.,;!?:\"'”’] |(?<!\d)[:\"'“‘]|[=≈>•|→#(]|<<|\\[(\[])[ $]*\Z")
_IS_A_PART = re.compile(
    r"(?i)(?:\b(?:sqrt|root|sin|cos|tan|log|ln|exp|abs|negative|times|twice|double|triple|half|thirds?|quarters?|square"
    r"|cube|power|average|mean|than|from|over|version|v|python|step|part|question|problem|option|weeks?|days?"
    r"|scores?|range|grades?|ages?|pressure|(?<!['’])[b-z])"
    rf"(?: of| the)?|\b{MONTH}|[\d%)] (?:[a-z]+ ){{0,2}}(?:of|to|by|at|on|off)|\d [a-z]+ and|\d :)[ (]*\Z"
)
_OTHER_ARITHMETIC = re.compile(r"(?i)\b(?:binary|octal|hex(?:adecimal)?|base[- ]\d+|mod(?:ulo)?|xor)\b")
_CODE = re.compile(r"\w\(f?[\"']|\A\s*(?://|>>>|(?:assert|return|print|let|var|const|int)\b)|\w = .*# ")
_DATE = re.compile(
    r"\d{1,4}([-/])\d\d?\1\d{4}|\d{4}([-/])\d\d?\2\d\d?|(?:1[0-2]|\d)/(?:19|20)\d\d|24/7|\d{3}-\d{3}-\d{4}"
)
_RANGE = re.compile(r"([\d.]+)-([\d.]+)%?(?: [a-z]+)?")
_BARE_FRACTION = re.compile(r"(\d+)/(\d+)( [a-z ]+)?")
_NUMBERED = re.compile(r"\(\d\d?\)(?: ?[-+] ?\(\d\d?\))+")  # Equations that are added.
_SCALES = {word: MULTIPLIERS[word] for word in ("thousand", "million", "billion", "trillion")}
_SCALES_OF_MONEY = {"k": 10**3, "m": 10**6, "b": 10**9, "bn": 10**9}
# Their sum may be given in dollars.
_COINS = re.compile(r"cents?|penny|pennies|pence|nickels?|dimes?|quarters?")


class Term(NamedTuple):
    digits: str
    currency: str
    is_percentage: bool
    unit: str
    label: str

    @property
    def scale(self) -> int:
        word = self.unit.lower().partition(" ")[0]
        return (_SCALES | (_SCALES_OF_MONEY if self.currency else {})).get(word, 1)

    @property
    def value(self) -> Fraction:
        return Fraction(self.digits.replace(",", "")) * self.scale / (100 if self.is_percentage else 1)

    @property
    def words(self) -> list[str]:
        return re.findall(r"[^\s/()]+", f"{self.unit} {self.label}".lower())


class Equation(NamedTuple):
    expression: Expression  # The slot of each literal is its operand's index.
    operands: list[Term]
    value: Fraction
    is_percentage: bool  # As `20% + 5%` is. Its value is then 1/4.
    before: str  # The rest of its line.


def read_equation(text: str) -> Equation | None:
    """The arithmetic at the end of `text`, which is all that stands before an equals sign."""
    above, line = f"\n{text}".split("\n")[-2:]
    if line.count("`") % 2 or _CODE.search(line) or _OTHER_ARITHMETIC.search(f"{above} {line}"):
        return None
    plain = _plain(line)
    tokens = _last_run(list(_TOKEN.finditer(plain)))
    if not any(token.lastgroup in ("operator", "root") or token[0] == "√(" for token in tokens):
        return None
    before, written = plain[: tokens[0].start()], plain[tokens[0].start() :]
    found = [token for token in tokens if token["operand"]]
    operands = [_operand(token) for token in found]
    if (
        not _stands_alone(before, operands)
        or (re.search(r"\d and \Z", before) and re.match(r"\d/\d", written))
        or (re.search(r"(?i)\b(?:on|since|until) \Z", before) and _BARE_FRACTION.fullmatch(written))  # `On 3/14`
        or any(map(_is_a_variable, found))
        or (not before and _continues(above, line))
        or (before[-2:-1].isalpha() and re.fullmatch(r"\([^()]*\)", written))  # `Revenue (2024 - 2023)`
        or _is_no_calculation(written, is_spaced=line.endswith(" "))
        or not all(_WELL_FORMED.fullmatch(each.digits) for each in operands)
        or _has_mixed_measures(operands)
    ):
        return None
    names = {f"n{slot}": Literal(each.value, slot) for slot, each in enumerate(operands)}
    try:
        expression = parse(" ".join(_python(tokens)), names)
        if isinstance(expression, Literal) or (expression.operation == "negate" and len(operands) == 1):
            return None
        return Equation(expression, operands, evaluate(expression), _kind(expression, operands) == {"%"}, before)
    except (NumeracyError, ArithmeticError):
        return None


def _plain(line: str) -> str:
    """Without LaTeX and emphasis, and with one sign for each operation."""
    line = without_spacing(line.replace("\\$", "$")).rstrip("& \u00a0\u202f")  # `&` aligns the equals sign.
    line = _STYLED_TEXT.sub(lambda found: f" {unstyled(found[0])} ", line)
    line = " ".join(line.split())
    for pattern, replacement in _SPELLINGS:
        line = pattern.sub(replacement, line)
    changes = 1
    while changes:
        line, groups = _INNERMOST_GROUP.subn(r"(\1)", line)
        line, changes = _INNERMOST_FRACTION.subn(lambda found: _as_division(found, line), line)  # noqa: B023
        changes += groups
    # A closing dollar sign of LaTeX, and then a list's bullet.
    line = line.removesuffix("$").rstrip() if re.search(r"\$[\d(]", line) else line
    line = line.removesuffix("\\)").rstrip()
    return re.sub(r"\A[-*] ", "", " ".join(line.split()))


def _as_division(fraction: re.Match[str], line: str) -> str:
    is_of_a_mixed_number = line[: fraction.start()].rstrip()[-1:].isdigit()
    above, below = (fraction[1] or fraction[2] or "").strip(), (fraction[3] or fraction[4] or "").strip()
    return UNREADABLE if is_of_a_mixed_number else f"(({above})/({below}))"


def _last_run(tokens: list[re.Match[str]]) -> list[re.Match[str]]:
    """Those after the last word, and after any bracket that is still open."""
    start, depth = len(tokens), 0
    while start and tokens[start - 1].lastgroup != "other":
        depth += {"closing": 1, "opening": -1}.get(tokens[start - 1].lastgroup or "", 0)
        if depth < 0:
            break
        start -= 1
    run = tokens[start:]
    # The number of an item, as in `2) 5 + 3`.
    return run[2:] if start == 0 and depth == 1 and run[1:2] and run[1][0] == ")" else run


def _operand(token: re.Match[str]) -> Term:
    currency, unit, label = ((token[name] or "").strip() for name in ("currency", "unit", "label"))
    if re.fullmatch(_CURRENCY, unit):
        currency, unit = unit, ""
    return Term(token["digits"], currency, bool(token["percent"]), unit, label)


def _is_a_variable(token: re.Match[str]) -> bool:
    """`6W`, `$0.25G` and `4 W^2` are algebra more often than watts or grams."""
    unit = token["unit"] or ""
    if not re.fullmatch(" ?[A-Za-z]", unit) or _operand(token).scale > 1:
        return False
    return (unit.isupper() and len(unit) == 1) or token.string[token.end() :].lstrip().startswith("^")


def _stands_alone(before: str, operands: Sequence[Term]) -> bool:
    """`x + 2 + 3`, `half of 6 + 2` and `1 hour 30 minutes + 5 minutes` end in arithmetic, but are something else."""
    if re.fullmatch(r"\d\d?\) ", before):
        return True
    if (larger := re.search(r"\d ?([a-z]+),? \Z", before)) and measure_named(larger[1]) and operands[0].unit:
        return False
    if before.rstrip().endswith("(") and not re.search(r"(?:\A|[\s\\$])\( ?\Z", before):  # A function's argument.
        return False
    return bool(_OPENS.search(before)) and not _IS_A_PART.search(before)


def _continues(above: str, line: str) -> bool:
    """Whether a calculation goes on from the line above. A dash there may be a minus, and not a bullet."""
    is_unfinished = above.rstrip()[-1:].isdigit() and "=" not in above and not above.lstrip().startswith("-")
    return bool(re.search(r"[\d)] ?[-+*/×÷] *\Z", above)) or (is_unfinished and line.lstrip()[:1] in "-*")


def _is_no_calculation(written: str, *, is_spaced: bool) -> bool:
    if written.startswith(("+", "- ")):  # Its first term is a word.
        return True
    if (ends := _RANGE.fullmatch(written)) and all(map(_WELL_FORMED.fullmatch, ends.groups())):
        is_season = is_year(ends[1]) and (len(ends[2]) == 2 or (is_year(ends[2]) and ends[1] < ends[2]))
        # A sum with no spaces has none before its equals sign either.
        return is_spaced and (is_season or Fraction(ends[1]) < Fraction(ends[2]))
    # `3/5 = 24 students` and `1/2 cup = 8 spoons` are no divisions.
    if (parts := _BARE_FRACTION.fullmatch(written)) and (
        parts[3] or (is_spaced and int(parts[1]) < int(parts[2]) <= 12)
    ):
        return True
    return bool(
        _DATE.fullmatch(written) or _NUMBERED.fullmatch(written) or re.fullmatch(r"\d+([mh]) ?[-+] ?\d+\1", written)
    )


def _python(tokens: Sequence[re.Match[str]]) -> Iterator[str]:
    """With a name for each operand. What has no certain meaning gets a `?`, which does not parse."""
    kinds = [token.lastgroup for token in tokens]
    texts = [_PYTHON.get(token[0], token[0]) for token in tokens]
    for slot, at in enumerate(at for at, kind in enumerate(kinds) if kind == "operand"):
        texts[at] = f"sqrt(n{slot})" if at and kinds[at - 1] == "root" else f"n{slot}"
    fractions = [at for at in range(1, len(tokens) - 1) if _is_tight_fraction(*tokens[at - 1 : at + 2])]
    for at in fractions:  # `6 ÷ 1/2` is 12, but `8/2/2` is 2.
        is_set_off = at > 1 and (tokens[at - 2][0] == "÷" or tokens[at - 2].end() < tokens[at - 1].start())
        if is_set_off and "**" not in (texts[at - 2], *texts[at + 2 : at + 3]):
            texts[at - 1], texts[at + 1] = f"({texts[at - 1]}", f"{texts[at + 1]})"
    for at, token in enumerate(tokens):
        if at and kinds[at] == "opening" and kinds[at - 1] in ("operand", "closing"):
            is_product = tokens[at - 1].end() == token.start() and not tokens[at - 1]["unit"]
            # People disagree about `6 ÷ 2(1 + 2)`.
            yield "*" if is_product and (at < 2 or texts[at - 2] not in ("/", "**")) else "?"
        if token[0] == "of" and not (tokens[at - 1]["percent"] or at - 2 in fractions or kinds[at - 1] == "closing"):
            yield "?"
        yield "" if kinds[at] == "root" else texts[at]


def _is_tight_fraction(above: re.Match[str], bar: re.Match[str], below: re.Match[str]) -> bool:
    is_tight = bar[0] == "/" and above.end() == bar.start() and bar.end() == below.start()
    return is_tight and above[0].isdigit() and (below["digits"] or "").isdigit()


def _has_mixed_measures(operands: Sequence[Term]) -> bool:
    """As `3 m × 50 cm` has. `2 hours × 60 minutes/hour` converts by itself."""
    sizes: dict[str, set[object]] = defaultdict(set)
    converted = []
    for operand in operands:
        words = [part for word in operand.words for part in {"mph": ("mile", "hour")}.get(word, (word,))]
        measures = [
            measure for word in words[operand.scale > 1 :] if (measure := measure_named(word.removesuffix("²")))
        ]
        for measure in measures:
            sizes[measure.quantity].add((measure.dimension, measure.size))
        if len(measures) == 2 and measures[0].quantity == measures[1].quantity:
            converted.append({(each.dimension, each.size) for each in measures})
    firsts = [each.words[0] for each in operands if each.unit and each.scale == 1]
    # A letter that is no unit is a variable, and the result of `2 dozen × 3` may be in dozens or not.
    is_doubtful = any(
        (len(word) > 2 and word in MULTIPLIER_WORDS)
        or (len(word) == 1 and word not in "a°" and not measure_named(word))
        for word in firsts
    )
    return (
        is_doubtful
        or any(len(each) > 1 and each not in converted for each in sizes.values())
        or len({each.currency for each in operands} - {""}) > 1
        or any(map(_COINS.fullmatch, firsts))
    )


def _kind(expression: Expression, operands: Sequence[Term]) -> set[str] | None:
    """The names of what it counts, `%`, or None for a bare number. Raises if it adds unlike things."""
    if isinstance(expression, Literal):
        operand = operands[expression.slot or 0]
        names = {_singular(word) for word in re.findall(r"[^\s/]+", operand.unit.lower())} - {
            "of",
            "per",
            "a",
            "the",
            *_SCALES,
        }
        return {"%"} if operand.is_percentage else (names | ({"money"} if operand.currency else set())) or None
    kinds = [_kind(each, operands) for each in expression.arguments]
    percentages = [kind == {"%"} for kind in kinds]
    if expression.operation in ("+", "-"):
        is_one = [isinstance(each, Literal) and each.value == 1 for each in expression.arguments]
        if any(percentages) and not all(percentages):  # `1 + 15%` is a factor. `80 + 15%` is 92 on a till.
            if not any(is_one):
                raise ArithmeticError
            return None
        terms = [operands[each.slot or 0] for each in expression.arguments if isinstance(each, Literal)]
        if any(each.scale > 1 for each in terms) and any(each.value < 1000 for each in terms):  # `2 + 3 million`
            raise ArithmeticError
        known = [kind for kind in kinds if kind]
        is_variable = _has_bare_term(expression, kinds) and any(len(each.unit) == 1 for each in terms)
        if is_variable or (len(known) == 2 and not known[0] & known[1]):
            raise ArithmeticError
        return set.intersection(*known) if known else None
    if expression.operation == "*":
        return (
            {"%"} if percentages[1] and evaluate(expression.arguments[1]) == 1 and not kinds[0] else None
        )  # `× 100%`.
    if expression.operation == "/":
        return {"%"} if percentages == [True, False] else None
    return kinds[0] if expression.operation == "negate" else None


def _has_bare_term(total: Node, kinds: Sequence[set[str] | None]) -> bool:
    return any(isinstance(term, Literal) and not kind for term, kind in zip(total.arguments, kinds, strict=True))


def _singular(word: str) -> str:
    measure = measure_named(word)
    if measure:
        return f"{measure.dimension} {measure.size}"
    return (
        "money" if word in ("dollar", "dollars", "euro", "euros") else re.sub(r"(?<=\w\w)(?:ies|e?s|y|e)\Z", "", word)
    )
