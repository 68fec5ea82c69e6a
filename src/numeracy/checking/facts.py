"""The numbers of the sources, each with its labels, period, unit and scale."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from numeracy.checking import wording
from numeracy.checking.mentions import Vocabulary
from numeracy.checking.thesaurus import Labels
from numeracy.derivations.evidence import Cell
from numeracy.modeling.text_labels import LabelIndex, words_of
from numeracy.modeling.text_numbers import Number
from numeracy.modeling.text_periods import Period
from numeracy.modeling.text_quantities import Quantity
from numeracy.modeling.text_totals import is_total_label
from numeracy.modeling.text_units import Measure

_BEFORE_AN_AMOUNT = re.compile(r"(?i)\b(?:was|were|is|sold|reached|totall?ed) \Z")
_MOST_EQUAL = 200  # Facts of one size that are looked at.
_NEAR = 16  # Characters.


@dataclass(eq=False)
class Series:
    """One thing that is measured, such as `Revenue` or `Europe, Units`, over all its periods."""

    name: str
    rows: tuple[int, ...]  # Ids of labels. In prose, that of the subject.
    columns: tuple[int, ...]  # In prose, that of what follows the number.
    context: tuple[int, ...]  # A section's heading and a title. In prose, the number's clause and the other clauses.
    row_key: Hashable  # Equal for the series of one row, or of one sentence.
    column_key: Hashable  # In prose, equal for the series of one unit.
    kind: str = "level"  # As in a statement.
    is_prose: bool = False
    is_total: bool = False  # Or a part of another row. Either way, it is left out of sums.
    is_count: bool = False  # Its heading shows that it is neither money nor a percentage.
    is_money: bool = False  # Its heading shows that it is, with or without a currency.
    is_nested: bool = False  # Its table has several rows of headings, or it is in a section.
    is_forecast: bool = False
    may_be_a_change: bool = False  # As in `added 40 jobs`.
    is_named: bool = True  # False in prose that leaves unsaid what the number is of.
    capitalised: frozenset[str] = frozenset()  # In prose, the words that may name whom or what it is said of.
    is_set_apart: bool = False  # In prose, by a word such as `while`, from the sentence's earlier numbers.
    before: frozenset[str] = frozenset()  # In prose, the terms just before the number, and those after it.
    after: frozenset[str] = frozenset()
    owner: frozenset[str] = frozenset()  # Those of them that are its clause's subject.
    facts: list["Fact"] = field(default_factory=list)

    @property
    def labels(self) -> tuple[int, ...]:
        return self.rows + self.columns

    def labels_beyond(self, other: "Series") -> list[int]:
        return [label for label in self.labels if label not in other.labels]


@dataclass(eq=False)
class Fact:
    cell: Cell
    series: Series
    value: Fraction  # As it is written. In prose, a fall or a loss is negative.
    unit: str | None  # `%` or a currency.
    measure: Measure | None
    period: Period
    scale: Fraction = Fraction(1)  # What its table multiplies it by.
    is_year: bool = False
    possible_scale: int = 0  # By a letter, as in `Passengers (m)` or `revenue_m`, which may stand for metres too.
    has_sign: bool = True  # False for a change that is given without its direction.
    direction: int = 0  # In prose, of the move that led to it.
    per: str = ""  # As in a statement.
    is_prior: bool = False  # Prose gives it for comparison, as in `up from 5 a year ago`.
    prior_words: frozenset[str] = frozenset()  # They may say when that was, as in `from 20% on Monday`.
    excerpt: str = ""  # In prose, the number with the words around it.
    slot: int = 0  # Its index among all facts.


def facts_in(group: Iterable[Series]) -> list[Fact]:
    return [fact for series in group for fact in series.facts]


class Facts(Vocabulary):
    """The readers add to it. It is looked up only once they are done."""

    def __init__(self, locale: str) -> None:
        super().__init__(set())
        self.locale = locale
        self.labels = Labels()
        self.topics = LabelIndex()  # Titles, captions and corner cells, which hold for a whole source.
        self.periods: set[Period] = set()  # All that the sources name.
        self.names: set[str] = set()  # The proper names in prose.
        self.full_names: dict[str, set[str]] = defaultdict(set)  # For `Ortega`, also the `Luis` beside it.
        self.facts: list[Fact] = []
        self.series: list[Series] = []
        self.by_row: dict[Hashable, list[Series]] = defaultdict(list)
        self.by_column: dict[Hashable, list[Series]] = defaultdict(list)
        self._by_key: dict[Hashable, Series] = {}

    def series_for(self, key: Hashable, new: Series) -> Series:
        if key not in self._by_key:
            self._by_key[key] = new
            for group in (self.series, self.by_row[new.row_key], self.by_column[new.column_key]):
                group.append(new)
        return self._by_key[key]

    def add(self, fact: Fact) -> None:
        fact.slot = len(self.facts)
        self.facts.append(fact)
        fact.series.facts.append(fact)

    def neighbours(self, series: Series) -> list[Series]:
        """The others of its row and of its column."""
        both = self.by_row[series.row_key] + self.by_column[series.column_key]
        return [each for each in dict.fromkeys(both) if each is not series]

    def between(self, low: float, high: float) -> list[Fact]:
        """Those of about this size as they are written, in their scale or in base units. The caller compares."""
        start = bisect_left(self._by_size, (low * 0.999999, 0))
        end = bisect_right(self._by_size, (high * 1.000001, len(self.facts)))
        return [self.facts[slot] for _, slot in self._by_size[start : min(end, start + _MOST_EQUAL)]]

    @cached_property
    def cells(self) -> list[Cell]:
        return [fact.cell for fact in self.facts]

    @cached_property
    def years(self) -> list[int]:
        return sorted({period.year for period in self.periods} - {0})

    @cached_property
    def has_dated_facts(self) -> bool:
        return any(fact.period for fact in self.facts)

    @cached_property
    def rows_with(self) -> dict[int, set[Hashable]]:
        """The keys of the tables' rows that have each label."""
        found: dict[int, set[Hashable]] = {}
        for series in self.series:
            for label in () if series.is_prose else series.rows:
                found.setdefault(label, set()).add(series.row_key)
        return found

    @cached_property
    def counting_columns(self) -> set[Hashable]:
        """Those of whole numbers that go above 100, which are no percentages unless a sign says so."""
        columns = {key: [fact.value for fact in facts_in(group)] for key, group in self.by_column.items()}
        return {
            key
            for key, values in columns.items()
            if max(map(abs, values)) > 100 and all(value.denominator == 1 for value in values)
        }

    @cached_property
    def extremes(self) -> dict[Hashable, tuple[Series, Series]]:
        """The smallest and the largest of each column."""
        ordered = {key: sorted(group, key=lambda each: each.facts[0].value) for key, group in self.by_column.items()}
        return {key: (group[0], group[-1]) for key, group in ordered.items()}

    @cached_property
    def names_beside(self) -> dict[str, set[str]]:
        """For each proper name in prose, all that some number is said of together with it."""
        found: dict[str, set[str]] = {}
        for series in self.series:
            for name in series.capitalised & self.names:
                found.setdefault(name, set()).update(series.capitalised & self.names)
        return found

    @cached_property
    def total_columns(self) -> set[int]:
        """A `Total` beside `Men` and `Women` is what a text means if it names neither. Beside a price, it is not."""
        totals = {label for label in self._column_labels if is_total_label(self.labels.texts[label])}
        return {
            label
            for series in self.series
            for label in totals.intersection(series.columns)
            if len(series.columns) > 1 or len({each.facts[0].unit for each in self.by_row[series.row_key]}) == 1
        }

    @cached_property
    def side_columns(self) -> set[int]:
        """Those that a text means only if it says so: an average or a rate, and a budget beside an actual figure."""
        texts = {label: self.labels.texts[label] for label in self._column_labels}
        cues = [wording.DERIVED, *[wording.PLANNED] * any(map(wording.ACTUAL.search, texts.values()))]
        return {label for label, text in texts.items() if any(cue.search(text) for cue in cues)}

    @cached_property
    def _by_size(self) -> list[tuple[float, int]]:
        factors = (
            (
                each,
                {*map(Fraction, (1, each.scale, each.possible_scale or 1, each.measure.size if each.measure else 1))},
            )
            for each in self.facts
        )
        return sorted((float(abs(fact.value * factor)), fact.slot) for fact, own in factors for factor in own)

    @cached_property
    def _values(self) -> set[object]:
        return {fact.cell.value for fact in self.facts}

    @cached_property
    def _column_labels(self) -> set[int]:
        return {label for series in self.series for label in series.columns}

    @cached_property
    def _table_labels(self) -> set[int]:
        return {label for each in self.series if not each.is_prose for label in each.labels + each.context}

    def is_period(self, number: Quantity) -> bool:
        is_a_year, is_an_amount = int(number.value) in self.years, number.value in self._values
        if number.year_cue == "surely":
            return True
        if _BEFORE_AN_AMOUNT.search(number.line, max(number.start - _NEAR, 0), number.start):
            return is_a_year and not is_an_amount
        return is_a_year or (not is_an_amount and super().is_period(number))

    def is_counted(self, noun: str) -> bool:
        matches = self.labels.match({noun: 1})
        return any(label in self._column_labels and match.coverage > 0.9 for label, match in matches.items())

    def has_column(self, name: str) -> bool:
        return not self._table_labels.isdisjoint(self.labels.match({name: 1}))

    def is_label(self, number: Number, sentence: str) -> bool:
        if super().is_label(number, sentence):
            return True
        labels = self.labels.labels_with(number.text.removesuffix("%"))[:_MOST_EQUAL]
        before = words_of(sentence[max(number.start - _NEAR, 0) : number.start])[-1:]
        beside = {word.stem for word in before + words_of(sentence[number.end : number.end + _NEAR])[:1]}
        shared = [beside.intersection(self.labels.terms[label]) for label in labels if label in self._table_labels]
        is_plain = any(len(words) > 1 or any(map(str.isdigit, words)) for words in shared)
        name = f"{before[0].text} {number.text}" if before else ""
        is_plain = is_plain or any(self.labels.texts[label] == name for label in labels if label in self._table_labels)
        return is_plain or (any(shared) and number.value not in self._values)
