"""Swaps the tokens of each number for those of a number format, keeping offsets into the original text.

It works on tokens and not on text, because a marker written into the text would break the word around it,
and the spaces that tell `3 4` from `34` would be lost.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tokenizers import Encoding, Tokenizer

from .locales import Separators
from .number_formats import Writer
from .number_literals import decimal_pattern


class Token(NamedTuple):
    id: int
    type_id: int
    offsets: tuple[int, int]
    sequence: int | None  # Which text of a pair it comes from. None for an added special token.


def rewrite_numbers(
    encoding: Encoding, texts: Sequence[str], backend: Tokenizer, write: Writer, separators: Separators
) -> list[Token]:
    """Every token of a rewritten number has the offsets of the whole number."""
    tokens = list(map(Token, encoding.ids, encoding.type_ids, encoding.offsets, encoding.sequence_ids))
    pieces = encoding.tokens
    prefix = getattr(backend.model, "continuing_subword_prefix", None) or ""
    # A space marker can share its offsets with the digit after it, so only tokens with digits are listed.
    numeric = [index for index, piece in enumerate(pieces) if re.search("[0-9]", piece)]
    starts = {(tokens[index].sequence, tokens[index].offsets[0]): index for index in numeric}
    ends = {(tokens[index].sequence, tokens[index].offsets[1]): index for index in numeric}

    result: list[Token] = []
    done = 0
    for sequence, text in enumerate(texts):
        for literal in decimal_pattern(separators).finditer(text):
            integer, _, decimals = literal[0].partition(separators.decimal)
            integer = re.sub(r"\D", "", integer)
            first, last = starts.get((sequence, literal.start())), ends.get((sequence, literal.end()))
            # Left as they are: `.5`, digits of another script, and digits that share a token with other text.
            if not integer or first is None or last is None or not (integer + decimals).isascii():
                continue
            symbols = write(integer, decimals, separators.decimal)
            continues_word = bool(prefix) and pieces[first].startswith(prefix)
            ids = _symbol_ids(symbols, backend.token_to_id, prefix, continues_word)
            result += tokens[done:first] + [tokens[first]._replace(id=new, offsets=literal.span()) for new in ids]
            done = last + 1
    return result + tokens[done:]


def _symbol_ids(symbols: list[str], token_to_id: Callable[[str], Any], prefix: str, continues_word: bool) -> list[int]:
    """WordPiece marks each character that continues a word. Markers, which are longer, have one form."""
    return [
        token_to_id(prefix + symbol if len(symbol) == 1 and (index or continues_word) else symbol)
        for index, symbol in enumerate(symbols)
    ]


def truncate(tokens: list[Token], max_length: int, strategy: str, side: str) -> list[Token]:
    """What the backend's truncation would do, had it seen the rewritten tokens."""
    positions = [[index for index, token in enumerate(tokens) if token.sequence == sequence] for sequence in (0, 1)]
    if side == "left":
        positions = [indices[::-1] for indices in positions]
    removed = set()
    for _ in range(len(tokens) - max_length):
        longer = int(len(positions[1]) >= len(positions[0]))
        indices = positions[{"only_first": 0, "only_second": 1}.get(strategy, longer)]
        if not indices:
            raise ValueError(f"The text cannot be cut to {max_length} tokens with truncation={strategy!r}.")
        removed.add(indices.pop())
    return [token for index, token in enumerate(tokens) if index not in removed]
