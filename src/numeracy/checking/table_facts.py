"""Reads a table's numbers as facts. The cells and headings that name a row or a column become its labels."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from numeracy.checking import wording
from numeracy.checking.facts import Fact, Facts, Series
from numeracy.checking.intervals import per_in
from numeracy.derivations.evidence import Cell
from numeracy.modeling.expressions import exact
from numeracy.modeling.text_periods import Period, find_periods
from numeracy.modeling.text_quantities import Quantity, is_comparable, is_year, read_cell, scale_in
from numeracy.modeling.text_tables import Table, header_rows
from numeracy.modeling.text_totals import is_breakdown_label
from numeracy.modeling.text_units import Measure, currency_in, currency_of, measure_after, measure_in, measure_named

_PERCENT = re.compile(r"(?i)(?<!\d)%|\b(?:per ?cent\w*|pct)\b")
_ALL_IN_PERCENT = re.compile(r"(?i)\(%\)|\bin (?:per ?cent|%)")
_NAMES_PERIODS = re.compile(r"(?i)\b(?:years?|fy|date|period|season|month|quarter)\b")
_NAMES_ROWS = re.compile(
    r"(?i)#|no\.?|(?:.* )?id|code|zip|layer|.* (?:no\.?|#)|(?:order|invoice|serial|phone|account|item) number"
)
_UNIT_WORDS = re.compile(
    r"(?i)\b(?:in|of|thousands?|[mb]illions?|lakhs?|crores?|cr|[mb]l?n|mm|[kmt]?(?:usd|eur|gbp)|rs|dollars|except"
    r"|amounts|(?:years?|months) ended|fiscal|number)\b|[$€£(]\s?[mkb]\b|'000s?|[(\[][^)\]]*[)\]]"
)
_HEADCOUNT = re.compile(r"(?i)(?:number of |total |average )?(?:employees|staff|stores)")
_ONLY_A_UNIT = re.compile(r"(?i)per ?cent(?:age)?|number|dollars|thousands")
_GROUP_SIZE = re.compile(r"\b[nN] ?= ?(\d[\d,]{0,12}\d)")
_LETTERS = {"k": 10**3, "m": 10**6, "b": 10**9}
_LAST_LETTER = re.compile(r"(?i)[ (]([kmb])\)?\Z")
_MARKUP = re.compile(r"\[(?:BOLD|ITALIC|EMPTY)\]|</?(?:bold|italic)>")
_MOST_WORDS_BESIDE = 3  # A cell with more words than this beside its number is a text, such as a note.
_LONGEST_NAME = 80  # Characters. A longer cell is left out of a fact's name.


class _Heading(NamedTuple):
    """Of a row, a column or a section."""

    text: str = ""
    labels: tuple[int, ...] = ()  # What it says apart from a period and a unit.
    period: Period = Period()


class TableReader:
    def __init__(self, table: Table, source: int, facts: Facts, *, is_one_of_several: bool) -> None:
        self._facts, self._source, self._totals = facts, source, {*table.total_rows()}
        rows = [[_MARKUP.sub("", cell).replace("_", " ").strip() for cell in row] for row in table.rows]
        rows = [with_thousands_named(row) + [""] * (table.width - len(row)) for row in rows]
        self._first = header_rows(rows)
        self._body = rows[self._first :]
        self._amounts = [[_amounts_in(cell, facts.locale) for cell in row] for row in self._body]
        rows[1 : self._first] = [_spread(row) if _has_merged_units(row) else row for row in rows[1 : self._first]]
        headings = [[*dict.fromkeys(filter(None, cells))] for cells in zip(*rows[: self._first], strict=True)]
        headings = headings or [[] for _ in range(table.width)]
        self._columns = [self._heading(texts, "column") for texts in headings]
        self._naming = [index for index, each in enumerate(self._columns) if self._names_rows(index, each.text)]
        # Columns of one name differ in their periods, or else in something that is not written.
        seen: list[tuple[int, ...]] = []
        self._copies = []
        for column in self._columns:
            self._copies.append(0 if column.period else seen.count(column.labels))
            seen += [] if column.period else [column.labels]
        topic = " ".join([table.caption, *(self._columns[index].text for index in self._naming)])
        facts.topics.add(topic)
        facts.periods.update(each.period for each in find_periods(topic))
        self._scale, self._unit = scale_in(topic), "%" if _ALL_IN_PERCENT.search(topic) else currency_in(topic)
        title = table.caption.partition("\n")[0][:_LONGEST_NAME]
        self._measure = measure_in(title[title.rfind("(") :]) if "(" in title else None
        self._title = self._heading([title], "section") if is_one_of_several else _Heading()

    def read(self) -> None:
        self._read_group_sizes()
        section, units = _Heading(), [""] * len(self._columns)
        for index, (cells, amounts) in enumerate(zip(self._body, self._amounts, strict=True), self._first):
            filled = [column for column, found in enumerate(amounts) if found and column not in self._naming]
            if not filled:
                section = self._heading(cells[:1], "section") if cells[0] else section
                rest = "".join(cells[1:])
                units = _spread(cells) if len(rest) > len(cells) and not any(map(str.isdigit, rest)) else units
                continue
            names = [
                cell
                for column, cell in enumerate(cells)
                if cell and column not in filled and (column in self._naming or len(cell) > len("n/a"))
            ]
            row = self._heading(names, "row")
            for column in filled:
                name = ", ".join(filter(None, [*_short(names[:3]), self._columns[column].text]))
                for place, quantity in enumerate(amounts[column]):
                    label = name or f"row {index}, column {column + 1}"
                    cell = Cell(quantity.value, quantity.text, index, column, label, self._source)
                    self._add(quantity, place, cell, row, section, f"{names[-1] if names else ''} {units[column]}")

    def _read_group_sizes(self) -> None:
        """A heading such as `Placebo (n=408)` states a number."""
        for index, column in enumerate(self._columns):
            if (found := _GROUP_SIZE.search(column.text)) and (size := _amounts_in(found[1], self._facts.locale)):
                cell = Cell(size[0].value, size[0].text, 0, index, column.text, self._source)
                self._add(size[0], 0, cell, self._heading(["Number of participants"], "row"), _Heading(), "")

    def _add(self, quantity: Quantity, place: int, cell: Cell, row: _Heading, section: _Heading, note: str) -> None:
        """`place` is the number's index in its cell, and `note` its row's last name with any unit above it."""
        facts, column = self._facts, self._columns[cell.column or 0]
        period = Period(*map(max, row.period, section.period, column.period)) or self._title.period
        facts.periods.add(period)
        about = f"{note} {column.text}"
        kind = "level"
        if wording.CHANGE.search(f"{about} {section.text}"):
            kind = "points" if wording.POINTS.match(quantity.line, quantity.end) else "change"
        context = section.labels + self._title.labels
        row_key = (row.labels, context)
        column_key = (column.labels, self._copies[cell.column or 0], place, kind == "points")
        name = ", ".join(dict.fromkeys(_short([facts.labels.texts[each] for each in row.labels + column.labels])))
        series = Series(name, row.labels, column.labels, context, row_key, column_key, kind)
        series.is_total = cell.row in self._totals or is_breakdown_label(row.text)
        series.is_count = bool(wording.COUNTED.search(column.text))
        series.is_nested = self._first > 1 or bool(section.labels)
        series.is_money = bool(wording.MONEY.search(column.text)) and not series.is_count
        series = facts.series_for((self._source, row_key, column_key), series)
        measure = measure_after(quantity.line, quantity.end) or _column_measure(column.text) or _row_measure(row.text)
        if quantity.unit:
            unit = "%" if quantity.unit == "%" else currency_of(quantity.unit)
        elif _PERCENT.search(about) or kind == "points":
            unit = "%"
        else:
            unit = currency_in(about) or (None if measure or wording.COUNTED.search(about) else self._unit)
        measure = measure or (None if unit or wording.COUNTED.search(about) else self._measure)
        placed = replace(quantity, heading=f"{row.text} {about} {section.text}", table_scale=self._scale)
        if period and placed.kind == "year":  # Under a date, 1500 is an amount, and so is in the table's scale.
            placed = replace(placed, text=f"{quantity.value:,}")
        is_a_headcount = _HEADCOUNT.fullmatch(note.strip()) and not scale_in(column.text)
        scale = Fraction(1 if unit == "%" or is_a_headcount else placed.scale)
        is_a_year = not (unit or period) and is_year(quantity.text, 1000) and placed.kind == "year"
        fact = Fact(cell, series, exact(quantity.value), unit, measure, period, scale, is_a_year, per=per_in(about))
        letters = (_LAST_LETTER.search(each) for each in (column.text, row.text, f" {quantity.line[quantity.end :]}"))
        fact.possible_scale = next((_LETTERS[each[1].lower()] for each in letters if each and scale == 1), 0)
        facts.add(fact)

    def _heading(self, texts: Sequence[str], group: str) -> _Heading:
        labels, period = [], Period()
        for whole in texts:
            text, found = whole, find_periods(whole)
            # `2006 to 2011` is no period but a name, while `Q1 (2024)` is one.
            if len(found) == 1 or (found and not found[0].period.is_comparable(found[-1].period)):
                period = Period(*map(max, period, *(each.period for each in found)))
                text = f"{text[: found[0].start]} {text[found[-1].end :]}"
            if found or scale_in(text) or measure_in(text) or currency_in(text):
                text = " ".join(_UNIT_WORDS.sub(" ", text).split()).strip(" ,-()")
            if re.search(r"[^\W_]", text) and not (found and len(text) == 1):  # `2017a` has a footnote.
                labels.append(self._facts.labels.add(text, group))
        return _Heading(" ".join(texts), tuple(dict.fromkeys(labels)), period)

    def _names_rows(self, column: int, heading: str) -> bool:
        """Whether the column says which row it is, as names, years and ids do."""
        if len(self._columns) < 2:
            return False
        cells = [row[column] for row in self._body if row[column]]
        pairs = zip(self._body, self._amounts, strict=True)
        numeric = [(row[column], found[column][0].text) for row, found in pairs if found[column]]
        may_be_dated = column == 0 or not heading or _NAMES_PERIODS.search(heading)
        if not numeric or (may_be_dated and all(is_year(cell, 1500) for cell, _ in numeric)):
            return True
        is_serial = len(cells) > 4 and cells[0].isdecimal() and len(cells[0]) < 20
        is_serial = is_serial and all(cell == str(int(cells[0]) + at) for at, cell in enumerate(cells))
        is_numbered = is_serial or cells[:3] in (["0", "1", "2"], ["1", "2", "3"])
        if column == 0 and (is_numbered or sum(cell == number for cell, number in numeric) < len(cells) / 2):
            return len(self._body) > 1
        # Such as addresses. A cell that is nothing but a number is never lost among them.
        is_mostly_words = len(numeric) < len(cells) / 2 and all(cell != number for cell, number in numeric)
        return is_mostly_words or bool(_NAMES_ROWS.fullmatch(heading))


def with_thousands_named(row: Sequence[Any]) -> list[Any]:
    """A heading's `'000` would pass for a number, and end the headings."""
    return ["thousands" if isinstance(cell, str) and cell in ("'000", "’000") else cell for cell in row]


def _amounts_in(cell: str, locale: str) -> list[Quantity]:
    """None in a date, a name or a note."""
    found = [each for each in read_cell(cell, locale) if is_comparable(each.value)] if re.search(r"\d", cell) else []
    if not found or found[0].text == cell:
        return found
    words_before, words_after = (
        re.findall(r"[^\W\d_]+", each) for each in (cell[: found[0].start], cell[found[0].end :])
    )
    is_a_date = any(not each.is_bare_year for each in find_periods(cell))
    return [] if words_before or len(words_after) > _MOST_WORDS_BESIDE or is_a_date else found


def _column_measure(heading: str) -> Measure | None:
    """`Hours` is a unit. `Hour` names the rows, and `Years` may be of service, which is no age."""
    is_a_unit = len(heading) > 3 and heading.endswith("s") and heading.lower() != "years"
    return measure_in(heading) or (measure_named(heading) if is_a_unit else None)


def _row_measure(name: str) -> Measure | None:
    """`CJ Miles` is no distance."""
    return None if re.search(r"[A-Z]\w* [A-Z][a-z]{3,}\Z", name) else measure_in(name)


def _short(texts: Sequence[str]) -> list[str]:
    return [text for text in texts if len(text) <= _LONGEST_NAME]


def _has_merged_units(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells[1:] if cell]
    return not cells[0] and len(filled) <= len(cells) / 2 and any(map(_ONLY_A_UNIT.fullmatch, filled))


def _spread(cells: Sequence[str]) -> list[str]:
    """A unit that is merged over several columns is saved in the first."""
    spread = [""]
    for cell in cells[1:]:
        spread.append(cell or spread[-1])
    return spread
