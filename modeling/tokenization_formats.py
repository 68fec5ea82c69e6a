"""The six encodings that Du et al. (2024) compare, and aligned operands, shown on `815.1`, and how they replace tokens.

That works on tokens and not on text, because a marker written into the text would break the word around it, and the
spaces that tell `3 4` from `34` would be lost.
"""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from tokenizers import Encoding, Tokenizer

from .errors import NumeracyError, suggest
from .text_literals import Separators, decimal_pattern

# Turns the digits before and after the point into symbols, each of which is one token.
Writer = Callable[[str, str, str], list[str]]

_PADDED_DIGITS = 7  # With a point and two decimals, that makes the paper's ten characters.
# Its own token, so that an underscore in the text is never taken for it.
_UNDERSCORE = "[_]"
_DECIMAL_TAGS = ("[tenth]", "[hundredth]", "[thousandth]")
_INTEGER_TAGS = (
    *("[unit]", "[ten]", "[hundred]", "[thousand]", "[ten-thousand]", "[hundred-thousand]"),
    *("[million]", "[ten-million]", "[hundred-million]", "[billion]"),
)
_EXPONENT, _BEFORE_EXPONENT = re.compile(r"[eE][-−+]?[0-9]"), re.compile(r"[0-9][eE][-−+]?\Z")


class NumberFormat(NamedTuple):
    splits_digits: bool = True
    write: Writer | None = None  # Without one, the backend's tokens stand.
    restore: Callable[[str, str], str] | None = None  # Undoes it in decoded text, given the decimal mark.
    markers: tuple[str, ...] = ()  # New tokens, which decoding drops.
    aligns: bool = False  # Whether an input's numbers are first padded with zeros to the same places.


def write_characters(integer: str, decimals: str, point: str) -> list[str]:
    return [*integer, *(point + decimals if decimals else "")]


def _write_tagged(integer: str, decimals: str, point: str) -> list[str]:
    """`8 [hundred] 1 [ten] 5 [unit] . 1 [tenth]`. Places beyond the tags share the outermost."""
    symbols = []
    for index, digit in enumerate(integer, start=1):
        symbols += [digit, _INTEGER_TAGS[min(len(integer) - index, len(_INTEGER_TAGS) - 1)]]
    symbols += [point] if decimals else []
    for index, digit in enumerate(decimals):
        symbols += [digit, _DECIMAL_TAGS[min(index, len(_DECIMAL_TAGS) - 1)]]
    return symbols


def _write_underscored(integer: str, decimals: str, point: str) -> list[str]:
    """`8 _ 1 _ 5 _ . _ 1`"""
    return [symbol for character in write_characters(integer, decimals, point) for symbol in (character, _UNDERSCORE)][
        :-1
    ]


def _is_code(integer: str) -> bool:
    """The zeros of `007` or `03/04` could not be restored, so such digits are left as they are."""
    return len(integer) > 1 and integer.startswith("0")


def _write_padded(integer: str, decimals: str, point: str) -> list[str]:
    """`0000815.1`. A longer number is left as it is."""
    return write_characters(integer if _is_code(integer) else integer.zfill(_PADDED_DIGITS), decimals, point)


def _restore_padded(text: str, point: str) -> str:
    mark = re.escape(point)
    # Decimals are matched too, so that their zeros are never taken for padding.
    number = rf"(?<![0-9]){mark}[0-9]+|([0-9]+)({mark}[0-9]+(?![0-9]|{mark}[0-9]))?"

    def unpadded(found: re.Match[str]) -> str:
        return str(int(found[1])) + (found[2] or "") if len(found[1] or "") == _PADDED_DIGITS else found[0]

    return re.sub(number, unpadded, text)


def _restore_aligned(text: str, point: str) -> str:
    """The zero of `1.50` goes with the padding, and so do those of `007` if the longest number has three digits."""
    mark = re.escape(point)
    number = re.compile(rf"(?<![0-9]){mark}[0-9]+|([0-9]+)(?:{mark}([0-9]+))?")
    width = max((len(integer) for integer, _ in number.findall(text)), default=0)

    def unpadded(found: re.Match[str]) -> str:
        if found[1] is None or len(found[1]) < width:
            return found[0]
        decimals = (found[2] or "").rstrip("0")
        return (found[1].lstrip("0") or "0") + (decimals and point + decimals)

    return number.sub(unpadded, text)


def _write_scientific(integer: str, decimals: str, point: str) -> list[str]:
    """`8.151e2`"""
    if _is_code(integer):
        return write_characters(integer, decimals, point)
    return list(format(Decimal(f"{integer}.{decimals}"), "e").replace("+", "").replace(".", point))


def _restore_scientific(text: str, point: str) -> str:
    # An exponent too long to be one of ours stays as it is, and is still the same value.
    number = rf"(?<![0-9])[0-9](?:{re.escape(point)}[0-9]+)?e-?[0-9]{{1,3}}(?![0-9])"
    return re.sub(number, lambda found: format(Decimal(found[0].replace(point, ".")), "f").replace(".", point), text)


NUMBER_FORMATS = {
    "character": NumberFormat(),
    "subword": NumberFormat(splits_digits=False),
    "digit_aware": NumberFormat(write=_write_tagged, markers=_INTEGER_TAGS + _DECIMAL_TAGS),
    "left_padding": NumberFormat(write=_write_padded, restore=_restore_padded),
    "underscore": NumberFormat(write=_write_underscored, markers=(_UNDERSCORE,)),
    "scientific": NumberFormat(write=_write_scientific, restore=_restore_scientific),
    "aligned": NumberFormat(write=write_characters, restore=_restore_aligned, aligns=True),
}


def number_format_named(name: str) -> NumberFormat:
    if name not in NUMBER_FORMATS:
        raise NumeracyError(f"Unknown number format {name!r}. {suggest(name, NUMBER_FORMATS)}")
    return NUMBER_FORMATS[name]


class Token(NamedTuple):
    id: int
    type_id: int
    offsets: tuple[int, int]
    sequence: int | None  # Which text of a pair it comes from. None for an added special token.


def rewrite_numbers(
    encoding: Encoding, texts: Sequence[str], backend: Tokenizer, write: Writer, separators: Separators, *, aligns: bool
) -> list[Token]:
    """Every token of a rewritten number has the offsets of the whole number."""
    tokens = list(map(Token, encoding.ids, encoding.type_ids, encoding.offsets, encoding.sequence_ids))
    pieces = encoding.tokens
    prefix = getattr(backend.model, "continuing_subword_prefix", None) or ""
    # A space marker can share its offsets with the digit after it, so only tokens with digits are listed.
    numeric = [index for index, piece in enumerate(pieces) if re.search("[0-9]", piece)]
    starts = {(tokens[index].sequence, tokens[index].offsets[0]): index for index in numeric}
    ends = {(tokens[index].sequence, tokens[index].offsets[1]): index for index in numeric}

    numbers, changes_digits = [], aligns or write in (_write_padded, _write_scientific)
    for sequence, text in enumerate(texts):
        for literal in decimal_pattern(separators).finditer(text):
            integer, _, decimals = literal[0].partition(separators.decimal)
            integer = re.sub(r"\D", "", integer)
            first, last = starts.get((sequence, literal.start())), ends.get((sequence, literal.end()))
            # Left as they are: `.5`, both parts of `6.02e23`, and digits that share a token with other text.
            has_exponent = _EXPONENT.match(text, literal.end()) or _BEFORE_EXPONENT.search(
                text[max(literal.start() - 4, 0) : literal.start()]
            )
            if integer and first is not None and last is not None and not (has_exponent and changes_digits):
                numbers.append((integer, decimals, first, last, literal.span()))
    before = max((len(integer) for integer, *_ in numbers if aligns), default=0)
    after = max((len(decimals) for _, decimals, *_ in numbers if aligns), default=0)

    result: list[Token] = []
    done = 0
    for integer, decimals, first, last, span in numbers:
        padded = (integer, decimals) if _is_code(integer) else (integer.zfill(before), decimals.ljust(after, "0"))
        symbols = write(*padded, separators.decimal)
        continues_word = bool(prefix) and pieces[first].startswith(prefix)
        ids = _symbol_ids(symbols, backend.token_to_id, prefix, continues_word)
        result += tokens[done:first] + [tokens[first]._replace(id=new, offsets=span) for new in ids]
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
