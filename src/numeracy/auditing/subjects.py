"""What is audited, behind one interface: a checkpoint, a loaded model, or a function."""

import hashlib
import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from numeracy.auditing.problems import Problem
from numeracy.inference.calls import replies_of
from numeracy.io.downloads import shareable_name
from numeracy.io.spool import batched
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.expressions import rounded
from numeracy.modeling.prompts import Query
from numeracy.modeling.text_literals import separators_for

_REASONING_TOKENS = 256  # For a chat model, which may explain itself first.
_INPUT_TOKENS = 2048
_SAMPLED = 61
_BATCHES_BETWEEN_SAVES = 4


class Reply(NamedTuple):
    text: str
    is_cut: bool = False  # The input or the reply reached its limit of tokens.


Replies = dict[tuple[str, str], Reply]  # By question and context.


class Subject(NamedTuple):
    name: str
    identity: dict[str, Any]  # All that its replies depend on.
    answer: Callable[[Sequence[Problem]], Generator[Replies, None, None]]  # A few at a time, to be saved.


def function_subject(
    function: Callable[..., Any], name: str | None, batch_size: int | None, concurrency: int
) -> Subject:
    """With a `batch_size`, the function takes lists and returns one."""

    def answer(problems: Sequence[Problem]) -> Generator[Replies, None, None]:
        with closing(replies_of(function, [each[:2] for each in problems], batch_size, concurrency)) as parts:
            yield from ({problems[index][:2]: Reply(text) for index, text in part.items()} for part in parts)

    name = name or str(getattr(function, "__name__", type(function).__name__))
    return Subject(name, {"function": name}, answer)


def _fingerprint(model: Any, tokenizer: Any) -> str:
    """Of a sample of every weight, since a model may be large, and need not be on disk."""
    weights = (weight.flatten() for _, weight in sorted(model.state_dict().items()) if not weight.is_meta)
    sample = [weight[:: max(len(weight) // _SAMPLED, 1)].tolist() for weight in weights]
    return hashlib.sha256(repr([sample, tokenizer.chat_template]).encode()).hexdigest()[:16]


def model_subject(
    choice: Any,
    shots: Sequence[Problem],
    max_target_tokens: int | None,
    batch_size: int,
    locale: str,
    trusted: bool,
    exact_arithmetic: bool,
    device: str | None,
) -> Subject:
    from numeracy.inference.batching import answer_all  # A function needs no torch.
    from numeracy.inference.loading import load_answerer
    from numeracy.models.loading import best_device

    is_on_cpu = str(device or best_device()) == "cpu"
    trained = load_answerer(choice, trust_remote_code=trusted, full_precision=is_on_cpu, device=device, locale=locale)
    model, tokenizer = trained.model, trained.tokenizer
    location = model.name_or_path if isinstance(choice, tuple) else os.fspath(choice)
    name = shareable_name(location) if location else type(model).__name__
    if shots and not trained.takes_shots:
        raise NumeracyError(f"{name} takes one question and one passage, and no solved examples. Leave out shots.")

    positions = trained.positions or _INPUT_TOKENS
    reasons = exact_arithmetic or (tokenizer.chat_template and not getattr(model.config, "max_target_tokens", None))
    targets = max_target_tokens or (min(_REASONING_TOKENS, positions // 2) if reasons else trained.max_target_tokens)
    if (room := min(trained.input_room(positions, targets), _INPUT_TOKENS)) < 1:
        raise NumeracyError(f"max_target_tokens is {targets}, but {name} has {positions} positions in all. Lower it.")
    limits: dict[str, Any] = {"max_input_tokens": room, "max_target_tokens": targets, "beams": 1}
    answerer = type(trained)(model, tokenizer, locale=locale, exact_arithmetic=exact_arithmetic, **limits)
    solved = [
        (*shot[:2], format(rounded(shot.truth), "f").replace(".", separators_for(locale).decimal)) for shot in shots
    ]

    def answer(problems: Sequence[Problem]) -> Generator[Replies, None, None]:
        for part in batched(problems, _BATCHES_BETWEEN_SAVES * batch_size):
            queries = [Query(each.question, each.context, solved, repr(each.question[:40])) for each in part]
            answers = zip(part, answer_all(answerer, queries, batch_size), strict=True)
            yield {asked[:2]: Reply(each.reply, each.is_unfinished or each.is_shortened) for asked, each in answers}

    identity = {
        "model": name,
        "weights": _fingerprint(model, tokenizer),
        "solved_examples": hashlib.sha256(repr(shots).encode()).hexdigest()[:16] if shots else None,
        "max_target_tokens": targets,
    } | ({"exact_arithmetic": True} if exact_arithmetic else {})
    return Subject(name, identity, answer)
