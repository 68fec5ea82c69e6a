"""Tables: finding one in a text, making it plain, and writing it as one line.

The line is in the notation of Petrak et al.: `<R> <C> Model <C> F1 <R> ... <CAP> Results`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise, permutations
from typing import NamedTuple
from unicodedata import normalize

from .errors import check_cells
from .text_cells import (
    footnote_mark,
    is_amount,
    is_bare_amount,
    is_words,
    says_thousands,
    without_first_mark,
    without_marks,
    without_padding,
)
from .text_grids import is_rule, split_text, without_colours
from .text_layout import MOST_HEADER_ROWS, Rows, filled, row_width, table_spans
from .text_numbers import find_numbers
from .text_quantities import MONTH, scale_in, year_in
from .text_sentences import content_words
from .text_totals import find_totals, is_breakdown_label, is_total_label

ROW, CELL, CAPTION = "<R>", "<C>", "<CAP>"
MASK = "<mask>"
# Stands between a source and the sentence in which a number is masked.
SEPARATOR = " </s> "

# The numbers of a title that nobody calculates with: dates, times, years, and those that name something.
_NAMING_NUMBER = re.compile(
    rf"(?i)\b(?:\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}|\d\d?:\d\d(?::\d\d)?|(?:19|20)\d\d(?:[-–/]\d{{2,4}})?(?![.,]?\d)"
    rf"|\d\d?(?:st|nd|rd|th)? {MONTH}|{MONTH} \d\d?\b|\d+ (?:rows?|columns)\b"
    r"|(?:pages?|pp?\.|version|rev\.?|table|figure|sheet|note|no\.|week|quarter|id):? ?\d[\d.]*(?: of \d+)?)"
)
_SUBTOTAL = re.compile(r"(?i)\bsub[- ]?total|\w(?<!grand) total$")
_ABOUT_PARTS = re.compile(
    r"(?i)\b(?:average|mean|median|(?:high|low|larg|small|bigg|great|few)est|most|least|max(?:imum)?|min(?:imum)?)\b"
)
_ABOUT_THE_SUM = re.compile(r"(?i)\b(?:total|sum|overall|altogether|combined|in all)\b")
_ABBREVIATED_COUNT = re.compile(r"[-−+~]?\d[\d.,]* ?([kKMBT])")
_MULTIPLIERS = {"k": "k", "K": "k", "M": "M", "B": "bn", "T": "trn"}  # As they are read whatever their context.


class Table(NamedTuple):
    rows: list[list[str]]  # The header comes first. Rows may differ in length.
    caption: str = ""
    remarks: frozenset[str] = frozenset()  # The caption's lines that hold no amount, such as a title or a source.

    def text(self) -> str:
        rows = (" ".join([ROW, *(f"{CELL} {plain(cell)}".strip() for cell in row)]) for row in self.rows)
        return " ".join([*rows, *([CAPTION, plain(self.caption)] if self.caption.strip() else [])])

    def only(self, rows: Iterable[int], columns: Iterable[int]) -> "Table":
        kept = sorted(columns)
        cells = [[self.rows[row][column] for column in kept if column < len(self.rows[row])] for row in sorted(rows)]
        return self._replace(rows=cells)

    @property
    def width(self) -> int:
        return max(map(len, self.rows), default=0)

    def total_rows(self) -> list[int]:
        """The totals and subtotals, wherever they stand and whatever they are called."""
        body = header_rows(self.rows)
        return [body + index for index in find_totals(self.rows[body:])]

    def caption_for(self, question: str) -> str:
        """With blanks in place of the remarks that the question does not draw on, so that offsets hold."""
        if not self.remarks:
            return self.caption
        words = content_words(question) - content_words(" ".join(cell for row in self.rows for cell in row))
        idle = {line for line in self.remarks if not words & content_words(line)}
        return "\n".join(" " * len(line) if line in idle else line for line in self.caption.split("\n"))

    def rows_for(self, question: str) -> list[list[str]]:
        """With the one total named `Total`, as a calculator knows it, unless the question calls it by its own label.

        Totals are empty for a question about a mean or an extreme, and subtotals for one about the total, unless
        it names them. So are rows such as `of which online`, for both kinds of question.
        """
        rows = [[cell.replace("|", " ") for cell in row] for row in self.rows]  # It would pass for a cell's end.
        totals, words = self.total_rows(), content_words(question)
        subtotals = {index for index in totals if "total" in words and _SUBTOTAL.search(rows[index][0])}
        for index in totals:
            label, *cells = rows[index]
            is_named = bool(words & content_words(label) - {"total", "sum", "overall"})
            if not is_named and (index in subtotals or (_ABOUT_PARTS.search(question) and "total" not in words)):
                rows[index] = []
            elif len(totals) - len(subtotals) == 1 and not (is_named or is_amount(label) or any(map(is_words, cells))):
                rows[index] = [label if "total " in label.lower() and not is_total_label(label) else "Total", *cells]
        if _ABOUT_PARTS.search(question) or _ABOUT_THE_SUM.search(question):
            is_idle = [
                row and is_breakdown_label(row[0]) and not words & content_words(row[0]) - {"which"} for row in rows
            ]
            rows = [[] if idle else row for row, idle in zip(rows, is_idle, strict=True)]
        return rows


def plain(text: str) -> str:
    """One line in which nothing looks like one of our markers."""
    return re.sub(r"<(R|C|CAP|mask|/s)>", r"< \1 >", " ".join(text.split()))


def key_value_table(fields: Sequence[tuple[str, str]], caption: str = "") -> Table:
    """An infobox, as a row of keys and a row of values."""
    return Table([[key for key, _ in fields], [value for _, value in fields]], caption)


def parse_linear(text: str) -> Table | None:
    if not text.lstrip().startswith(ROW):
        return None
    body, _, caption = text.partition(CAPTION)
    rows = [[cell.strip() for cell in row.strip().removeprefix(CELL).split(CELL)] for row in body.split(ROW)[1:]]
    return Table(rows, caption.strip())


def find_table(text: str) -> Table | None:
    """The table that a text is, in any notation, or None for prose."""
    if linear := parse_linear(text):
        return linear
    return plain_table(pasted.rows, pasted.tables) if (pasted := split_text(text)) else None


def split_masked(source: str) -> tuple[str, str | None]:
    """A source without its masked sentence, and that sentence if it has one."""
    body, separator, sentence = source.rpartition(SEPARATOR)
    return (body, sentence) if separator and MASK in sentence else (source, None)


def column_key(name: str) -> str:
    """Column names match whatever their case and surrounding spaces."""
    return " ".join(name.split()).casefold()


def has_label_column(body: Rows) -> bool:
    return any(len(row) > 1 for row in body) and not any(is_bare_amount(row[0]) for row in body if row)


def _is_run_of_years(cells: Sequence[str]) -> bool:
    years = sorted({year for cell in cells if (year := year_in(cell))})
    return len(years) > 1 and all(later - earlier <= 10 for earlier, later in pairwise(years))


def _rising_integers(cells: Sequence[str]) -> list[int]:
    values = [int(cell) for cell in cells if re.fullmatch(r"[0-9]{1,9}", cell)]
    return values if len(values) == len(cells) > 1 and values == sorted({*values}) else []


def _is_series(cells: Sequence[str], below: Sequence[str]) -> bool:
    """Such as 1, 5 and 10 above scores. Amounts may rise too, but seldom so evenly, or above other decimals."""
    if not (values := _rising_integers(cells)):
        return False
    has_even_steps = len({later - earlier for earlier, later in pairwise(values)}) == 1
    is_round = all(len(str(value).strip("0")) < 2 or value.bit_count() == 1 for value in values)
    is_regular = len(values) > 2 and (has_even_steps or is_round) and not _rising_integers(below)
    return is_regular or all(re.search(r"\d[.,]\d\d?(?!\d)|\d\.\d|%", cell) for cell in below)


def _differs_in_kind(cells: Sequence[str], below: Sequence[str]) -> bool:
    pairs = list(zip(cells, below, strict=False))
    return any(is_words(one) and is_bare_amount(other) for pair in pairs for one, other in permutations(pair))


def header_rows(rows: Rows) -> int:
    """How many of a table's first rows are headings. Zero if it starts with its values."""
    texts, count = [[cell.strip() for cell in row] for row in rows[:MOST_HEADER_ROWS]], 0
    for row, next_row in pairwise(texts):
        cells, below = row[1:] or row, next_row[1:] or next_row
        if any(map(is_bare_amount, cells)):
            is_header = not count and (_is_series(cells, below) or _differs_in_kind(cells, below))
        elif count and any(row[:1]):
            above = texts[count - 1]
            spans_columns = not all(above) or len({*above}) < len(above)
            gives_units = any(map(says_thousands, cells)) and not any(map(is_amount, cells))
            is_header = gives_units or _is_run_of_years(cells) or (spans_columns and _differs_in_kind(cells, below))
        else:
            is_header = True
        if not is_header:
            break
        count += 1
    return count


def plain_table(sheet: Rows, tables: Sequence[range] = ()) -> Table:
    """The table in a sheet's cells, without what only lays it out. Titles and notes become its caption.

    `tables` says in which rows to look, where the notation shows that. Several tables are joined into one.
    """
    rows = [[*map(_as_shown, row)] for row in sheet]
    spans = [
        part[span.start : span.stop]
        for part in tables or [range(len(rows))]
        for span in table_spans(without_margin(rows[part.start : part.stop]))
    ]
    inside = {index for span in spans for index in span}
    lines = [as_line(row) for index, row in enumerate(rows) if index not in inside and any(row)]
    footnotes = {mark for line in lines if (mark := footnote_mark(line))}
    parts = [_plain_rows(rows[span.start : span.stop], footnotes) for span in spans]
    titles = [
        next((as_line(row) for row in rows[max(span.start - 2, 0) : span.start][::-1] if _is_line(row)), "")
        for span in spans
    ]
    joined = parts[0] if len(parts) == 1 else _joined(parts, titles)
    return Table(joined, "\n".join(lines), frozenset(filter(_is_remark, lines)))


def _as_shown(cell: str) -> str:
    """macOS may save an accent apart from its letter, and the label would then match no question."""
    shown = normalize("NFC", without_colours(cell)).strip()
    return cell if shown == cell else shown


def without_margin(rows: Rows) -> list[list[str]]:
    """An empty first column would be taken for the labels."""
    margin = min((next(at for at, cell in enumerate(row) if cell.strip()) for row in rows if filled(row)), default=0)
    return [list(row[margin:]) for row in rows]


def _is_line(cells: Sequence[str]) -> bool:
    return len(filled(cells)) == 1


def as_line(cells: Sequence[str]) -> str:
    """A title or a note, which its commas may have split."""
    first, *others = (" ".join(cell.split()) for cell in filled(cells))
    for cell in others:
        is_grouped = re.search(r"[^\d\s.]\s?\d{1,3}\Z", first[-6:]) and re.match(r"\d{3}\b", cell)
        first += ("," if is_grouped else ", " if first[-1].isalnum() else " ") + cell
    return first


def _is_remark(line: str) -> bool:
    text = _NAMING_NUMBER.sub(" ", without_first_mark(line))
    return not scale_in(text) and not re.search(r"(?<!\w)\d", text) and not find_numbers(text)


def _plain_rows(sheet: Rows, footnotes: set[str]) -> list[list[str]]:
    rows = [_with_signs_joined(row) for row in sheet if any(row) and not all(map(is_rule, filled(row)))]
    rows = [[without_padding(without_marks(cell, footnotes)) for cell in row] for row in rows] or [[]]
    # A header is repeated on each printed page.
    rows = [rows[0], *(row for row in rows[1:] if row != rows[0] or any(map(is_amount, row)))]
    rows = _without_empty_columns(rows)
    rows = [row for row in rows if not all(re.fullmatch(r"<[a-z]{3,4}>|", cell) for cell in row)] or [[]]  # R's types.
    corner, *labels = [row[0] if row else "" for row in rows]
    if not corner and labels and len(rows[0]) > 1 and _are_row_numbers(rows[1:]):
        rows = [row[1:] for row in rows]
    if _has_second_header(rows):  # A blank label marks a row as a part of the header.
        rows[0][0], rows[1][0] = f"{rows[0][0]} {rows[1][0]}".strip(), ""
    body = header_rows(rows)
    _spread_headings(rows[:body])
    _repeat_labels(rows[body:])
    _spell_multipliers(rows[body:])
    return rows


def _are_row_numbers(body: Rows) -> bool:
    """pandas counts from 0. R counts from 1, as do numbers that are the labels unless words stand beside them."""
    numbers = [row[0] for row in body]
    has_words = all(any(map(is_words, row[1:2])) for row in body)
    return {*numbers} == {*map(str, range(len(body)))} or (
        has_words and numbers == [*map(str, range(1, len(body) + 1))]
    )


def _spell_multipliers(body: Sequence[list[str]]) -> None:
    """Alone, `850K` may be kelvins and `7B` a seat. In a column with `1.2M`, they are counts."""
    for column in range(1, max(map(len, body), default=0)):
        found = [
            (row, cell) for row in body if column < len(row) and (cell := _ABBREVIATED_COUNT.fullmatch(row[column]))
        ]
        letters = {cell[1] for _, cell in found}
        if ("M" in letters and len(letters) > 1) or any(cell[1] == "B" and "." in cell[0] for _, cell in found):
            for row, cell in found:
                row[column] = cell[0][:-1].rstrip() + _MULTIPLIERS[cell[1]]


def _has_second_header(rows: Rows) -> bool:
    """Such as units, or headings that were wrapped: distinct words above columns of nothing but amounts."""
    if len(rows) < 4 or header_rows(rows) != 1 or not 2 < len({*rows[1]}) == len(rows[1]) == len(rows[0]):
        return False
    return all(map(is_words, rows[1])) and all(is_amount(cell) for row in rows[2:6] for cell in filled(row[1:]))


def _with_signs_joined(cells: Sequence[str]) -> list[str]:
    """Financial statements give a currency sign or a closing bracket a cell of its own, to align the digits."""
    row = list(cells)
    for left, right in pairwise(range(len(row))):
        if row[left] in (*"$€£¥",) and is_amount(row[right]):
            row[left], row[right] = "", type(row[right])(row[left] + row[right])
        elif row[right] in (")", "%", ")%", "%)") and is_amount(row[left]):
            row[left], row[right] = type(row[left])(row[left] + row[right]), ""
    return row


def _without_empty_columns(rows: Rows) -> list[list[str]]:
    """Margins and spacers, over which a merged heading may reach."""
    first = next((index for index, row in enumerate(rows) if any(map(is_amount, row))), 0)
    used = {column for row in rows[first:] for column, cell in enumerate(row) if cell}
    for row in rows[:first]:
        shown = {cell for column, cell in enumerate(row) if column in used}
        used |= {column for column, cell in enumerate(row) if cell and cell not in shown}
    return [[cell for column, cell in enumerate(row) if column in used] for row in rows]


def _spread_headings(header: Sequence[list[str]]) -> None:
    """A merged heading is saved in its first cell only, or else in every row that it reaches over."""
    for upper, lower in pairwise(header):
        is_spread = any(one and one == other for one, other in pairwise(upper))
        upper += [""] * (len(lower) - len(upper))
        for column in range(2, 0 if is_spread else len(lower)):
            if not upper[column] and lower[column] and lower[column - 1] not in ("", upper[column - 1]):
                upper[column] = upper[column - 1]
    for upper, lower in pairwise(header):
        upper[: len(lower)] = ["" if one == other else one for one, other in zip(upper, lower, strict=False)]


def _repeat_labels(body: Sequence[list[str]]) -> None:
    """A group's label is written only in its first row, beside the labels of its members."""
    for upper, lower in pairwise(body):
        if len(upper) > 2 < len(lower) and not lower[0] and not is_amount(upper[0]):
            is_member = all(cell and not is_amount(cell) and not is_total_label(cell) for cell in (upper[1], lower[1]))
            lower[0] = upper[0] if is_member else ""


def _joined(tables: Sequence[list[list[str]]], titles: Sequence[str]) -> list[list[str]]:
    """One below the other, each in columns of its own, so that nothing is added up across two of them.

    Only the labels share a column. Where two tables have a heading in common, their titles tell them apart.
    """
    parts = []
    for rows in tables:
        count, width = header_rows(rows), max(map(row_width, rows))
        headings = [" ".join(filled([row[at] for row in rows[:count] if at < len(row)])) for at in range(width)]
        padding = [""] * (not has_label_column(rows[count:]))
        parts.append((padding + headings, [padding + row for row in rows[count:]]))
    check_cells(sum(len(names) for names, _ in parts) * sum(len(body) for _, body in parts), "The joined tables")
    uses = Counter(name for names, _ in parts for name in names[1:])
    header, joined = [name for names, _ in parts[:1] for name in names[:1]], []
    for (names, body), title in zip(parts, titles, strict=True):
        joined += [[*row[:1], *[""] * (len(header) - 1), *row[1:]] for row in body]
        prefix = title if is_words(title[:1]) and len(title) < 60 else ""
        header += [f"{prefix} {name}".strip() if uses[name] > 1 else name for name in names[1:]]
    return [header, *joined] if parts else []
