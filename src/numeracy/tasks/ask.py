"""Answers questions about a text or a table."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from numeracy.evaluation.batching import in_batches
from numeracy.evaluation.calculating import BATCH_TOKENS, is_calculator, read_prompt
from numeracy.evaluation.metrics import predicted_value
from numeracy.evaluation.predict import best_device, evaluating, predict, trained_decoding
from numeracy.files.bundled import locate_model
from numeracy.files.cells import cell_text
from numeracy.files.checkpoints import Model, Tokenizer, check_model_choice, load_checkpoint
from numeracy.files.contexts import read_source
from numeracy.files.examples import Example
from numeracy.modeling.calculator_answers import UNFINISHED, Answer, check_options
from numeracy.modeling.configuration_numeracy import calculates
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.linear_tables import Table
from numeracy.modeling.locales import separators_for

_logger = logging.getLogger(__name__)

ModelChoice = str | os.PathLike[str] | tuple[Model, Tokenizer]
_BATCH_ROWS = 32


def ask(
    question: str,
    context: Any = "",
    *,
    model: ModelChoice = "calculator",
    abstain: bool = True,
    threshold: float | None = None,
    decimals: int | None = None,
    locale: str | None = None,
    trust_remote_code: bool = False,
) -> Answer:
    """Answer a question. A model that calculates also gives its expression, its operands and its confidence.

    Args:
        question: With no context, it may hold the whole problem.
        context: A text or Markdown table, a list of rows (lists or dicts), a DataFrame, or a file's `Path`.
        model: A bundled name, a Hub id, a folder, or a `(model, tokenizer)` pair. The last two used stay loaded.
        abstain: Whether to give no answer, but a reason, when unsure.
        threshold: The confidence below which it abstains. By default the model's, which is 0.5.
        decimals: Round half-up to this many. By default 2, or two digits of a result that would round to zero.
        locale: How the texts write numbers. By default the model's.
        trust_remote_code: Whether another library's checkpoint may run its own code.
    """
    [answer] = Asker.of(model, abstain, threshold, decimals, locale, trust_remote_code).answer([(question, context)])
    if isinstance(answer, NumeracyError):
        raise answer
    if answer.is_shortened:
        _logger.warning("The context is longer than the model can read, so a part of it was left out.")
    return answer


@dataclass(frozen=True)
class Asker:
    model: Model
    tokenizer: Tokenizer
    locale: str
    locale_was_chosen: bool
    options: dict[str, Any]

    @classmethod
    def of(
        cls,
        choice: ModelChoice,
        abstain: bool = True,
        threshold: float | None = None,
        decimals: int | None = None,
        locale: str | None = None,
        trust_remote_code: bool = False,
    ) -> "Asker":
        check_options(decimals, threshold)
        separators_for(locale or "en")
        check_model_choice(choice)
        if not isinstance(choice, tuple):
            name = locate_model(choice)
            saved = tuple((file.resolve(), file.stat().st_mtime_ns) for file in Path(name).glob("*.safetensors"))
            choice = _loaded(name, trust_remote_code, saved)
        model, tokenizer = choice
        own = getattr(model.config, "locale", locale or "en")
        if not calculates(model.config):
            if threshold is not None or decimals is not None:
                raise NumeracyError("This model writes digits, so it takes no threshold or decimals. Leave them out.")
            if separators_for(own).decimal != separators_for(locale or own).decimal:
                raise NumeracyError(f"This model reads and writes numbers in the locale {own!r}. Use that one.")
        options = {"abstain": abstain, "threshold": threshold, "decimals": decimals}
        return cls(model, tokenizer, locale or own, locale is not None, options)

    def answer(self, rows: Sequence[tuple[Any, Any]]) -> list[Answer | NumeracyError]:
        """For each question and context, its answer, or what is wrong with it."""
        results: dict[int, Any] = {}
        for index, (question, context) in enumerate(rows):
            try:
                results[index] = self._prepared(question, context)
            except NumeracyError as error:
                results[index] = error
        if calculates(self.model.config):
            ready = [index for index, result in results.items() if not isinstance(result, NumeracyError)]
            run = partial(self.model.answer_all, **self.options)
            with evaluating(self.model):
                answers = in_batches(run, [results[index] for index in ready], _BATCH_ROWS, None, BATCH_TOKENS)
            results.update(zip(ready, answers, strict=True))
        return list(results.values())

    def read(self, context: Any, question: str = "") -> str | Table:
        context = "" if context is None else context
        return read_source(context, self.locale, locale_was_chosen=self.locale_was_chosen, beside=question)

    def _prepared(self, question: Any, context: Any) -> Any:
        """The input of a model that calculates, or another model's answer."""
        if not isinstance(question, str) or not question.strip():
            raise NumeracyError("The question is empty, or is not a text. Write one.")
        cell_text(question, "The question", "")  # Refuses what no tokenizer can take.
        source = self.read(context, question)
        if is_calculator(self.model):
            return self.model.read(self.tokenizer, question, source, self.locale)
        example = Example("", question, source.text() if isinstance(source, Table) else source, "")
        decoding = trained_decoding(self.model)
        if calculates(self.model.config):
            return read_prompt(self.model, self.tokenizer, example, decoding.max_input_tokens, self.locale)
        [made] = predict(self.model, self.tokenizer, [example], decoding, label=None)
        if made.unfinished or not made.text:
            return Answer(None, reason=UNFINISHED, is_shortened=made.input_truncated)
        value = predicted_value(made.text, self.locale)
        return Answer(made.text if value is None else format(value, "f"), value, is_shortened=made.input_truncated)


@lru_cache(maxsize=2)
def _loaded(name: str, trust_remote_code: bool, saved: object) -> tuple[Model, Tokenizer]:
    """`saved` tells a folder that has been trained again from the one in the cache."""
    model, tokenizer = load_checkpoint(name, trust_remote_code=trust_remote_code)
    return model.to(best_device()), tokenizer
