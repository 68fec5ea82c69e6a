"""Reads and writes numbers as token ids inside a model, which has no tokenizer."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from itertools import accumulate
from typing import NamedTuple

from .limits import LARGEST_EXPONENT
from .locales import separators_for
from .number_literals import EXACT
from .number_parser import find_numbers, parse_number

_OTHER_TOKEN = " w"  # Stands for any word, so that digits or a dash after it belong to a name.


class TokenNumber(NamedTuple):
    position: int  # Of its first token.
    value: Decimal


class TokenNumbers:
    def __init__(self, pieces: Mapping[str, str], locale: str) -> None:
        self._texts = {int(index): text for index, text in pieces.items()}
        self._ids = {text: index for index, text in self._texts.items()}
        self._locale = locale

    def token_of(self, character: str) -> int:
        """The token that continues a word with this character."""
        return self._ids[character]

    def read(self, ids: Sequence[int]) -> list[TokenNumber]:
        texts = [self._texts.get(index, _OTHER_TOKEN) for index in ids]
        ends = list(accumulate(map(len, texts)))
        found = find_numbers("".join(texts), locale=self._locale)
        return [
            TokenNumber(bisect_right(ends, number.start), number.value)
            for number in found
            if abs(number.value.adjusted()) <= LARGEST_EXPONENT
        ]

    def answer(self, labels: Sequence[int]) -> Decimal | None:
        """The value of labels that are one number between a start and an end token."""
        inner = [index for index in labels if index >= 0][1:-1]
        value = parse_number("".join(self._texts.get(index, _OTHER_TOKEN) for index in inner), locale=self._locale)
        return value if value is not None and abs(value.adjusted()) <= LARGEST_EXPONENT else None

    def write(self, value: Decimal, decimals: int) -> list[int]:
        """The tokens of `value`, rounded half-up. There are none for a value that is not finite."""
        if not value.is_finite():
            return []
        rounded = value.quantize(Decimal(1).scaleb(-decimals), ROUND_HALF_UP, EXACT)
        text = format(rounded.normalize(EXACT) if rounded else Decimal(0), "f")
        first, *rest = list(text.replace(".", separators_for(self._locale).decimal))
        # Byte-level BPE has a bare form of each character, and WordPiece starts a word with the spaced one.
        return [self._ids.get(f" {first}", self._ids[first]), *(self._ids[character] for character in rest)]
