"""Digit-aware position embeddings (Du et al., 2024): one learned vector for each place value.

Places are derived from `input_ids` inside the model. An extra tokenizer field would have to be padded by
every collator and accepted by `generate`, and stock ones do neither.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import initialization

from .errors import NumeracyError
from .modeling_base import on_device

NOT_A_DIGIT = 0


def place_ids(
    input_ids: Tensor, place_tokens: Mapping[str, Sequence[int]], integer_places: int, decimal_places: int
) -> Tensor:
    """Each token's row in the place table: 0 for non-digits, then the places from smallest to largest.

    Places beyond either end share the outermost row. Separators are judged as `find_numbers` judges them.
    """

    def rows_of(ids: Tensor) -> Tensor:
        digits = role_counts(place_tokens, "digit", ids)
        roles = ("starts_word", "point", "thousands", "before_point", "leading_point")
        exponent = _exponents(digits, *(role_counts(place_tokens, role, ids) > 0 for role in roles))
        return torch.where(digits > 0, place_rows(exponent, integer_places, decimal_places), NOT_A_DIGIT)

    if not place_tokens.get("marker"):
        return rows_of(input_ids)
    # A format's markers stand between the digits, so they are moved out of the way and back.
    order = role_counts(place_tokens, "marker", input_ids).argsort(dim=-1, stable=True)
    rows = rows_of(input_ids.gather(-1, order))
    return rows.scatter(-1, order, rows)


def role_counts(place_tokens: Mapping[str, Sequence[int]], role: str, ids: Tensor) -> Tensor:
    """How often each token is listed under a role."""
    listed = on_device(place_tokens.get(role, []), ids.device, torch.long)
    unlisted = max(place_tokens.get(role, []), default=0) + 1
    table = listed.new_zeros(unlisted + 1).scatter_add(0, listed, torch.ones_like(listed))
    return table[ids.clamp(max=unlisted)]


def continues_number(input_ids: Tensor, place_tokens: Mapping[str, Sequence[int]]) -> Tensor:
    """Whether each token is a digit, separator or marker of a number that an earlier token began."""
    digit, starts_word, point, thousands, marker = (
        role_counts(place_tokens, role, input_ids) > 0
        for role in ("digit", "starts_word", "point", "thousands", "marker")
    )
    attached = digit & ~starts_word
    follows = previous(digit | marker)
    separator = (point | thousands) & follows & _next(attached | marker)
    return marker | separator | (attached & (follows | previous(separator)))


def place_rows(exponents: Tensor, integer_places: int, decimal_places: int) -> Tensor:
    """The place table's row for each power of ten."""
    return exponents.clamp(-decimal_places, integer_places - 1) + decimal_places + 1


def _exponents(
    digits: Tensor, starts_word: Tensor, point: Tensor, thousands: Tensor, before_point: Tensor, leading_point: Tensor
) -> Tensor:
    """The power of ten of each token's first digit. `digits` counts them, and the others flag tokens by role."""
    digit = digits > 0
    attached = digit & ~starts_word
    run = _Runs(digits, starts=digit & ~(attached & previous(digit)))

    between_digits = previous(digit) & _next(attached)
    inner_point = point & between_digits
    leading_point = (leading_point | (point & ~previous(~before_point))) & _next(attached)
    # In a chain such as `1.2.3`, no point is a decimal point.
    follows_inner_point, precedes_inner_point = run.any(previous(inner_point)), run.any(_next(inner_point))
    decimal_point = (inner_point & ~previous(follows_inner_point)) | leading_point
    is_decimal = run.any(previous(decimal_point)) & ~precedes_inner_point

    may_lead_group = (run.length <= 3) & ~is_decimal & ~follows_inner_point
    joins_groups = thousands & between_digits & previous(may_lead_group) & _next(run.length == 3)
    number = _Runs(digits, starts=run.starts & ~previous(joins_groups))
    return torch.where(is_decimal, -number.digits_before - 1, number.length - number.digits_before - 1)


class _Runs:
    """Groups of digit tokens, using only operations that export with dynamic shapes."""

    def __init__(self, digits: Tensor, starts: Tensor) -> None:
        self.starts = starts
        self._digit = digits > 0
        # A non-digit keeps the index of the group before it, and is masked out of every sum.
        self._index = (starts.long().cumsum(-1) - 1).clamp(min=0)
        self.length = self._sum(digits)
        in_whole_text = digits.cumsum(-1) - digits
        self.digits_before = in_whole_text - self._sum(in_whole_text * starts)

    def any(self, flags: Tensor) -> Tensor:
        return self._sum(flags.long()) > 0

    def _sum(self, values: Tensor) -> Tensor:
        totals = torch.zeros_like(values).scatter_add(-1, self._index, values * self._digit)
        return totals.gather(-1, self._index) * self._digit


def previous(flags: Tensor) -> Tensor:
    return nn.functional.pad(flags, (1, 0))[..., :-1]


def _next(flags: Tensor) -> Tensor:
    return nn.functional.pad(flags, (0, 1))[..., 1:]


class PlaceTable:
    """Mixin for a stack of layers, which gains a vector for each row of places."""

    config: Any
    get_input_embeddings: Any
    rows_for_each_integer_place = 1

    def __init__(self, config: Any, **options: Any) -> None:
        super().__init__(config, **options)  # type: ignore[call-arg]
        rows = 1 + config.decimal_places + self.rows_for_each_integer_place * config.integer_places
        self.digit_places = nn.Embedding(rows, config.hidden_size)

    def _init_weights(self, module: nn.Module) -> None:
        # Zero, so that a fresh retrofit computes exactly what the stock model does.
        if module is getattr(self, "digit_places", None):
            initialization.zeros_(self.digit_places.weight)
        else:
            super()._init_weights(module)  # type: ignore[misc]

    def place_vectors(self, rows: Tensor) -> Tensor:
        return place_vectors(self, rows, self.config.place_scale)


def place_vectors(stack: Any, rows: Tensor, scale: float) -> Tensor:
    if stack.training and torch.is_grad_enabled() and getattr(stack, "has_adapter", False):
        weights = list(stack.digit_places.parameters())
        if not any(weight.requires_grad or weight.any() for weight in weights):
            raise NumeracyError(
                "The adapter leaves the place embeddings frozen at zero, so they would learn nothing. "
                'Add modules_to_save=["digit_places"] to your LoraConfig.'
            )
    vectors: Tensor = scale * stack.digit_places(rows)
    return vectors


class DigitPlaceEncoder(PlaceTable):
    """Adds the vectors to the token embeddings. It has to be the encoder, because `generate` calls that directly."""

    def places_of(self, input_ids: Tensor) -> Tensor:
        config = self.config
        return place_ids(input_ids, config.place_tokens, config.integer_places, config.decimal_places)

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        places: Tensor | None = None,
        **kwargs: Any,
    ) -> Any:
        """Embeddings passed as `inputs_embeds` are used as they are, since they show no digits."""
        if input_ids is not None and inputs_embeds is None:
            places = self.places_of(input_ids) if places is None else places
            inputs_embeds = self.get_input_embeddings()(input_ids) + self.place_vectors(places)
            input_ids = None
        return super().forward(  # type: ignore[misc]
            input_ids=input_ids, attention_mask=attention_mask, inputs_embeds=inputs_embeds, **kwargs
        )
