"""The calculations worth trying for one number, from the likeliest to the least likely."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import reduce
from typing import NamedTuple

from numeracy.dataset_scripts.inference import cues
from numeracy.dataset_scripts.inference.cells import Cell
from numeracy.dataset_scripts.inference.claims import ARITHMETIC, Claim
from numeracy.dataset_scripts.inference.evidence import Evidence, Focus
from numeracy.dataset_scripts.inference.pair_search import (
    DIFFERENCE,
    FALL,
    PRODUCT,
    QUOTIENT,
    RISE,
    SHARE,
    SUM,
    Operation,
    PairIndex,
)
from numeracy.dataset_scripts.inference.readings import Reading, as_written

# So few pairs of a small source are tried with every operation, whatever the sentence's words.
_HANDFUL = 3


class Derivation(NamedTuple):
    operation: str
    expression: str
    cells: tuple[Cell, ...]


class Search(NamedTuple):
    candidates: int
    reading: Reading
    matches: Callable[[float, float], float]  # How many candidates lie in a range.
    find: Callable[[], Iterator[Derivation]]


class Searches(NamedTuple):
    evidence: Evidence
    sentence: str
    claim: Claim
    direction: cues.Direction
    readings: Sequence[Reading]
    focus: Focus
    papers_rules: bool

    def among_cells(self, cells: Sequence[Cell]) -> Iterator[Search]:
        """A rounded cell, or the total or mean of a row or a column."""
        amounts = [cell for cell in cells if self.evidence.traits[cell].kind == "amount"]
        kinds = [[(cell.value, Derivation("OCC", cell.text, (cell,))) for cell in amounts]]
        for cue, name in ((cues.TOTAL, "SUM"), (cues.MEAN, "MEAN")):
            if cue.search(self.sentence):
                kinds.append([_aggregate(name, line) for line in self.evidence.lines(amounts)])
        return (_among(results, reading) for results in kinds for reading in self.readings)

    def among_pairs(self, index: PairIndex) -> Iterator[Search]:
        def suggests(cue: cues.Cue) -> bool:
            is_free = self.evidence.is_small and index.pairs <= _HANDFUL
            return is_free or bool(cue.search(self.sentence))

        claim, ratio = self.claim, as_written(self.claim)
        if claim.is_fraction and claim.number.value < 1 and not self.evidence.is_small:  # `1/5 of theirs`.
            return iter([self._pairs(index, QUOTIENT, ratio)] * bool(index.pairs))
        amounts = [reading for reading in self.readings if not reading.is_negated]
        attempts = [(DIFFERENCE, reading) for reading in amounts if suggests(cues.COMPARISON)]
        if claim.is_percentage and not self.papers_rules:
            # The same two numbers are a rise of 25% and a fall of 20%, so the sentence has to say which.
            sign = 1 if claim.number.value < 0 else self.direction.sign
            attempts += [
                (each, ratio) for each, way in ((RISE, 1), (FALL, -1)) if sign != -way and suggests(cues.COMPARISON)
            ]
            attempts += [(SHARE, ratio)] * (suggests(cues.SHARE) and not self.direction.is_close)
        attempts += [(SUM, reading) for reading in amounts if suggests(cues.TOTAL) and not self.direction.is_close]
        if not claim.is_percentage:
            attempts += [(QUOTIENT, ratio)] * suggests(cues.TIMES)
            attempts += [(PRODUCT, ratio)] * (
                suggests(cues.TIMES) or (index.pairs <= _HANDFUL and suggests(cues.TOTAL))
            )
        return (self._pairs(index, *attempt) for attempt in attempts if index.pairs)

    def _pairs(self, index: PairIndex, operation: Operation, reading: Reading) -> Search:
        # A model is not to be taught that 2.4 is 2, or that sums are approximate.
        must_be_exact = self.papers_rules and (self.claim.is_vague or operation in (SUM, DIFFERENCE))

        def find() -> Iterator[Derivation]:
            for pair in index.find(operation, float(reading.low), float(reading.high)):
                result = operation.compute(pair[0].value, pair[1].value)
                fits = result == reading.value if must_be_exact else reading.low <= result <= reading.high
                if fits and all(map(reading.admits, pair)) and self._makes_sense(operation, *pair):
                    cells = pair[::-1] if operation.template.index("{1}") < operation.template.index("{0}") else pair
                    yield Derivation(operation.name, operation.template.format(*map(_operand, pair)), cells)

        return Search(index.pairs, reading, lambda low, high: index.count(operation, low, high), find)

    def _makes_sense(self, operation: Operation, first: Cell, second: Cell) -> bool:
        traits = self.evidence.traits[first], self.evidence.traits[second]
        if not {first.row, second.row} & self.focus.rows or (traits[0].kind == "year" and operation is not DIFFERENCE):
            return False
        start, end = traits[0].time, traits[1].time
        if not (self.direction.is_over_time and start and end and operation in (DIFFERENCE, RISE, FALL)):
            return True
        # The base of a change comes first. Only a fall's difference is the earlier number minus the later one.
        is_reversed = operation is DIFFERENCE and self.direction.sign < 0 < self.claim.number.value
        return start > end if is_reversed else start < end


def _among(results: Sequence[tuple[Decimal, Derivation]], reading: Reading) -> Search:
    admitted = [(value, derivation) for value, derivation in results if all(map(reading.admits, derivation.cells))]
    values = [float(value) for value, _ in admitted]
    return Search(
        len(admitted),
        reading,
        lambda low, high: sum(low <= value <= high for value in values),
        lambda: (derivation for value, derivation in admitted if reading.low <= value <= reading.high),
    )


def _aggregate(name: str, line: Sequence[Cell]) -> tuple[Decimal, Derivation]:
    total, text = reduce(ARITHMETIC.add, (cell.value for cell in line)), listed(line, " + ")
    if name == "SUM":
        return total, Derivation(name, text, tuple(line))
    return ARITHMETIC.divide(total, len(line)), Derivation(name, f"({text}) ÷ {len(line)}", tuple(line))


def _operand(cell: Cell) -> str:
    return f"({cell.text})" if cell.value < 0 and "(" not in cell.text else cell.text


def listed(cells: Sequence[Cell], joint: str) -> str:
    return joint.join(map(_operand, cells))
