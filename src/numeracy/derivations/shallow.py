"""The miner's search: derives a sentence's numbers from a source, and bounds the risk of a coincidence.

It follows Petrak et al.: exact quotes and the four operations, within cells that share an entity with the sentence.
It adds percent changes, shares, and the totals and means of whole lines.
A table of a hundred numbers yields thousands of sums and quotients, so nearly any short number matches one. A search
is therefore made only while it would rarely have matched the number's neighbours too.
"""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain
from typing import NamedTuple

from numeracy.derivations import cues
from numeracy.derivations.candidates import MOST_TERMS, ClaimSearches, Derivation, Search
from numeracy.derivations.claims import Claim, claims_in, multiplier_of
from numeracy.derivations.evidence import Cell, Evidence, Region
from numeracy.derivations.operations import AGGREGATES, PairIndex
from numeracy.modeling.expressions import node
from numeracy.modeling.text_quantities import is_comparable, is_year
from numeracy.modeling.text_tables import MASK

_NEIGHBOURS = 25  # On each side, in steps of the number's last written place.
_RISK = 0.1  # The share of a number's neighbours that all the searches for it together may match.
_FEW = 3  # In a small source, so few candidates are tried whatever the risk, as a reader would try them all.
_REPORT_ROWS = 3  # That a sentence of a report may be about.
_THOUSAND = 1000


class Finding(NamedTuple):
    claim: Claim
    derivation: Derivation | None
    region: Region


def amounts_in(sentence: str, locale: str) -> list[Claim]:
    """In a report, a short number without a unit is as often that of a note, a day or a standard."""
    return [each for each in claims_in(sentence, locale) if not each.is_date and (each.number.unit or each.is_precise)]


class ProgramSearch:
    """With `in_report`, the sentences are those of the same document as the source.

    Only amounts then count, and not dates. Against prose, a number may also follow from its own sentence's others.
    """

    def __init__(self, evidence: Evidence, *, in_report: bool = False) -> None:
        self.evidence, self._in_report = evidence, in_report
        self._indexes: dict[Region, PairIndex[Cell]] = {}

    def derive(self, sentence: str) -> list[Finding]:
        evidence = self.evidence
        claims, findings = (amounts_in if self._in_report else claims_in)(sentence, evidence.locale), []
        in_source = {
            claim.number.value: [cell for each, _ in self._readings(claim) for cell in self._cells_of(each)]
            for claim in claims
        }
        for claim in claims:
            # The region is chosen without this number. Or a source cut down to that region would give it away.
            rest = f"{sentence[: claim.number.start]} {sentence[claim.number.end :]}"
            quoted = [cells for value, cells in in_source.items() if cells and value != claim.number.value]
            region = self._region(rest, [cells[0] for cells in quoted if len(cells) == 1])
            direction = cues.direction_of(claim.number, sentence)
            searches = ClaimSearches(evidence, sentence, claim, direction, region, self._in_report)
            region = region if self._in_report or evidence.table is None else _with_implied_cells(searches)
            derivation = self._from_the_sentence(searches) if self._in_report and evidence.table is None else None
            if derivation is None and region.shares_entity:
                derivation = self._from_the_source(searches, quoted, region)
            if evidence.table and cues.ORDERING.search(sentence):  # A ranking is about all the rows.
                region = region._replace(rows=evidence.everything.rows)
            findings.append(Finding(claim, derivation, region))
        return findings

    def _cells_of(self, claim: Claim) -> list[Cell]:
        return self.evidence.operands_of(claim.number.value)

    def _region(self, words: str, quoted: list[Cell]) -> Region:
        evidence = self.evidence
        if not self._in_report:
            return evidence.region_of(words, quoted)
        # Most of a statement's rows share some word with a sentence, and a change names only its later year.
        return evidence.region_of(words, quoted, _REPORT_ROWS)._replace(columns=evidence.everything.columns)

    def _readings(self, claim: Claim) -> list[tuple[Claim, int]]:
        """A table may give `$3.5 million` in full, as 3.5 or as 3,512. Each comes with what to divide its cells by."""
        multiplier = multiplier_of(claim.number, self.evidence.locale) if self._in_report else 1
        if self.evidence.table is None or multiplier < _THOUSAND:
            return [(claim, 1)]
        finer = [(claim.counted_in(Decimal(multiplier) / _THOUSAND), _THOUSAND)] * (multiplier > _THOUSAND)
        return [(claim.counted_in(Decimal(multiplier)), 1), *finer, (claim, 1)]

    def _from_the_source(self, searches: ClaimSearches, quoted: list[list[Cell]], region: Region) -> Derivation | None:
        readings = [(searches._replace(claim=claim), divisor) for claim, divisor in self._readings(searches.claim)]
        if quote := self._quote(readings[0][0]):
            return quote
        if self._in_report:  # A rounded quote is neither to be copied nor to be calculated.
            shown = [abs(cell.value) for cell in self.evidence.operands if searches.region.holds(cell)]
            if any(each.claim.low <= value <= each.claim.high for each, _ in readings for value in shown):
                return None
        for each, divisor in readings:
            if found := self._calculate(each, self._in_order(each, quoted, region)):
                return found if divisor == 1 else found._replace(expression=node("/", found.expression, divisor))
        return None

    def _from_the_sentence(self, searches: ClaimSearches) -> Derivation | None:
        number, sentence = searches.claim.number, searches.sentence
        own = Evidence(f"{sentence[: number.start]} {MASK} {sentence[number.end :]}", self.evidence.locale)
        amounts = [cell for cell in own.operands if not is_year(cell.text) and own.quantities[cell].kind == "amount"]
        by_unit: dict[str | None, list[Cell]] = {}
        for cell in amounts:
            by_unit.setdefault(own.quantities[cell].unit, []).append(cell)
        searches, groups = searches._replace(evidence=own, region=own.everything), list(by_unit.values())
        tried = chain(searches.within_the_sentence(PairIndex(groups)), searches.over_lines(groups))
        return self._calculate(searches, tried)

    def _quote(self, searches: ClaimSearches) -> Derivation | None:
        evidence, sentence, claim, region = self.evidence, searches.sentence, searches.claim, searches.region
        cells = [cell for cell in evidence.operands_of(claim.number.value) if region.holds(cell)]
        if self._in_report and not claim.is_precise:
            return None
        if claim.is_vague and not evidence.is_small:
            cells = [cell for cell in cells if evidence.is_said_of_the_same_thing(cell, sentence, claim.number)]
        if not cells:
            return None
        if cues.ORDERING.search(sentence):
            for line in evidence.rankings(cells[0], region):
                extremes = {max(cell.value for cell in line): "max", min(cell.value for cell in line): "min"}
                if len(extremes) == 2 and cells[0].value in extremes:
                    return Derivation.of("ORD", AGGREGATES[extremes[cells[0].value]], line)
        return Derivation.quoting(cells[0])

    def _calculate(self, searches: ClaimSearches, tried: Iterable[Search]) -> Derivation | None:
        claim = searches.claim
        # A model could not be asked for just the number in `about 40`.
        if not is_comparable(claim.number.value) or not claim.number.value or claim.is_hedged:
            return None
        if self._in_report and claim.is_vague and not claim.is_percentage:
            return None
        few = 0 if self._in_report else _FEW if self.evidence.is_small else 1
        risk = 0.0
        for search in tried:
            probability = 0.0 if search.candidates <= few else _coincidence_rate(search, claim)
            if risk + probability <= _RISK:
                risk += probability
                if derivation := next(search.find(), None):
                    return derivation
        return None

    def _in_order(self, searches: ClaimSearches, quoted: list[list[Cell]], region: Region) -> Iterator[Search]:
        evidence = self.evidence
        # First of all, the numbers that the sentence itself quotes: `from 0.61 to 0.68, a gain of 0.07`.
        quotes = [cell for cells in quoted for cell in [cell for cell in cells if region.holds(cell)][:1]]
        yield from searches.among_pairs(PairIndex(evidence.by_kind(quotes)))
        lines = evidence.lines([cell for cell in evidence.operands if region.holds(cell)])
        if region not in self._indexes:
            self._indexes[region] = PairIndex(lines)
        yield from searches.among_pairs(self._indexes[region])
        yield from searches.over_lines(lines)
        yield from searches.shares_of_columns(lines)


def _with_implied_cells(searches: ClaimSearches) -> Region:
    """A change names only one of its two periods, and a share seldom names its whole."""
    evidence, region = searches.evidence, searches.region
    if searches.is_a_change:
        return evidence.with_adjacent_periods(region)
    if searches.is_a_share:
        is_short = len(evidence.everything.rows) <= MOST_TERMS
        wholes = evidence.total_rows or (evidence.everything.rows if is_short else ())
        return region._replace(rows=region.rows.union(wholes))
    return region


def _coincidence_rate(search: Search, claim: Claim) -> float:
    """The share of the number's neighbours that this search would also match."""
    low, high = float(claim.low), float(claim.high)
    width = high - low or abs(high) * 1e-15
    reach = min(_NEIGHBOURS * width, max(abs(high), 3 * width))
    return search.matches(low - reach, high + reach) * width / (2 * reach + width)
