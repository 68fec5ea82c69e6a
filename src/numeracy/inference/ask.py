"""Answers questions about a text or a table."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import repeat
from typing import Any, overload

from numeracy.inference.batching import answer_encoded
from numeracy.inference.loading import load_answerer
from numeracy.io.cells import cell_text
from numeracy.io.merging import as_sources, merge, read_sources
from numeracy.modeling.answers import SHORTENED, Answer
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.prompts import Query
from numeracy.modeling.text_tables import Table
from numeracy.models.loading import ModelChoice

_logger = logging.getLogger(__name__)


@overload
def ask(
    question: str,
    context: Any = ...,
    *,
    model: ModelChoice = ...,
    abstain: bool = ...,
    threshold: float | None = ...,
    decimals: int | None = ...,
    exact_arithmetic: bool = ...,
    sheet: str | None = ...,
    locale: str | None = ...,
    device: str | None = ...,
    trust_remote_code: bool = ...,
) -> Answer: ...


@overload
def ask(
    question: list[str] | tuple[str, ...],
    context: Any = ...,
    *,
    contexts: Sequence[Any] | None = ...,
    model: ModelChoice = ...,
    abstain: bool = ...,
    threshold: float | None = ...,
    decimals: int | None = ...,
    exact_arithmetic: bool = ...,
    sheet: str | None = ...,
    locale: str | None = ...,
    device: str | None = ...,
    trust_remote_code: bool = ...,
) -> list[Answer]: ...


def ask(
    question: str | Sequence[str],
    context: Any = "",
    *,
    contexts: Sequence[Any] | None = None,
    model: ModelChoice = "calculator",
    abstain: bool = True,
    threshold: float | None = None,
    decimals: int | None = None,
    exact_arithmetic: bool = False,
    sheet: str | None = None,
    locale: str | None = None,
    device: str | None = None,
    trust_remote_code: bool = False,
) -> Answer | list[Answer]:
    """Answer a question. A model that calculates also gives its expression, its operands and its confidence.

    Args:
        question: With no context, it may hold the whole problem. A list of questions gives a list of answers.
        context: A text or Markdown table, a list of rows (lists or dicts), a DataFrame, or a file's `Path`. Or a list
            of any of these.
        contexts: In place of `context`, one for each of a list of questions.
        model: A bundled name, a Hub id, a folder, or a `(model, tokenizer)` pair. The last two used stay loaded.
        abstain: Whether to give no answer, but a reason, when unsure.
        threshold: The confidence below which it abstains. By default the model's, which for the calculator is 0.75.
        decimals: Round half-up to this many. By default 2, or two digits of a result that would round to zero.
        exact_arithmetic: Ask a language model for its working, and force the true result of each calculation.
        sheet: The sheet to read from a workbook.
        locale: How the texts write numbers. By default the model's.
        device: Where the model runs, such as `cpu` or `cuda:1`. By default a GPU, or where a loaded model is.
        trust_remote_code: Whether another library's checkpoint may run its own code.
    """
    is_many = isinstance(question, list | tuple)
    if contexts is not None:
        _check_contexts(question, context, contexts)
    options = {"abstain": abstain, "threshold": threshold, "decimals": decimals, "exact_arithmetic": exact_arithmetic}
    asker = Asker(model, locale, device=device, trust_remote_code=trust_remote_code, **options)
    questions = question if is_many else [question]
    answers = []
    for number, result in enumerate(
        asker.answer([*zip(questions, contexts or repeat(context), strict=False)], sheet), 1
    ):
        if isinstance(result, NumeracyError):
            raise NumeracyError(f"Question {number}: {result}") if is_many else result
        answers.append(result)
    if any(answer.is_shortened for answer in answers):
        _logger.warning(SHORTENED)
    return answers if is_many else answers[0]


def _check_contexts(questions: Any, context: Any, contexts: Any) -> None:
    if not (isinstance(questions, list | tuple) and isinstance(contexts, list | tuple)):
        raise NumeracyError("contexts is a list, with one for each of a list of questions. For one, pass context.")
    if not (context is None or (isinstance(context, str) and not context)):
        raise NumeracyError("Pass either context, which all questions share, or contexts, with one for each.")
    if len(contexts) != len(questions):
        raise NumeracyError(f"There are {len(questions)} questions and {len(contexts)} contexts. Give one for each.")


class Asker:
    """Reads questions and contexts as users give them, so that a bad one costs no other."""

    def __init__(self, model: ModelChoice, locale: str | None, **options: Any) -> None:
        self._answerer = load_answerer(model, keep_loaded=True, locale=locale, **options)
        self.locale, self.locale_was_chosen = self._answerer.locale, locale is not None

    def answer(self, rows: Sequence[tuple[Any, Any]], sheet: str | None = None) -> list[Answer | NumeracyError]:
        """For each question and context, its answer, or what is wrong with it."""
        results: dict[int, Any] = {}
        uses, shared = Counter(id(context) for _, context in rows), {}
        for index, (question, context) in enumerate(rows):
            try:
                if uses[id(context)] > 1 and id(context) not in shared:
                    shared[id(context)] = self.read(context, "", sheet)
                source = (shared[id(context)], None) if id(context) in shared else (context, sheet)
                [results[index]] = self._answerer.encode([self._query(question, *source)])
            except NumeracyError as error:
                results[index] = error
        ready = [index for index, result in results.items() if not isinstance(result, NumeracyError)]
        results.update(zip(ready, answer_encoded(self._answerer, [results[index] for index in ready]), strict=True))
        return list(results.values())

    def read(self, context: Any, question: str = "", sheet: str | None = None) -> str | Table:
        sources, was_chosen = as_sources("" if context is None else context), self.locale_was_chosen
        return merge(read_sources(sources, self.locale, sheet=sheet, locale_was_chosen=was_chosen, beside=question))

    def _query(self, question: Any, context: Any, sheet: str | None) -> Query:
        if not isinstance(question, str) or not question.strip():
            raise NumeracyError("The question is empty, or is not a text. Write one.")
        cell_text(question, "The question", "")  # Refuses what no tokenizer can take.
        return Query(question, self.read(context, question, sheet))
