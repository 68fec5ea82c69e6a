"""The order in which training sees its examples."""

import random
from collections.abc import Iterator, Sequence
from itertools import count as counter
from itertools import islice

from torch.utils.data import Sampler

_BATCHES_SORTED_TOGETHER = 20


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
            for pool in _chunks(indices, self._batch_size * self._pool)
            for batch in _chunks(sorted(pool, key=self._lengths.__getitem__), self._batch_size)
        ]
        rng.shuffle(batches)
        return (index for batch in [*batches, leftover] for index in batch)


class CurriculumSampler(Sampler[int]):
    """A whole run as one pass: `easy_steps` batches of the easy rows only, and then batches of all rows."""

    def __init__(
        self, lengths: Sequence[int], batch_size: int, seed: int, easy: Sequence[int], easy_steps: int, steps: int
    ) -> None:
        self._lengths, self._batch_size, self._seed = lengths, batch_size, seed
        self._stages = [(easy, easy_steps * batch_size), (range(len(lengths)), (steps - easy_steps) * batch_size)]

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


def _chunks(items: list[int], size: int) -> list[list[int]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
