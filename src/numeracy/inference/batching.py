"""Answers many queries, in batches of like length."""

from collections.abc import Iterator, Sequence
from typing import Any

from tqdm.auto import tqdm

from numeracy.inference import processes
from numeracy.modeling.answerers import Answerer
from numeracy.modeling.answers import Answer
from numeracy.modeling.prompts import Query
from numeracy.models.loading import quiet_transformers

_LIKE_CHARACTERS = 48


def answer_all(
    answerer: Answerer, queries: Sequence[Query], batch_size: int = 32, label: str | None = None
) -> list[Answer]:
    """An answer for each query, in order. `label` is that of a progress bar."""
    return answer_encoded(answerer, answerer.encode(queries), batch_size, label)


def answer_encoded(
    answerer: Answerer, inputs: Sequence[Any], batch_size: int = 32, label: str | None = None
) -> list[Answer]:
    batches = list(_batches(answerer, inputs, batch_size))
    is_shown = label and processes.is_main_process()
    with tqdm(total=len(inputs), desc=label, unit="row", leave=False, disable=None if is_shown else True) as progress:

        def answers_to(batch: list[int]) -> dict[int, Answer]:
            with quiet_transformers():
                made = answerer.answer([inputs[index] for index in batch])
            progress.update(min(len(batch) * processes.count(), len(inputs) - progress.n))
            return dict(zip(batch, made, strict=True))

        answers = {index: each for part in processes.map_across(answers_to, batches) for index, each in part.items()}
    return [answers[index] for index in range(len(inputs))]


def _batches(answerer: Answerer, inputs: Sequence[Any], size: int) -> Iterator[list[int]]:
    """Like inputs pad less, and rows with like replies wait less for the last one to end."""
    lengths, most_tokens = [len(each.ids) for each in inputs], answerer.batch_tokens
    replies = [answerer.expected_characters(each) // _LIKE_CHARACTERS for each in inputs]
    # Long replies go first, and among like replies long inputs, so that running out of memory tends to show early.
    order, start = sorted(range(len(inputs)), key=lambda index: (-replies[index], -lengths[index])), 0
    while start < len(order):
        count = min(size, max(most_tokens // lengths[order[start]], 1)) if most_tokens else size
        yield order[start : start + count]
        start += count
