"""One cell of a table: whether it is an amount or words, and what it says without its padding and footnote marks."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple
from unicodedata import category, normalize

from .text_numbers import find_numbers
from .text_quantities import THREE_ZEROS, is_year

_NO_VALUE = ("n/a", "#n/a", "na", "n.a.", "nan", "nil", "none", "null", "tbd")
_LONGEST_AMOUNT = 80  # Characters, with the padding of an accounting format.
_PLAIN_NUMBER = re.compile(r"[\W_]*\d[\d\W_]*")  # With any sign, currency, brackets or percent sign.
_THOUSANDS = re.compile(rf"\D*{THREE_ZEROS}\D*|000s")
_DATE = re.compile(r"\d+([-/.])\d+\1\d+|\d{4}[-/]\d\d(?:\d\d)?")
_DATE_OR_TIME = re.compile(r"\d([-/.])\d\d?\1\d|\d:\d\d")
_GROUPING = "[ \u00a0\u2009\u202f'’]"  # These set off thousands whatever the decimal mark is.
_AMOUNT = re.compile(
    rf"(\D*?)([1-9]\d{{0,2}}(?:{_GROUPING}\d{{3}})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![^\W\d])[.,]\d+)"
    r"([eE][-+]?\d+)?(?:[.,][-–—]+)?(\D*)"  # `75,-` has no cents.
)
_MINUS = re.compile("[-−–‐‑]")
_SHORT_UNIT = re.compile(r"(?!st|nd|rd|th)[^\W\dA-Z]{1,3}[²³]?")
_ACCOUNTING_ZERO = re.compile(r"([^\s\d]{1,3}?)\s*[-–—]|[-–—]\s*([^\s\d]{1,3})")

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_MARK = (
    r"(?P<symbol>[*†‡§¶]{1,3})|\[\^?(?P<square>(?:note )?\d{1,3}|[a-z]{1,2})\]|\((?P<round>\d{1,2}|[a-z])\)"
    rf"|⁽?(?P<raised>[{_RAISED}]{{1,2}}|[ᵃᵇᶜᵈᵉᶠᵖʳ])⁾?"
)
_LAST_MARK = re.compile(rf"(?:{_MARK}|(?<=[\d ])(?P<bare>[a-z])|(?<= )(?P<half>\d)[)/]|\^(?P<caret>\d))\Z")
_FIRST_MARK = re.compile(rf"\s*(?:{_MARK}|(?P<bare>\d{{1,2}}|[a-z])[).:/]?(?=\s))(?=[\s:,]*[^\W\d]|\s*\Z|:? \S)")
_NOTE = re.compile(
    r"(?i)\s*(?:#+ ?[^\W\d]|// |©|(?:data )?(?:sources?|(?:foot)?notes?|n\.?b\.?|quellen?|fuente|fonte|bron|anmerkung)"
    r"(?: \d+)?\s*(?::|\Z)|(?:generated|exported|printed|downloaded|updated|prepared) (?:on|at|by|from)\b"
    r"|page \d+ of \d|\(\d+ rows?\)|\[\d+ rows x)"
)


class Amount(NamedTuple):
    """A cell that is one number, taken apart. Which of its marks is the decimal one is left open."""

    before: str  # Such as a currency.
    digits: str
    exponent: str
    after: str
    is_negative: bool

    def text(self) -> str:
        return "-" * self.is_negative + self.before + self.digits + self.exponent + self.after


@lru_cache(maxsize=1024)
def _is_unit(before: str, after: str) -> bool:
    """Whether these are symbols, or what the reader of numbers knows as a currency or a multiplier."""
    text = f"{before}5{after}"
    return not any(map(str.isalpha, text)) or [each.text for each in find_numbers(text)] == [text]


def split_amount(cell: str) -> Amount | None:
    """Also with a unit of a word or two after it, as in `3,5 kg`."""
    if len(cell) > _LONGEST_AMOUNT or not (found := _AMOUNT.fullmatch(cell.strip())):
        return None
    before, digits, exponent, after = found.groups("")
    if digits == "000":  # A heading, as in `'000` or `$000s`.
        return None
    is_negative = True
    if "(" in before and ")" in after:
        before, after = before.replace("(", "", 1), after.replace(")", "", 1)
    elif _MINUS.search(before) and not re.search(r"[^\W\d]-", before):  # `USD-5` may be a code.
        before = _MINUS.sub("", before, 1)
    elif re.match(r"-(?!\w)", after) and not is_year(digits, 1500):  # `1990-` is an open range.
        after = after[1:]
    else:
        is_negative = False
    before = " ".join(before.split()) + " " * before.rstrip(". ")[-1:].isalpha() * before[-1:].isspace()
    after = " " * (after[:1].isspace() and after.strip() not in ("", "%")) + " ".join(after.split())
    if not _is_unit(before, "") or len(after.split()) > 2 or re.search(r"[-−–()\[\]:]", before + after):
        return None
    return Amount(before, re.sub(_GROUPING, "", digits), exponent, after, is_negative)


def says_thousands(cell: str) -> bool:
    """Whether it is a heading such as `$'000` or `000s`."""
    return bool(_THOUSANDS.fullmatch(cell))


def is_bare_amount(cell: str) -> bool:
    """With no letters, and neither a year nor a date."""
    return bool(_PLAIN_NUMBER.fullmatch(cell)) and not (is_year(cell) or _DATE.fullmatch(cell) or says_thousands(cell))


def is_amount(cell: str) -> bool:
    """Also with a currency's code, a short unit or a footnote mark. `2023 Actual` and `1st` are headings."""
    if not any(map(str.isalpha, cell := without_marks(cell.strip()))):
        return is_bare_amount(cell) and not _DATE_OR_TIME.search(cell)
    amount = split_amount(cell)
    return bool(amount and (_is_unit("", amount.after) or _SHORT_UNIT.fullmatch(amount.after.strip())))


def is_words(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and not any(map(str.isdigit, cell)) and cell.casefold() not in _NO_VALUE


def is_missing(cell: str) -> bool:
    return not any(map(str.isalnum, cell)) or cell.casefold() in _NO_VALUE


def without_padding(cell: str) -> str:
    """`$   (1 200.50)` becomes `-$1200.50`. Any other cell is returned as it is."""
    if (zero := _ACCOUNTING_ZERO.fullmatch(cell)) and category((zero[1] or zero[2])[-1]) == "Sc":
        return f"{zero[1]}0" if zero[1] else f"0 {zero[2]}"
    if cell.isdigit() or not (amount := split_amount(cell)) or not is_amount(cell):
        return cell
    is_compact = not re.search(rf"\s|{_GROUPING}|[.,][-–—]", cell) and not (amount.before and cell[-1] in ")-")
    return cell if is_compact or amount.text() == cell else amount.text()


def _name(mark: re.Match[str]) -> str:
    return normalize("NFKC", next(filter(None, mark.groups()))).removeprefix("note ")


def footnote_mark(line: str) -> str | None:
    """The `1` of the footnote `(1) Estimated`."""
    return _name(mark) if (mark := _FIRST_MARK.match(line)) else None


def without_first_mark(line: str) -> str:
    return line[mark.end() :] if (mark := _FIRST_MARK.match(line)) else line


def starts_note(line: str) -> bool:
    """Whether it starts as only a footnote, a comment or a line that gives the source does."""
    return bool(_NOTE.match(line) or ((mark := _FIRST_MARK.match(line)) and not mark["bare"]))


def without_marks(cell: str, footnotes: Collection[str] = ()) -> str:
    """What could be a part of the cell, as in `120 (8)` and `m²`, is a mark only if a footnote has it."""
    for _ in range(3):  # `[1][2]`
        if not (mark := _LAST_MARK.search(cell, max(len(cell) - 12, 1))):
            break
        rest = cell[: mark.start()].rstrip()
        if mark["raised"]:
            is_power = re.search(r"(?:(?<![\d.,])10|\b[kcm]?m|\bft|[⁺⁻])\Z", rest[-4:])
            follows_amount = re.search(r"(?:[\d.,]{3}|[%)])\Z", rest[-3:]) or mark["raised"] not in _RAISED[2:]
            is_mark = not is_power and (bool(follows_amount) or _name(mark) in footnotes)
        else:
            is_glued = mark["square"] and (len(rest) == mark.start() or not mark["square"].isdigit())
            is_letter = (mark["round"] or "").isalpha() and rest[-1:].isdigit()
            is_mark = bool(mark["symbol"] or is_glued or is_letter) or _name(mark) in footnotes
        is_amount_itself = mark["round"] and not any(map(str.isdigit, rest)) and len(rest) < 4  # `USD (1)`
        if not is_mark or not any(map(str.isalnum, rest)) or (is_amount_itself and _is_unit(f"{rest} ", "")):
            break
        cell = rest.rstrip(",")
    return cell


def raised(text: str, before: str) -> str:
    """A superscript of a page or a workbook as plain text. Joined to a number as it is, it would be one more digit."""
    text = text.strip()
    if re.fullmatch(r"[-−+]?\d+", text) and re.search(r"(?:(?<![\d.,])10|\b[kcm]?m|\bft)\Z", before[-4:]):
        return text.translate(str.maketrans("0123456789-−+", f"{_RAISED}⁻⁻⁺"))
    marks = re.findall(r"\w+", text)
    is_mark = marks and all(re.fullmatch(r"\d{1,3}|[a-z]", mark) for mark in marks)
    return "".join(f"[{mark}]" for mark in marks) if is_mark else text
