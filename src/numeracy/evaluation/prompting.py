"""Turns examples into prompts that fit, for a causal model or for one that is shown solved examples first."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from numeracy.dataset_scripts.relevance import shortenings
from numeracy.files.checkpoints import Model, Tokenizer
from numeracy.files.examples import Example
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.linear_tables import parse_table
from numeracy.modeling.prompts import Messages, causal_prompt, prompt_ids


class Prompt(NamedTuple):
    ids: list[int]
    truncated: bool
    content: str | Messages


def is_causal(model: Model) -> bool:
    # Of ours, NumNet and the calculator have no decoder, but are no encoder-decoders either.
    return not model.config.is_encoder_decoder and not hasattr(model.config, "number_decoder")


def fitted_prompt(tokenizer: Tokenizer, example: Example, limit: int, shots: Sequence[Example] = ()) -> Prompt:
    """Over `limit` tokens, it loses some of its context, as an encoder's input does."""
    solved = [(shot.question, shot.context, shot.answer) for shot in shots]

    def prompt(context: str) -> Prompt:
        content = causal_prompt(tokenizer, example.question, context, solved)
        return Prompt(prompt_ids(tokenizer, content), context != example.context, content)

    if len((whole := prompt(example.context)).ids) <= limit:
        return whole
    context = example.context
    if parse_table(context) or tokenizer.init_kwargs.get("shorten_by") == "relevance":
        most, version = shortenings(context, example.question or "")
        context = version(bisect_left(range(most), True, key=lambda count: len(prompt(version(count)).ids) <= limit))
    words = context.split(" ")
    kept = bisect_left(range(len(words) + 1), True, key=lambda count: len(prompt(" ".join(words[:count])).ids) > limit)
    if kept == 0:
        what = "question, with the solved examples," if shots else "question"
        raise NumeracyError(
            f"The {what} of row {example.id} alone fills the {limit} input tokens. "
            "Raise max_input_tokens, or shorten it."
        )
    return prompt(" ".join(words[: kept - 1]))
