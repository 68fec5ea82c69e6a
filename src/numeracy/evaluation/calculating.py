"""What a model that calculates reads of an example, and what a dataset would make of its answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from numeracy.evaluation.encoding import encode_inputs
from numeracy.files.checkpoints import Model, Tokenizer
from numeracy.files.examples import Example
from numeracy.modeling.calculation_decoder import Prompt
from numeracy.modeling.calculator_answers import Answer
from numeracy.modeling.configuration_numeracy import CALCULATION
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.locales import separators_for
from numeracy.modeling.problem_numbers import read_problem
from numeracy.modeling.problem_tokens import ProblemTokens

BATCH_TOKENS = 4096


def is_calculator(model: Model) -> bool:
    return bool(model.config.model_type == "numeracy-calculator")


def writes_calculations(model: Model) -> bool:
    """Whether it is a BART or a T5 with the calculation decoder."""
    return getattr(model.config, "number_decoder", None) == CALCULATION


def read_example(
    model: Model, tokenizer: Tokenizer, example: Example, limit: int, locale: str | None = None
) -> ProblemTokens | Prompt:
    return (read_problem_tokens if is_calculator(model) else read_prompt)(model, tokenizer, example, limit, locale)


def read_problem_tokens(
    model: Model, tokenizer: Tokenizer, example: Example, limit: int, locale: str | None = None
) -> ProblemTokens:
    with _naming_row(example):
        problem: ProblemTokens = model.read(tokenizer, example.question or "", example.context, locale, limit)
    return problem


def read_prompt(model: Model, tokenizer: Tokenizer, example: Example, limit: int, locale: str | None = None) -> Prompt:
    """The operands come from the text itself, which knows their places. Those that were cut off are left out."""
    locale = locale or model.config.locale
    question, context = model.as_trained(tokenizer, example.question, example.context)
    [row] = encode_inputs(tokenizer, [replace(example, question=question, context=context)], limit)
    with _naming_row(example):
        operands = read_problem(example.question or "", example.context, locale).operands
    if row.truncated:
        kept = {each.value for each in model.operands_in(row.ids, locale)}
        operands = [each for each in operands if each.value in kept]
    return Prompt(row.ids, operands, locale, row.truncated)


@contextmanager
def _naming_row(example: Example) -> Iterator[None]:
    """A single question has no id."""
    try:
        yield
    except NumeracyError as error:
        raise NumeracyError(f"Row {example.id}: {error}" if example.id else str(error)) from error


def as_text(answer: Answer, locale: str) -> str:
    """An answer as a dataset would write it."""
    if answer.value is None:
        return answer.text or ""
    return format(answer.value, "f").replace(".", separators_for(locale).decimal)
