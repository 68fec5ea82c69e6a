from functools import cache

import pytest
from hypothesis import given, settings
from strategies import sentences, written_numbers
from support import tiny_tokenizer
from transformers import AutoTokenizer

from numeracy import find_numbers
from numeracy.modeling.tokenization_formats import NUMBER_FORMATS
from numeracy.modeling.tokenization_numeracy import NumeracyTokenizer

FAMILIES = ["t5", "bart", "bert"]
REAL = [
    pytest.param(name, marks=[pytest.mark.pretrained, pytest.mark.slow])
    for name in ("google-t5/t5-small", "FacebookAI/roberta-base")
]
every_format = pytest.mark.parametrize("number_format", NUMBER_FORMATS)


@cache
def tokenizer_for(kind, number_format, **options):
    stock = AutoTokenizer.from_pretrained(kind) if "/" in kind else tiny_tokenizer(kind)
    return NumeracyTokenizer.from_stock(stock, number_format=number_format, **options)


def symbols(tokenizer, ids):
    bare = (token.removeprefix("##").lstrip("▁Ġ") for token in tokenizer.convert_ids_to_tokens(ids))
    return " ".join(token for token in bare if token)


def values(text, locale="en"):
    return [number.value for number in find_numbers(text, locale=locale)]


@pytest.mark.parametrize("kind", FAMILIES)
@pytest.mark.parametrize(
    ("number_format", "text", "expected"),
    [
        ("character", "815.1", "8 1 5 . 1"),
        ("subword", "4820.75", "48 20 . 75"),
        ("digit_aware", "815.1", "8 [hundred] 1 [ten] 5 [unit] . 1 [tenth]"),
        ("left_padding", "815.1", "0 0 0 0 8 1 5 . 1"),
        ("underscore", "815.1", "8 [_] 1 [_] 5 [_] . [_] 1"),
        ("scientific", "815.1", "8 . 1 5 1 e 2"),
        ("scientific", "0.05", "5 e - 2"),
        ("aligned", "815.1 and 7.25", "8 1 5 . 1 0 and 0 0 7 . 2 5"),
        # Longer than the format provides for.
        ("left_padding", "123,456,789", "1 2 3 4 5 6 7 8 9"),
        ("digit_aware", "0.0001", "0 [unit] . 0 [tenth] 0 [hundredth] 0 [thousandth] 1 [thousandth]"),
    ],
)
def test_the_papers_table_5_survives_saving(kind, number_format, text, expected, tmp_path):
    tokenizer_for(kind, number_format).save_pretrained(tmp_path)
    tokenizer = NumeracyTokenizer.from_pretrained(tmp_path)
    assert symbols(tokenizer, tokenizer(f"the {text}", add_special_tokens=False).input_ids) == f"the {expected}"


@every_format
@pytest.mark.parametrize("kind", FAMILIES + REAL)
@settings(max_examples=60)
@given(sentences(written_numbers()))
def test_values_come_back_exactly(kind, number_format, sentence):
    tokenizer = tokenizer_for(kind, number_format)
    text, numbers = sentence
    assert values(tokenizer.decode(tokenizer(text).input_ids, skip_special_tokens=True)) == [n for _, n in numbers]


@every_format
@pytest.mark.parametrize("kind", FAMILIES)
@pytest.mark.parametrize(
    ("locale", "text"),
    [("en", "3 4 and 1_2, 007 or 03/04, 1.2.30, 6e23, 10^4, 3/4, .0000012, " + "9" * 60), ("de", "1.234,50 and 0,05")],
)
def test_awkward_numbers_keep_their_values(kind, number_format, locale, text):
    if kind != "bart":
        text = text.replace("1_2", "1 2")  # The tiny T5 has no underscore, and BERT puts spaces around it.
    tokenizer = tokenizer_for(kind, number_format, locale=locale)
    assert values(tokenizer.decode(tokenizer(text).input_ids, skip_special_tokens=True), locale) == values(text, locale)


@every_format
def test_a_readers_targets_are_plain_digits(number_format):
    tokenizer = tokenizer_for("bert", number_format, for_reader=True)
    assert symbols(tokenizer, tokenizer("q", "1275", text_target="-1275.5").labels) == "[CLS] - 1 2 7 5 . 5 [SEP]"
    code = tokenizer(text_target="0012345 7e3f").input_ids
    assert tokenizer.decode(code, skip_special_tokens=True, as_target=True) == "0012345 7e3f"


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("truncation", [False, "longest_first", "only_second"])
def test_a_rewriting_format_pads_and_truncates_like_the_backend(side, truncation):
    options = {"padding": True, "padding_side": side, "truncation": truncation, "max_length": 9 if truncation else None}
    options |= {"return_offsets_mapping": True, "return_special_tokens_mask": True}
    texts = ["how many", "is"], ["the box has more cups and pens", "more"]
    assert dict(tokenizer_for("bert", "underscore")(*texts, **options)) == dict(
        tokenizer_for("bert", "character")(*texts, **options)
    )
