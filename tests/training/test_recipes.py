from pathlib import Path

import pytest

from numeracy import NumeracyError
from numeracy.training.recipe import builtin_recipes, describe, load_recipe


def load(tmp_path, text, budget="cpu", **overrides):
    (tmp_path / "recipe.yaml").write_text(text)
    return load_recipe(tmp_path / "recipe.yaml", budget, overrides)


@pytest.mark.parametrize("name", builtin_recipes())
def test_built_in_recipes_have_both_budgets(name):
    cpu, paper = (load_recipe(name, budget, {"data": "mine.csv"}) for budget in ("cpu", "paper"))
    assert cpu != paper


def test_later_sources_win(tmp_path):
    text = "model: m\ndata: d\nepochs: 1\nseed: 1\nlora: yes\ncolumns: {answer: A}\n"
    text += "budgets:\n  cpu: {epochs: 2, seed: 2}\n"
    overrides = {"seed": "3", "data": Path("007"), "test_splits": "a,b", "columns.question": "Q"}
    recipe = load(tmp_path, text + "learning_rate: 3e-5\nlocale: no\n", **overrides)
    assert (recipe.epochs, recipe.seed, recipe.data, recipe.test_splits) == (2, 3, "007", ["a", "b"])
    assert (recipe.learning_rate, recipe.locale, recipe.lora) == (3e-5, "no", True)
    assert recipe.columns == {"answer": "A", "question": "Q"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: m\ndata: d\nlearning_rat: 1", "'learning_rat'. Did you mean 'learning_rate'"),
        ("model: m\ndata: d\nbudgets: {cpu: {}, paper: {epoch: 1}}", "Did you mean 'epochs'"),
        ("model: m\ndata: d\nbudgets: {tpu: {}}", "Unknown budget 'tpu'"),
        ("model: m\ndata: d\nbudgets: {paper: {}}", "no budget 'cpu'"),
        ("model: m\ndata: d\nfor_questions: 3", "for_questions must hold"),
        ("model: m\ndata: d\nbudgets: {cpu: {for_questions: {epoch: 1}}}", "Did you mean 'epochs'"),
        ("model: m\ndata: d\nbudgets: 3", "budgets must hold"),
        ("model: m\ndata: d\nbatch_size: 0", "batch_size cannot be 0"),
        ("model: m\ndata: d\nlearning_rate: .nan", "learning_rate cannot be nan"),
        ("model: m", "--set data="),
        ("model: m\nmodel: n", "line 2.*set twice"),
        ("model: [m", "not valid YAML"),
        ("just words", "not a recipe"),
        ("format_version: 99", "Upgrade numeracy"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(NumeracyError, match=message):
        load(tmp_path, text)


def test_a_misspelt_recipe_name_gets_a_suggestion():
    with pytest.raises(NumeracyError, match="Did you mean 'quickstart'"):
        load_recipe("quickstrat", "cpu", {})


def test_lists_can_be_typed_as_text_and_a_record_keeps_no_path_of_theirs(tmp_path):
    typed = {"test_splits": "[]", "metrics": "[bleu, parent]", "pretraining.metrics": f"bleurt={tmp_path}/scorer"}
    recipe = describe(load_recipe("scigen", "cpu", typed))
    assert (recipe["test_splits"], recipe["metrics"]) == ([], ["bleu", "parent"])
    assert recipe["pretraining"]["metrics"] == ["bleurt=scorer"]
