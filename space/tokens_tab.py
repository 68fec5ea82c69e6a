"""Tokens: a text as the stock tokenizer cuts it, and in each number format."""

from typing import Any, NamedTuple

import gradio as gr
import torch
from transformers import BertTokenizer

from numeracy.modeling.places_encoder import NOT_A_DIGIT, place_ids
from numeracy.modeling.tokenization_formats import NUMBER_FORMATS
from numeracy.modeling.tokenization_numbers import find_place_tokens
from numeracy.modeling.tokenization_numeracy import NumeracyTokenizer
from numeracy.space import controls
from numeracy.space.inputs import checked_text
from numeracy.space.markup import render
from numeracy.space.models import CALCULATOR, Models

EXAMPLES = {
    "A price": ("The fee is 48213.75 euros.",),
    "Near neighbours": ("1999, 2000 and 2317 are close.",),
    "Signs and groups": ("It fell by -0.25 to 1,204.07.",),
}
_ABOUT = {
    "character": "One token for each digit.",
    "subword": "The stock pieces.",
    "digit_aware": "A tag after each digit. Its tags end at billions and thousandths, and places beyond share those.",
    "left_padding": "Zeros in front, up to seven digits.",
    "underscore": "A separator between the digits.",
    "scientific": "A mantissa and an exponent.",
    "aligned": "Zeros, so that all numbers of the text have the same places.",
}
_LONGEST_TEXT = 300
_COUNTED_PLACES = _LONGEST_TEXT  # So that none is clamped.
_COLOURS, _COLOUR_OF_UNITS = 9, 3
_GROUPS = ("", "thousand", "million", "billion", "trillion")

Token = tuple[str, int | None]  # With the power of ten of its first digit.


def place_name(power: int) -> str:
    group, within = divmod(abs(power), 3)
    if group >= len(_GROUPS):
        return f"10^{power}"
    words = [word for word in (("", "ten", "hundred")[within], _GROUPS[group]) if word]
    return f"{'-'.join(words)}ths" if power < 0 else f"{' '.join(words) or 'unit'}s"


class Encoder(NamedTuple):
    tokenizer: Any
    place_tokens: dict[str, list[int]] | None

    def tokens(self, text: str) -> list[Token]:
        # With the special tokens, since the point of `.5` is known by what precedes it.
        ids = self.tokenizer(text, verbose=False)["input_ids"]
        rows = [NOT_A_DIGIT] * len(ids)
        if self.place_tokens:
            rows = place_ids(torch.tensor(ids), self.place_tokens, _COUNTED_PLACES, _COUNTED_PLACES).tolist()
        powers = [None if row == NOT_A_DIGIT else row - _COUNTED_PLACES - 1 for row in rows]
        return list(zip(self.tokenizer.convert_ids_to_tokens(ids), powers, strict=True))[1:-1]


def encoders(models: Models) -> dict[str, Encoder]:
    # The calculator has bert-base-uncased's vocabulary unchanged, so nothing need be downloaded.
    stock = BertTokenizer(vocab=models.by_label[CALCULATOR].tokenizer.get_vocab())
    made = {name: NumeracyTokenizer.from_stock(stock, number_format=name) for name in NUMBER_FORMATS}
    return {"Stock BERT": Encoder(stock, None)} | {
        name: Encoder(tokenizer, find_place_tokens(tokenizer, "en")) for name, tokenizer in made.items()
    }


def add(models: Models) -> None:
    ready = encoders(models)

    def show(text: str | None) -> str:
        text = checked_text(text, "text", _LONGEST_TEXT)
        rows = {name: each.tokens(text) for name, each in ready.items()}
        powers = sorted({power for tokens in rows.values() for _, power in tokens if power is not None}, reverse=True)
        places = {power: (place_name(power), (power + _COLOUR_OF_UNITS) % _COLOURS) for power in powers}
        return render("tokens", rows=rows, places=places, about=_ABOUT)

    gr.Markdown("A stock tokenizer cuts numbers wherever its vocabulary allows. Here are numeracy's formats.")
    examples = gr.Column()
    [first] = EXAMPLES["A price"]
    text = gr.Textbox(first, label="Text to tokenise", max_lines=4)
    result = gr.HTML(show(first), elem_id="tokens-result")
    with examples:
        controls.add_examples(EXAMPLES, show, [text], result)
    controls.connect([text.change], show, [text], result)
