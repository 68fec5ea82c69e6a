import pytest

from numeracy.training.sampling import CurriculumSampler, OwnBatches, OwnPieces, SimilarLengthSampler


def test_batches_have_like_lengths_and_each_epoch_has_its_own_order():
    lengths = [index % 10 for index in range(83)]
    sampler = SimilarLengthSampler(lengths, batch_size=4, seed=0)
    first = list(sampler)
    assert sorted(first) == list(range(83))
    batches = [[lengths[index] for index in first[start : start + 4]] for start in range(0, 80, 4)]
    assert all(max(batch) - min(batch) <= 1 for batch in batches)
    assert list(sampler) == first
    sampler.set_epoch(1)
    assert list(sampler) != first


def test_a_curriculum_starts_with_the_easy_rows_and_then_takes_all():
    order = list(CurriculumSampler([5] * 12, 4, 0, stages=[([1, 3, 5], 2), (range(12), 3)]))
    assert set(order[:8]) == {1, 3, 5}
    assert sorted(order[8:]) == list(range(12))


@pytest.mark.parametrize("rows", range(3, 30))
def test_the_processes_take_equally_many_batches_and_miss_no_row(rows):
    samplers = [OwnBatches(range(rows), 2, 2, rank, 3) for rank in range(3)]
    shares = [list(sampler) for sampler in samplers]
    assert len({*map(len, shares), *map(len, samplers)}) == 1
    taken = sorted(row for share in shares for batch in share for row in batch)
    assert sorted({*taken}) == list(range(rows))
    assert len(taken) == rows or 0 < rows % 12 < 3


@pytest.mark.parametrize("rows", range(1, 34))
def test_pieces_join_into_the_batches_of_one_process(rows):
    # Batches of 4 rows and steps of 4 batches, on two pairs of processes.
    samplers = [OwnPieces(range(rows), 2, 2, rank, 4, pieces=2) for rank in range(4)]
    shares = [list(sampler) for sampler in samplers]
    assert len({*map(len, shares), *map(len, samplers)}) == 1
    joined = [batch for a, b, c, d in zip(*shares, strict=True) for batch in (a + b, c + d) if batch]
    assert joined == [list(range(start, min(start + 4, rows))) for start in range(0, rows, 4)]
