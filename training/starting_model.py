"""The model that a run starts from: a retrofitted checkpoint, or a small backbone made for the data."""

import tempfile
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from numeracy.evaluation.calculating import is_calculator, writes_calculations
from numeracy.evaluation.predict import check_lengths
from numeracy.files.checkpoints import Model, Tokenizer
from numeracy.files.examples import Example
from numeracy.files.retrofit import CALCULATION_TOKENS, retrofit
from numeracy.modeling.architectures import BY_MODEL_TYPE
from numeracy.modeling.configuration_numeracy import CALCULATION, calculates
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.number_parser import parse_number
from numeracy.training.calculator.features import numeric_answer
from numeracy.training.causal import check_causal_settings
from numeracy.training.markers import add_markers
from numeracy.training.numeracy_trainer import check_contrastive
from numeracy.training.recipe import RETROFIT_SETTINGS, Recipe
from numeracy.training.small_backbone import SMALL_BACKBONES, save_small_backbone, start_added_weights

_GENBERT_SETTINGS = ("position_shift", "masked_lm_weight")
_DIGITS_SETTINGS = ("significant_digits", "masking")


def with_chosen_decoder(recipe: Recipe, start: Mapping[str, Any], train: Sequence[Example], locale: str) -> Recipe:
    """`auto` is `calculation` wherever that can serve, and otherwise what the model, whose config is `start`, has."""
    if recipe.decoder == "auto":
        if start.get("model_type") in ("bart", "t5"):
            wants_digits = any(getattr(recipe, name) for name in (*_DIGITS_SETTINGS, "pretraining"))
            is_chosen = not wants_digits and any(numeric_answer(example, locale) is not None for example in train)
        else:
            is_chosen = start.get("number_decoder") == CALCULATION
        recipe = recipe.model_copy(update={"decoder": CALCULATION if is_chosen else None})
    if recipe.decoder == CALCULATION and "max_target_tokens" not in recipe.model_fields_set:
        recipe = recipe.model_copy(update={"max_target_tokens": CALCULATION_TOKENS})
    return recipe


def starting_model(recipe: Recipe, train: Sequence[Example]) -> tuple[Model, Tokenizer]:
    """The recipe's settings go into the config, and take effect when the model is saved and loaded."""
    options = {name: getattr(recipe, name) for name in RETROFIT_SETTINGS}
    if recipe.model in SMALL_BACKBONES:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            save_small_backbone(recipe, train, folder)
            model, tokenizer = retrofit(folder, **options)
        start_added_weights(model, recipe.seed)
    else:
        model, tokenizer = retrofit(recipe.model, **options)

    check_causal_settings(model, recipe)
    if recipe.contrastive_weight:
        check_contrastive(model, tokenizer)
    if recipe.decimals is not None:
        if not calculates(model.config):
            raise NumeracyError("A model that writes digits has no decimals. Remove that, or see significant_digits.")
        model.config.rounding_decimals = recipe.decimals
    if not is_calculator(model):  # It lays tables out itself.
        add_markers(model, tokenizer, train)
        model.generation_config.update(max_new_tokens=recipe.max_target_tokens, num_beams=recipe.beams)
    if writes_calculations(model):
        if unusable := next((name for name in _DIGITS_SETTINGS if getattr(recipe, name)), None):
            raise NumeracyError(f"{unusable} is for a model that writes digits. Remove it, or set decoder=digits.")
        model.store_vocabulary(tokenizer)
        model.config.expects_context = 2 * sum(bool(example.context) for example in train) > len(train)
        model.config.constrained = recipe.constrained
    elif not recipe.constrained:
        raise NumeracyError("Only the calculation decoder has a constraint. Remove constrained, or set that decoder.")
    tokenizer.init_kwargs["shorten_by"] = recipe.shorten_by

    config = model.config
    check_lengths(model, recipe.max_input_tokens, recipe.max_target_tokens)
    config.max_input_tokens, config.max_target_tokens = recipe.max_input_tokens, recipe.max_target_tokens
    if recipe.dropout is not None:
        config.update(dict.fromkeys(BY_MODEL_TYPE[config.model_type].dropout_settings, recipe.dropout))
    if config.model_type == "numeracy-genbert":
        config.update({name: getattr(recipe, name) for name in _GENBERT_SETTINGS})
    elif foreign := [name for name in _GENBERT_SETTINGS if getattr(recipe, name)]:
        raise NumeracyError(f"Only GenBERT has {' and '.join(foreign)}. Remove that, or start from a BERT.")
    # A head that has been trained keeps the scale that it learned with.
    if getattr(config, "number_decoder", None) == "regression" and config.answer_scale == 1:
        values = [parse_number(example.answer, locale=config.locale) for example in train]
        config.answer_scale = fmean([abs(float(value)) for value in values if value] or [1])
    return model, tokenizer
