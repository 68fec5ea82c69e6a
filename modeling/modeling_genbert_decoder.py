"""GenBERT's decoder, which has no weights of its own: it runs BERT's layers causally."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

import torch
from torch import Tensor

from .places_encoder import place_rows
from .text_literals import EXACT
from .tokenization_numbers import TokenNumbers


def decode(
    bert: Any, input_ids: Tensor, memory: Tensor, memory_mask: Tensor, cache: Any = None, offsets: Tensor | int = 0
) -> Tensor:
    """The states of `input_ids`, which follow whatever `cache` already holds.

    Each step of the places decoder also gets the embedding of the place that it is to write, raised by `offsets`.
    """
    config = bert.config
    seen = 0 if cache is None else cache.get_seq_length()
    positions = torch.arange(seen + input_ids.shape[1], device=input_ids.device)
    later, padding = positions[seen:, None] < positions, memory_mask[:, None, None] == 0
    words = bert.get_input_embeddings()(input_ids)
    steps = positions[None, seen:]
    if config.number_decoder == "places":
        exponents = steps + offsets - config.answer_decimals
        words = words + bert.place_vectors(place_rows(exponents, config.integer_places, config.decimal_places))
        steps = torch.zeros_like(steps) if config.coupled_positions else steps
    states: Tensor = bert.embeddings(
        inputs_embeds=words, token_type_ids=torch.zeros_like(input_ids), position_ids=steps
    )
    for index, layer in enumerate(bert.encoder.layer):
        attention, project = layer.attention.self, layer.attention.output
        keys, values = _keys_and_values(attention, states)
        if cache is not None:
            keys, values = cache.self_attention_cache.update(keys, values, index)
        query = project(_attend(attention, states, keys, values, later), states)
        # As in the original, cross-attention reuses the same weights, and its residual is the layer's input.
        attended = project(_attend(attention, query, *_memory(attention, memory, cache, index), padding), states)
        states = layer.output(layer.intermediate(attended), attended)
    return states


def _heads(attention: Any, states: Tensor) -> Tensor:
    return states.view(*states.shape[:2], -1, attention.attention_head_size).transpose(1, 2)


def _keys_and_values(attention: Any, states: Tensor) -> tuple[Tensor, Tensor]:
    return _heads(attention, attention.key(states)), _heads(attention, attention.value(states))


def _memory(attention: Any, memory: Tensor, cache: Any, index: int) -> tuple[Tensor, Tensor]:
    if cache is None:
        return _keys_and_values(attention, memory)
    if not cache.is_updated.get(index):
        cache.cross_attention_cache.update(*_keys_and_values(attention, memory), index)
        cache.is_updated[index] = True
    stored = cache.cross_attention_cache.layers[index]
    return stored.keys, stored.values


def _attend(attention: Any, states: Tensor, keys: Tensor, values: Tensor, hidden: Tensor) -> Tensor:
    # Spelt out, because with so few queries the fused kernel gains nothing, and on a CPU it is far slower.
    scores = (_heads(attention, attention.query(states)) * attention.scaling) @ keys.transpose(-1, -2)
    weights: Tensor = attention.dropout(scores.masked_fill(hidden, torch.finfo(scores.dtype).min).softmax(-1))
    return (weights @ values).transpose(1, 2).flatten(2)


class PlaceOrder:
    def __init__(self, numbers: TokenNumbers, decimals: int) -> None:
        self._ids = {character: numbers.token_of(character) for character in "0123456789-"}
        self._characters = {index: character for character, index in self._ids.items()}
        self._decimals = decimals

    def write(self, value: Decimal) -> list[int]:
        """The digits, smallest first, and then any minus sign."""
        units = int(value.scaleb(self._decimals, EXACT).to_integral_value(ROUND_HALF_UP))
        text = "-" * (units < 0) + str(abs(units)).zfill(self._decimals + 1)
        return [self._ids[character] for character in reversed(text)]

    def read(self, tokens: Sequence[int]) -> Decimal:
        """The value that `write` gave these tokens, or NaN if they are not a number."""
        text = "".join(self._characters.get(token, "?") for token in reversed(tokens))
        return Decimal(f"{text}e-{self._decimals}" if text.removeprefix("-").isdigit() else "NaN")
