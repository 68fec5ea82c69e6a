"""A source's numbers, each with its place, and the part of the source that a sentence is about.

Prose is treated as a table with one column, and a row for each sentence.
"""

import re
from collections.abc import Collection, Hashable, Sequence
from decimal import Decimal
from typing import NamedTuple

from numeracy.dataset_scripts.inference.cells import YEAR, Cell, Traits, around, read_cells, scale_in
from numeracy.modeling.linear_tables import Table, parse_table, plain
from numeracy.modeling.number_parser import Number, parse_number
from numeracy.modeling.sentences import content_words, overlaps, sentences

_MOST_SENTENCES = 4
_SMALL_SOURCE = 16  # Numbers. Among so few, even a single digit is seldom found by chance.


class Focus(NamedTuple):
    rows: frozenset[int]
    columns: frozenset[int | None]
    shares_entity: bool

    def holds(self, cell: Cell) -> bool:
        return cell.row in self.rows and cell.column in self.columns


class Evidence:
    def __init__(self, source: str | Table, locale: str) -> None:
        self.table = parse_table(source) if isinstance(source, str) else source
        self.locale = locale
        self.traits: dict[Cell, Traits] = {}
        self._row_words: dict[int, set[str]] = {}
        self._column_words: dict[int | None, set[str]] = {}
        if self.table is None:
            self._sentences = sentences(str(source))
            for row, sentence in enumerate(self._sentences):
                self.traits.update(read_cells(sentence, row, None, f"sentence {row + 1}", locale))
                self._row_words[row] = content_words(sentence)
        else:
            self._read_table(self.table)
        self._by_value: dict[Decimal, list[Cell]] = {}
        for cell in self.traits:
            self._by_value.setdefault(cell.value, []).append(cell)
        self.operands = [cell for cell, traits in self.traits.items() if traits.kind != "name"]
        self.is_small = len(self.operands) <= _SMALL_SOURCE
        self.scales = sorted({traits.scale for traits in self.traits.values()} - {Decimal(1)})
        self.everything = Focus(
            frozenset(self._row_words), frozenset(cell.column for cell in self.operands), shares_entity=False
        )

    def cells_of(self, value: Decimal) -> list[Cell]:
        return self._by_value.get(value, [])

    def operands_of(self, value: Decimal) -> list[Cell]:
        return [cell for cell in self.cells_of(value) if self.traits[cell].kind != "name"]

    def by_kind(self, cells: Sequence[Cell]) -> list[list[Cell]]:
        """The groups that can be calculated with: the amounts, and the years."""
        groups = ([cell for cell in cells if self.traits[cell].kind == kind] for kind in ("amount", "year"))
        return [group for group in groups if len(group) > 1]

    def lines(self, cells: Sequence[Cell]) -> list[list[Cell]]:
        """The cells by column and by row, since only numbers on one line are calculated with each other."""
        lines: dict[Hashable, list[Cell]] = {}
        for side in ("column", "row") if self.table else ("column",):
            for cell in cells:
                lines.setdefault((side, getattr(cell, side)), []).append(cell)
        return [group for line in dict.fromkeys(map(tuple, lines.values())) for group in self.by_kind(line)]

    def rankings(self, cell: Cell, focus: Focus) -> list[list[Cell]]:
        """What `cell` might be the largest or smallest of: its whole column, and its row if that is a series."""
        column = [each for each in self.operands if each.column == cell.column and (self.table or focus.holds(each))]
        row = [each for each in self.operands if each.row == cell.row and focus.holds(each)]
        is_series = self.table is not None and len(self._row_words) > 1 and len(row) > 2
        return [group for line in (column, row * is_series) for group in self.by_kind(line) if cell in group]

    def is_said_of_the_same_thing(self, cell: Cell, sentence: str, number: Number) -> bool:
        shared = content_words(self.traits[cell].surroundings) & content_words(around(sentence, number))
        return any(word[0].isalpha() for word in shared)

    def focus(self, sentence: str, quoted: Collection[Cell]) -> Focus:
        """The rows and columns that the sentence names or quotes from. Where it names none, it may mean any."""
        words = content_words(sentence)
        scores = dict(zip(self._row_words, overlaps(list(self._row_words.values()), words), strict=True))
        rows = sorted((row for row in scores if scores[row]), key=lambda row: -scores[row])
        rows = rows[:_MOST_SENTENCES] if self.table is None else rows
        columns = {column for column, own in self._column_words.items() if own & words}
        shared = words & set().union(*(self._row_words[row] for row in rows), *self._column_words.values())
        columns &= self.everything.columns
        return Focus(
            frozenset([*rows, *(cell.row for cell in quoted if cell.row is not None)] if rows else self._row_words),
            frozenset([*columns, *(cell.column for cell in quoted)] if columns else self.everything.columns),
            any(word[0].isalpha() and len(word) > 1 for word in shared),
        )

    def reduced(self, focus: Focus, sentence: str) -> str:
        """The source with only what is in focus, and the headers and labels that it needs."""
        if self.table is None:
            return plain(" ".join(self._sentences[row] for row in sorted(focus.rows)))
        words = content_words(sentence)
        named = {column for column, own in self._column_words.items() if own & words}
        columns = {column for column in {0, *focus.columns, *named} if column is not None}
        table = self.table.only({*range(self._header_rows), *focus.rows}, columns)
        return table._replace(caption=" ".join(sentences(table.caption)[:1])).text()

    def _read_table(self, table: Table) -> None:
        self._header_rows = _header_rows(table.rows, self.locale)
        headers, body = table.rows[: self._header_rows], table.rows[self._header_rows :]
        is_infobox = len(body) == 1
        headings = [" ".join(row[index] for row in headers if index < len(row)).strip() for index in range(table.width)]
        for column, heading in enumerate(headings):
            value = body[0][column : column + 1] if is_infobox else []
            self._column_words[column] = content_words(" ".join([heading, *value]))
        scale = scale_in(" ".join([*headings[:1], table.caption]))
        is_numbered = _numbers_its_rows(body)
        for index, row in enumerate(table.rows):
            in_body = index >= self._header_rows
            if in_body:
                names = [cell for column, cell in enumerate(row) if column == 0 or re.search(r"[^\W\d]{2}", cell)]
                self._row_words[index] = set() if is_infobox else content_words(" ".join(names))
            for column, text in enumerate(row):
                parts = [row[0] if column and in_body and not is_infobox else "", headings[column]]
                label = ", ".join(filter(None, parts)) or f"row {index}, column {column + 1}"
                for cell, traits in read_cells(text, index, column, label, self.locale, scale):
                    is_name = not in_body or (is_numbered and column == 0)
                    self.traits[cell] = traits._replace(kind="name") if is_name else traits
        for cell, traits in read_cells(table.caption, None, None, "caption", self.locale):
            self.traits[cell] = traits._replace(kind="name")


def _numbers_its_rows(body: Sequence[Sequence[str]]) -> bool:
    """Whether the first column only counts the rows, as ranks and layer numbers do."""
    firsts = [row[0].strip() for row in body[:3] if len(row) > 1]
    return firsts in (["0", "1", "2"], ["1", "2", "3"])


def _header_rows(rows: Sequence[Sequence[str]], locale: str) -> int:
    """None if the first row is plainly data, and two if the second has no numbers either."""
    first = [(cell, parse_number(cell, locale=locale)) for row in rows[:1] for cell in row[1:] or row]
    values = [value for cell, value in first if value is not None and not YEAR.fullmatch(cell.strip())]
    # Rising whole numbers, such as 1, 5 and 10, head the columns of a series.
    is_series = len(values) > 1 and values == sorted({value.to_integral_value() for value in values})
    if values and len(values) == len(first) and not is_series:
        return 0
    has_numbers = (re.match(r"\W*\d", cell) or parse_number(cell, locale=locale) for row in rows[1:2] for cell in row)
    return 2 if len(rows) > 2 and not any(has_numbers) else 1
