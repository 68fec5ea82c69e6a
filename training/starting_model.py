"""The model that a run starts from: a retrofitted checkpoint, or a small backbone made for the data."""

import tempfile
from collections.abc import Sequence
from statistics import fmean

from numeracy.evaluation.calculating import is_calculator
from numeracy.evaluation.predict import check_lengths
from numeracy.files.checkpoints import Model, Tokenizer
from numeracy.files.examples import Example
from numeracy.files.retrofit import retrofit
from numeracy.modeling.architectures import BY_MODEL_TYPE
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.number_parser import parse_number
from numeracy.training.causal import check_causal_settings
from numeracy.training.markers import add_markers
from numeracy.training.numeracy_trainer import check_contrastive
from numeracy.training.recipe import RETROFIT_SETTINGS, Recipe
from numeracy.training.small_backbone import SMALL_BACKBONES, save_small_backbone, start_added_weights

_GENBERT_SETTINGS = ("position_shift", "masked_lm_weight")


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
    if is_calculator(model):  # It lays tables out itself.
        model.config.rounding_decimals = model.config.rounding_decimals if recipe.decimals is None else recipe.decimals
    elif recipe.decimals is not None:
        raise NumeracyError("Only the calculator has decimals. Remove that, or see significant_digits.")
    else:
        add_markers(model, tokenizer, train)
        model.generation_config.update(max_new_tokens=recipe.max_target_tokens, num_beams=recipe.beams)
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
