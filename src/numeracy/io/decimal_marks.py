"""Works out whether a source writes `12.5` or `12,5`, and refuses what its locale would misread."""

import logging
import re
from collections import Counter
from typing import Any, NamedTuple

from numeracy.io.cells import TypedNumber
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.text_cells import Amount, split_amount
from numeracy.modeling.text_literals import separators_for
from numeracy.modeling.text_numbers import find_numbers

_logger = logging.getLogger(__name__)

_OTHER = {".": ",", ",": "."}
_LOCALE_WITH = {".": "en", ",": "de"}
# Spreadsheets save with semicolons where the comma is the decimal mark.
_SUGGESTED_BY = {";": ",", ",": "."}
_IN_PROSE = re.compile(r"\d(?<![\w.,]\d)\d*+(?:[.,]\d++)++")
_UNCLEAR = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_WRITTEN_WITH = {
    mark: re.compile(rf"(?:[1-9]\d{{0,2}}(?:[{other}]\d{{2,3}})*[{other}]\d{{3}}|\d+)(?:[{mark}]\d+)?")
    for mark, other in _OTHER.items()
}
# `2,3` may be a list, and `3.5` a version. `0,50` and `1.200,5` are amounts.
_MAYBE_A_PAIR = re.compile(r"[1-9]\d{0,3}[.,][1-9]\d{0,3}")
_NAMES_A_PAIR = re.compile(
    r"(?i)\b(?:tables?|fig(?:ure)?s?\.?|sections?|pages?|pp\.|refs?\.?|version|[a-z]+ \d{4},) ?\Z"
)
_DATE = re.compile(r"(?:[12]?\d|3[01]),(?:19|20)\d\d")  # `March 3,2020`
_STRAY = 10  # A number in the other mark is a slip where this many more show the locale's own.


class UnclearNumbersError(NumeracyError):
    def __init__(self, cause: str, advice: str, shown_locale: str | None = None) -> None:
        super().__init__(f"{cause} {advice}")
        self.cause = cause
        self.shown_locale = shown_locale  # Where a number can only be in another locale.


class _Seen(NamedTuple):
    number: str
    where: str

    def __str__(self) -> str:
        return f"{self.where}: {self.number!r}"


class DecimalMarks:
    """Is shown a source's cells and prose, resolves which mark they use, and rewrites each cell in the chosen locale.

    A spreadsheet changes the marks of cells that are numbers, and leaves prose alone. So cells may be rewritten, but
    only a locale can say how to read prose. What a program passes, unlike what `is_saved`, is taken to be in the
    locale wherever it can be.
    """

    def __init__(self, locale: str, *, was_chosen: bool, is_saved: bool = True) -> None:
        self.locale, self.was_chosen, self._is_saved = locale, was_chosen, is_saved
        self.own = separators_for(locale).decimal
        self._other = _OTHER[self.own]
        # The first number of each kind, such as one that shows the `own` mark, the `other`, or is `unclear`.
        self._cells: dict[str, _Seen] = {}
        self._prose: dict[str, _Seen] = {}
        self._in_prose: Counter[str] = Counter()
        self._rewrites = False

    def see_cell(self, cell: Any, where: str, delimiter: str = "") -> None:
        if not isinstance(cell, str) or isinstance(cell, TypedNumber):  # A stored number has no marks to judge.
            return
        if not (amount := _amount_in(cell)):
            self.see_prose(cell, where)
            return
        kinds = [self._kind(amount.digits)]
        suggested = _SUGGESTED_BY.get(delimiter)
        may_be_pair = suggested != self._other and _MAYBE_A_PAIR.fullmatch(amount.text())
        if kinds == ["other"] and not may_be_pair:
            kinds.append("other amount")
        elif kinds == ["either"]:
            # `1,200` is read as the locale reads it, unless the delimiter speaks against that.
            if suggested == self._other or (self.own in amount.digits and self._is_saved):
                kinds.append("unclear")
            elif suggested == self.own and self.own not in amount.digits:
                kinds.append("likely thousands")
        for kind in filter(None, kinds):
            self._cells.setdefault(kind, _Seen(cell.strip(), where))

    def see_prose(self, text: str, where: str) -> None:
        for found in _IN_PROSE.finditer(text):
            kinds = [self._kind(number := found[0])]
            if kinds == ["other"]:
                before, after = text[max(found.start() - 12, 0) : found.start()], text[found.end() : found.end() + 12]
                is_bracketed = before[-1:] in (*"([{",) and after[:1] in (*")]}",)  # A point, a range or citations.
                if _has_unit(before, after) or not (_MAYBE_A_PAIR.fullmatch(number) or is_bracketed):
                    kinds.append("other amount")
                elif is_bracketed or _NAMES_A_PAIR.search(before) or _DATE.fullmatch(number):
                    continue
            elif kinds == ["either"] and self.own in number:
                kinds.append("unclear")
            for kind in filter(None, kinds):
                self._prose.setdefault(kind, _Seen(number, where))
                self._in_prose[kind] += 1

    def see_caption(self, text: str, where: str) -> str:
        """After the cells. Gives a table's titles and notes, with their numbers rewritten if its cells will be."""
        if "other" not in self._cells or "own" in self._cells or self.was_chosen:
            self.see_prose(text, where)
            return text
        self.see_prose(_IN_PROSE.sub(lambda found: found[0] * (self._kind(found[0]) != "other"), text), where)
        return _IN_PROSE.sub(
            lambda found: self._as_own(found[0]) if self._kind(found[0]) == "other" else found[0], text
        )

    def _as_own(self, digits: str) -> str:
        return digits.replace(self.own, "").replace(self._other, self.own)

    def _kind(self, number: str) -> str:
        if _UNCLEAR.fullmatch(number):
            return "either"
        marks = [mark for mark, form in _WRITTEN_WITH.items() if form.fullmatch(number)]
        return "" if len(marks) != 1 else "own" if marks[0] == self.own else "other"

    @property
    def wants_evidence(self) -> bool:
        """Whether some cells could be read both ways, and nothing has shown which."""
        is_shown = self.was_chosen or "own" in self._prose or self._cells.keys() & {"own", "other"}
        return bool(self._cells) and not is_shown

    def _refusal(self, cause: str, *, may_keep_locale: bool = True) -> UnclearNumbersError:
        other = _LOCALE_WITH[self._other]
        advice = f"Pass --locale {other} (in Python, locale={other!r}) if {self._other!r} is the decimal mark"
        rest = f"--locale {self.locale}" if may_keep_locale else f"write it with {self.own!r}"
        return UnclearNumbersError(cause, f"{advice}, or else {rest}.", None if may_keep_locale else other)

    def resolve(self) -> None:
        if "other" in self._cells:
            self._resolve_other_cells()
        self._resolve_prose()
        if self.was_chosen or self._cells.keys() & {"own", "other"} or "own" in self._prose:
            return
        unclear = "could have decimals or be in the thousands, and no other number shows which."
        if "unclear" in self._cells:
            raise self._refusal(f"{self._cells['unclear']} {unclear}")
        if "unclear" in self._prose and self._is_saved:
            _logger.warning("%s", self._refusal(f"{self._prose['unclear']} {unclear} It was read with decimals."))

    def _resolve_prose(self) -> None:
        """Refuses prose whose numbers the locale cannot read. A chosen locale lets `2,3` pass for a list."""
        for kind in ("other amount", "other")[: 2 - self.was_chosen]:
            if self._in_prose[kind] * _STRAY > self._in_prose["own"]:
                cause = f"{self._prose[kind]} {self._foreign}."
                raise self._refusal(cause, may_keep_locale=kind == "other")

    @property
    def _foreign(self) -> str:
        name = {",": "comma", ".": "point"}[self._other]
        return f"seems to have a decimal {name}, which the locale {self.locale!r} does not use"

    def _resolve_other_cells(self) -> None:
        cells = self._cells
        first = cells.get("other amount") or cells["other"]
        if self.was_chosen or "own" in cells:
            if "other amount" not in cells and self._other == ",":
                if not self.was_chosen:
                    raise self._refusal(f"{first} {self._foreign}, but {cells['own'].number!r} has a decimal point.")
                _logger.warning(
                    "%s is no number in the locale %r, so such cells are taken as text.", first, self.locale
                )
                return
            if rival := cells.get("either"):
                cause = f"{first} {self._foreign}, so {rival.number!r} could be read both ways."
                raise self._refusal(cause, may_keep_locale=False)
        elif rival := cells.get("likely thousands"):
            raise self._refusal(f"{first} {self._foreign}, but {rival.number!r} may be one of its numbers.")
        elif "own" not in self._prose and "unclear" in self._prose:
            raise self._refusal(f"{first} {self._foreign}, and the text may be written alike.")
        if "own" not in self._prose and "other" in self._prose:  # Beside such cells, it is no list.
            raise self._refusal(f"{self._prose['other']} {self._foreign}.", may_keep_locale=False)
        self._rewrites = True
        _logger.warning("%s has the decimal mark %r, so all such cells were read so.", first, self._other)

    def rewritten(self, cell: Any) -> Any:
        if not (self._rewrites and (amount := _amount_in(cell)) and self._kind(amount.digits) in ("other", "either")):
            return cell
        return amount._replace(digits=self._as_own(amount.digits)).text()


def check_amounts(text: str, where: str, locale: str) -> None:
    """Refuses an amount that no locale explains, such as `$1,234,56`. A sum or a check would pass over it."""
    for found in _IN_PROSE.finditer(text):
        number = found[0]
        if not any(form.fullmatch(number) for form in _WRITTEN_WITH.values()):
            before, after = text[max(found.start() - 12, 0) : found.start()], text[found.end() : found.end() + 12]
            if _has_unit(before, after) and not find_numbers(number, locale=locale):
                raise NumeracyError(f"{where}: {number[:40]!r} has misplaced separators. Correct the number.")


def _amount_in(cell: Any) -> Amount | None:
    return split_amount(cell) if isinstance(cell, str) and not isinstance(cell, TypedNumber) else None


def _has_unit(before: str, after: str) -> bool:
    """Whether a number between these has a currency, a percent sign or a multiplier."""
    before, after = re.sub(r"\d", " ", before), re.sub(r"\d", " ", after)
    return any(
        each.start <= len(before) < each.end and (each.unit or abs(each.value) > 5)
        for each in find_numbers(f"{before}5{after}")
    )
