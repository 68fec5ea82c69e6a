"""Place embeddings for any family in transformers, with no code for each.

The classes are made when they are needed, as subclasses of the stock ones. In memory they keep the stock names, by
which transformers, PEFT and TRL choose much of what they do. On disk they have a model type of their own, so that
nothing loads them as stock models, without their table.
"""

import json
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial, wraps
from typing import Any, ClassVar

import torch
import transformers
from torch import Tensor, nn
from transformers import CONFIG_MAPPING, Cache

from .configuration_numeracy import NumeracyConfig
from .errors import NumeracyError
from .modeling_base import PIPELINES, WatchesAdapters
from .places_decoder import SEEN, causal_place_ids, with_history
from .places_encoder import place_ids, place_vectors

_MODULE = "modeling_retrofit"
_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "revision", "subfolder", "token")


class RetrofitConfig(NumeracyConfig):
    """Loading gives a subclass of this and of the stock config."""

    model_type = "numeracy-retrofit"

    numeracy_format_version: int = 2
    stock_type: str | None = None
    stock_class: str | None = None
    causal_places: bool = False  # Whether a digit's row may depend only on the tokens before it.

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        if cls is not RetrofitConfig:
            return super().from_dict(config_dict | {"model_type": cls.model_type}, **kwargs)
        if (stock_type := config_dict["stock_type"]) not in CONFIG_MAPPING:
            raise NumeracyError(f"This transformers does not know the family {stock_type!r}. Upgrade it.")
        stock: Any = CONFIG_MAPPING[stock_type]
        return config_class_for(stock).from_dict(config_dict, **kwargs)

    def to_json_string(self, use_diff: bool = True) -> str:
        own = {
            "model_type": RetrofitConfig.model_type,
            "architectures": [Retrofit.__name__],
            "auto_map": {"AutoConfig": f"{_MODULE}.RetrofitConfig"}
            | {each.auto_class: f"{_MODULE}.{each.__name__}" for each in LOADERS if each.serves(self)},
            "custom_pipelines": PIPELINES,
        }
        return json.dumps(json.loads(super().to_json_string(use_diff)) | own, indent=2, sort_keys=True) + "\n"


@cache
def config_class_for(stock: Any) -> Any:
    names = {"model_type": stock.model_type, "__module__": __name__}
    config_class = type(RetrofitConfig.__name__, (RetrofitConfig, stock), names)
    for loader in LOADERS:
        getattr(transformers, loader.auto_class).register(config_class, loader, exist_ok=True)
    return config_class


@cache
def model_class_for(stock: Any) -> Any:
    names = {"__module__": stock.__module__, "config_class": config_class_for(stock.config_class)}
    if prepare := getattr(stock, "prepare_inputs_for_generation", None):

        @wraps(prepare)  # `generate` reads its signature.
        def with_earlier_tokens(self: Any, input_ids: Tensor, *args: Any, **kwargs: Any) -> Any:
            """With a cache, the model gets only the newest tokens. Here those before them are still known."""
            inputs = prepare(self, input_ids, *args, **kwargs)
            newest, kept = inputs.get("input_ids"), _cache_among(inputs)
            earlier = 0 if newest is None else input_ids.shape[-1] - newest.shape[-1]
            if self.config.causal_places and kept is not None and earlier:
                setattr(kept, SEEN, input_ids[:, :earlier])
            return inputs

        names["prepare_inputs_for_generation"] = with_earlier_tokens
    return type(stock.__name__, (_WithPlaces, stock), names)


class _WithPlaces(WatchesAdapters):
    def __init__(self, config: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(config, *args, **kwargs)  # type: ignore[call-arg]
        if config.digit_places:
            add_table(self)


def reading_stack(model: Any) -> Any:
    """The part of a model that takes the input's ids. `generate` and TRL call it directly."""
    return model.get_encoder() if model.config.is_encoder_decoder else model.base_model


def embedding_of(stack: Any) -> Any:
    try:
        return stack.get_input_embeddings()
    except (AttributeError, NotImplementedError):
        return None


def add_table(model: Any) -> None:
    """A table of zeros, and the hooks that add its rows to whatever the token embedding gives."""
    stack, config = reading_stack(model), model.config
    weight = embedding_of(stack).weight
    rows = 1 + config.decimal_places + (1 + config.causal_places) * config.integer_places
    zeros = torch.zeros(rows, weight.shape[1], dtype=weight.dtype, device=None if weight.is_meta else weight.device)
    stack.digit_places = nn.Embedding.from_pretrained(zeros, freeze=False)
    # Some heads pass the stack by, and call a part of it.
    for part in stack.modules():
        if isinstance(part, transformers.PreTrainedModel) and (
            part is stack or embedding_of(part) is embedding_of(stack)
        ):
            part.register_forward_pre_hook(partial(_begin, stack, config), with_kwargs=True)
            part.register_forward_hook(_end, always_call=True)


@dataclass
class _Reading:
    """One call of a stack. Its embedding may also serve a decoder, or another thread."""

    stack: Any
    config: Any
    cache: Cache | None
    seen: Tensor | None = None


_READING: ContextVar[_Reading | None] = ContextVar("numeracy_reading", default=None)


def _cache_among(values: Any) -> Cache | None:
    found = values.values() if hasattr(values, "values") else values if isinstance(values, tuple) else ()
    return next((value for value in found if isinstance(value, Cache)), None)


def _begin(stack: Any, config: Any, part: nn.Module, args: Any, kwargs: dict[str, Any]) -> None:
    # At each call, since resizing and PEFT put another module in its place.
    if _add_places not in (embedding := embedding_of(stack))._forward_hooks.values():
        embedding.register_forward_hook(_add_places)
    if _READING.get() is None:
        _READING.set(_Reading(stack, config, _cache_among(kwargs)))


def _add_places(embedding: nn.Module, args: tuple[Tensor, ...], output: Tensor) -> Tensor:
    if (reading := _READING.get()) is None or reading.seen is not None or not args or args[0].ndim < 2:
        return output
    config, ids = reading.config, args[0]
    reading.seen = with_history(ids, reading.cache) if config.causal_places else ids
    rows_of = causal_place_ids if config.causal_places else place_ids
    rows = rows_of(reading.seen, config.place_tokens, config.integer_places, config.decimal_places)
    return output + place_vectors(reading.stack, rows[..., -ids.shape[-1] :], config.place_scale).to(output)


def _end(part: nn.Module, args: Any, output: Any) -> None:
    reading = _READING.get()
    _READING.set(None)
    # A hand-written decoding loop passes only the newest token, so the cache has to remember the others.
    if reading and reading.seen is not None and (kept := _cache_among(output)) is not None:
        setattr(kept, SEEN, reading.seen)


class Retrofit:
    """What an auto class loads a checkpoint with. This one gives the head that was saved."""

    auto_class: ClassVar[str] = "AutoModel"
    config_class = RetrofitConfig

    @classmethod
    def serves(cls, config: RetrofitConfig) -> bool:
        """TRL takes a model for whatever its checkpoint offers."""
        heads = getattr(transformers, cls.auto_class)._model_mapping
        return cls is Retrofit or (config.stock_type is not None and CONFIG_MAPPING[config.stock_type] in heads)

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Transformers calls it. The config saves the code."""

    @classmethod
    def from_pretrained(cls, name: Any, *args: Any, config: Any = None, **options: Any) -> Any:
        config = config or RetrofitConfig.from_pretrained(
            name, **{key: options[key] for key in _HUB_OPTIONS if key in options}
        )
        return cls._model_class(config).from_pretrained(name, *args, config=config, **options)

    @classmethod
    def _from_config(cls, config: Any, **options: Any) -> Any:
        return cls._model_class(config)._from_config(config, **options)

    @classmethod
    def _model_class(cls, config: Any) -> Any:
        if cls is Retrofit:
            return model_class_for(getattr(transformers, config.stock_class))
        heads, stock_config = getattr(transformers, cls.auto_class)._model_mapping, CONFIG_MAPPING[config.stock_type]
        if not cls.serves(config):
            raise NumeracyError(f"The family {config.stock_type!r} has no {cls.auto_class}. Use AutoModel.")
        saved = getattr(transformers, config.stock_class)
        # A model that also reads images is causal, but its class for text alone has other names for its weights.
        stock = saved if heads[stock_config].config_class is not stock_config else heads[stock_config]
        config.stock_class = stock.__name__
        return model_class_for(stock)


class RetrofitForCausalLM(Retrofit):
    auto_class = "AutoModelForCausalLM"


class RetrofitForSeq2SeqLM(Retrofit):
    auto_class = "AutoModelForSeq2SeqLM"


class RetrofitForImageTextToText(Retrofit):
    auto_class = "AutoModelForImageTextToText"


class RetrofitForMaskedLM(Retrofit):
    auto_class = "AutoModelForMaskedLM"


class RetrofitForSequenceClassification(Retrofit):
    auto_class = "AutoModelForSequenceClassification"


class RetrofitForTokenClassification(Retrofit):
    auto_class = "AutoModelForTokenClassification"


class RetrofitForQuestionAnswering(Retrofit):
    auto_class = "AutoModelForQuestionAnswering"


LOADERS: tuple[type[Retrofit], ...] = (Retrofit, *Retrofit.__subclasses__())
