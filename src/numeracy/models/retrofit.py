"""Converts a stock checkpoint into its numeracy counterpart."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
import yaml
from huggingface_hub import metadata_load
from transformers import AutoTokenizer, PreTrainedModel

from numeracy.io.downloads import explain_loading_errors, is_hub_id
from numeracy.modeling.architectures import ANY_FAMILY, ARCHITECTURES, BY_MODEL_TYPE, Architecture, register
from numeracy.modeling.errors import NumeracyError, suggest
from numeracy.modeling.tokenization_numbers import find_place_tokens
from numeracy.modeling.tokenization_numeracy import NumeracyTokenizer
from numeracy.models.any_family import auto_class_for, convert_in_place, relative_size
from numeracy.models.loading import (
    LOADING,
    Model,
    Tokenizer,
    check_has_tokenizer,
    load_retrofitted,
    load_stock,
    quiet_transformers,
    read_config,
)

# What identifies the stock checkpoint, or tunes it for summaries and translations.
_STOCK_ONLY_SETTINGS = ("model_type", "architectures", "auto_map", "_name_or_path", "task_specific_params")


def retrofit(
    name_or_path: str | os.PathLike[str] | Model,
    *,
    tokenizer: Tokenizer = None,
    architecture: str | None = None,
    number_format: str = "character",
    digit_places: bool = True,
    locale: str | None = None,
    integer_places: int | None = None,
    decimal_places: int | None = None,
    decoder: str | None = None,
    dtype: Any = "auto",
    device_map: Any = None,
    revision: str | None = None,
    attn_implementation: str | None = None,
) -> tuple[Model, Tokenizer]:
    """Return `(model, tokenizer)`: a pretrained model that reads numbers digit by digit.

    BERT becomes GenBERT and RoBERTa becomes NumNet, both with new heads. Any other family stays what it is, and
    computes what the stock model does until it is trained. A retrofitted checkpoint loads as it is.

    Args:
        name_or_path: A Hub id, a folder, or a loaded model. That shares its weights with the result, or becomes it.
        tokenizer: The stock tokenizer, or its name. By default the one beside the model.
        architecture: `bart`, `t5`, `genbert`, `numnet`, `gpt2` or `llama`, or `stock` for any family with its own
            head. By default it follows from the checkpoint.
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
        dtype: As in `from_pretrained`. By default that of the checkpoint.
        device_map: As in `from_pretrained`.
        revision: As in `from_pretrained`.
        attn_implementation: As in `from_pretrained`.
    """
    optional = {
        "locale": locale,
        "integer_places": integer_places,
        "decimal_places": decimal_places,
        "number_decoder": decoder,
    }
    settings: dict[str, Any] = {"number_format": number_format, "digit_places": digit_places}
    settings |= {key: value for key, value in optional.items() if value is not None}

    loading = {"dtype": dtype, "device_map": device_map, "revision": revision, "attention": attn_implementation}
    if isinstance(name_or_path, str | os.PathLike):
        name, stock = os.fspath(name_or_path), None
        described = read_config(name, revision)
    else:
        stock = _checked(
            name_or_path, is_as_it_is=dtype == "auto" and not (device_map or revision or attn_implementation)
        )
        name, described = stock.name_or_path or type(stock).__name__, stock.config.to_dict()
    target = _choose_architecture(name, described["model_type"], architecture, stock)
    settings = target.settings(settings)
    target.config_class(**settings)  # Checks the settings before the weights are downloaded.
    _prepare_other_libraries()
    if described["model_type"] in BY_MODEL_TYPE:
        if tokenizer is not None:
            raise NumeracyError(f"{name} was already retrofitted, and has its own tokenizer. Leave out tokenizer.")
        model, tokenizer = load_retrofitted(name, **loading)
        changed = {key: settings[key] for key in target.changeable_settings if key in settings}
        model.config.update(changed)
        tokenizer.init_kwargs.update(changed)
        _check_same_settings(name, model.config, settings)
        return model, tokenizer

    with LOADING, quiet_transformers(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)  # New heads and embedding rows are random, and an adapter needs the same base each time.
        tokenizer = stock.name_or_path if tokenizer is None and stock is not None else tokenizer
        if isinstance(tokenizer, str | os.PathLike):
            tokenizer = _stock_tokenizer(os.fspath(tokenizer))
        if stock is None:
            auto_class = auto_class_for(name, described) if target is ANY_FAMILY else target.stock_class
            stock, tokenizer = load_stock(name, auto_class, target.new_weights, tokenizer=tokenizer, **loading)
        tokenizer = NumeracyTokenizer.from_stock(
            tokenizer, number_format=settings["number_format"], locale=locale or "en", for_reader=target.reads_pairs
        )
        if settings["digit_places"]:
            settings["place_tokens"] = find_place_tokens(tokenizer, locale or "en")
        if target is ANY_FAMILY or not (target.reads_pairs or _is_in_one_place(stock)):
            target, model = ANY_FAMILY, convert_in_place(stock, tokenizer, ANY_FAMILY.settings(settings))
        else:
            model = _convert(target, stock, tokenizer, settings)
        target.finish(model, stock, tokenizer)
    # TRL loads its reference model by the config's name, and the stock model computes the same. PEFT records the
    # model's own name as an adapter's base, which would then be reloaded without the place table.
    model.config.stock_checkpoint = stock.name_or_path if stock.name_or_path and is_hub_id(stock.name_or_path) else None
    if stock.name_or_path and (card := Path(stock.name_or_path, "README.md")).is_file():
        with suppress(ValueError, yaml.YAMLError):  # Then it is published as of unknown licence.
            model.config.stock_licence = (metadata_load(card) or {}).get("license")
    model.config.name_or_path, model.name_or_path = stock.name_or_path, ""
    return model, tokenizer


def _checked(model: Any, *, is_as_it_is: bool) -> Model:
    if not isinstance(model, PreTrainedModel):
        advice = "Retrofit its base model first, and add the adapter afterwards." * hasattr(model, "peft_config")
        raise NumeracyError(
            f"Cannot retrofit a {type(model).__name__}. {advice or 'Pass a name or a transformers model.'}"
        )
    if hasattr(model.config, "numeracy_format_version"):
        raise NumeracyError("This model was already retrofitted. Use it as it is.")
    if not is_as_it_is:
        raise NumeracyError(
            "dtype, device_map, revision and attn_implementation say how to load a model, and this one is loaded. "
            "Pass them to from_pretrained."
        )
    return model


def _stock_tokenizer(name: str) -> Tokenizer:
    if not name:
        raise NumeracyError("This model was not loaded from anywhere. Pass its tokenizer as tokenizer=.")
    check_has_tokenizer(Path(name))
    with explain_loading_errors("tokenizer", name):
        return AutoTokenizer.from_pretrained(name, trust_remote_code=False)


def _prepare_other_libraries() -> None:
    """TRL loads a saved retrofit again by its name, and PEFT chooses its default layers by the model type."""
    from peft.utils import TRANSFORMERS_MODELS_TO_LORA_TARGET_MODULES_MAPPING as DEFAULT_LAYERS

    register()
    for each in ARCHITECTURES.values():
        DEFAULT_LAYERS.setdefault(each.config_class.model_type, DEFAULT_LAYERS[each.stock_type])


def _choose_architecture(name: str, model_type: str, requested: str | None, loaded: Model | None) -> Architecture:
    fitting = {
        key: architecture
        for key, architecture in ARCHITECTURES.items()
        if model_type in (architecture.stock_type, architecture.config_class.model_type)
        and (loaded is None or _can_be_rebuilt(loaded, architecture))
    }
    if model_type not in BY_MODEL_TYPE or not fitting:
        fitting["stock"] = ANY_FAMILY
    if requested is not None and requested not in fitting:
        raise NumeracyError(f"The architecture {requested!r} does not fit {name}. {suggest(requested, fitting)}")
    return fitting[requested] if requested else next(iter(fitting.values()))


def _can_be_rebuilt(model: Model, target: Architecture) -> bool:
    """From its weights, which loses another head, a quantization, or a spread over several devices."""
    return _is_in_one_place(model) and type(model) is target.stock_class._model_mapping[type(model.config)]


def _is_in_one_place(model: Model) -> bool:
    return not getattr(model, "is_quantized", False) and len(set(getattr(model, "hf_device_map", {}).values())) <= 1


def _check_same_settings(name: str, config: Any, settings: dict[str, Any]) -> None:
    for key, value in settings.items():
        if (saved := getattr(config, key)) != value:
            raise NumeracyError(
                f"{name} was already retrofitted with {key}={saved!r}, not {value!r}. "
                "Use that value, or start from a stock checkpoint."
            )


def _convert(target: Architecture, stock: Model, tokenizer: Tokenizer, settings: dict[str, Any]) -> Model:
    embeddings = stock.get_input_embeddings().weight
    described = {key: value for key, value in stock.config.to_dict().items() if key not in _STOCK_ONLY_SETTINGS}
    described |= {"place_scale": relative_size(embeddings)} | target.settings_from(stock, tokenizer)
    config = target.config_class(**described, **settings)
    model = target.model_class.from_pretrained(
        None,
        config=config,
        state_dict=stock.state_dict(),
        dtype=stock.dtype,
        device_map=stock.device,
        attn_implementation=stock.config._attn_implementation,
        use_kernels=False,
    )
    if len(tokenizer) > len(embeddings):
        model.resize_token_embeddings(len(tokenizer))
    return model
