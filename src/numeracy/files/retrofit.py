"""Converts a stock checkpoint into its numeracy counterpart."""

import os
from typing import Any

import torch
from transformers import GenerationConfig

from numeracy.files.checkpoints import Model, Tokenizer, load_checkpoint, load_encoder, quiet_transformers, read_config
from numeracy.modeling.architectures import ARCHITECTURES, BY_MODEL_TYPE, Architecture
from numeracy.modeling.configuration_numeracy import CALCULATION
from numeracy.modeling.errors import NumeracyError, suggest
from numeracy.modeling.token_roles import find_number_pieces, find_place_tokens
from numeracy.modeling.tokenization_numeracy import NumeracyTokenizer

_GENERATED_TOKENS = 64
CALCULATION_TOKENS = 256  # Room for a few operands of the greatest length.
_GENBERT_STEPS = 20
# The size of weights that the usual learning rates suit.
_USUAL_WEIGHT_SIZE = 0.05
_GENERATION_TOKEN_IDS = (
    "bos_token_id",
    "eos_token_id",
    "pad_token_id",
    "decoder_start_token_id",
    "forced_bos_token_id",
)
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
        number_format: `character`, `subword`, `digit_aware`, `left_padding`, `underscore` or `scientific`.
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
    if target.is_causal and settings.pop("number_decoder", "digits") != "digits":
        raise NumeracyError(f"{name} can only write digits. Leave out the decoder {decoder!r}.")
    if target is ARCHITECTURES["calculator"]:
        if number_format not in ("character", "subword"):
            raise NumeracyError(f"The calculator sees no digits, so the format {number_format!r} is of no use to it.")
        number_format, digit_places = "subword", False
        settings |= {"number_format": number_format, "digit_places": digit_places}
    target.config_class(**settings)  # Checks the settings before the weights are downloaded.
    if model_type in BY_MODEL_TYPE:
        model, tokenizer = load_checkpoint(name)
        if target is ARCHITECTURES["calculator"]:  # Only its parser depends on the locale.
            model.config.locale = tokenizer.init_kwargs["locale"] = locale or model.config.locale
        _check_same_settings(name, model.config, settings)
        return model, tokenizer

    with quiet_transformers(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)  # New heads and embedding rows are random, and an adapter needs the same base each time.
        stock, tokenizer = load_encoder(name) if target.is_reader else load_checkpoint(name)
        tokenizer = NumeracyTokenizer.from_stock(
            tokenizer, number_format=number_format, locale=locale or "en", for_reader=target.is_reader
        )
        if digit_places:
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
    described["place_scale"] = relative_size(embeddings)
    if target.stock_type == "t5":
        described["separate_head"] = stock.get_output_embeddings().weight is not embeddings
    if target.is_reader:
        described |= {
            "is_encoder_decoder": target is ARCHITECTURES["genbert"],
            "number_pieces": find_number_pieces(tokenizer),
            "start_token_id": tokenizer.cls_token_id,
            "separator_token_id": tokenizer.sep_token_id,
            "mask_token_id": tokenizer.mask_token_id,
            "pad_token_id": tokenizer.pad_token_id,
        }
    config = target.config_class(**described, **settings)
    model = target.model_class.from_pretrained(None, config=config, state_dict=stock.state_dict())
    if len(tokenizer) > len(embeddings):
        model.resize_token_embeddings(len(tokenizer))

    # An adapter records this name as its base. The stock name would reload it without the place table.
    model.name_or_path = model.config.name_or_path = ""
    if target.is_reader:
        model.generation_config = GenerationConfig(
            max_new_tokens=_GENBERT_STEPS,
            decoder_start_token_id=tokenizer.cls_token_id,
            eos_token_id=tokenizer.sep_token_id,
            pad_token_id=tokenizer.pad_token_id,
        )
    else:
        # Only the token ids carry over: BART's ban on repeated trigrams would make 1000000 impossible to write.
        token_ids = {key: getattr(stock.generation_config, key) for key in _GENERATION_TOKEN_IDS}
        if token_ids["pad_token_id"] is None:
            token_ids["pad_token_id"] = tokenizer.pad_token_id
        model.generation_config = GenerationConfig(max_new_tokens=_GENERATED_TOKENS, **token_ids)
    if settings.get("number_decoder") == CALCULATION:
        model.store_vocabulary(tokenizer)
        model.generation_config.max_new_tokens = CALCULATION_TOKENS
    return model
