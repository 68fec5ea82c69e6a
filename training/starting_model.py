"""The model that a run starts from, which is a retrofitted checkpoint or a small backbone, and its provenance."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from transformers import GenerationConfig

from numeracy.data.origins import origin_of, run_record
from numeracy.io.examples import Example
from numeracy.io.records import Record
from numeracy.model_cards.licences import (
    OURS,
    base_licence,
    declared_details,
    declared_licence,
    declared_terms,
    training_data,
)
from numeracy.modeling.architectures import CALCULATION_TOKENS
from numeracy.modeling.calculator_programs import CONSTANTS
from numeracy.modeling.configuration_numeracy import CALCULATION
from numeracy.models.bundled import locate_model
from numeracy.models.loading import Model, Tokenizer
from numeracy.models.retrofit import retrofit
from numeracy.training.recipe import RETROFIT_SETTINGS, Recipe
from numeracy.training.small_backbone import SMALL_BACKBONES, save_small_backbone, start_added_weights
from numeracy.training.tasks.calculating import numeric_answer


def with_chosen_decoder(recipe: Recipe, start: Mapping[str, Any], train: Sequence[Example], locale: str) -> Recipe:
    """`auto` is `calculation` wherever that can serve, and otherwise what the model, whose config is `start`, has."""
    if recipe.decoder == "auto":
        wants_digits = any(getattr(recipe, name) for name in ("significant_digits", "masking", "pretraining"))
        is_chosen = _already_calculates(start) or (not wants_digits and _could_calculate(start, train, locale))
        recipe = recipe.model_copy(update={"decoder": CALCULATION if is_chosen else None})
    if recipe.decoder == CALCULATION and "max_target_tokens" not in recipe.model_fields_set:
        recipe = recipe.model_copy(update={"max_target_tokens": CALCULATION_TOKENS})
    return recipe


def calculates_questions(recipe: Recipe, start: Mapping[str, Any], train: Sequence[Example], locale: str) -> bool:
    """Whether the run is one for a recipe's `for_questions` settings."""
    if train[0].question is None:
        return False
    if recipe.decoder not in (None, "auto"):
        return recipe.decoder == CALCULATION
    return not recipe.significant_digits and (_already_calculates(start) or _could_calculate(start, train, locale))


def _already_calculates(start: Mapping[str, Any]) -> bool:
    return start.get("number_decoder") == CALCULATION


def _could_calculate(start: Mapping[str, Any], train: Sequence[Example], locale: str) -> bool:
    """Whether it is a stock model that can take the decoder, with numbers to learn from."""
    is_stock = start.get("model_type") in ("bart", "t5")
    return is_stock and any(numeric_answer(example, locale) is not None for example in train)


def with_trained_beams(recipe: Recipe, start: str | Path, start_config: Mapping[str, Any]) -> Recipe:
    """A model that was trained to calculate with beams is much worse without them."""
    if start_config.get("number_decoder") != CALCULATION or "beams" in recipe.model_fields_set:
        return recipe
    beams = GenerationConfig.from_pretrained(locate_model(start)).num_beams
    return recipe.model_copy(update={"beams": beams or 1})


def starting_model(recipe: Recipe, train: Sequence[Example]) -> tuple[Model, Tokenizer]:
    # In half precision, most steps would be too small to change a weight.
    options: dict[str, Any] = {name: getattr(recipe, name) for name in RETROFIT_SETTINGS} | {"dtype": "float32"}
    if recipe.model in SMALL_BACKBONES:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            save_small_backbone(recipe, train, folder)
            model, tokenizer = retrofit(folder, **options)
        start_added_weights(model, recipe)
        return model, tokenizer
    if recipe.decoder == CALCULATION and (recipe.pretraining or {}).get("decoder") == "digits":
        options["decoder"] = "digits"
        model, tokenizer = retrofit(recipe.model, **options)
        model.config.update({"number_decoder": CALCULATION, "constants": list(CONSTANTS)})
        model.config.needs_format(2)
        model.store_vocabulary(tokenizer)
        return model, tokenizer
    return retrofit(recipe.model, **options)


def sources_of(recipe: Recipe) -> Record:
    """A run that starts from an earlier one inherits its data."""
    data = [origin_of(name) for name in (recipe.data, *recipe.mix)]
    start = locate_model(recipe.model)
    if earlier := run_record(Path(start)):
        data += training_data(earlier)
        # Its owner may have restricted it since.
        licence = next((each.licence for each in declared_terms(Path(start))), base_licence(earlier))
    else:
        licence = OURS if start in SMALL_BACKBONES else declared_licence(start)
    sources: Record = {"base_licence": licence, "data": [source._asdict() for source in dict.fromkeys(data)]}
    return sources | ({"base_licence_details": declared_details(start)} if licence == "other" else {})
