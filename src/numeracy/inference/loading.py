"""Loads whatever a user names as a model, ready to be asked."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import torch

from numeracy.modeling.answerers import Answerer, answerer_for
from numeracy.modeling.answers import check_options
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.text_literals import separators_for
from numeracy.models.bundled import locate_model
from numeracy.models.loading import (
    LOADING,
    Model,
    ModelChoice,
    Tokenizer,
    best_device,
    check_model_choice,
    load_checkpoint,
)


def load_answerer(
    choice: ModelChoice,
    *,
    trust_remote_code: bool = False,
    full_precision: bool = True,
    keep_loaded: bool = False,
    device: str | None = None,
    **options: Any,
) -> Answerer:
    """`options` are the `Answerer`'s. With `keep_loaded`, the last two models stay in memory."""
    check_options(options.get("decimals"), options.get("threshold"))  # Before a download.
    separators_for(options.get("locale") or "en")
    check_model_choice(choice)
    chosen = None if device is None else _checked(device)
    if isinstance(choice, tuple):
        choice = (choice[0].to(chosen) if chosen else choice[0]), choice[1]
    else:
        name = locate_model(choice)
        saved = tuple((file.resolve(), file.stat().st_mtime_ns) for file in Path(name).glob("*.safetensors"))
        with LOADING:  # Or every thread that misses the cache would load its own copy.
            load = _loaded if keep_loaded else _loaded.__wrapped__
            choice = load(name, trust_remote_code, full_precision, chosen or best_device(), saved)
    return answerer_for(*choice, **options)


def _checked(device: str) -> str:
    try:
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:  # By what torch was built with.
        raise NumeracyError(f"There is no device {device!r} here. Use cpu, or one such as cuda:0 or mps.") from error
    return str(device)


@lru_cache(maxsize=2)
def _loaded(
    name: str, trust_remote_code: bool, full_precision: bool, device: str, saved: object
) -> tuple[Model, Tokenizer]:
    """`saved` tells a folder that has been trained again from the one in the cache."""
    model, tokenizer = load_checkpoint(name, trust_remote_code=trust_remote_code, full_precision=full_precision)
    return model.to(device), tokenizer
