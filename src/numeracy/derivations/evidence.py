"""A source's numbers, each with its place, and the region of the source that a sentence is about.

Prose is treated as a table with one column, and a row for each sentence.
"""

import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from numeracy.modeling.text_numbers import Number
from numeracy.modeling.text_quantities import Quantity, around, read_cell, read_sentence, scale_in
from numeracy.modeling.text_sentences import content_words, overlaps, sentences
from numeracy.modeling.text_shortening import excerpt
from numeracy.modeling.text_tables import Table, find_table, header_rows

_MOST_SENTENCES = 4
_SMALL_SOURCE = 16  # Numbers. Among so few, even a single digit is seldom a coincidence.


@dataclass(frozen=True)
class Cell:
    """A number of the source. In a table, row 0 is the header. In a text, `row` counts sentences from 0."""

    value: Decimal
    text: str
    row: int | None  # None in a caption.
    column: int | None  # None in a caption or a text.
    label: str  # For a reader, such as `Our Approach, F1 Score`.
    source: int = 0  # Its index, where there are several.


class Region(NamedTuple):
    rows: frozenset[int]
    columns: frozenset[int | None]
    shares_entity: bool

    def holds(self, cell: Cell) -> bool:
        return cell.row in self.rows and cell.column in self.columns


class Evidence:
    def __init__(self, source: str | Table, locale: str) -> None:
        self.table = find_table(source) if isinstance(source, str) else source
        self.locale = locale
        self.total_rows = {*self.table.total_rows()} if self.table else set()
        self.quantities: dict[Cell, Quantity] = {}
        self._row_words: dict[int, set[str]] = {}
        self._column_words: dict[int | None, set[str]] = {}
        if self.table is None:
            self._sentences = sentences(str(source))
            for row, sentence in enumerate(self._sentences):
                self._add(read_sentence(sentence, locale), row, None, f"sentence {row + 1}")
                self._row_words[row] = content_words(sentence)
        else:
            self._read_table(self.table)
        self._by_value: dict[Decimal, list[Cell]] = {}
        for cell in self.quantities:
            self._by_value.setdefault(cell.value, []).append(cell)
        self.operands = [cell for cell, quantity in self.quantities.items() if quantity.kind != "name"]
        self.is_small = len(self.operands) <= _SMALL_SOURCE
        self.everything = Region(
            frozenset(self._row_words), frozenset(cell.column for cell in self.operands), shares_entity=False
        )

    def cells_of(self, value: Decimal) -> list[Cell]:
        return self._by_value.get(value, [])

    def operands_of(self, value: Decimal) -> list[Cell]:
        return [cell for cell in self.cells_of(value) if self.quantities[cell].kind != "name"]

    def by_kind(self, cells: Sequence[Cell]) -> list[list[Cell]]:
        """The groups that can be calculated with: the amounts, and the years."""
        groups = ([cell for cell in cells if self.quantities[cell].kind == kind] for kind in ("amount", "year"))
        return [group for group in groups if len(group) > 1]

    def lines(self, cells: Sequence[Cell]) -> list[list[Cell]]:
        """The cells by column and by row, since only numbers on one line are calculated with each other."""
        lines: dict[Hashable, list[Cell]] = {}
        for side in ("column", "row") if self.table else ("column",):
            for cell in cells:
                lines.setdefault((side, getattr(cell, side)), []).append(cell)
        return [group for line in dict.fromkeys(map(tuple, lines.values())) for group in self.by_kind(line)]

    def rankings(self, cell: Cell, region: Region) -> list[list[Cell]]:
        """What `cell` might be the largest or smallest of: its whole column, and its row if that is a series."""
        column = [each for each in self.operands if each.column == cell.column and (self.table or region.holds(each))]
        column = [each for each in column if each.row not in self.total_rows]
        row = [each for each in self.operands if each.row == cell.row and region.holds(each)]
        is_series = self.table is not None and len(self._row_words) > 1 and len(row) > 2
        return [group for line in (column, row * is_series) for group in self.by_kind(line) if cell in group]

    def is_said_of_the_same_thing(self, cell: Cell, sentence: str, number: Number) -> bool:
        shared = content_words(self.quantities[cell].surroundings) & content_words(around(sentence, number))
        return any(word[0].isalpha() for word in shared)

    def region_of(self, sentence: str, quoted: Collection[Cell], most_rows: int | None = None) -> Region:
        """The rows and columns that the sentence names or quotes from. Where it names none, it may mean any."""
        words = content_words(sentence)
        scores = dict(zip(self._row_words, overlaps(list(self._row_words.values()), words), strict=True))
        rows = sorted((row for row in scores if scores[row]), key=lambda row: -scores[row])
        rows = rows[:_MOST_SENTENCES] if self.table is None else rows[:most_rows]
        columns = {column for column, own in self._column_words.items() if own & words}
        shared = words & set().union(*(self._row_words[row] for row in rows), *self._column_words.values())
        columns &= self.everything.columns
        return Region(
            frozenset([*rows, *(cell.row for cell in quoted if cell.row is not None)] if rows else self._row_words),
            frozenset([*columns, *(cell.column for cell in quoted)] if columns else self.everything.columns),
            any(word[0].isalpha() and len(word) > 1 for word in shared),
        )

    def with_adjacent_periods(self, region: Region) -> Region:
        """If the region has only one period: with the same items in the period before it and the one after."""
        periods = {cell: period for cell in self.operands if (period := self.quantities[cell].period)}
        if len(named := {period for cell, period in periods.items() if region.holds(cell)}) != 1:
            return region
        in_order = sorted({*periods.values()})
        at = in_order.index(named.pop())
        adjacent = {*in_order[max(at - 1, 0) : at], *in_order[at + 1 : at + 2]}
        # Periods may be a table's columns or its rows.
        added = [
            cell
            for cell, period in periods.items()
            if period in adjacent and (cell.row in region.rows or cell.column in region.columns)
        ]
        rows = {cell.row for cell in added if cell.row is not None}
        return region._replace(rows=region.rows | rows, columns=region.columns | {cell.column for cell in added})

    def reduced(self, region: Region, sentence: str) -> str:
        """The source with only this region, and the headers and labels that it needs."""
        words = content_words(sentence)
        named = {column for column, own in self._column_words.items() if own & words}
        columns = [column for column in (*region.columns, *named) if column is not None]
        return excerpt(self.table or self._sentences, region.rows, columns)

    def _add(self, quantities: Sequence[Quantity], row: int | None, column: int | None, label: str) -> None:
        self.quantities.update({Cell(each.value, each.text, row, column, label): each for each in quantities})

    def _read_table(self, table: Table) -> None:
        first_of_body = header_rows(table.rows)
        headers, body = table.rows[:first_of_body], table.rows[first_of_body:]
        is_infobox = len(body) == 1
        headings = [" ".join(row[index] for row in headers if index < len(row)).strip() for index in range(table.width)]
        for column, heading in enumerate(headings):
            value = body[0][column : column + 1] if is_infobox else []
            self._column_words[column] = content_words(" ".join([heading, *value]))
        scale = scale_in(" ".join([*headings[:1], table.caption]))
        is_numbered = _numbers_its_rows(body)
        for index, row in enumerate(table.rows):
            in_body = index >= first_of_body
            if in_body:
                names = [cell for column, cell in enumerate(row) if column == 0 or re.search(r"[^\W\d]{2}", cell)]
                self._row_words[index] = set() if is_infobox else content_words(" ".join(names))
            for column, text in enumerate(row):
                parts = [row[0] if column and in_body and not is_infobox else "", headings[column]]
                label = ", ".join(filter(None, parts)) or f"row {index}, column {column + 1}"
                is_label = not in_body or (is_numbered and column == 0)
                self._add(read_cell(text, self.locale, label, scale, is_label=is_label), index, column, label)
        self._add(read_sentence(table.caption, self.locale, is_label=True), None, None, "caption")


def _numbers_its_rows(body: Sequence[Sequence[str]]) -> bool:
    """Whether the first column only counts the rows, as ranks and layer numbers do."""
    firsts = [row[0].strip() for row in body[:3] if len(row) > 1]
    return firsts in (["0", "1", "2"], ["1", "2", "3"])
