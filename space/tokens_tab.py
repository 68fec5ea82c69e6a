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
_LONGEST_TEXT = 300
# Places beyond these share the outermost colour.
_PLACES = ("thousandths", "hundredths", "tenths", "units", "tens", "hundreds", "thousands", "ten thousands", "more")
_DECIMAL_PLACES = _PLACES.index("units")
# Enough that no digit of a long token is clamped before its neighbours are counted from it.
_COUNTED_PLACES = _LONGEST_TEXT

Token = list[tuple[str, int | None]]  # Its characters, with each digit's index in _PLACES.


class Encoder(NamedTuple):
    tokenizer: Any
    place_tokens: dict[str, list[int]] | None

    def tokens(self, text: str) -> list[Token]:
        # With the special tokens, since the point of `.5` is known by what precedes it.
        ids = self.tokenizer(text, verbose=False)["input_ids"]
        rows = [NOT_A_DIGIT] * len(ids)
        if self.place_tokens:
            rows = place_ids(torch.tensor(ids), self.place_tokens, _COUNTED_PLACES, _COUNTED_PLACES).tolist()
        return list(map(_coloured, self.tokenizer.convert_ids_to_tokens(ids), rows))[1:-1]


def _coloured(token: str, row: int) -> Token:
    if row == NOT_A_DIGIT:
        return [(token, None)]
    digits = token.removeprefix("##")
    first = row - _COUNTED_PLACES - 1 + _DECIMAL_PLACES
    places = [min(max(first - index, 0), len(_PLACES) - 1) for index in range(len(digits))]
    return [(token.removesuffix(digits), None), *zip(digits, places, strict=True)]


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
        return render("tokens", rows={name: each.tokens(text) for name, each in ready.items()}, places=_PLACES)

    gr.Markdown("A stock tokenizer cuts numbers wherever its vocabulary allows. Here are numeracy's formats.")
    examples = gr.Column()
    [first] = EXAMPLES["A price"]
    text = gr.Textbox(first, label="Text to tokenise", max_lines=4)
    result = gr.HTML(show(first), elem_id="tokens-result")
    with examples:
        controls.add_examples(EXAMPLES, show, [text], result)
    controls.connect([text.change], show, [text], result, "tokens")
