"""The backbones that are trained from scratch."""

import pytest
import torch
from support import QUESTIONS

from numeracy import train
from numeracy.io.examples import Example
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
