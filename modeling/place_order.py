"""GenBERT's `places` decoder writes a number from its smallest place up, as people do when they carry.

Every answer has the same number of decimals and no point, so each step stands for one place: 19.5 is `0 5 9 1`.
"""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal

from .number_literals import EXACT
from .token_numbers import TokenNumbers


class PlaceOrder:
    def __init__(self, numbers: TokenNumbers, decimals: int) -> None:
        self._ids = {character: numbers.token_of(character) for character in "0123456789-"}
        self._characters = {index: character for character, index in self._ids.items()}
        self._decimals = decimals

    def write(self, value: Decimal) -> list[int]:
        """The digits, smallest first, and then any minus sign."""
        units = int(value.scaleb(self._decimals, EXACT).to_integral_value(ROUND_HALF_UP))
        text = "-" * (units < 0) + str(abs(units)).zfill(self._decimals + 1)
        return [self._ids[character] for character in reversed(text)]

    def read(self, tokens: Sequence[int]) -> Decimal:
        """The value that `write` gave these tokens, or NaN if they are not a number."""
        text = "".join(self._characters.get(token, "?") for token in reversed(tokens))
        return Decimal(f"{text}e-{self._decimals}" if text.removeprefix("-").isdigit() else "NaN")
