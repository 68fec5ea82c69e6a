"""The backbones that are trained from scratch."""

import pytest
import torch
from support import QUESTIONS

from numeracy import train
from numeracy.io.examples import Example
from numeracy.modeling.errors import NumeracyError
from numeracy.models.loading import load_checkpoint
from numeracy.training.recipe import load_recipe
from numeracy.training.starting_model import starting_model

ROWS = [
    Example(str(n), f"What is the price of the {thing}?", f"The price of the {thing} fell by {n}.5 dollars.", str(n))
    for n, thing in enumerate(["cup", "hat", "pen", "van"] * 2)
]


def test_common_phrases_become_tokens_and_leave_numbers_and_longer_words_alone():
    _, tokenizer = starting_model(load_recipe("genbert", "cpu", {"small_phrases": 2}), ROWS)
    assert tokenizer.tokenize("THE PRICE OF the cup") == ["the price of", "the", "cup"]
    assert "the price" not in tokenizer.tokenize("the prices, and bathe price")

    _, tokenizer = starting_model(load_recipe("genbert", "cpu", {"small_phrases": 2000}), ROWS * 2)
    assert tokenizer.tokenize(ROWS[1].context) == ["the price of the hat fell by", "1", "##.", "##5", "dollars."]


@pytest.mark.parametrize(("recipe", "width", "distances"), [("genbert", 96, [1, 2, 3, -1, -2]), ("numnet", 32, [1, 2])])
def test_local_heads_start_by_reading_their_neighbours(recipe, width, distances):
    settings = {"small_local_heads": True, "small_width": width}
    model, tokenizer = starting_model(load_recipe(recipe, "cpu", settings), ROWS)
    model.set_attn_implementation("eager")
    ids = tokenizer(ROWS[0].question, ROWS[0].context, return_tensors="pt")["input_ids"]
    with torch.no_grad():
        weights = model.eval().get_encoder()(ids, output_attentions=True).attentions[0][0]
    inner = torch.arange(3, ids.shape[1] - 3)
    for head, distance in enumerate(distances):
        assert (weights[head, inner].argmax(-1) - inner).tolist() == [distance] * len(inner)


def test_a_trained_model_keeps_its_phrases(questions_csv, tmp_path):
    settings = {"data": questions_csv, "test_configs": [], "curriculum": 0, "max_steps": 2, "small_width": 32}
    train("genbert", out=tmp_path / "out", small_phrases=50, small_local_heads=True, **settings)
    _, tokenizer = load_checkpoint(tmp_path / "out")
    assert tokenizer.tokenize(QUESTIONS[0]["question"]) == [QUESTIONS[0]["question"].lower()]


def test_place_heads_start_by_reading_digits_of_the_same_or_the_next_place():
    model, tokenizer = starting_model(load_recipe("genbert-sums", "cpu", {}), ROWS)
    model.set_attn_implementation("eager")
    ids = tokenizer("What is the price?", "The price 8203561947 fell by 5710.", return_tensors="pt")["input_ids"]
    with torch.no_grad():
        weights = model.eval().get_encoder()(ids, output_attentions=True).attentions[1][0]
    places = model.get_encoder().places_of(ids)[0]
    inner = (places > places[places > 0].min()) & (places < places.max())
    for head, distance in enumerate([0, 0, 0, -1, -1, 1]):
        assert set((places[weights[head, inner].argmax(-1)] - places[inner]).tolist()) == {distance}


@pytest.mark.parametrize("settings", [{"small_local_heads": False}, {"small_width": 32}])
def test_place_heads_say_what_they_need(settings):
    with pytest.raises(NumeracyError, match="small_place_heads needs"):
        starting_model(load_recipe("genbert-sums", "cpu", settings), ROWS)


def test_one_local_head_starts_by_finding_where_a_name_is_repeated():
    rows = [Example(str(n), "How much is Tom's cup?", f"Ann got {n}. Tom's cup is cheap.", "1") for n in range(4)]
    model, tokenizer = starting_model(load_recipe("genbert-long", "cpu", {"small_phrases": 0}), rows)
    model.set_attn_implementation("eager")
    ids = tokenizer(rows[0].question, rows[0].context, return_tensors="pt")["input_ids"]
    with torch.no_grad():
        weights = model.eval().get_encoder()(ids, output_attentions=True).attentions[0][0, 5]
    first, second = (ids[0] == tokenizer.convert_tokens_to_ids("tom")).nonzero().flatten().tolist()
    assert set(weights[first].topk(2).indices.tolist()) == {first, second}

    _, tokenizer = starting_model(load_recipe("genbert-long", "cpu", {}), rows)
    assert not any("'" in token for token in tokenizer.get_added_vocab())
