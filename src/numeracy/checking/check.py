"""Checks whether the numbers in a text are right, by tables or other texts."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from decimal import Decimal
from typing import Any

from numeracy.checking.facts import Facts
from numeracy.checking.parsing import statements_in
from numeracy.checking.sources import facts_of, read_parts, source_name
from numeracy.checking.verdicts import Verdict, judge
from numeracy.derivations.evidence import Cell
from numeracy.io.merging import as_sources
from numeracy.modeling.errors import NumeracyError, check_length
from numeracy.modeling.text_numbers import Number


@dataclass(frozen=True)
class CheckedNumber:
    """A number of the text, and what the source says of it."""

    number: Number
    verdict: Verdict
    """`supported`, `contradicted` or `unverified`."""
    reason: str
    expected: Decimal | None = None
    """What the source gives, in the terms of `number.value`."""
    correction: str | None = None
    """For a contradicted number, a text to put in its place, if that would make it right."""
    derivation: str | None = None
    """For a supported number, such as `10.8 = 76.58 − 65.78`."""
    cells: tuple[Cell, ...] = ()
    """The source's numbers behind the verdict, each with `.value`, `.text`, `.row`, `.column`, `.label`, `.source`."""

    @property
    def supported(self) -> bool:
        return self.verdict == "supported"

    def to_dict(self) -> dict[str, Any]:
        """As JSON data, which is what `check --json` prints."""
        number = self.number
        return {
            "number": number.text,
            "value": str(number.value),
            "start": number.start,
            "end": number.end,
            "verdict": self.verdict,
            "supported": self.supported,
            "expected": None if self.expected is None else str(self.expected),
            "correction": self.correction,
            "reason": self.reason,
            "derivation": self.derivation,
            "cells": [asdict(cell) | {"value": str(cell.value)} for cell in self.cells],
        }


def check(text: str, source: Any, *, sheet: str | None = None, locale: str | None = None) -> list[CheckedNumber]:
    """For each number that `text` asserts, whether `source` supports or contradicts it, or does neither.

    Numbers that name something, as in `Table 3`, `GPT-2` or `in 2024`, are not checked.

    Args:
        text: A summary or description.
        source: A text or a pasted table, a list of rows (lists or dicts), a nested dict, a DataFrame, or a file's
            `Path`. Or a list of any of these.
        sheet: The sheet to read from a workbook.
        locale: How both of them write numbers. By default `en`, but a file's cells may show decimal commas.
    """
    if not isinstance(text, str):
        raise NumeracyError(f"The text to check is a {type(text).__name__}. Pass a string.")
    check_length(text, "The text to check")
    given = as_sources(source)
    parts = read_parts(given, locale or "en", sheet=sheet, locale_was_chosen=locale is not None, beside=text)
    if all(isinstance(each, str) and not each.strip() for _, each in parts):
        raise NumeracyError("The source is empty, so there is nothing to check against.")

    def located(cell: Cell) -> Cell:
        index = parts[cell.source][0]
        label = f"{source_name(given[index], index)}: {cell.label}" if len(given) > 1 else cell.label
        return replace(cell, source=index, label=label)

    found = check_against(text, facts_of([content for _, content in parts], locale or "en"))
    return [replace(each, cells=tuple(map(located, each.cells))) for each in found]


def check_against(text: str, facts: Facts) -> Iterator[CheckedNumber]:
    for statement in statements_in(text, facts.locale, facts):
        number, offset = statement.mention.number, statement.offset
        yield CheckedNumber(
            replace(number, start=number.start + offset, end=number.end + offset), *judge(statement, facts)
        )
