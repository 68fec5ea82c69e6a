"""The second view of a batch's numbers for the contrastive loss.

It is made from the `input_ids` alone, so it holds nothing that they hide, such as a masked number.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from numeracy.dataset_scripts.inference.claims import is_comparable
from numeracy.files.checkpoints import Tokenizer
from numeracy.modeling.locales import separators_for
from numeracy.modeling.number_parser import find_numbers

Span = tuple[int, int]  # The first token, and the one after the last.

_SPACE_MARKS = "▁Ġ"


@cache
def _english() -> Any:
    import inflect  # Takes seconds to import.

    return inflect.engine()


def _verbalised(literal: str, value: Decimal) -> str:
    return str(_english().number_to_words(format(value, "f"), andword="")).replace(",", "")


def _exponent_mantissa(literal: str, value: Decimal) -> str:
    digits = "".join(map(str, value.as_tuple().digits)).rstrip("0") or "0"
    return f"{digits[0]}{'.' * (len(digits) > 1)}{digits[1:]}e{value.adjusted() if value else 0}"


POSITIVES: dict[str, Callable[[str, Decimal], str]] = {
    "subword": lambda literal, value: literal,
    "verbalised": _verbalised,
    "exponent_mantissa": _exponent_mantissa,
}


class Pair(NamedTuple):
    row: int
    anchor: Span
    twin: int  # Only rows with a pair get a twin, so this is not the row.
    positive: Span


class NumberViews:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._locale = tokenizer.init_kwargs.get("locale", "en")
        # The tokenizer splits digits before this model sees them. Asked directly, it still merges them.
        self._model = tokenizer.backend_tokenizer.model
        self._space = next(mark for mark in _SPACE_MARKS if self._model.token_to_id(mark) is not None)
        self._special = set(tokenizer.all_special_ids) | set(tokenizer.added_tokens_decoder)
        marks = separators_for(self._locale)
        self._literal = re.compile(
            rf"{re.escape(marks.decimal)}?[0-9]+(?:[{re.escape(marks.decimal + marks.thousands)}][0-9]+)*"
        )

    def of(self, rows: Sequence[Sequence[int]], positives: str) -> tuple[list[list[int]], list[Pair]]:
        """The rows with their numbers rewritten, and a pair of spans for each distinct number."""
        twins: list[list[int]] = []
        pairs: list[Pair] = []
        seen: set[Decimal] = set()
        for row, ids in enumerate(rows):
            twin: list[int] = []
            copied, pairs_before = 0, len(pairs)
            for (start, end), literal, written, value in self._numbers(ids):
                # The stock tokenizer would join the space before a number to its first digits.
                has_space = start > copied and self._model.id_to_token(ids[start - 1]) == self._space
                twin += ids[copied : start - has_space]
                tokens = self._encode(POSITIVES[positives](literal, written), has_space)
                # A second pair of the same digits or value would make equal numbers each other's negatives.
                if not seen & {written, value}:
                    pairs.append(Pair(row, (start, end), len(twins), (len(twin), len(twin) + len(tokens))))
                    seen |= {written, value}
                twin += tokens
                copied = end
            if len(pairs) > pairs_before:
                twins.append([*twin, *ids[copied:]])
        return twins, pairs

    def _numbers(self, ids: Sequence[int]) -> list[tuple[Span, str, Decimal, Decimal]]:
        """Each number's digits, as tokens, as text and by value, and its value with any multiplier."""
        pieces = [
            "\n" if index in self._special else self._model.id_to_token(index).replace(self._space, " ")
            for index in ids
        ]
        text, ends = "".join(pieces), list(accumulate(map(len, pieces)))
        numbers = []
        for number in find_numbers(text, locale=self._locale):
            if not (literal := self._literal.search(text, number.start, number.end)):
                continue
            start, end = bisect_right(ends, literal.start()), bisect_left(ends, literal.end()) + 1
            # BART's token for the point of `(.5` has the bracket too, and stays as it is.
            start += pieces[start] != literal[0][0]
            written = find_numbers(literal[0], locale=self._locale)[0].value
            if is_comparable(written):
                numbers.append(((start, end), "".join(pieces[start:end]), written, number.value.copy_abs()))
        return numbers

    def _encode(self, text: str, has_space: bool) -> list[int]:
        words = [self._space * (has_space or index > 0) + word for index, word in enumerate(text.split())]
        return [token.id for word in words for token in self._model.tokenize(word)]
