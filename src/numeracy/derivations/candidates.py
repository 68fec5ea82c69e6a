"""The calculations worth trying for one claimed number, from the likeliest to the least likely."""

import re
from collections.abc import Callable, Iterator, Sequence, Set
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from numeracy.derivations import cues
from numeracy.derivations.claims import Claim
from numeracy.derivations.evidence import Cell, Evidence, Region
from numeracy.derivations.operations import (
    AGGREGATES,
    CHANGE_ON_OLD,
    DIFFERENCE,
    FALL,
    FALL_TO_NEW,
    PRODUCT,
    QUOTIENT,
    RISE,
    RISE_TO_NEW,
    SHARE,
    SUM,
    Operation,
    PairIndex,
)
from numeracy.modeling.expressions import Expression, Literal, evaluate, exact, literals, render
from numeracy.modeling.text_quantities import is_comparable, is_year

# So few pairs of a small source are tried with every operation, whatever the sentence's words.
_HANDFUL = 3
MOST_TERMS = 6  # Of a total or a mean. A longer one would not fit a model's output.
_PERCENTAGES = ("CHANGE", "SHARE")
_SIGNED = re.compile(r"(?i)\D*(?:[-‐-—−﹣－]|\b(?:minus|negative)\b)")
_ACCOUNTING_MARKS = re.compile(r"[(（]\s*|\s*[)）]|\s*[-−–]$")


class Derivation(NamedTuple):
    operation: str
    expression: Expression  # Its literals' slots are indexes into `operands`.
    operands: Sequence[Cell]

    @classmethod
    def of(cls, operation: str, build: Callable[..., Expression], cells: Sequence[Cell]) -> "Derivation":
        return cls(operation, build(*(Literal(exact(cell.value), slot) for slot, cell in enumerate(cells))), cells)

    @classmethod
    def quoting(cls, cell: Cell) -> "Derivation":
        # A quote may be of any size, and is never evaluated if it is too large for that.
        return cls("OCC", Literal(exact(cell.value) if is_comparable(cell.value) else Fraction(0), 0), [cell])

    @property
    def cells(self) -> tuple[Cell, ...]:
        """In the order of its text."""
        return tuple(
            self.operands[each.slot] for each in dict.fromkeys(literals(self.expression)) if each.slot is not None
        )

    @property
    def text(self) -> str:
        """With the numbers as the source writes them, except that a negative operand starts with its sign."""
        if isinstance(self.expression, Literal):
            return self.operands[0].text
        names: dict[Expression, str] = {}
        for each in literals(self.expression):
            if each.slot is not None:
                text = _with_sign(self.operands[each.slot])
                names[each] = f"({text})" if each.value < 0 else text
        return render(self.expression, names, typeset=True)


def _with_sign(cell: Cell) -> str:
    """In a calculation, an accountant's `(12)` would read as 12, and `12-` as the start of a difference."""
    if cell.value >= 0:
        return cell.text
    bare = _ACCOUNTING_MARKS.sub("", cell.text)
    return bare if _SIGNED.match(bare) else f"-{bare}"


def _share_of_total(part: int, *terms: Expression) -> Expression:
    return SHARE.build(AGGREGATES["total"](*terms), terms[part])


class Search(NamedTuple):
    candidates: int
    matches: Callable[[float, float], float]  # How many candidates lie in a range.
    find: Callable[[], Iterator[Derivation]]


class ClaimSearches(NamedTuple):
    evidence: Evidence
    sentence: str
    claim: Claim
    direction: cues.Direction
    region: Region
    in_report: bool = False  # There, most numbers follow from nothing that is shown, so cues count only close by.

    def among_pairs(self, index: PairIndex[Cell]) -> Iterator[Search]:
        def suggests(cue: cues.Cue) -> bool:
            is_free = self.evidence.is_small and index.pairs <= _HANDFUL
            return is_free or bool(cue.search(self.sentence))

        claim = self.claim
        if self.in_report:
            operations = [DIFFERENCE] * self.is_a_change + self._to_a_percentage()
        elif claim.is_fraction and claim.number.value < 1 and not self.evidence.is_small:  # `1/5 of theirs`.
            operations = [QUOTIENT]
        else:
            operations = [DIFFERENCE] * suggests(cues.COMPARISON)
            operations += [SUM] * (suggests(cues.TOTAL) and not self.direction.is_close)
            if claim.is_percentage:
                operations += self._to_a_percentage()
            else:
                operations += [QUOTIENT] * suggests(cues.TIMES)
                operations += [PRODUCT] * (suggests(cues.TIMES) or (index.pairs <= _HANDFUL and suggests(cues.TOTAL)))
        return (self._pairs(index, operation) for operation in operations if index.pairs)

    def within_the_sentence(self, index: PairIndex[Cell]) -> Iterator[Search]:
        """For when the evidence is the sentence's other numbers: `rose $10 million, or 40%, to $35 million`."""
        yield from self.among_pairs(index)
        if not self.is_a_change:
            operations = [SUM, DIFFERENCE]
        elif self.claim.is_percentage and 0 < self.claim.number.value < 99:
            operations = [CHANGE_ON_OLD, RISE_TO_NEW if self.direction.sign > 0 else FALL_TO_NEW]
        else:
            return
        # Each of these starts from a change that the sentence states.
        changes = {cell for cell, each in self.evidence.quantities.items() if cues.states_a_change(each, each.line)}
        for operation in operations if changes and index.pairs else ():
            yield self._pairs(index, operation, changes)

    def over_lines(self, lines: Sequence[Sequence[Cell]]) -> Iterator[Search]:
        """The total or the mean of a whole row or column. A total of two is a pair's sum."""
        is_open = not self.in_report or (self.claim.is_precise and not cues.SERIES.search(self.sentence))
        for name, build, cue, fewest in (("TOTAL", "total", cues.TOTAL, 3), ("MEAN", "mean", cues.MEAN, 2)):
            if cue.search(self.sentence) and is_open and not self.direction.is_close:
                parts = ([cell for cell in line if cell.row not in self.evidence.total_rows] for line in lines)
                fitting = [line for line in parts if fewest <= len(line) <= MOST_TERMS and self._are_alike(line)]
                if fitting:
                    yield self._among([Derivation.of(name, AGGREGATES[build], line) for line in fitting])

    def shares_of_columns(self, lines: Sequence[Sequence[Cell]]) -> Iterator[Search]:
        """A named row's share of its column, where the table shows no total."""
        evidence = self.evidence
        if self.is_a_share and not self.in_report and evidence.table and not evidence.total_rows:
            shares = [
                Derivation.of("SHARE", partial(_share_of_total, index), line)
                for line in lines
                if {cell.row for cell in line} == evidence.everything.rows and 2 <= len(line) <= MOST_TERMS
                if all(cell.value > 0 and evidence.quantities[cell].unit != "%" for cell in line)
                for index, cell in enumerate(line)
                if cell.row in self.region.rows and evidence.quantities[cell].kind == "amount"
            ]
            if shares:
                yield self._among(shares)

    @property
    def is_a_change(self) -> bool:
        is_a_part = not self.in_report and cues.MAKES_UP.search(self.sentence, 0, self.claim.number.start)
        return cues.states_a_change(self.claim.number, self.sentence) and not is_a_part

    @property
    def is_a_share(self) -> bool:
        claim = self.claim
        return (
            claim.is_percentage and claim.high < 100 and not self.is_a_change and bool(cues.SHARE.search(self.sentence))
        )

    def _to_a_percentage(self) -> list[Operation]:
        claim = self.claim
        if not claim.is_percentage:
            return []
        if self.is_a_change:
            return [FALL if self.direction.sign < 0 < claim.number.value else RISE]
        return [SHARE] * self.is_a_share + [RISE] * bool(cues.CHANGE.search(self.sentence) and not self.in_report)

    def _among(self, derivations: Sequence[Derivation]) -> Search:
        values = [evaluate(each.expression) for each in derivations]
        return Search(
            len(values),
            lambda low, high: sum(low <= value <= high for value in values),
            lambda: filter(self._gives_the_claim, derivations),
        )

    def _pairs(self, index: PairIndex[Cell], operation: Operation, one_of: Set[Cell] | None = None) -> Search:
        def find() -> Iterator[Derivation]:
            for _, *pair in index.find([operation], float(self.claim.low), float(self.claim.high)):
                if (one_of is None or one_of & {*pair}) and self._makes_sense(operation, *pair):
                    yield from filter(self._gives_the_claim, [Derivation.of(operation.name, operation.build, pair)])

        return Search(index.pairs, lambda low, high: index.count(operation, low, high), find)

    def _gives_the_claim(self, derivation: Derivation) -> bool:
        """A model is not to be taught that 2.4 is 2, or that sums are approximate.

        But a text in millions does round the sums of a table in thousands, and a report's 5% is seldom exact.
        """
        claim, value = self.claim, evaluate(derivation.expression)
        is_finer = self.in_report and claim.high - claim.low >= 10 and self.evidence.table is not None
        must_be_exact = derivation.operation in ("SUM", "SUB", "TOTAL") and not is_finer
        must_be_exact |= claim.is_vague and not (self.in_report and derivation.operation in _PERCENTAGES)
        return value == exact(claim.number.value) if must_be_exact else claim.low <= value <= claim.high

    def _are_alike(self, cells: Sequence[Cell]) -> bool:
        """Whether they are amounts whose sum would be of the claim's kind."""
        quantities = [self.evidence.quantities[cell] for cell in cells]
        if any(each.kind != "amount" for each in quantities):
            return False
        if self.claim.is_percentage:
            return all(each.is_percentage for each in quantities)
        if self.evidence.table is None:
            return all(each.unit == self.claim.number.unit for each in quantities)
        return all(each.unit != "%" for each in quantities)

    def _makes_sense(self, operation: Operation, first: Cell, second: Cell) -> bool:
        one, other = self.evidence.quantities[first], self.evidence.quantities[second]
        if not {first.row, second.row} & self.region.rows or (one.kind == "year" and operation is not DIFFERENCE):
            return False
        if operation.name in _PERCENTAGES:
            # In prose, and in a report's untidy tables, a year is not always known as one.
            may_be_a_year = (self.in_report or not self.evidence.table) and (is_year(one.text) or is_year(other.text))
            if "%" in (one.unit, other.unit) or may_be_a_year:
                return False
            if self.evidence.table is None and one.unit != other.unit:
                return False
        elif self.in_report and not self._are_alike([first, second]):
            return False
        start, end = one.period, other.period
        if not (start and end):
            return True
        if operation is SHARE:
            return start == end
        if not (self.direction.is_over_time and operation in (DIFFERENCE, RISE, FALL)):
            return True
        # The base of a change comes first. Only a fall's difference is the earlier number minus the later one.
        is_reversed = operation is DIFFERENCE and self.direction.sign < 0 < self.claim.number.value
        return start > end if is_reversed else start < end
