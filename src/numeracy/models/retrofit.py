"""Converts a stock checkpoint into its numeracy counterpart."""

import os
from typing import Any

import torch

from numeracy.modeling.architectures import ARCHITECTURES, BY_MODEL_TYPE, Architecture
from numeracy.modeling.errors import NumeracyError, suggest
from numeracy.modeling.tokenization_numbers import find_place_tokens
from numeracy.modeling.tokenization_numeracy import NumeracyTokenizer
from numeracy.models.loading import (
    LOADING,
    Model,
    Tokenizer,
    load_checkpoint,
    load_stock,
    quiet_transformers,
    read_config,
)

# The size of weights that the usual learning rates suit.
_USUAL_WEIGHT_SIZE = 0.05
# What identifies the stock checkpoint, or tunes it for summaries and translations.
_STOCK_ONLY_SETTINGS = ("model_type", "architectures", "auto_map", "_name_or_path", "task_specific_params")


def retrofit(
    name_or_path: str | os.PathLike[str],
    *,
    architecture: str | None = None,
    number_format: str = "character",
    digit_places: bool = True,
    locale: str | None = None,
    integer_places: int | None = None,
    decimal_places: int | None = None,
    decoder: str | None = None,
) -> tuple[Model, Tokenizer]:
    """Return `(model, tokenizer)`: a pretrained model that reads numbers digit by digit.

    BART, T5, GPT-2 and Llama stay what they are, and compute what the stock model does until they are trained. BERT
    becomes GenBERT and RoBERTa becomes NumNet, both with new heads. A retrofitted checkpoint loads as it is.

    Args:
        name_or_path: A Hub id or a folder.
        architecture: `bart`, `t5`, `genbert`, `numnet`, `gpt2` or `llama`. By default it follows from the checkpoint.
            A BERT can also become a `calculator`, which sees no digits, and so has no number format or places.
        number_format: `character`, `subword`, `left_padding`, `underscore`, `scientific`, or `digit_aware`, which
            puts a place token after each digit.
        digit_places: Whether to add an embedding for each digit's place value.
        locale: Whose decimal and thousands separators the text uses. By default `en`.
        integer_places: How many places before the point get their own vector. By default 12.
        decimal_places: How many places after it do. By default 6.
        decoder: How a number is produced. BART and T5 have `digits` and `calculation`, with which they write an
            expression and `generate` returns its exact value. GenBERT has `digits`, `places`, `regression` and
            `log_value`, and NumNet has `regression`, `log_value` and `signs`. By default the first.
    """
    name = os.fspath(name_or_path)
    optional = {
        "locale": locale,
        "integer_places": integer_places,
        "decimal_places": decimal_places,
        "number_decoder": decoder,
    }
    settings: dict[str, Any] = {"number_format": number_format, "digit_places": digit_places}
    settings |= {key: value for key, value in optional.items() if value is not None}

    model_type = read_config(name)["model_type"]
    target = _choose_architecture(name, model_type, architecture)
    settings = target.settings(settings)
    target.config_class(**settings)  # Checks the settings before the weights are downloaded.
    if model_type in BY_MODEL_TYPE:
        model, tokenizer = load_checkpoint(name)
        changed = {key: settings[key] for key in target.changeable_settings if key in settings}
        model.config.update(changed)
        tokenizer.init_kwargs.update(changed)
        _check_same_settings(name, model.config, settings)
        return model, tokenizer

    with LOADING, quiet_transformers(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)  # New heads and embedding rows are random, and an adapter needs the same base each time.
        stock, tokenizer = load_stock(name, target.stock_class, target.new_weights)
        tokenizer = NumeracyTokenizer.from_stock(
            tokenizer, number_format=settings["number_format"], locale=locale or "en", for_reader=target.reads_pairs
        )
        if settings["digit_places"]:
            settings["place_tokens"] = find_place_tokens(tokenizer, locale or "en")
        return _convert(stock, tokenizer, target, settings), tokenizer


def relative_size(weight: torch.Tensor) -> float:
    return round(weight.detach().square().mean().sqrt().item() / _USUAL_WEIGHT_SIZE, 2)


def _choose_architecture(name: str, model_type: str, requested: str | None) -> Architecture:
    fitting = {
        key: architecture
        for key, architecture in ARCHITECTURES.items()
        if model_type in (architecture.stock_type, architecture.config_class.model_type)
    }
    if not fitting:
        known = ", ".join(dict.fromkeys(architecture.stock_type for architecture in ARCHITECTURES.values()))
        raise NumeracyError(
            f"Cannot retrofit {name}: its model type is {model_type!r}. "
            f"Use a checkpoint of one of these types: {known}."
        )
    if requested is not None and requested not in fitting:
        raise NumeracyError(f"The architecture {requested!r} does not fit {name}. {suggest(requested, fitting)}")
    return fitting[requested] if requested else next(iter(fitting.values()))


def _check_same_settings(name: str, config: Any, settings: dict[str, Any]) -> None:
    for key, value in settings.items():
        if (saved := getattr(config, key)) != value:
            raise NumeracyError(
                f"{name} was already retrofitted with {key}={saved!r}, not {value!r}. "
                "Use that value, or start from a stock checkpoint."
            )


def _convert(stock: Model, tokenizer: Tokenizer, target: Architecture, settings: dict[str, Any]) -> Model:
    embeddings = stock.get_input_embeddings().weight
    described = {key: value for key, value in stock.config.to_dict().items() if key not in _STOCK_ONLY_SETTINGS}
    described |= {"place_scale": relative_size(embeddings)} | target.settings_from(stock, tokenizer)
    config = target.config_class(**described, **settings)
    model = target.model_class.from_pretrained(None, config=config, state_dict=stock.state_dict(), use_kernels=False)
    if len(tokenizer) > len(embeddings):
        model.resize_token_embeddings(len(tokenizer))

    # An adapter records this name as its base. The stock name would reload it without the place table.
    model.name_or_path = model.config.name_or_path = ""
    target.finish(model, stock, tokenizer)
    return model
