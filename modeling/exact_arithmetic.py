"""`ExactArithmetic`: after arithmetic and an equals sign, a generating model can write only the true result."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor
from transformers import LogitsProcessor

from .errors import NumeracyError
from .text_equations import UNREADABLE, read_equation
from .text_literals import separators_for
from .text_locales import convert_numbers
from .text_results import FULL_DECIMALS, Continuation, continuations_of

_EQUATION_TOKENS, _RESULT_TOKENS = 400, 64  # The most that are read before and after the equals sign.
_MOST_DIGITS = 40

# What a model may put before its result.
_LEAD = re.compile(r" ?(?:(?:\*{1,3}|\\?[$€£¥₹]|\\(?:boxed|mathbf|textbf)\{|\\[()]|(?:about|approximately) |~) ?){0,3}")
# With these it begins something else: a further step, a blank to fill in, or another operator such as `==`.
_WAY_OUT = re.compile(r"[(\[\\?_=<>√]|about\Z|approximately\Z")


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
        if not (isinstance(decimals, int) and 0 <= decimals <= FULL_DECIMALS):
            raise NumeracyError(f"decimals is {decimals!r}. Set it to a whole number from 0 to {FULL_DECIMALS}.")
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

    def _continuations(self, ids: tuple[int, ...], is_cut: bool) -> list[Continuation]:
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
        return [each._replace(text=each.text.translate(local)) for each in continuations_of(equation, self._decimals)]

    def _is_in_code(self, ids: Tensor) -> bool:
        """Whether a fenced block is open."""
        vocabulary, text, last = self._vocabulary, "", -2
        ids = ids.cpu().clamp(max=vocabulary.size)
        for at in vocabulary.backticks[ids].nonzero().flatten().tolist():
            text, last = text + " " * (at > last + 1) + vocabulary.piece(int(ids[at])), at
        return len(re.findall("`{3,}", text)) % 2 == 1

    def _constrained(self, scores: Tensor, written: str, allowed: Sequence[Continuation], gap: str) -> Tensor | None:
        """None once the result has ended, or if something else stands in its place."""
        vocabulary, begun = self._vocabulary, _without_lead(written)
        possible = [each for each in allowed if each.text.startswith(begun)]
        # After a full stop or a comma, a digit would still change the number.
        is_whole = any(each.is_result and each.text in (begun, begun[:-1] * (begun[-1:] in ".,")) for each in allowed)
        if not (possible or is_whole) or Continuation(begun, False) in possible:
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


def _may_write(written: str, allowed: Sequence[Continuation]) -> bool:
    if _WAY_OUT.match(begun := _without_lead(written)):
        return True
    for text, is_result in allowed:
        if text.startswith(begun):
            return True
        if begun.startswith(text) and not (is_result and re.match(r"[.,]?\d", begun[len(text) :])):
            return True
    return False
