"""Digit positions for a decoder, which must not know what comes later.

A digit's place value tells how many digits follow it. So a digit before the point gets its index from the left, and
the token after the last such digit gets their count, which is the number's size. Decimals get their true places.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from .modeling_base import NumeracyModel
from .places_encoder import NOT_A_DIGIT, PlaceTable, previous, role_counts

SEEN = "numeracy_input_ids"


def causal_place_ids(
    input_ids: Tensor, place_tokens: Mapping[str, Sequence[int]], integer_places: int, decimal_places: int
) -> Tensor:
    """Each token's row, from it and those before it: 0, then the decimals, the indices, and the counts."""
    digits = role_counts(place_tokens, "digit", input_ids)
    starts_word, point, thousands, before_point, leading_point = (
        role_counts(place_tokens, role, input_ids) > 0
        for role in ("starts_word", "point", "thousands", "before_point", "leading_point")
    )
    digit = digits > 0
    attached = digit & ~starts_word
    follows_digit = previous(digit)
    starts = digit & ~(attached & (follows_digit | previous(thousands & follows_digit)))
    opens_decimals = leading_point | (point & (follows_digit | ~previous(~before_point)))

    # The position at which each token's number began.
    began = (torch.arange(input_ids.shape[-1], device=input_ids.device) * starts).cummax(-1).values
    total = digits.cumsum(-1)
    so_far = total - (total - digits).gather(-1, began)
    is_decimal = (attached & previous(opens_decimals)).gather(-1, began)

    index = so_far - digits + 1
    own = torch.where(is_decimal, index.clamp(max=decimal_places), decimal_places + index.clamp(max=integer_places))
    size = decimal_places + integer_places + so_far.clamp(max=integer_places)
    return torch.where(digit, own, torch.where(follows_digit & ~is_decimal, size, NOT_A_DIGIT))


def _rows(config: Any, input_ids: Tensor) -> Tensor:
    return causal_place_ids(input_ids, config.place_tokens, config.integer_places, config.decimal_places)


class DigitPlaceDecoder(PlaceTable):
    """Adds the vectors to the token embeddings. It has to be the stack, because TRL calls that directly."""

    rows_for_each_integer_place = 2  # An index and a count.

    def forward(
        self,
        input_ids: Tensor | None = None,
        *,
        inputs_embeds: Tensor | None = None,
        place_ids: Tensor | None = None,
        **kwargs: Any,
    ) -> Any:
        """Embeddings passed as `inputs_embeds` are used as they are, since they show no digits."""
        seen = None
        if input_ids is not None and inputs_embeds is None:
            if place_ids is None:
                seen = with_history(input_ids, kwargs.get("cache", kwargs.get("past_key_values")))
                place_ids = _rows(self.config, seen)[..., -input_ids.shape[-1] :]
            vectors = self.place_vectors(place_ids)
            input_ids, inputs_embeds = None, self.get_input_embeddings()(input_ids) + vectors
        output = super().forward(input_ids=input_ids, inputs_embeds=inputs_embeds, **kwargs)  # type: ignore[misc]
        # A hand-written decoding loop passes only the newest token, so the cache has to remember the others.
        if seen is not None and (cache := getattr(output, "cache", None)) is not None:
            setattr(cache, SEEN, seen)
        return output


def with_history(input_ids: Tensor, cache: Any) -> Tensor:
    earlier = getattr(cache, SEEN, None)
    if earlier is None or len(earlier) != len(input_ids):
        return input_ids
    # A draft may have been taken back. A cache that is only a recurrent state has no length, and cannot be cut.
    has_length = any(hasattr(layer, "get_seq_length") for layer in cache.layers)
    return torch.cat([earlier[:, : int(cache.get_seq_length()) if has_length else None].to(input_ids), input_ids], -1)


class NumeracyCausalModel(NumeracyModel):
    """Mixin for a whole causal language model."""

    config: Any
    head_class = "AutoModelForCausalLM"
    accepts_loss_kwargs = True  # Unlike the encoder-decoders, these scale their loss themselves.

    def prepare_inputs_for_generation(
        self,
        input_ids: Tensor,
        next_sequence_length: int | None = None,
        inputs_embeds: Tensor | None = None,
        **kwargs: Any,
    ) -> Any:
        """With a cache, the model gets only the newest tokens. Here their predecessors are still known."""
        inputs = super().prepare_inputs_for_generation(  # type: ignore[misc]
            input_ids, next_sequence_length=next_sequence_length, inputs_embeds=inputs_embeds, **kwargs
        )
        newest = inputs.get("input_ids")
        if self.config.digit_places and newest is not None and newest.shape[-1] < input_ids.shape[-1]:
            inputs["place_ids"] = _rows(self.config, input_ids)[:, -newest.shape[-1] :].to(newest.device)
        return inputs
