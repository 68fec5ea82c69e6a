"""What is audited, behind one interface: a checkpoint, a loaded model, or a function."""

import hashlib
import os
from collections.abc import Callable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

from numeracy.files.examples import Example
from numeracy.files.hub_access import shareable_name
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.expressions import rounded
from numeracy.modeling.locales import separators_for
from numeracy.tasks.audit.problems import Problem

_REASONING_TOKENS = 256  # For a chat model, which may explain itself first.
_INPUT_TOKENS = 2048
_SAMPLED = 61


class Reply(NamedTuple):
    text: str
    is_cut: bool = False  # The input or the reply reached its limit of tokens.


class Subject(NamedTuple):
    name: str
    identity: dict[str, Any]  # All that its replies depend on.
    answer: Callable[[Sequence[Problem]], list[Reply]]
    at_once: int  # How many questions it gets between saves.


def function_subject(function: Callable[[str, str], Any]) -> Subject:
    def answer(problems: Sequence[Problem]) -> list[Reply]:
        return [Reply(_as_text(function(problem.question, problem.context))) for problem in problems]

    name = getattr(function, "__name__", type(function).__name__)
    return Subject(name, {"function": name}, answer, 1)


def _as_text(reply: Any) -> str:
    reply = reply.text if type(reply).__name__ == "Answer" else reply  # From `ask`, whose class needs torch.
    if not isinstance(reply, str | Real | Decimal | None):
        raise NumeracyError(f"The function returned a {type(reply).__name__}. Make it return the reply's text.")
    # Half a surrogate pair could not be saved.
    return ("" if reply is None else str(reply)).encode(errors="replace").decode()


def _fingerprint(model: Any, tokenizer: Any) -> str:
    """Of a sample of every weight, since a model may be large, and need not be on disk."""
    weights = (weight.flatten() for _, weight in sorted(model.state_dict().items()) if not weight.is_meta)
    sample = [weight[:: max(len(weight) // _SAMPLED, 1)].tolist() for weight in weights]
    return hashlib.sha256(repr([sample, tokenizer.chat_template]).encode()).hexdigest()[:16]


def model_subject(
    choice: Any, shots: Sequence[Problem], max_target_tokens: int | None, batch_size: int, locale: str, trusted: bool
) -> Subject:
    # A function needs no torch.
    from numeracy.evaluation.encoding import token_limit
    from numeracy.evaluation.predict import best_device, predict, trained_decoding
    from numeracy.evaluation.prompting import is_causal
    from numeracy.files.checkpoints import check_model_choice, load_checkpoint
    from numeracy.modeling.configuration_numeracy import calculates

    check_model_choice(choice)
    if isinstance(choice, tuple):
        model, tokenizer = choice
        name = shareable_name(model.name_or_path) if model.name_or_path else type(model).__name__
    else:
        model, tokenizer = load_checkpoint(choice, trust_remote_code=trusted, full_precision=best_device() == "cpu")
        model.to(best_device())
        name = shareable_name(os.fspath(choice))
    if shots and (getattr(tokenizer, "is_for_reader", False) or calculates(model.config)):
        raise NumeracyError(f"{name} takes one question and one passage, and no solved examples. Leave out shots.")
    own, mark = getattr(model.config, "locale", locale), separators_for(locale).decimal
    if separators_for(own).decimal != mark and not calculates(model.config):
        raise NumeracyError(f"{name} reads numbers in the locale {own!r}. Audit it on data in that locale.")

    decoding = trained_decoding(model)._replace(beams=1, batch_size=batch_size, locale=locale)
    positions = token_limit(model) or _INPUT_TOKENS
    reasons = tokenizer.chat_template and not getattr(model.config, "max_target_tokens", None)
    targets = max_target_tokens or (min(_REASONING_TOKENS, positions // 2) if reasons else decoding.max_target_tokens)
    room = min(positions - targets * is_causal(model), _INPUT_TOKENS)
    decoding = decoding._replace(
        max_input_tokens=room,
        max_target_tokens=targets,
        shots=[Example("", *shot[:2], format(rounded(shot.truth), "f").replace(".", mark)) for shot in shots],
    )
    if room < 1:
        raise NumeracyError(f"max_target_tokens is {targets}, but {name} has {positions} positions in all. Lower it.")

    def answer(problems: Sequence[Problem]) -> list[Reply]:
        examples = [Example(repr(each.question[:40]), each.question, each.context, "") for each in problems]
        try:
            made = predict(model, tokenizer, examples, decoding, None)
        except NumeracyError as error:  # An audit has no such setting, and gives a model all the room that it has.
            raise NumeracyError(str(error).replace("Raise max_input_tokens, or shorten", "Shorten")) from error
        return [Reply(each.text, each.unfinished or each.input_truncated) for each in made]

    identity = {
        "model": name,
        "weights": _fingerprint(model, tokenizer),
        "solved_examples": hashlib.sha256(repr(shots).encode()).hexdigest()[:16] if shots else None,
        "max_target_tokens": targets,
    }
    return Subject(name, identity, answer, 4 * batch_size)
