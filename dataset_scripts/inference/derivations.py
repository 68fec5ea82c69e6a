"""Derives a sentence's numbers from a source, without being taken in by coincidences.

A table of a hundred numbers yields thousands of sums and quotients, so nearly any short number matches one. A search
is therefore made only while it would rarely have matched the number's neighbours too. Searches go from the cells
that the sentence names to the whole source, and from the usual operations to the rare ones.
"""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from decimal import Decimal
from functools import reduce
from typing import NamedTuple

from numeracy.dataset_scripts.inference.claims import ARITHMETIC, Claim, claims_in, is_comparable
from numeracy.dataset_scripts.inference.evidence import Cell, Evidence, Focus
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


def _cue(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)\b(?:{words})")


_ORDERING = _cue(r"best|worst|top\b|most\b|least\b|first|last\b|maxim|minim|peak|\w{3,}est\b|outperform")
_DECREASE = _cue(
    r"loss|lost|drop|f[ae]ll|decreas|declin|down\b|lower|reduc|less\b|fewer|deficit|shr[aiu]nk|worse|cut\b"
)
_INCREASE = _cue(r"gain|r[io]se|gr[eo]w|increas|up\b|higher|more\b|climb|jump")
_COMPARISON = _cue(
    r"than\b|by\b|improv|outperform|boost|differen|gap|margin|compar|chang|better|ahead|behind|age|years"
)
_SHARE = re.compile(r"(?i)(?:%|percent|per cent)\)? (?:of|are|were)\b|\b(?:share|proportion|fraction|portion)")
_PERCENTAGE = re.compile(r"(?i)%|\b(?:per ?cent|pct|rate|share|margin|score|acc|precision|recall|error|f1|em\b|bleu)")
_TOTAL = _cue(r"total|sum\b|overall|combin|together|in all\b|both\b|altogether")
_MEAN = _cue(r"averag|mean\b|avg")
_TIMES = re.compile(
    r"(?i)\b(?:times|ratio|factor|per|each|every|averag\w+|speed-?up|multipl\w+|product)\b|fold\b|\d ?[x×]"
)
_SMALL_SOURCE = 16  # Numbers. Among so few, even a single digit is seldom found by chance.
_NEIGHBOURS = 25  # On each side, in steps of the number's last written place.


class Derivation(NamedTuple):
    operation: str
    expression: str
    cells: tuple[Cell, ...]


class Standard(NamedTuple):
    """How much it takes to count as derived."""

    risk: float  # The share of a number's neighbours that all the searches for it together may match.
    few_pairs: int  # So few pairs are searched whatever the risk, as a reader would try them all.
    papers_rules: (
        bool  # Only exact quotes and the four operations, within cells that share an entity with the sentence.
    )


MINING = Standard(risk=0.1, few_pairs=1, papers_rules=True)
CHECKING = Standard(risk=0.06, few_pairs=24, papers_rules=False)


class Finding(NamedTuple):
    claim: Claim
    derivation: Derivation | None
    focus: Focus


class _Search(NamedTuple):
    is_small: bool
    claim: Claim
    matches: Callable[[float, float], float]
    find: Callable[[], Iterator[Derivation]]


class Deriver:
    def __init__(self, evidence: Evidence, standard: Standard) -> None:
        self._evidence, self._standard = evidence, standard
        self._indexes: dict[Focus, PairIndex] = {}
        self._by_value: dict[Decimal, list[Cell]] = {}
        for cell in [*evidence.operands, *evidence.mentions]:
            self._by_value.setdefault(cell.value, []).append(cell)
        self._operands = set(evidence.operands)
        self._is_small = len(evidence.operands) <= _SMALL_SOURCE

    def derive(self, sentence: str) -> list[Finding]:
        claims, findings = claims_in(sentence, self._evidence.locale), []
        for claim in claims:
            # The number has no say in the focus. Or a source reduced to that focus would give it away.
            rest = f"{sentence[: claim.number.start]} {sentence[claim.number.end :]}"
            others = {other.number.value for other in claims} - {claim.number.value}
            quoted = [cells[0] for value in sorted(others) if len(cells := self._operands_of(value)) == 1]
            focus = self._evidence.focus(rest, quoted)
            derivation = None
            if focus.shares_entity or not self._standard.papers_rules:
                derivation = self._quote(claim, focus, sentence) or self._calculate(claim, focus, others, sentence)
            findings.append(Finding(claim, derivation, focus))
        return findings

    def _operands_of(self, value: Decimal) -> list[Cell]:
        return [cell for cell in self._by_value.get(value, []) if cell in self._operands]

    def _quote(self, claim: Claim, focus: Focus, sentence: str) -> Derivation | None:
        value = claim.number.value
        cells = [cell for cell in self._operands_of(value) if focus.holds(cell)]
        if not cells and not self._standard.papers_rules:
            cells = self._by_value.get(value, [])
            if not cells and _DECREASE.search(sentence):  # `a loss of 3` is the table's -3.
                cells = self._by_value.get(value.copy_negate(), [])
        if claim.is_vague and not self._is_small:
            cells = [cell for cell in cells if self._evidence.is_said_of_the_same_thing(cell, sentence, claim.number)]
        if not cells:
            return None
        if _ORDERING.search(sentence):
            for line in _lines(self._calculable(self._evidence.operands, focus)):
                values = [cell.value for cell in line]
                if cells[0] in line and min(values) < max(values) and value in (min(values), max(values)):
                    name = "max" if value == max(values) else "min"
                    return Derivation("ORD", f"{name}({_listed(line, ', ')})", tuple(line))
        return Derivation("OCC", cells[0].text, (cells[0],))

    def _calculate(self, claim: Claim, focus: Focus, others: set[Decimal], sentence: str) -> Derivation | None:
        if not is_comparable(claim.number.value) or not claim.number.value:
            return None
        if self._standard.papers_rules and claim.is_hedged:  # A model could not be asked for just that number.
            return None
        risk = 0.0
        for search in self._searches(claim, focus, others, sentence):
            low, high = float(search.claim.low), float(search.claim.high)
            width = high - low or abs(high) * 1e-15
            reach = min(_NEIGHBOURS * width, max(abs(high), 3 * width))
            chance = search.matches(low - reach, high + reach) * width / (2 * reach + width)
            if search.is_small or risk + chance <= self._standard.risk:
                risk += 0 if search.is_small else chance
                if derivation := next(search.find(), None):
                    return derivation
        return None

    def _searches(self, claim: Claim, focus: Focus, others: set[Decimal], sentence: str) -> Iterator[_Search]:
        readings, regions, whole = [claim], [focus], self._evidence.everything
        if not self._standard.papers_rules:
            regions += [focus._replace(columns=whole.columns), focus._replace(rows=whole.rows), whole]
            if claim.is_percentage:
                readings.append(claim.scaled(Decimal("0.01")))
            if claim.multiplier != 1 and self._evidence.states_a_scale:
                readings.append(claim.scaled(ARITHMETIC.divide(1, claim.multiplier)))

        # First of all, the numbers that the sentence itself quotes: `from 0.61 to 0.68, a gain of 0.07`.
        allowed = regions[-1]
        quotes = (self._calculable(self._operands_of(value), allowed)[:1] for value in sorted(others))
        yield from self._pair_searches(PairIndex([[cell for quote in quotes for cell in quote]]), readings, sentence)
        for region in dict.fromkeys(region._replace(shares_entity=False) for region in regions):
            cells = self._calculable(self._evidence.operands, region)
            if not self._standard.papers_rules:
                yield from self._single_searches(cells, readings, sentence)
            if region not in self._indexes:
                self._indexes[region] = PairIndex(_lines(cells))
            yield from self._pair_searches(self._indexes[region], readings, sentence)

    def _calculable(self, cells: Sequence[Cell], region: Focus) -> list[Cell]:
        return [cell for cell in cells if region.holds(cell) and cell not in self._evidence.days]

    def _are_few(self, candidates: int, claim: Claim) -> bool:
        if self._is_small:
            return candidates <= self._standard.few_pairs
        return candidates <= min(self._standard.few_pairs, 0 if claim.is_vague else 3)

    def _single_searches(self, cells: list[Cell], readings: list[Claim], sentence: str) -> Iterator[_Search]:
        """A rounded cell, or the total or mean of a row or a column."""
        kinds = [[(cell.value, Derivation("OCC", cell.text, (cell,))) for cell in cells]]
        for cue, name in ((_TOTAL, "SUM"), (_MEAN, "MEAN")):
            if cue.search(sentence):
                kinds.append([_aggregate(name, line) for line in _lines(cells)])
        for results in kinds:
            for reading in readings:
                yield _single_search(results, reading, self._are_few(len(results), reading))

    def _pair_searches(self, index: PairIndex, readings: list[Claim], sentence: str) -> Iterator[_Search]:
        if not index.pairs:
            return
        claim, is_small = readings[0], self._are_few(index.pairs, readings[0])
        # A large source is searched only for what the sentence's words suggest.
        is_free = self._is_small and not self._standard.papers_rules
        falls, rises = bool(_DECREASE.search(sentence)), bool(_INCREASE.search(sentence))
        compares = self._is_small or falls or rises or bool(_COMPARISON.search(sentence))
        attempts = [(DIFFERENCE, reading) for reading in readings if compares]
        if claim.is_percentage and not self._standard.papers_rules:
            # The same two numbers are a rise of 25% and a fall of 20%, so the sentence has to say which.
            attempts += [(RISE, claim)] * (compares and (rises or not falls or claim.number.value < 0))
            attempts += [(FALL, claim)] * (compares and (falls or not rises))
            attempts += [(SHARE, claim)] * (is_free or bool(_SHARE.search(sentence)))
        if is_free or _TOTAL.search(sentence):
            attempts += [(SUM, reading) for reading in readings]
        if not claim.is_percentage and (is_free or _TIMES.search(sentence)):
            attempts += [(QUOTIENT, claim), (PRODUCT, claim)]
        for operation, reading in attempts:
            in_points = claim.is_percentage and operation in (SUM, DIFFERENCE)
            admits = self._may_be_a_percentage if in_points else lambda cell: True
            yield _pair_search(index, operation, reading, is_small, self._standard, admits)

    def _may_be_a_percentage(self, cell: Cell) -> bool:
        """From 80 to 100 is 20% only if those are percentages. Large tables of scores seldom say that they are."""
        is_marked = bool(_PERCENTAGE.search(f"{cell.text} {cell.label}"))
        return is_marked or abs(cell.value) <= (1 if self._is_small else 100)


def _pair_search(
    index: PairIndex,
    operation: Operation,
    claim: Claim,
    is_small: bool,
    standard: Standard,
    admits: Callable[[Cell], bool],
) -> _Search:
    # A model is not to be taught that 2.4 is 2, or that sums are approximate.
    must_be_exact = standard.papers_rules and (claim.is_vague or operation in (SUM, DIFFERENCE))

    def find() -> Iterator[Derivation]:
        for pair in index.find(operation, float(claim.low), float(claim.high)):
            result = operation.compute(pair[0].value, pair[1].value)
            fits = result == claim.number.value if must_be_exact else claim.low <= result <= claim.high
            if fits and all(map(admits, pair)):
                cells = pair[::-1] if operation.template.index("{1}") < operation.template.index("{0}") else pair
                yield Derivation(operation.name, operation.template.format(*map(_operand, pair)), cells)

    return _Search(is_small, claim, lambda low, high: index.count(operation, low, high), find)


def _single_search(results: Sequence[tuple[Decimal, Derivation]], claim: Claim, is_small: bool) -> _Search:
    values = [float(value) for value, _ in results]
    return _Search(
        is_small,
        claim,
        lambda low, high: sum(low <= value <= high for value in values),
        lambda: (derivation for value, derivation in results if claim.low <= value <= claim.high),
    )


def _aggregate(name: str, line: Sequence[Cell]) -> tuple[Decimal, Derivation]:
    total, text = reduce(ARITHMETIC.add, (cell.value for cell in line)), _listed(line, " + ")
    if name == "SUM":
        return total, Derivation(name, text, tuple(line))
    return ARITHMETIC.divide(total, len(line)), Derivation(name, f"({text}) ÷ {len(line)}", tuple(line))


def _lines(cells: Sequence[Cell]) -> list[list[Cell]]:
    """The cells by column and by row, since only numbers on one line are calculated with each other."""
    lines: dict[Hashable, list[Cell]] = {}
    for cell in cells:
        lines.setdefault(("column", cell.column), []).append(cell)
    for cell in cells:
        lines.setdefault(("row", cell.row), []).append(cell)
    return [line for line in lines.values() if len(line) > 1]


def _operand(cell: Cell) -> str:
    return f"({cell.text})" if cell.value < 0 and not cell.text.startswith("(") else cell.text


def _listed(cells: Sequence[Cell], joint: str) -> str:
    return joint.join(map(_operand, cells))
