"""The order in which training sees its examples."""

import random
from collections.abc import Iterator, Sequence
from itertools import count as counter
from itertools import islice
from typing import Any

from torch.utils.data import Sampler

from numeracy.io.examples import Example
from numeracy.io.spool import batched
from numeracy.training.recipe import Recipe

_BATCHES_SORTED_TOGETHER = 20
# A mixture's few long rows would each pad a whole batch, unless enough of them are sorted together.
_BATCHES_OF_A_MIXTURE = 150


def training_order(lengths: Sequence[int], train: Sequence[Example], recipe: Recipe) -> Sampler[int]:
    """Sorting whole optimizer steps keeps the order the same however a step is divided.

    Any `lengths` after those of `train` are of rows that only the curriculum uses.
    """
    if not recipe.curriculum:
        pool = _BATCHES_OF_A_MIXTURE if recipe.mix else _BATCHES_SORTED_TOGETHER
        return SimilarLengthSampler(lengths, recipe.step_size, recipe.seed, pool)

    def of_types(types: Sequence[str] | None) -> list[int]:
        return [index for index, example in enumerate(train) if types is None or example.type in types]

    easy = range(len(train), len(lengths)) or of_types(recipe.curriculum_types)
    steps = recipe.steps(len(train))
    easy_steps = round(recipe.curriculum * steps)
    stages = [(easy, easy_steps), (of_types(recipe.types_after_curriculum), steps - easy_steps)]
    return CurriculumSampler(lengths, recipe.step_size, recipe.seed, stages)


class SimilarLengthSampler(Sampler[int]):
    """Batches of similar length, in an order that depends only on the seed and the epoch.

    Trainer's own length grouping draws from the global generator, so a resumed run would see another order.
    It also runs from long to short, which here would mean from large numbers to small ones.
    """

    def __init__(
        self, lengths: Sequence[int], batch_size: int, seed: int, pool: int = _BATCHES_SORTED_TOGETHER
    ) -> None:
        self._lengths, self._batch_size, self._seed, self._pool = lengths, batch_size, seed, pool
        self._epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch

    def __len__(self) -> int:
        return len(self._lengths)

    def __iter__(self) -> Iterator[int]:
        rng = random.Random(f"{self._seed} {self._epoch}")
        indices = rng.sample(range(len(self)), len(self))
        # The incomplete batch stays last, or it would shift the boundaries of all that follow.
        leftover = [indices.pop() for _ in range(len(indices) % self._batch_size)]
        batches = [
            batch
            for pool in batched(indices, self._batch_size * self._pool)
            for batch in batched(sorted(pool, key=self._lengths.__getitem__), self._batch_size)
        ]
        rng.shuffle(batches)
        return (index for batch in [*batches, leftover] for index in batch)


class CurriculumSampler(Sampler[int]):
    """A whole run as one pass. Each stage is some of the rows, and a number of steps."""

    def __init__(
        self, lengths: Sequence[int], batch_size: int, seed: int, stages: Sequence[tuple[Sequence[int], int]]
    ) -> None:
        self._lengths, self._batch_size, self._seed = lengths, batch_size, seed
        self._stages = [(rows, steps * batch_size) for rows, steps in stages]

    def __len__(self) -> int:
        return sum(count for _, count in self._stages)

    def __iter__(self) -> Iterator[int]:
        for rows, count in self._stages:
            yield from islice(self._epochs(rows), count)

    def _epochs(self, rows: Sequence[int]) -> Iterator[int]:
        sampler = SimilarLengthSampler([self._lengths[row] for row in rows], self._batch_size, self._seed)
        # Whole batches, or they would straddle two lengths from the second epoch on.
        whole = len(rows) // self._batch_size * self._batch_size or len(rows)
        for epoch in counter():
            sampler.set_epoch(epoch)
            yield from (rows[index] for index in islice(sampler, whole))


class OwnBatches(Sampler[list[int]]):
    """One process's batches of each step. Accelerate would fill an epoch's last step with rows that it has seen."""

    def __init__(self, order: Any, batch_size: int, accumulation: int, rank: int, processes: int) -> None:
        self._order, self._accumulation, self._rank, self._processes = order, accumulation, rank, processes
        self._step_size = batch_size * accumulation * processes

    def set_epoch(self, epoch: int) -> None:
        if hasattr(self._order, "set_epoch"):
            self._order.set_epoch(epoch)

    def __len__(self) -> int:
        steps, leftover = divmod(len(self._order), self._step_size)
        return steps * self._accumulation + (len(self._share_of([0] * leftover)) if leftover else 0)

    def __iter__(self) -> Iterator[list[int]]:
        return (batch for step in batched(self._order, self._step_size) for batch in self._share_of(step))

    def _share_of(self, step: list[int]) -> list[list[int]]:
        if len(step) < self._processes:  # All take every row. The mean of their gradients is then that of one.
            return [step]
        batches = min(self._accumulation, len(step) // self._processes) * self._processes
        own = range(self._rank, batches, self._processes)
        return [step[index * len(step) // batches : (index + 1) * len(step) // batches] for index in own]


class OwnPieces(OwnBatches):
    """The same, for a loss that depends on which rows share a batch, so that even a short step keeps its batches.

    Each `pieces` processes share one batch. In a short step, a process may be left with an empty piece.
    """

    def __init__(self, order: Any, batch_size: int, accumulation: int, rank: int, processes: int, pieces: int) -> None:
        super().__init__(order, batch_size, accumulation, rank, processes)
        self._batch_size, self._pieces = batch_size, pieces

    def _share_of(self, step: list[int]) -> list[list[int]]:
        size, (batch, piece) = self._batch_size * self._pieces, divmod(self._rank, self._pieces)
        wholes = (rows[batch * size : (batch + 1) * size] for rows in batched(step, self._batch_size * self._processes))
        return [rows[piece * self._batch_size : (piece + 1) * self._batch_size] for rows in wholes]
