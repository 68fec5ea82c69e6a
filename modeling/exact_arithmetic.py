"""`ExactArithmetic`: after arithmetic and an equals sign, a generating model can write only the true result."""

import math
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch import Tensor
from transformers import LogitsProcessor

from .errors import NumeracyError
from .expressions import Expression, Literal, Node, decimals_of, evaluate, literals, rounded
from .text_equations import UNREADABLE, Equation, Operand, read_equation
from .text_literals import separators_for
from .text_locales import convert_numbers

_EQUATION_TOKENS, _RESULT_TOKENS = 400, 64  # The most that are read before and after the equals sign.
_FULL_DECIMALS, _MOST_DIGITS = 12, 40
_CENT = Fraction(1, 100)

# What a model may put before its result.
_LEAD = re.compile(r" ?(?:(?:\*{1,3}|\\?[$€£¥₹]|\\(?:boxed|mathbf|textbf)\{|\\[()]|(?:about|approximately) |~) ?){0,3}")
# With these it begins something else: a further step, a blank to fill in, or another operator such as `==`.
_WAY_OUT = re.compile(r"[(\[\\?_=<>√]|about\Z|approximately\Z")
_SIGNS: dict[str, Sequence[str]] = {
    "+": "+",
    "-": "-−",
    "*": ("*", "×", "\\times", "x", "\\cdot"),
    "/": ("/", "÷", "\\div"),
    "**": "^",
}
_OWN_STEP = f"+-−*×x·/÷^(\\{UNREADABLE}"  # A sign that takes several tokens begins with one that is no character.


class _Continuation(NamedTuple):
    text: str
    is_result: bool = True  # Otherwise it only begins a further step.


def _results(equation: Equation, decimals: int) -> list[_Continuation]:
    """All that may follow the equals sign, in English notation. The first is forced unless the model begins another."""
    value, operands = equation.value, equation.operands
    is_grouped = any("," in each.digits for each in operands)
    places = max(2, *(len(each.digits.partition(".")[2]) for each in operands))

    def spellings(number: Fraction, suffix: str = "") -> Iterator[str]:
        shown = _shown(number, decimals)
        last = max(places, own := decimals_of(shown)) if shown == number else (own := decimals_of(shown))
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
    has_unit = any(each.currency or each.unit for each in operands)
    if not has_unit and (is_share or (any(each.is_percentage for each in operands) and abs(value) < 1)):
        texts += as_percentage
    if value.denominator > 1 and all(each.digits.isdigit() for each in operands) and _divisions(expression):
        texts += _in_whole_numbers(equation)
    if any(each.currency for each in operands) and abs(value) >= _CENT:
        texts += spellings(Fraction(rounded(value, 2)))
    for each in reversed([each for each in operands if each.scale > 1 and 1000 * abs(value) >= each.scale]):
        word = each.unit.partition(" ")[0]
        texts = [*spellings(value / each.scale, f" {word}" if len(word) > 2 else word), *texts]
    is_scaled = any(each.scale > 1 for each in operands)
    steps = [] if is_scaled or _repeats_itself(equation) else _further_steps(equation)
    return [*map(_Continuation, dict.fromkeys(texts)), *(_Continuation(step, False) for step in steps)]


def _shown(value: Fraction, decimals: int) -> Decimal:
    if (whole := rounded(value, _FULL_DECIMALS)) == value:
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
        if (shown := rounded(evaluate(part), _FULL_DECIMALS)) != evaluate(part):  # Its rounding would be carried on.
            continue
        numbers = [format(shown, "f"), format(shown, ",f"), *[format(shown, ".2f")] * (decimals_of(shown) < 2)]
        units = ["", f" {first.unit}".rstrip()]
        yield from dict.fromkeys(number + unit + rest for number in numbers for unit in units for rest in rests)
    if isinstance(total := equation.expression, Node) and total.operation in ("+", "-"):
        below = [evaluate(each.arguments[1]) for each in _divisions(total)]
        if len(below) == 2 and all(each.denominator == 1 for each in below):
            common = math.lcm(*(each.numerator for each in below))
            yield f"{evaluate(total.arguments[0]) * common}/{common} "


def _rests(later: Sequence[Node], operands: Sequence[Operand], *, is_simpler: bool) -> Iterator[str]:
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
    decimal = rounded(value, _FULL_DECIMALS)
    return format(decimal, "f") if decimal == value >= 0 else f"({decimal if decimal == value else value})"


def _repeats_itself(equation: Equation) -> bool:
    """A model that was allowed a further step, and made nothing simpler, could go on so for ever."""
    *sides, gap = equation.before.split("=")
    earlier = read_equation(sides[-1]) if sides and not gap.strip() else None
    return earlier is not None and len(earlier.operands) <= len(equation.operands) and len(sides) > 1


class _Vocabulary:
    """What each token adds to a text."""

    def __init__(self, tokenizer: Any) -> None:
        # After another token, since a tokenizer may drop the space that a text begins with.
        anchor = tokenizer.encode("a", add_special_tokens=False)[-1:]
        pairs = [anchor, *([*anchor, token] for token in range(len(tokenizer)))]
        alone, *texts = tokenizer.batch_decode(pairs, clean_up_tokenization_spaces=False)
        self.size, self.pieces = len(texts), [text[len(alone) :] for text in texts]
        added = tokenizer.added_tokens_decoder
        self.special = {*tokenizer.all_special_ids, *(token for token, each in added.items() if each.special)}
        self.unknown = tokenizer.unk_token_id if tokenizer.unk_token_id != tokenizer.eos_token_id else None
        for token in self.special:
            self.pieces[token] = UNREADABLE if token == self.unknown else "\n"
        self.tokens = {piece: token for token, piece in enumerate(self.pieces)}  # Fallback bytes come first, and lose.
        self.equals = {token for token, piece in enumerate(self.pieces) if "=" in piece}
        self.backticks = torch.tensor(["`" in piece for piece in self.pieces] + [False])
        self._matching: dict[str, Tensor] = {}

    def piece(self, token: int) -> str:
        """A model may have more rows than its tokenizer has tokens."""
        return self.pieces[token] if 0 <= token < self.size else UNREADABLE

    def matching(self, pattern: str) -> Tensor:
        if pattern not in self._matching:
            matches = re.compile(pattern).match
            found = [token for token, piece in enumerate(self.pieces) if not piece or matches(piece)]
            self._matching[pattern] = torch.tensor(found, dtype=torch.long)
        return self._matching[pattern]


_VOCABULARIES: WeakKeyDictionary[Any, _Vocabulary] = WeakKeyDictionary()


class ExactArithmetic(LogitsProcessor):
    """Forces the true result wherever the text ends in plain arithmetic and `=`, and changes nothing elsewhere.

    Args:
        tokenizer: The model's.
        decimals: A result that does not end within 12 decimals is rounded half-up to this many, not counting the
            zeros that it begins with.
        locale: How the text writes numbers.
        encoder_input_ids: The prompts of an encoder-decoder, which `generate` does not show to a processor. With
            them, a prompt that ends in `=` gets its result too.
    """

    def __init__(
        self, tokenizer: Any, *, decimals: int = 4, locale: str = "en", encoder_input_ids: Tensor | None = None
    ) -> None:
        if not hasattr(tokenizer, "added_tokens_decoder"):
            raise NumeracyError(f"ExactArithmetic takes the model's tokenizer, and not a {type(tokenizer).__name__}.")
        if not (isinstance(decimals, int) and 0 <= decimals <= _FULL_DECIMALS):
            raise NumeracyError(f"decimals is {decimals!r}. Set it to a whole number from 0 to {_FULL_DECIMALS}.")
        if tokenizer not in _VOCABULARIES or _VOCABULARIES[tokenizer].size != len(tokenizer):
            _VOCABULARIES[tokenizer] = _Vocabulary(tokenizer)
        self._vocabulary, self._tokenizer = _VOCABULARIES[tokenizer], tokenizer
        self._decimals, self._locale, self._separators = decimals, locale, separators_for(locale)
        self._prompts = [] if encoder_input_ids is None else [*map(self._ordinary, encoder_input_ids.tolist())]
        self._allowed_after = lru_cache(maxsize=1024)(self._continuations)

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        """It keeps no state between steps, so beams may be reordered, and drafted tokens taken back."""
        changed = scores
        for row, recent in enumerate(input_ids[:, -_RESULT_TOKENS:].tolist()):
            prompt = self._prompts[row * len(self._prompts) // len(input_ids)] if self._prompts else []
            if self._vocabulary.equals.isdisjoint(recent + prompt[-2:]):
                continue
            ids = input_ids[row, -_EQUATION_TOKENS:].tolist()
            ids = [*prompt, *self._ordinary(ids[:2]), *ids[2:]][-_EQUATION_TOKENS:] if prompt else ids
            at = next((at for at in reversed(range(len(ids))) if ids[at] in self._vocabulary.equals), None)
            if at is None:
                continue
            written = "".join(map(self._vocabulary.piece, ids[at:])).rpartition("=")[2]
            if len(written) > _RESULT_TOKENS or "\n" in written:
                continue
            allowed = self._allowed_after(tuple(ids[: at + 1]), len(ids) == _EQUATION_TOKENS)
            is_spaced = (
                "".join(map(self._vocabulary.piece, ids[max(at - 1, 0) : at + 1])).rpartition("=")[0][-1:] == " "
            )
            own = self._constrained(scores[row], written, allowed, gap=" " * (is_spaced and not written))
            if own is not None and not self._is_in_code(input_ids[row]):
                changed = scores.clone() if changed is scores else changed
                changed[row] = own
        return changed

    def _ordinary(self, ids: Sequence[int]) -> list[int]:
        return [token for token in ids if token not in self._vocabulary.special or token == self._vocabulary.unknown]

    def _continuations(self, ids: tuple[int, ...], is_cut: bool) -> list[_Continuation]:
        vocabulary = self._vocabulary
        ends = [at for at, token in enumerate(ids[:-1]) if "\n" in vocabulary.piece(token)]
        # From the line above, or from where a turn or a padded row begins.
        start = max(
            ends[-2:][0] + 1 if len(ends) > 1 else 0, *(at + 1 for at in ends if ids[at] in vocabulary.special), 0
        )
        known = [token if token < vocabulary.size else vocabulary.unknown for token in ids[start:]]
        if None in known:
            return []
        opening = vocabulary.piece(ids[start - 1]) if start else UNREADABLE * is_cut
        # Decoded together, since a sign such as `÷` may take several tokens.
        line = self._tokenizer.decode(known, clean_up_tokenization_spaces=False)
        if vocabulary.unknown is not None:
            line = line.replace(self._tokenizer.unk_token, UNREADABLE)
        text = convert_numbers((opening + line).rpartition("=")[0], self._locale, "en")
        equation = read_equation(text)
        if equation is None or not (not equation.value or 10**-_MOST_DIGITS < abs(equation.value) < 10**_MOST_DIGITS):
            return []
        local = str.maketrans({".": self._separators.decimal, ",": self._separators.thousands[0]})
        return [each._replace(text=each.text.translate(local)) for each in _results(equation, self._decimals)]

    def _is_in_code(self, ids: Tensor) -> bool:
        """Whether a fenced block is open."""
        vocabulary, text, last = self._vocabulary, "", -2
        ids = ids.cpu().clamp(max=vocabulary.size)
        for at in vocabulary.backticks[ids].nonzero().flatten().tolist():
            text, last = text + " " * (at > last + 1) + vocabulary.piece(int(ids[at])), at
        return len(re.findall("`{3,}", text)) % 2 == 1

    def _constrained(self, scores: Tensor, written: str, allowed: Sequence[_Continuation], gap: str) -> Tensor | None:
        """None once the result has ended, or if something else stands in its place."""
        vocabulary, begun = self._vocabulary, _without_lead(written)
        possible = [each for each in allowed if each.text.startswith(begun)]
        # After a full stop or a comma, a digit would still change the number.
        is_whole = any(each.is_result and each.text in (begun, begun[:-1] * (begun[-1:] in ".,")) for each in allowed)
        if not (possible or is_whole) or _Continuation(begun, False) in possible:
            return None
        favourite = int(scores.argmax())
        is_welcome = bool(piece := vocabulary.piece(favourite)) and _may_write(written + piece, allowed)
        if is_whole:
            banned = vocabulary.matching(r"[.,]?\d" if begun[-1].isdigit() else r"\d")
            own = scores.float().index_fill(0, banned[banned < len(scores)].to(scores.device), -math.inf)
            own[favourite] = scores[favourite] if is_welcome else -math.inf
            kept = own
        else:
            rest = possible[0].text[len(begun) :]
            tokens = self._longest(gap + rest) or self._longest(rest)
            if not tokens or tokens[0] >= len(scores):
                return None
            tokens = list({*tokens, *[favourite] * is_welcome})
            # Finite, since a ban on repeats may have ruled the true digits out.
            kept = scores[tokens].float().clamp(min=float(scores[favourite]) - 1e4)
            own = torch.full_like(scores, -math.inf, dtype=torch.float32)
            own[tokens] = kept
        # As likely together as all were before, or beam search would avoid every equation.
        return own.add_(scores.float().logsumexp(0) - kept.logsumexp(0)).to(scores.dtype)

    def _longest(self, text: str) -> list[int]:
        """The token for the longest beginning of it, which is how tokenizers mostly split a number."""
        tokens = self._vocabulary.tokens
        return [tokens[text[:end]] for end in range(len(text), 0, -1) if text[:end] in tokens][:1]


def generate(model: Any, tokenizer: Any = None, decimals: int = 4, locale: str = "en", **options: Any) -> Any:
    """What the `custom_generate` repository runs in place of `model.generate`."""
    if tokenizer is None:
        raise NumeracyError("Exact arithmetic needs to read the text. Pass tokenizer=tokenizer to generate.")
    prompts = options.get("input_ids", options.get("inputs")) if model.config.is_encoder_decoder else None
    exact = ExactArithmetic(tokenizer, decimals=decimals, locale=locale, encoder_input_ids=prompts)
    processors = [*(options.pop("logits_processor", None) or []), exact]
    return model.generate(logits_processor=processors, tokenizer=tokenizer, **options)


def _without_lead(written: str) -> str:
    lead = _LEAD.match(written)
    return written[lead.end() :] if lead else written


def _may_write(written: str, allowed: Sequence[_Continuation]) -> bool:
    if _WAY_OUT.match(begun := _without_lead(written)):
        return True
    for text, is_result in allowed:
        if text.startswith(begun):
            return True
        if begun.startswith(text) and not (is_result and re.match(r"[.,]?\d", begun[len(text) :])):
            return True
    return False
