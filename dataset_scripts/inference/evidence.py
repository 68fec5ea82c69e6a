"""A source's numbers, each with its place, and the part of the source that a sentence is about.

Prose is treated as a table with one column, and a row for each sentence.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from numeracy.dataset_scripts.inference.claims import is_comparable
from numeracy.dataset_scripts.linear_tables import Table, parse_table, plain
from numeracy.dataset_scripts.relevance import content_words, overlaps, sentences
from numeracy.modeling.number_parser import Number, find_numbers

_MOST_SENTENCES = 4
_NEAR = 25  # Characters.
_SCALE_WORD = re.compile(r"(?i)\b(?:thousands?|millions?|billions?|000s?|mn|bn)\b|[$€£(] ?[kmb]\b")
# Digits that belong to a name, as in `BLEU-4`, or that give a spread, as in `74.4 ±0.16`.
_NOT_AN_OPERAND = re.compile(r"(?:[A-Za-z][-@]|± ?)\Z")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_DAY = re.compile(rf"(?i)\b\d\d?(?:st|nd|rd|th)? +{_MONTH}|\b{_MONTH} +\d\d?\b(?![.,]\d)|(?<=\b\d{{4}})-\d\d-\d\d\b")


@dataclass(frozen=True)
class Cell:
    """A number of the source. In a table, row 0 is the header. In a text, `row` counts sentences from 0."""

    value: Decimal
    text: str
    row: int | None  # None in a caption.
    column: int | None  # None in a caption or a text.
    label: str  # For a reader, such as `Our Approach, F1 Score`.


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
        self.operands: list[Cell] = []
        self.mentions: list[Cell] = []  # Numbers that can be quoted but not calculated with.
        self.days: set[Cell] = set()  # Operands that are a date's day or month, which nobody adds to anything.
        self._surroundings: dict[Cell, str] = {}
        self._row_words: dict[int, set[str]] = {}
        self._column_words: dict[int | None, set[str]] = {}
        if self.table is None:
            self._sentences = sentences(str(source))
            for row, sentence in enumerate(self._sentences):
                self._add(sentence, row, None, f"sentence {row + 1}")
                self._row_words[row] = content_words(sentence)
        else:
            self._read_table(self.table)
        self.everything = Focus(
            frozenset(self._row_words), frozenset(cell.column for cell in self.operands), shares_entity=False
        )

    @property
    def states_a_scale(self) -> bool:
        """Whether it says something like `in millions`, so that its 3.2 may be a text's `3.2 million`."""
        texts = (
            [*self.table.rows[:1], *(row[:1] for row in self.table.rows), [self.table.caption]] if self.table else []
        )
        return any(_SCALE_WORD.search(text) for row in texts for text in row)

    def is_said_of_the_same_thing(self, cell: Cell, sentence: str, number: Number) -> bool:
        shared = content_words(self._surroundings[cell]) & content_words(_around(sentence, number))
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
        rows = table.rows
        # A second header row has no numbers either.
        self._header_rows = 2 if len(rows) > 2 and not any(re.match(r"\W*\d", cell) for cell in rows[1]) else 1
        headers, body = rows[: self._header_rows], rows[self._header_rows :]
        is_infobox = len(body) == 1
        headings = [" ".join(row[index] for row in headers if index < len(row)).strip() for index in range(table.width)]
        for column, heading in enumerate(headings):
            self._column_words[column] = content_words(
                " ".join([heading, *body[0][column : column + 1] * is_infobox] if body else [])
            )
        for index, row in enumerate(rows):
            in_body = index >= self._header_rows
            if in_body:
                names = [cell for column, cell in enumerate(row) if column == 0 or re.search("[^\\W\\d]{2}", cell)]
                self._row_words[index] = set() if is_infobox else content_words(" ".join(names))
            for column, cell in enumerate(row):
                parts = [row[0] if column and in_body and not is_infobox else "", headings[column]]
                label = ", ".join(filter(None, parts)) or f"row {index}, column {column + 1}"
                self._add(cell, index, column, label, can_be_operand=in_body)
        self._add(table.caption, None, None, "caption", can_be_operand=False)

    def _add(self, text: str, row: int | None, column: int | None, label: str, can_be_operand: bool = True) -> None:
        days = {place for day in _DAY.finditer(text) for place in range(*day.span())}
        for number in find_numbers(text, locale=self.locale):
            value, shown = number.value, number.text
            if column is not None and text.strip() == f"({shown})":  # An accountant's minus.
                value, shown = value.copy_negate(), text.strip()
            is_operand = can_be_operand and is_comparable(value)
            is_operand &= not _NOT_AN_OPERAND.search(text[max(number.start - 2, 0) : number.start])
            cell = Cell(value, shown, row, column, label)
            (self.operands if is_operand else self.mentions).append(cell)
            if number.start in days:
                self.days.add(cell)
            self._surroundings[cell] = _around(text, number) + (f" {label}" if column is not None else "")


def _around(text: str, number: Number) -> str:
    return f"{text[max(number.start - _NEAR, 0) : number.start]} {text[number.end : number.end + _NEAR]}"
