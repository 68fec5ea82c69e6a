"""Derives a sentence's numbers from a source, without being taken in by coincidences.

A table of a hundred numbers yields thousands of sums and quotients, so nearly any short number matches one. A search
is therefore made only while it would rarely have matched the number's neighbours too. Searches go from the cells
that the sentence names to the whole source, and from the usual operations to the rare ones.
"""

from collections.abc import Iterator
from typing import NamedTuple

from numeracy.dataset_scripts.inference import cues
from numeracy.dataset_scripts.inference.cells import Cell
from numeracy.dataset_scripts.inference.claims import Claim, claims_in, is_comparable
from numeracy.dataset_scripts.inference.evidence import Evidence, Focus
from numeracy.dataset_scripts.inference.pair_search import PairIndex
from numeracy.dataset_scripts.inference.readings import as_written, readings_of
from numeracy.dataset_scripts.inference.searches import Derivation, Search, Searches, listed

_NEIGHBOURS = 25  # On each side, in steps of the number's last written place.


class Standard(NamedTuple):
    """How much it takes to count as derived."""

    risk: float  # The share of a number's neighbours that all the searches for it together may match.
    few: int  # In a small source, so few candidates are tried whatever the risk, as a reader would try them all.
    # Only exact quotes and the four operations, within cells that share an entity with the sentence.
    papers_rules: bool


MINING = Standard(risk=0.1, few=3, papers_rules=True)
CHECKING = Standard(risk=0.06, few=24, papers_rules=False)


class Finding(NamedTuple):
    claim: Claim
    derivation: Derivation | None
    focus: Focus


class Deriver:
    def __init__(self, evidence: Evidence, standard: Standard) -> None:
        self._evidence, self._standard = evidence, standard
        self._indexes: dict[Focus, PairIndex] = {}

    def derive(self, sentence: str) -> list[Finding]:
        evidence, is_strict = self._evidence, self._standard.papers_rules
        claims, findings = claims_in(sentence, evidence.locale), []
        in_source = {claim.number.value: evidence.operands_of(claim.number.value) for claim in claims}
        for claim in claims:
            # The number has no say in the focus. Or a source reduced to that focus would give it away.
            rest = f"{sentence[: claim.number.start]} {sentence[claim.number.end :]}"
            quoted = [cells for value, cells in in_source.items() if cells and value != claim.number.value]
            focus = evidence.focus(rest, [cells[0] for cells in quoted if len(cells) == 1])
            direction = cues.direction_of(claim.number, sentence)
            readings = [as_written(claim)] if is_strict else readings_of(claim, direction, sentence, evidence)
            searches = Searches(evidence, sentence, claim, direction, readings, focus, is_strict)
            derivation = None
            if focus.shares_entity or not is_strict:
                derivation = self._quote(searches) or self._calculate(searches, quoted)
            if evidence.table and cues.ORDERING.search(sentence):  # A ranking is about all the rows.
                focus = focus._replace(rows=evidence.everything.rows)
            findings.append(Finding(claim, derivation, focus))
        return findings

    def _quote(self, searches: Searches) -> Derivation | None:
        evidence, sentence, claim, focus = self._evidence, searches.sentence, searches.claim, searches.focus
        equal = [cell for each in searches.readings for cell in evidence.cells_of(each.value) if each.admits(cell)]
        cells = [cell for cell in equal if focus.holds(cell) and evidence.traits[cell].kind != "name"]
        cells = cells or ([] if self._standard.papers_rules else equal)
        if claim.is_vague and not evidence.is_small:
            cells = [cell for cell in cells if evidence.is_said_of_the_same_thing(cell, sentence, claim.number)]
        if not cells:
            return None
        if cues.ORDERING.search(sentence):
            for line in evidence.rankings(cells[0], focus):
                extremes = {max(cell.value for cell in line): "max", min(cell.value for cell in line): "min"}
                if len(extremes) == 2 and cells[0].value in extremes:
                    return Derivation("ORD", f"{extremes[cells[0].value]}({listed(line, ', ')})", tuple(line))
        return Derivation("OCC", cells[0].text, (cells[0],))

    def _calculate(self, searches: Searches, quoted: list[list[Cell]]) -> Derivation | None:
        claim, standard = searches.claim, self._standard
        # A model could not be asked for just the number in `about 40`.
        if (
            not is_comparable(claim.number.value)
            or not claim.number.value
            or (standard.papers_rules and claim.is_hedged)
        ):
            return None
        few = standard.few if self._evidence.is_small else 1 if claim.is_vague or standard.papers_rules else 3
        risk = 0.0
        for search in self._in_order(searches, quoted):
            chance = 0.0 if search.candidates <= few else _chance(search)
            if risk + chance <= standard.risk:
                risk += chance
                if derivation := next(search.find(), None):
                    return derivation
        return None

    def _in_order(self, searches: Searches, quoted: list[list[Cell]]) -> Iterator[Search]:
        evidence, focus, whole = self._evidence, searches.focus._replace(shares_entity=False), self._evidence.everything
        regions = [focus]
        if not self._standard.papers_rules:
            regions += [focus._replace(columns=whole.columns), focus._replace(rows=whole.rows), whole]
        # First of all, the numbers that the sentence itself quotes: `from 0.61 to 0.68, a gain of 0.07`.
        quotes = [cell for cells in quoted for cell in [cell for cell in cells if regions[-1].holds(cell)][:1]]
        yield from searches.among_pairs(PairIndex(evidence.by_kind(quotes)))
        for region in dict.fromkeys(regions):
            cells = [cell for cell in evidence.operands if region.holds(cell)]
            if not self._standard.papers_rules:
                yield from searches.among_cells(cells)
            if region not in self._indexes:
                self._indexes[region] = PairIndex(evidence.lines(cells))
            yield from searches.among_pairs(self._indexes[region])


def _chance(search: Search) -> float:
    """The share of the number's neighbours that this search would also match."""
    low, high = float(search.reading.low), float(search.reading.high)
    width = high - low or abs(high) * 1e-15
    reach = min(_NEIGHBOURS * width, max(abs(high), 3 * width))
    return search.matches(low - reach, high + reach) * width / (2 * reach + width)
