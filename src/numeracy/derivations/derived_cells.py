"""Finds the cells of a table that follow from its others: columns of changes, shares, totals or means, and total rows.

One matching cell may be chance. A formula is believed only where it gives most of a column.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import permutations

from numeracy.derivations import cues
from numeracy.derivations.candidates import MOST_TERMS, Derivation
from numeracy.derivations.evidence import Cell, Evidence
from numeracy.derivations.operations import AGGREGATES, DIFFERENCE, RISE, SHARE
from numeracy.modeling.expressions import Expression, decimals_of, evaluate, exact, is_right
from numeracy.modeling.text_cells import split_amount
from numeracy.modeling.text_quantities import is_year
from numeracy.modeling.text_tables import Table, header_rows

Grid = Mapping[tuple[int, int], Cell]  # By row and column.
# An operation's name, its expression, and its operands' places. A row of None is that of the cell to be explained.
_Formula = tuple[str, Callable[..., Expression], Sequence[tuple[int | None, int]]]

_FEWEST_ROWS, _FEWEST_DIGITS, _LEAST_SHARE = 2, 4, Fraction(3, 5)
_REACH = 6  # Columns between a cell and its operands.


def amounts_of(table: Table, locale: str) -> Grid:
    """The cells that are one amount other than zero."""
    grid = {}
    for cell, quantity in Evidence(table, locale).quantities.items():
        if cell.row is not None and cell.column and cell.value and quantity.kind == "amount":
            text = table.rows[cell.row][cell.column]
            amount = split_amount(text)
            if amount and amount.is_negative == (cell.value < 0) and not is_year(text.strip()):
                grid[cell.row, cell.column] = cell
    return grid


def heading_of(table: Table, column: int) -> str:
    headings = (row[column].strip() for row in table.rows[: header_rows(table.rows)] if column < len(row))
    return " ".join(dict.fromkeys(filter(None, headings)))


def derived_columns(table: Table, grid: Grid) -> dict[Cell, Derivation]:
    """No operand is itself in such a column, so the table still explains them all when it has lost those."""
    found: dict[Cell, Derivation] = {}
    columns = sorted({column for _, column in grid})
    for column in columns:
        cells = {row: cell for (row, at), cell in grid.items() if at == column}
        derived = {cell.column for cell in found}
        before = [each for each in columns if column - _REACH <= each < column and each not in derived]
        tried = (_applied(formula, cells, grid) for formula in _formulas(heading_of(table, column), cells, before))
        best = max(tried, key=len, default={})
        # Of distinct values, since any two equal columns give a column of 100%.
        digits = sum(len(value.normalize().as_tuple().digits) for value in {cell.value for cell in best})
        if len(best) >= _FEWEST_ROWS and len(best) >= _LEAST_SHARE * len(cells) and digits >= _FEWEST_DIGITS:
            found |= best
    return found


def _formulas(heading: str, cells: Mapping[int, Cell], before: Sequence[int]) -> Iterator[_Formula]:
    """Over columns to the left, which tells `a - b = c` from `a = b + c`."""
    for count in range(2, min(len(before), MOST_TERMS) + 1):
        run = [(None, column) for column in before[-count:]]
        yield "SUM" if count == 2 else "TOTAL", AGGREGATES["total"], run
        if cues.MEAN.search(heading):
            yield "MEAN", AGGREGATES["mean"], run
    for operation in (DIFFERENCE, RISE, SHARE):
        for first, second in permutations(before, 2):
            yield operation.name, operation.build, [(None, first), (None, second)]
    for whole in (row for row, cell in cells.items() if cell.value == 100):
        yield from ((SHARE.name, SHARE.build, [(whole, column), (None, column)]) for column in before)


def _applied(formula: _Formula, cells: Mapping[int, Cell], grid: Grid) -> dict[Cell, Derivation]:
    """The cells that it gives."""
    name, build, places = formula
    found = {}
    for row, cell in cells.items():
        operands = [grid[place] for at, column in places if (place := (row if at is None else at, column)) in grid]
        if len({*operands}) == len(places):
            derivation = Derivation.of(name, build, operands)
            value = evaluate(derivation.expression)
            is_rounded = name in ("CHANGE", "SHARE", "MEAN")
            if is_right(value, cell.value, decimals_of(cell.value)) if is_rounded else value == exact(cell.value):
                found[cell] = derivation
    return found


def derived_totals(table: Table, grid: Grid) -> dict[Cell, Derivation]:
    """The cells of total rows that are exactly the sum of the cells just above them."""
    found, totals = {}, table.total_rows()
    for (row, column), cell in grid.items():
        if row in totals and len(cell.value.normalize().as_tuple().digits) > 1:
            above = [grid[at, column] for at in range(row) if (at, column) in grid][-MOST_TERMS:]
            runs = (above[-count:] for count in range(2, len(above) + 1))
            if run := next((run for run in runs if sum(exact(each.value) for each in run) == exact(cell.value)), None):
                found[cell] = Derivation.of("SUM" if len(run) == 2 else "TOTAL", AGGREGATES["total"], run)
    return found
