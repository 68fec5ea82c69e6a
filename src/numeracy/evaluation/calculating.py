"""Runs a calculator over many examples."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from tqdm.auto import tqdm

from numeracy.files.checkpoints import Model, Tokenizer
from numeracy.files.examples import Example
from numeracy.modeling.calculator_answers import Answer
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.locales import separators_for
from numeracy.modeling.problem_tokens import ProblemTokens

_Result = TypeVar("_Result")
_MOST_TOKENS = 4096  # In one batch, which bounds the memory that long rows take.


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


def in_batches(
    run: Callable[[list[ProblemTokens]], list[_Result]], problems: Sequence[ProblemTokens], size: int, label: str | None
) -> list[_Result]:
    """The results in order. Rows of like length run together, since they pad less. No label, no progress bar."""
    results: dict[int, _Result] = {}
    with tqdm(total=len(problems), desc=label, unit="row", leave=False, disable=None if label else True) as progress:
        for batch in _batches([len(problem.ids) for problem in problems], size):
            results.update(zip(batch, run([problems[index] for index in batch]), strict=True))
            progress.update(len(batch))
    return [results[index] for index in range(len(problems))]


def _batches(lengths: Sequence[int], size: int) -> Iterator[list[int]]:
    order, start = sorted(range(len(lengths)), key=lambda index: -lengths[index]), 0
    while start < len(order):
        count = min(size, max(_MOST_TOKENS // lengths[order[start]], 1))
        yield order[start : start + count]
        start += count


def as_text(answer: Answer, locale: str) -> str:
    """An answer as a dataset would write it."""
    if answer.value is None:
        return answer.text or ""
    return format(answer.value, "f").replace(".", separators_for(locale).decimal)
