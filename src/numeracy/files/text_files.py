"""Decodes a text file as people's editors and spreadsheets save it."""

import codecs
import io
import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal, InvalidOperation
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.limits import LARGEST_READ

_logger = logging.getLogger(__name__)

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_BLOCK_BYTES = 2**16
# Latin, Greek and Cyrillic letters, punctuation, signs, or a run of others. Windows-1252 does not spell them by chance.
_REAL_UTF8 = re.compile("[\u0080-\u017f\u0391-\u045f\u2000-\u22ff]|[^\0-\x7f]{3}")


class TextFile(NamedTuple):
    """A file that is known to be text throughout, and can be read line by line as often as needed."""

    path: Path
    encoding: str

    @classmethod
    def at(cls, path: Path) -> "TextFile":
        with opened(path) as file:
            return cls(path, _encoding_of(file, str(path)))

    def lines(self) -> Iterator[str]:
        """With their endings. Only CR and LF end a line."""
        with self.path.open(encoding=self.encoding, newline="") as file:
            while line := file.readline(LARGEST_READ + 1):
                check_size(len(line), f"A line of {self.path}")
                yield line

    def text(self) -> str:
        check_size(self.path.stat().st_size, str(self.path))
        return self.path.read_bytes().decode(self.encoding)


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise NumeracyError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    with file:
        yield file


def check_size(size: int, what: str) -> None:
    if size > LARGEST_READ:
        raise NumeracyError(
            f"{what} is over {LARGEST_READ // 10**6} MB, which is the most that is read at once. Split it."
        )


def read_text(path: Path) -> str:
    with opened(path) as file:
        return read_all(file, str(path))


def read_all(file: IO[bytes], name: str) -> str:
    """Also of a stream that does not say how long it is."""
    content = io.BytesIO()
    while block := file.read(_BLOCK_BYTES):
        content.write(block)
        check_size(content.tell(), name)
    return decode(content.getvalue(), name)


def decode(content: bytes, name: str) -> str:
    return content.decode(_encoding_of(io.BytesIO(content), name))


def _encoding_of(file: IO[bytes], name: str) -> str:
    """A marked Unicode encoding, UTF-8, or else Windows-1252."""
    start = file.read(4)
    marked = next((encoding for mark, encoding in _BYTE_ORDER_MARKS.items() if start.startswith(mark)), None)

    def blocks(encoding: str, errors: str = "strict") -> Iterator[str]:
        file.seek(0)
        return codecs.iterdecode(iter(partial(file.read, _BLOCK_BYTES), b""), encoding, errors)

    def fits(encoding: str) -> bool:
        line = 1
        try:
            for text in blocks(encoding):
                before, nul, _ = text.partition("\0")
                line += before.count("\n")
                if nul:
                    raise NumeracyError(
                        f"{name}, line {line} has a NUL character, so it is not text. Save it as plain UTF-8."
                    )
        except UnicodeDecodeError:
            return False
        return True

    if fits(marked or "utf-8"):
        return marked or "utf-8"
    # Windows-1252 would garble damaged UTF-8 throughout. But a few of its pairs, as in `Spaß“`, are valid by chance.
    if not marked and not any(map(_REAL_UTF8.search, blocks("utf-8", "ignore"))) and fits("cp1252"):
        _logger.warning("%s is not UTF-8, so it was read as Windows-1252.", name)
        return "cp1252"
    raise NumeracyError(f"{name} is not text in a known encoding. Save it as UTF-8.")


def parse_json(text: str, where: str) -> Any:
    """JSON with its numbers as decimals, so that `2.50` keeps its digits."""
    try:
        return json.loads(text, parse_float=Decimal, parse_int=Decimal, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        position = f"line {error.lineno}, column {error.colno}" if "\n" in text.strip() else f"column {error.colno}"
        raise NumeracyError(f"{where} is not valid JSON: {error.msg} ({position}). Correct it there.") from error
    except InvalidOperation as error:
        raise NumeracyError(f"{where} has a number whose exponent is too long. Remove it.") from error
    except RecursionError as error:
        raise NumeracyError(f"{where} is nested too deeply. Write one flat object for each row.") from error
