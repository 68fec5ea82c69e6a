"""Converts a model of any family in place, and refuses one on which that would not work."""

import inspect
from typing import Any

import torch
import transformers
from transformers import AutoModelForCausalLM, Cache

from numeracy.modeling.configuration_numeracy import CausalConfig, NumeracyConfig
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.modeling_retrofit import (
    add_table,
    config_class_for,
    embedding_of,
    model_class_for,
    reading_stack,
)
from numeracy.models.loading import Model, Tokenizer, language_head

# The size of weights that the usual learning rates suit.
_USUAL_WEIGHT_SIZE = 0.05
_SAMPLED_TOKENS = 2000


def relative_size(weight: torch.Tensor) -> float:
    return round(weight.detach().float().square().mean().sqrt().item() / _USUAL_WEIGHT_SIZE, 2)


def auto_class_for(name: str, config: dict[str, Any]) -> Any:
    """The class with the head that the checkpoint was saved with, or else its family's language model."""
    kind = config["model_type"]
    if (head := language_head(kind)) is None:
        is_known = kind in transformers.CONFIG_MAPPING
        reason = "is no language model" if is_known else "is not in this release of transformers"
        raise NumeracyError(f"Cannot retrofit {name}: its model type {kind!r} {reason}. Use another checkpoint.")
    saved = (config.get("architectures") or [""])[0]
    return getattr(transformers, saved) if "For" in saved and hasattr(transformers, saved) else head


def convert_in_place(model: Model, tokenizer: Tokenizer, settings: dict[str, Any]) -> Model:
    """The model is changed only once it is known to work."""
    stock, config = model.__class__, model.config
    if getattr(transformers, stock.__name__, None) is not stock:
        raise _refusal(model, "its class is not one of transformers' own, so a saved copy could not be loaded")
    writes_alone = model.can_generate() and not config.is_encoder_decoder
    is_causal = writes_alone or language_head(config.model_type) is AutoModelForCausalLM
    (CausalConfig if is_causal else NumeracyConfig)(**settings)
    embedding = embedding_of(reading_stack(model))
    if not isinstance(embedding, torch.nn.Embedding):
        raise _refusal(model, "it does not read its input through an embedding of tokens")
    scale = _probe(model, embedding, tokenizer, is_causal=is_causal)

    if len(tokenizer) > embedding.num_embeddings:
        model.resize_token_embeddings(len(tokenizer))
    config.__class__, model.__class__ = config_class_for(config.__class__), model_class_for(stock)
    described = {"stock_type": config.model_type, "stock_class": type(model).__name__, "causal_places": is_causal}
    own = {name: getattr(config, name) for name in NumeracyConfig.__annotations__}
    config.update(own | described | settings | {"place_scale": scale})
    if config.digit_places:
        add_table(model)
    return model


@torch.no_grad()
def _probe(model: Model, embedding: torch.nn.Embedding, tokenizer: Tokenizer, *, is_causal: bool) -> float:
    """Runs the stock model on a few tokens. Returns the size of its embeddings, which some families scale."""
    device = "cpu" if model.device.type == "meta" else model.device
    ids = torch.tensor([tokenizer("It costs 1205 now.")["input_ids"]], device=device)
    ids, calls = ids.clamp(max=embedding.num_embeddings - 1), list[Any]()
    try:
        with embedding.register_forward_hook(lambda module, args, output: calls.append(args)):
            stack = reading_stack(model) if model.config.is_encoder_decoder else model
            outputs = stack(input_ids=ids, **{"use_cache": True} if is_causal else {})
    except (TypeError, ValueError, RuntimeError, AttributeError) as error:
        raise _refusal(model, f"it does not run on token ids alone ({str(error).splitlines()[0][:200]})") from error
    if not (calls and calls[0] and calls[0][0].shape == ids.shape):
        raise _refusal(model, "it does not pass its input's ids to its embedding as they are")
    states = [name for name in outputs if name in ("cache", "cache_params", "state", "mems", "past_buckets_states")]
    has_state = getattr(model, "_is_stateful", False) or "cache" in inspect.signature(model.forward).parameters
    is_hidden = has_state and not states
    if is_causal and (is_hidden or not all(isinstance(outputs[name], Cache) for name in states)):
        raise _refusal(model, "it keeps its state in a form of its own, in which a number's first digits would be lost")
    step = max(1, embedding.num_embeddings // _SAMPLED_TOKENS)
    return relative_size(embedding(torch.arange(0, embedding.num_embeddings, step, device=device)[None])) or 0.01


def _refusal(model: Model, reason: str) -> NumeracyError:
    return NumeracyError(f"Cannot retrofit {type(model).__name__}: {reason}. Use another family.")
