"""Turns examples into token ids, the same way for training and for scoring."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from numeracy.files.checkpoints import Model, Tokenizer
from numeracy.files.examples import Example
from numeracy.modeling.errors import NumeracyError

MAX_INPUT_TOKENS = 512
MAX_TARGET_TOKENS = 64
_BATCH = 2000  # Offsets take far more memory than ids, so they are never held for all rows at once.
_INSIDE_NUMBER = re.compile(r"(?<=\d)[.,]?\d|(?<=\d[.,])\d")


class Encoded(NamedTuple):
    ids: list[int]
    truncated: bool


def _question_part(example: Example) -> str:
    # T5's own reading-comprehension prompt. The question comes first, so cutting the end spares it.
    return "" if example.question is None else f"question: {example.question} context: "


def input_text(example: Example) -> str:
    return (_question_part(example) + example.context).rstrip()


def check_length_limit(model: Model, setting: str, limit: int) -> None:
    positions = getattr(model.config, "max_position_embeddings", None)
    if positions is not None and limit > positions:
        raise NumeracyError(f"{setting} is {limit}, but the model has {positions} positions. Set it to at most that.")


def encode_inputs(tokenizer: Tokenizer, examples: Sequence[Example], limit: int) -> list[Encoded]:
    """An input over `limit` tokens loses the end of its context, and never any of its question."""
    encoded = _encode(tokenizer, [input_text(example) for example in examples], limit)
    for example, (_, kept) in zip(examples, encoded, strict=True):
        if kept is not None and kept < len(_question_part(example)):
            raise NumeracyError(
                f"The question of row {example.id} alone fills the {limit} input tokens. "
                "Raise max_input_tokens, or shorten it."
            )
    return [Encoded(ids, kept is not None) for ids, kept in encoded]


def encode_targets(tokenizer: Tokenizer, examples: Sequence[Example], limit: int) -> list[Encoded]:
    return [Encoded(ids, kept is not None) for ids, kept in _encode(tokenizer, [e.answer for e in examples], limit)]


def _encode(tokenizer: Tokenizer, texts: list[str], limit: int) -> list[tuple[list[int], int | None]]:
    """Each text's ids and, if it was cut, how many of its characters remain."""
    results: list[tuple[list[int], int | None]] = []
    for start in range(0, len(texts), _BATCH):
        batch = tokenizer(texts[start : start + _BATCH], verbose=False)
        for index, ids in enumerate(batch["input_ids"]):
            if len(ids) <= limit:
                results.append((ids, None))
                continue
            text, encoding = texts[start + index], batch.encodings[index]
            offsets = encoding.offsets
            end_of_text = len(ids) - encoding.special_tokens_mask[::-1].index(0)
            cut = max(limit - (len(ids) - end_of_text), 0)
            # Half a number is a different number, so it goes whole.
            while cut > 0 and _INSIDE_NUMBER.match(text, offsets[cut][0]):
                cut -= 1
            results.append((ids[:cut] + ids[end_of_text:], offsets[cut][0]))
    return results
