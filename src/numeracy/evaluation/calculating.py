"""What a calculator reads of an example, and what a dataset would make of its answer."""

from numeracy.files.checkpoints import Model, Tokenizer
from numeracy.files.examples import Example
from numeracy.modeling.calculator_answers import Answer
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.locales import separators_for
from numeracy.modeling.problem_tokens import ProblemTokens

BATCH_TOKENS = 4096


def is_calculator(model: Model) -> bool:
    return bool(model.config.model_type == "numeracy-calculator")


def read_example(
    model: Model, tokenizer: Tokenizer, example: Example, limit: int, locale: str | None = None
) -> ProblemTokens:
    try:
        problem: ProblemTokens = model.read(tokenizer, example.question or "", example.context, locale, limit)
    except NumeracyError as error:
        raise NumeracyError(f"Row {example.id}: {error}") from error
    return problem


def as_text(answer: Answer, locale: str) -> str:
    """An answer as a dataset would write it."""
    if answer.value is None:
        return answer.text or ""
    return format(answer.value, "f").replace(".", separators_for(locale).decimal)
