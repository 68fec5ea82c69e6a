"""The true ways to go on after an equals sign: each spelling of the result, and each further step."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from .expressions import Expression, Literal, Node, decimals_of, evaluate, literals, rounded
from .text_equations import UNREADABLE, Equation, Term, read_equation

FULL_DECIMALS = 12
_CENT = Fraction(1, 100)
_SIGNS: dict[str, Sequence[str]] = {
    "+": "+",
    "-": "-−",
    "*": ("*", "×", "\\times", "x", "\\cdot"),
    "/": ("/", "÷", "\\div"),
    "**": "^",
}
_OWN_STEP = f"+-−*×x·/÷^(\\{UNREADABLE}"  # A sign that takes several tokens begins with one that is no character.


class Continuation(NamedTuple):
    text: str
    is_result: bool = True  # Otherwise it only begins a further step.


def continuations_of(equation: Equation, decimals: int) -> list[Continuation]:
    """All that may follow the equals sign, in English notation. The first is forced unless the model begins another."""
    value, operands = equation.value, equation.operands
    is_grouped = any("," in each.digits for each in operands)
    places = max(2, *(len(each.digits.partition(".")[2]) for each in operands))

    def spellings(number: Fraction, suffix: str = "") -> Iterator[str]:
        shown = _shown(number, decimals)
        own = decimals_of(shown)
        last = max(places, own) if shown == number else own
        for grouping in (",", "") if is_grouped else ("", ","):
            for count in range(own, last + 1):
                text = format(shown, f"{grouping}.{count}f") + suffix
                yield from (text, text.replace(",", "{,}"), text.replace("-", "−"))
                if shown < 0:
                    yield from (f"-{sign}{text[1:]}" for sign in ("$", "\\$", "€", "£"))

    as_percentage = [text for sign in ("%", "\\%", " %", " \\%", " percent") for text in spellings(100 * value, sign)]
    texts = as_percentage * equation.is_percentage + list(spellings(value))
    expression = equation.expression
    is_share = isinstance(expression, Node) and expression.operation == "/" and abs(value) < 1
    is_share &= len({each.currency for each in operands}) == 1  # `$3 / 4` is money.
    has_unit = any(each.currency or each.unit for each in operands)
    if is_share or (not has_unit and any(each.is_percentage for each in operands) and abs(value) < 1):
        texts += as_percentage
    if value.denominator > 1 and all(each.digits.isdigit() for each in operands) and _divisions(expression):
        texts += _in_whole_numbers(equation)
    if any(each.currency for each in operands) and abs(value) >= _CENT:
        texts += spellings(Fraction(rounded(value, 2)))
        texts += spellings(100 * value, " cents") if 0 < value < 1 else []
    for each in reversed([each for each in operands if each.scale > 1 and 1000 * abs(value) >= each.scale]):
        word = each.unit.partition(" ")[0]
        texts = [*spellings(value / each.scale, f" {word}" if len(word) > 2 else word), *texts]
    is_scaled = any(each.scale > 1 for each in operands)
    steps = [] if is_scaled or _repeats_itself(equation) else _further_steps(equation)
    return [*map(Continuation, dict.fromkeys(texts)), *(Continuation(step, False) for step in steps)]


def _shown(value: Fraction, decimals: int) -> Decimal:
    if (whole := rounded(value, FULL_DECIMALS)) == value:
        return whole
    leading_zeros = max(0, -math.floor(math.log10(abs(value))) - 1)
    return rounded(value, decimals + leading_zeros)


def _divisions(expression: Expression) -> list[Node]:
    if isinstance(expression, Literal):
        return []
    inner = [each for argument in expression.arguments for each in _divisions(argument)]
    return [expression, *inner] if expression.operation == "/" else inner


def _in_whole_numbers(equation: Equation) -> Iterator[str]:
    expression, value = equation.expression, equation.value
    if value > 1:
        whole, part = divmod(value, 1)
        yield from (f"{whole} {part}", f"{whole}\\frac{{{part.numerator}}}{{{part.denominator}}}")
    if len(equation.operands) > 2:
        yield str(value)
    elif isinstance(expression, Node) and expression.operation == "/" and value > 0:
        above, below = map(evaluate, expression.arguments)
        if above != value.numerator:
            yield str(value)
        for words in ("remainder ", "R", "R ", "r ", "with a remainder of ") * (value > 1):
            yield f"{above // below} {words}{above % below}"


def _further_steps(equation: Equation) -> Iterator[str]:
    """How a simpler expression may begin: with the value of a part on the left, and then what follows that part."""
    part, later = equation.expression, list[Node]()
    while isinstance(part, Node) and part.operation in _SIGNS:
        if later and part.operation in "+-" and later[0].operation not in "+-":  # Its parts stay in brackets.
            break
        later, part = [part, *later], part.arguments[0]
        first = equation.operands[next(literals(part)).slot or 0]
        if isinstance(part, Literal) and first.is_percentage:
            yield f"{first.digits}/100"
        rests = list(_rests(later, equation.operands, is_simpler=isinstance(part, Node) or first.is_percentage))
        if (shown := rounded(evaluate(part), FULL_DECIMALS)) != evaluate(part):  # Its rounding would be carried on.
            continue
        numbers = [format(shown, "f"), format(shown, ",f"), *[format(shown, ".2f")] * (decimals_of(shown) < 2)]
        units = ["", f" {first.unit}".rstrip()]
        yield from dict.fromkeys(number + unit + rest for number in numbers for unit in units for rest in rests)
    if isinstance(total := equation.expression, Node) and total.operation in ("+", "-"):
        below = [evaluate(each.arguments[1]) for each in _divisions(total)]
        if len(below) == 2 and all(each.denominator == 1 for each in below):
            common = math.lcm(*(each.numerator for each in below))
            yield f"{evaluate(total.arguments[0]) * common}/{common} "


def _rests(later: Sequence[Node], operands: Sequence[Term], *, is_simpler: bool) -> Iterator[str]:
    """The rest of the step, with each further part worked out. With another sign, the model may make its own."""
    rights = [each.arguments[1] for each in later]
    plain = [operands[each.slot or 0] for each in rights if isinstance(each, Literal)]
    is_known = len(plain) == len(rights) and not any(each.is_percentage for each in plain)
    if is_known and not is_simpler:
        return
    bare = [each.digits for each in plain] if is_known else [_as_operand(evaluate(each)) for each in rights]
    with_units = [f"{each.currency}{each.digits} {each.unit}".rstrip() for each in plain] if is_known else bare
    for style, gap, texts in product(range(len(_SIGNS["*"])), (" ", ""), (bare, with_units)):
        signs = [_SIGNS[each.operation][style % len(_SIGNS[each.operation])] for each in later]
        yield "".join(f"{gap}{sign}{gap}{text}" for sign, text in zip(signs, texts, strict=True))
    if not is_known:
        others = [sign for sign in _OWN_STEP if sign not in _SIGNS[later[0].operation]]
        yield from (gap + sign for sign in others for gap in (" ", ""))


def _as_operand(value: Fraction) -> str:
    decimal = rounded(value, FULL_DECIMALS)
    return format(decimal, "f") if decimal == value >= 0 else f"({decimal if decimal == value else value})"


def _repeats_itself(equation: Equation) -> bool:
    """A model that was allowed a further step, and made nothing simpler, could go on so for ever."""
    *sides, gap = equation.before.split("=")
    earlier = read_equation(sides[-1]) if sides and not gap.strip() else None
    return earlier is not None and len(earlier.operands) <= len(equation.operands) and len(sides) > 1
