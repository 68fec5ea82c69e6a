"""Digit-aware position embeddings (Du et al., 2024): one learned vector for each place value.

Places are derived from `input_ids` inside the model. An extra tokenizer field would have to be padded by
every collator and accepted by `generate`, and stock ones do neither.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import initialization

from .locales import separators_for
from .number_literals import BEFORE_LEADING_POINT

NOT_A_DIGIT = 0


def find_place_tokens(tokenizer: Any, locale: str) -> dict[str, list[int]]:
    """The token ids that matter to place value, by role, for a character-level BPE or Unigram tokenizer."""
    separators = separators_for(locale)
    backend = tokenizer.backend_tokenizer
    # Decoded after a digit, because a decoder drops the space marker of the first token.
    zero = backend.token_to_id("0")
    decoded = backend.decode_batch([[zero, index] for index in range(len(tokenizer))], False)
    texts = {index: text[1:] for index, text in enumerate(decoded)}
    special = set(tokenizer.all_special_ids)

    def allows_leading_point(text: str) -> bool:
        return bool(text) and (text[-1].isspace() or text[-1] in BEFORE_LEADING_POINT)

    return {
        "digit": [index for index, text in texts.items() if len(text) == 1 and "0" <= text <= "9"],
        "point": [index for index, text in texts.items() if text == separators.decimal],
        "thousands": [index for index, text in texts.items() if text in set(separators.thousands)],
        # The point of `.5` is either a token of its own after one of these ...
        "before_point": [index for index, text in texts.items() if index in special or allows_leading_point(text)],
        # ... or merged with what precedes it, as in BART's ` .` and `(.`.
        "leading_point": [
            index
            for index, text in texts.items()
            if text.endswith(separators.decimal) and allows_leading_point(text[:-1])
        ],
    }


def place_ids(
    input_ids: Tensor, place_tokens: Mapping[str, Sequence[int]], integer_places: int, decimal_places: int
) -> Tensor:
    """Each token's row in the place table: 0 for non-digits, then the places from smallest to largest.

    Places beyond either end share the outermost row. Separators are judged as `find_numbers` judges them.
    """

    def has_role(role: str) -> Tensor:
        ids = torch.tensor(place_tokens[role], dtype=input_ids.dtype, device=input_ids.device)
        return (input_ids.unsqueeze(-1) == ids).any(-1)

    digit, point = has_role("digit"), has_role("point")
    run = _Runs(digit, starts=digit & ~_previous(digit))

    between_digits = _previous(digit) & _next(digit)
    inner_point = point & between_digits
    leading_point = has_role("leading_point") | (point & ~_previous(~has_role("before_point")))
    # In a chain such as `1.2.3`, no point is a decimal point.
    follows_inner_point, precedes_inner_point = run.any(_previous(inner_point)), run.any(_next(inner_point))
    decimal_point = (inner_point & ~_previous(follows_inner_point)) | leading_point
    is_decimal = run.any(_previous(decimal_point)) & ~precedes_inner_point

    may_lead_group = (run.length <= 3) & ~is_decimal & ~follows_inner_point
    joins_groups = has_role("thousands") & between_digits & _previous(may_lead_group) & _next(run.length == 3)
    number = _Runs(digit, starts=run.starts & ~_previous(joins_groups))

    exponent = torch.where(is_decimal, -number.ordinal, number.length - number.ordinal)
    row = exponent.clamp(-decimal_places, integer_places - 1) + decimal_places + 1
    return torch.where(digit, row, NOT_A_DIGIT)


class _Runs:
    """Groups of digit tokens, using only operations that export with dynamic shapes."""

    def __init__(self, digit: Tensor, starts: Tensor) -> None:
        self.starts = starts
        self._digit = digit
        # A non-digit keeps the index of the group before it, and is masked out of every sum.
        self._index = (starts.long().cumsum(-1) - 1).clamp(min=0)
        self.length = self._sum(digit.long())
        digits_so_far = digit.long().cumsum(-1)
        self.ordinal = digits_so_far - self._sum(digits_so_far * starts) + 1

    def any(self, flags: Tensor) -> Tensor:
        return self._sum(flags.long()) > 0

    def _sum(self, values: Tensor) -> Tensor:
        totals = torch.zeros_like(values).scatter_add(-1, self._index, values * self._digit)
        return totals.gather(-1, self._index) * self._digit


def _previous(flags: Tensor) -> Tensor:
    return nn.functional.pad(flags, (1, 0))[..., :-1]


def _next(flags: Tensor) -> Tensor:
    return nn.functional.pad(flags, (0, 1))[..., 1:]


class DigitPlaceEncoder:
    """Mixin for an encoder stack: adds the place vectors to its token embeddings.

    It has to be the encoder that does this, because `generate` calls the encoder directly.
    """

    config: Any
    embed_tokens: Any

    def __init__(self, config: Any) -> None:
        super().__init__(config)  # type: ignore[call-arg]
        rows = 1 + config.decimal_places + config.integer_places
        self.digit_places = nn.Embedding(rows, config.hidden_size)

    def _init_weights(self, module: nn.Module) -> None:
        # Zero, so that a fresh retrofit computes exactly what the stock model does.
        if module is getattr(self, "digit_places", None):
            initialization.zeros_(self.digit_places.weight)
        else:
            super()._init_weights(module)  # type: ignore[misc]

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        **kwargs: Any,
    ) -> Any:
        """Embeddings passed as `inputs_embeds` are used as they are, since they show no digits."""
        if input_ids is not None and inputs_embeds is None:
            config = self.config
            places = place_ids(input_ids, config.place_tokens, config.integer_places, config.decimal_places)
            inputs_embeds = self.embed_tokens(input_ids) + config.place_scale * self.digit_places(places)
            input_ids = None
        return super().forward(  # type: ignore[misc]
            input_ids=input_ids, attention_mask=attention_mask, inputs_embeds=inputs_embeds, **kwargs
        )
