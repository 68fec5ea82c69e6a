"""Runs a model over many rows, in batches of like length."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

from tqdm.auto import tqdm

from numeracy.evaluation import processes


class _HasIds(Protocol):
    @property
    def ids(self) -> list[int]: ...


_Row = TypeVar("_Row", bound=_HasIds)
_Result = TypeVar("_Result")


def in_batches(
    run: Callable[[list[_Row]], list[_Result]],
    rows: Sequence[_Row],
    size: int,
    label: str | None,
    most_tokens: int | None = None,
) -> list[_Result]:
    """The results in order. `most_tokens` in a batch bounds the memory that long rows take. No label, no bar."""
    batches = list(_batches([len(row.ids) for row in rows], size, most_tokens))
    is_shown = label and processes.is_first()
    with tqdm(total=len(rows), desc=label, unit="row", leave=False, disable=None if is_shown else True) as progress:

        def results_of(batch: list[int]) -> dict[int, _Result]:
            made = run([rows[index] for index in batch])
            progress.update(min(len(batch) * processes.count(), len(rows) - progress.n))
            return dict(zip(batch, made, strict=True))

        results = {index: each for part in processes.shared_out(results_of, batches) for index, each in part.items()}
    return [results[index] for index in range(len(rows))]


def _batches(lengths: Sequence[int], size: int, most_tokens: int | None) -> Iterator[list[int]]:
    # Like lengths pad less. The longest go first, so that running out of memory shows at once.
    order, start = sorted(range(len(lengths)), key=lambda index: -lengths[index]), 0
    while start < len(order):
        count = min(size, max(most_tokens // lengths[order[start]], 1)) if most_tokens else size
        yield order[start : start + count]
        start += count
