"""The text of every token, which a model stores so that it can read its input and spell its answer by itself."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from transformers.convert_slow_tokenizer import bytes_to_unicode

from .calculation_grammar import END, Grammar, State, calculation_in
from .errors import NumeracyError
from .linear_tables import CAPTION, CELL, ROW
from .token_roles import token_texts

_CONTROL = "\n"  # For padding and its kin. It parts the words on either side, and no expression holds it.


def pack_vocabulary(tokenizer: Any) -> bytes:
    """A JSON list. A token that is only part of a character keeps its bytes, as lone surrogates."""
    texts, special = token_texts(tokenizer), set(tokenizer.all_special_ids) - set(tokenizer.marker_ids)
    byte_of = {character: byte for byte, character in bytes_to_unicode().items()}
    for index, text in texts.items():
        if text.strip() in (ROW, CELL, CAPTION):
            texts[index] = f" {text.strip()}"
        elif index in special:
            texts[index] = _CONTROL
        elif "\ufffd" in text and set(piece := tokenizer.convert_ids_to_tokens(index)) <= byte_of.keys():
            texts[index] = bytes(map(byte_of.__getitem__, piece)).decode(errors="surrogateescape")
    return json.dumps(list(texts.values()), separators=(",", ":")).encode()


class Vocabulary:
    def __init__(self, packed: bytes, splits_digits: bool) -> None:
        self._texts: list[str] = json.loads(packed)
        self._ids: dict[str, list[int]] = {}
        longest_with_digit = 1 if " " in self._texts else 2  # WordPiece keeps the space on the first digit.
        for index, text in enumerate(self._texts):
            # Pieces such as `19` are still in the vocabulary, but the tokenizer no longer makes them.
            if not (splits_digits and len(text) > longest_with_digit and any(map(str.isdigit, text))) and text != END:
                self._ids.setdefault(text, []).append(index)
        self._beginnings = {text[:length] for text in self._ids for length in range(1, len(text))}
        # Such as `==`, after which no expression could follow.
        self.false_starts = [index for index, text in enumerate(self._texts) if calculation_in(text)]

    def decode(self, ids: Sequence[int]) -> str:
        text = "".join([self._texts[index] if index < len(self._texts) else _CONTROL for index in ids])
        return text if text.isascii() else text.encode(errors="surrogateescape").decode(errors="replace")

    def encode(self, text: str) -> list[int]:
        """A character at a time, or with the space before it where the vocabulary has no bare space."""
        ids, has_space = list[int](), " " in self._ids
        for word in text.split():
            first = [" "] * bool(ids) + [word[0]] if has_space else [f" {word[0]}"]
            if lacking := [piece for piece in (*first, *word[1:]) if piece not in self._ids]:
                raise NumeracyError(f"The tokenizer has no token for {lacking[0]!r}, so it cannot write {text!r}.")
            ids += [self._ids[piece][0] for piece in (*first, *word[1:])]
        return ids

    def allowed(self, grammar: Grammar, begun: str, ends: Sequence[int]) -> list[int]:
        """The tokens that may come next in an expression that has begun like this."""
        state = grammar.state_after(begun)
        return [*self._continuing(grammar, state, ""), *(ends if END in grammar.moves(state) else ())]

    def _continuing(self, grammar: Grammar, state: State, start: str) -> list[int]:
        ids: list[int] = []
        for character, after in grammar.moves(state).items():
            text = start + character
            ids += self._ids.get(text, ())
            if text in self._beginnings:
                ids += self._continuing(grammar, after, text)
        return ids


unpack_vocabulary = lru_cache(maxsize=4)(Vocabulary)
