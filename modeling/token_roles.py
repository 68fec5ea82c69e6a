"""What a model has to know about its vocabulary to read numbers from `input_ids` alone."""

import re
from typing import Any

from .locales import separators_for
from .number_literals import BEFORE_LEADING_POINT
from .number_parser import WORDS_IN_NUMBERS


def token_texts(tokenizer: Any) -> dict[int, str]:
    """The text that each token adds, with a leading space if it starts a word."""
    backend = tokenizer.backend_tokenizer
    if prefix := getattr(backend.model, "continuing_subword_prefix", None):
        pieces = backend.get_vocab().items()
        texts = {index: piece[len(prefix) :] if piece.startswith(prefix) else f" {piece}" for piece, index in pieces}
    else:
        # Decoded after a digit, because a decoder drops the space marker of the first token.
        zero = backend.token_to_id("0")
        decoded = backend.decode_batch([[zero, index] for index in range(len(tokenizer))], False)
        texts = {index: text[1:] for index, text in enumerate(decoded)}
    return dict(sorted((texts | dict.fromkeys(tokenizer.marker_ids, "")).items()))


def find_place_tokens(tokenizer: Any, locale: str) -> dict[str, list[int]]:
    """The token ids that matter to place value, by role."""
    separators = separators_for(locale)
    texts = token_texts(tokenizer)
    special = set(tokenizer.all_special_ids)
    longest = "+" if tokenizer.init_kwargs["number_format"] == "subword" else ""
    digits = {index: text for index, text in texts.items() if re.fullmatch(f" ?[0-9]{longest}", text)}

    def allows_leading_point(text: str) -> bool:
        # A replacement character is part of a symbol that takes several byte tokens, as the Unicode minus may.
        return bool(text) and (text[-1].isspace() or text[-1] in BEFORE_LEADING_POINT + "\ufffd")

    return {
        # A token is listed once for each digit that it holds.
        "digit": [index for index, text in digits.items() for _ in text.strip()],
        "starts_word": [index for index, text in digits.items() if text.startswith(" ")],
        "marker": tokenizer.marker_ids,
        "point": [index for index, text in texts.items() if text == separators.decimal],
        "thousands": [index for index, text in texts.items() if text in set(separators.thousands)],
        # The point of `.5` is either a token of its own after one of these ...
        "before_point": [index for index, text in texts.items() if index in special or allows_leading_point(text)],
        # ... or merged with what precedes it, as in BART's ` .` and `(.`.
        "leading_point": [
            index
            for index, text in texts.items()
            if text.endswith(separators.decimal) and allows_leading_point(text[:-1])
        ],
    }


def find_number_pieces(tokenizer: Any) -> dict[str, str]:
    """The text of each token that can be part of a number or stand next to one, by id. JSON makes ids strings."""
    texts = token_texts(tokenizer)
    special = set(tokenizer.all_special_ids) - set(tokenizer.marker_ids)
    return {
        str(index): "\n" if index in special else text
        for index, text in texts.items()
        if index in special or not any(map(str.isalpha, text)) or text.strip().lower() in WORDS_IN_NUMBERS
    }
