"""Decodes a text file as people's editors and spreadsheets save it."""

import codecs
import json
import logging
from decimal import Decimal
from pathlib import Path
from typing import Any

from numeracy.modeling.errors import NumeracyError

_logger = logging.getLogger(__name__)

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise NumeracyError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def decode(content: bytes, name: str) -> str:
    """The text of a file in a marked Unicode encoding, in UTF-8, or else in Windows-1252."""
    marked = next((encoding for mark, encoding in _BYTE_ORDER_MARKS.items() if content.startswith(mark)), None)
    not_text = NumeracyError(f"{name} is not text in a known encoding. Save it as UTF-8.")
    try:
        text = content.decode(marked or "utf-8")
    except UnicodeDecodeError as error:
        # Valid multi-byte characters mean damaged UTF-8, which Windows-1252 would garble throughout.
        if marked or not content.decode("utf-8", "ignore").isascii():
            raise not_text from error
        try:
            text = content.decode("cp1252")
        except UnicodeDecodeError:
            raise not_text from error
        if "\0" not in text:
            _logger.warning("%s is not UTF-8, so it was read as Windows-1252.", name)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise NumeracyError(f"{name}, line {line} has a NUL character, so it is not text. Save it as plain UTF-8.")
    return text


def parse_json(text: str, where: str) -> Any:
    """JSON with its numbers as decimals, so that `2.50` keeps its digits."""
    try:
        return json.loads(text, parse_float=Decimal, parse_int=Decimal, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        position = f"line {error.lineno}, column {error.colno}" if "\n" in text.strip() else f"column {error.colno}"
        raise NumeracyError(f"{where} is not valid JSON: {error.msg} ({position}). Correct it there.") from error
