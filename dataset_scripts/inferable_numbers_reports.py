"""Mines a report, which has no questions or targets: its own sentences and cells are what is masked."""

import random
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from numeracy.dataset_scripts.built import Rows
from numeracy.dataset_scripts.inferable_numbers import LONGEST_SENTENCE, QUOTING, masked_row, sentence_rows
from numeracy.derivations.candidates import Derivation
from numeracy.derivations.derived_cells import amounts_of, derived_columns, derived_totals, heading_of
from numeracy.derivations.evidence import Cell, Evidence
from numeracy.derivations.shallow import ProgramSearch, amounts_in
from numeracy.modeling.text_cells import split_amount
from numeracy.modeling.text_tables import SEPARATOR, Table, header_rows, plain

QUOTED, CALCULATED = "quoted", "calculated"
_NEIGHBOURS = 2  # The sentences that are a sentence's source.
_MOST_DIGITS = 60  # A sentence with more is a table that lost its lines.
_OTHER_ROWS = 3  # Shown beside a cell's operands, so that these have to be found.
# Of each kind, from one table. Its rows are much alike, and nearly every table has totals.
_MOST_CELLS, _MOST_TOTALS, _MOST_QUOTES = 12, 1, 2


def mine_report(table: Table | None, text: Sequence[str], locale: str, counts: Counter[str]) -> Rows:
    """`text` is the report's sentences. A number gives one row at most, which is a calculated one if it can be."""
    rows: Rows = []
    if table is not None:
        table, rows = _cell_rows(table, locale, counts)
    in_table = ProgramSearch(Evidence(table, locale), in_report=True) if table else None
    text = [*map(plain, text)]
    for index, sentence in enumerate(text):
        digits = sum(map(str.isdigit, sentence))
        if len(sentence) > LONGEST_SENTENCE or digits > _MOST_DIGITS:
            counts["overlong_sentences"] += 1
        elif digits and amounts_in(sentence, locale):
            near = text[max(index - _NEIGHBOURS, 0) : index] or text[1 : _NEIGHBOURS + 1]
            in_text = ProgramSearch(Evidence(" ".join(near), locale), in_report=True) if near else None
            found = [row for each in (in_table, in_text) if each for row in sentence_rows(sentence, each, counts)]
            by_number: dict[str, dict[str, Any]] = {}
            for row in sorted(found, key=lambda row: row["operation"] in QUOTING):
                by_number.setdefault(row["source"].rpartition(SEPARATOR)[2], row)
            rows += [row | {"found_in": "sentence"} for row in by_number.values()]
    return [row | {"type": QUOTED if row["operation"] in QUOTING else CALCULATED} for row in rows]


def balanced(rows: Sequence[dict[str, Any]], seed: int) -> Rows:
    """With no more quoted numbers than calculated ones, among the sentences and among the cells."""
    rng, kept = random.Random(seed), set[int]()
    for place in ("sentence", "cell"):
        own = [index for index, row in enumerate(rows) if row["found_in"] == place]
        quoted = [index for index in own if rows[index]["type"] == QUOTED]
        calculated = {*own} - {*quoted}
        kept |= calculated | {*rng.sample(quoted, min(len(quoted), len(calculated)))}
    return [rows[index] for index in sorted(kept)]


def _cell_rows(table: Table, locale: str, counts: Counter[str]) -> tuple[Table, Rows]:
    """The table without its derived columns, from which a sentence's changes could be copied, and the cells' rows."""
    grid, rng = amounts_of(table, locale), random.Random(table.text())
    in_columns = derived_columns(table, grid)
    columns = [at for at in range(table.width) if at not in {cell.column for cell in in_columns}]
    grid = {place: cell for place, cell in grid.items() if place[1] in columns}
    totals = derived_totals(table, grid)
    quotes = {cell: Derivation.quoting(cell) for (row, _), cell in grid.items() if table.rows[row][0].strip()}

    rows: Rows = []
    for found, most in ((in_columns, _MOST_CELLS), (totals, _MOST_TOTALS), (quotes, _MOST_QUOTES)):
        for cell in rng.sample(list(found), min(most, len(found))):
            shown = _shown_rows(table, cell, found[cell], rng)
            rows += _cell_row(table, cell, found[cell], table.only(shown, columns), locale, counts)
    return table.only(range(len(table.rows)), columns), [row | {"found_in": "cell"} for row in rows]


def _shown_rows(table: Table, cell: Cell, derivation: Derivation, rng: random.Random) -> Collection[int]:
    """The headings, the operands' rows and a few around them. A total loses its own row."""
    body, used = header_rows(table.rows), {each.row for each in derivation.operands if each.row is not None}
    before = rng.randint(0, _OTHER_ROWS)
    near = [*range(min(used) - before, min(used)), *range(max(used) + 1, max(used) + 1 + _OTHER_ROWS - before)]
    return {*range(body), *used, *(row for row in near if body <= row < len(table.rows) and row != cell.row)}


def _cell_row(
    table: Table, cell: Cell, derivation: Derivation, source: Table, locale: str, counts: Counter[str]
) -> Iterator[dict[str, Any]]:
    """The cell is stated in the table's own words: `Revenue, % change: -4.5%`."""
    assert cell.row is not None and cell.column is not None
    amount = split_amount(table.rows[cell.row][cell.column])
    assert amount is not None
    names = table.rows[cell.row][0].strip().rstrip(":") or "Total", heading_of(table, cell.column)
    opening, digits = plain(", ".join(filter(None, names))) + ": ", "-" * amount.is_negative + amount.digits
    counts["numbers"] += 1
    place = len(opening), len(opening) + len(digits)
    yield from masked_row(
        source._replace(caption="").text(), opening + digits + amount.after, place, derivation, locale, counts
    )
