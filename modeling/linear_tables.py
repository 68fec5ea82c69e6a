"""Tables as one line of text, in the notation of Petrak et al.: `<R> <C> Model <C> F1 <R> ... <CAP> Results`."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

ROW, CELL, CAPTION = "<R>", "<C>", "<CAP>"
MASK = "<mask>"
# Stands between a source and the sentence in which a number is masked.
SEPARATOR = " </s> "


class Table(NamedTuple):
    rows: list[list[str]]  # The header comes first. Rows may differ in length.
    caption: str = ""

    def text(self) -> str:
        rows = (" ".join([ROW, *(f"{CELL} {plain(cell)}".strip() for cell in row)]) for row in self.rows)
        return " ".join([*rows, *([CAPTION, plain(self.caption)] if self.caption.strip() else [])])

    def only(self, rows: Iterable[int], columns: Iterable[int]) -> "Table":
        kept = sorted(columns)
        cells = [[self.rows[row][column] for column in kept if column < len(self.rows[row])] for row in sorted(rows)]
        return Table(cells, self.caption)

    @property
    def width(self) -> int:
        return max(map(len, self.rows), default=0)


def plain(text: str) -> str:
    """One line in which nothing looks like one of our markers."""
    return re.sub(r"<(R|C|CAP|mask|/s)>", r"< \1 >", " ".join(text.split()))


def key_value_table(fields: Sequence[tuple[str, str]], caption: str = "") -> Table:
    """An infobox, as a row of keys and a row of values."""
    return Table([[key for key, _ in fields], [value for _, value in fields]], caption)


def parse_table(text: str) -> Table | None:
    """The table that `text` spells, or None for prose."""
    if not text.lstrip().startswith(ROW):
        return None
    body, _, caption = text.partition(CAPTION)
    rows = [[cell.strip() for cell in row.strip().removeprefix(CELL).split(CELL)] for row in body.split(ROW)[1:]]
    return Table(rows, caption.strip())


def _parse_markdown(text: str) -> Table | None:
    """A text that holds one table drawn with bars. The rest of it is the caption."""
    lines = [line.strip() for line in text.splitlines()]
    rules = [line for line in lines if "|" in line and "-" in line and not line.strip("|:- ")]
    if len(rules) != 1:
        return None
    rows = [line.removeprefix("|").removesuffix("|").split("|") for line in lines if "|" in line and line != rules[0]]
    return Table(
        [[cell.strip(" *") for cell in row] for row in rows], " ".join(line for line in lines if "|" not in line)
    )


def _parse_delimited(text: str) -> Table | None:
    """Pasted CSV or TSV: lines of equally many cells, none of which ends like a sentence."""
    lines = [line for line in text.splitlines(keepends=True) if line.strip()]
    if len(lines) < 2 or any(line.rstrip().endswith((".", "?", "!", ":")) for line in lines):
        return None
    # A comma in the first line is no delimiter if it only groups digits, or is followed by a space as in prose.
    for delimiter in ["\t", ";", *[","] * bool(re.search(r"(?<!\d),(?! )", lines[0]))]:
        try:
            rows = list(csv.reader(lines, delimiter=delimiter, strict=True))
        except csv.Error:
            continue
        if len(rows) > 1 and len(rows[0]) > 1 and len({*map(len, rows)}) == 1:
            return Table(rows)
    return None


def find_table(text: str) -> Table | None:
    """The table that a text is, in any notation, or None for prose."""
    return parse_table(text) or _parse_markdown(text) or _parse_delimited(text)


def split_masked(source: str) -> tuple[str, str | None]:
    """A source without its masked sentence, and that sentence if it has one."""
    body, separator, sentence = source.rpartition(SEPARATOR)
    return (body, sentence) if separator and MASK in sentence else (source, None)
