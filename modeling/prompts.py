"""How a question is put to a model: the same in training, in scoring and in the pipeline."""

from collections.abc import Sequence
from typing import Any

from .errors import NumeracyError

Messages = list[dict[str, str]]
Shot = tuple[str | None, str, str]  # A question, its context and its answer.


def question_prefix(question: str | None) -> str:
    """T5's own reading-comprehension prompt. The question comes first, so cutting the end spares it."""
    return "" if question is None else f"question: {question} context: "


def causal_prompt(tokenizer: Any, question: str | None, context: str, shots: Sequence[Shot] = ()) -> str | Messages:
    """Messages for a chat model, and else a text to continue. A pair has only a context, which is its source."""
    if not tokenizer.chat_template:
        return "".join(f"{_plain(*asked)} {answer}\n\n" for *asked, answer in shots) + _plain(question, context)
    messages = []
    for *asked, answer in shots:
        messages += [_from_user(*asked), {"role": "assistant", "content": answer}]
    return [*messages, _from_user(question, context)]


def _plain(question: str | None, context: str | None) -> str:
    lines = {"Context": context, "Question": question}
    return "".join(f"{name}: {text}\n" for name, text in lines.items() if text) + "Answer:"


def _from_user(question: str | None, context: str | None) -> dict[str, str]:
    asked = question and f"{question} Give only the answer."
    return {"role": "user", "content": "\n".join(filter(None, (context, asked)))}


def prompt_ids(tokenizer: Any, prompt: str | Messages) -> list[int]:
    if isinstance(prompt, str):
        return list(tokenizer(prompt, verbose=False)["input_ids"])
    text = tokenizer.apply_chat_template(prompt, add_generation_prompt=True, tokenize=False)
    return list(tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])


def answer_ids(tokenizer: Any, answer: str) -> list[int]:
    """What follows the prompt, without the token that ends it. Tokenised after a prompt, as the model will write it."""
    before, joint = ("\n", "") if tokenizer.chat_template else ("Answer:", " ")
    alone, joined = tokenizer([before, before + joint + answer], add_special_tokens=False, verbose=False)["input_ids"]
    return list(joined[len(alone) :])


def reply_text(tokenizer: Any, ids: Sequence[int]) -> tuple[str, bool]:
    """A causal model's answer, and whether it ended with its line, as it does without a chat template."""
    text = str(tokenizer.decode(ids, skip_special_tokens=True))
    # In the text, since some vocabularies end a line inside other tokens, such as `.\n`.
    answer, newline, _ = (text, "", "") if tokenizer.chat_template else text.partition("\n")
    return answer.strip(), bool(newline)


def check_input_length(config: Any, tokens: int, kept_free: int = 0) -> None:
    limit = config.max_input_tokens or getattr(config, "max_position_embeddings", tokens) - kept_free
    if tokens > limit:
        raise NumeracyError(f"The input has {tokens} tokens, and the model takes {limit}. Shorten the context.")
