"""Loads checkpoints: ours with the installed classes, and others' code only when it is trusted."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoModelForMaskedLM,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    GenerationConfig,
    PreTrainedConfig,
)
from transformers.models.auto import modeling_auto
from transformers.utils import logging as transformers_logging

from numeracy.io.downloads import explain_loading_errors, is_hub_id
from numeracy.modeling.architectures import BY_MODEL_TYPE
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.tokenization_numeracy import NumeracyTokenizer
from numeracy.models.bundled import bundled_names, locate_model
from numeracy.models.packed_weights import ADAPTER_FILE, PACKED_FILE, load_merged, load_packed

# Transformers' auto classes return one of hundreds of unrelated types, so these stay untyped.
Model = Any
Tokenizer = Any
ModelChoice = str | os.PathLike[str] | tuple[Model, Tokenizer]

# An encoder has a causal class too, but was not trained to write.
_HEADS = (
    (AutoModelForSeq2SeqLM, modeling_auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES),
    (AutoModelForMaskedLM, modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES),
    (AutoModelForCausalLM, modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES),
    (AutoModelForImageTextToText, modeling_auto.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES),
)
_BUNDLED_HINT = f"The bundled models are {', '.join(bundled_names())}."
_BUNDLED_WEIGHTS = {PACKED_FILE: load_packed, ADAPTER_FILE: load_merged}

# While it builds a model, transformers swaps `tie_weights` and torch's initialisers for the whole process. Two threads
# that do so at once put back each other's stand-ins, for good.
LOADING = threading.RLock()


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def check_model_choice(choice: object) -> None:
    is_pair = isinstance(choice, tuple) and len(choice) == 2 and hasattr(choice[0], "state_dict")
    if not is_pair and not isinstance(choice, str | os.PathLike):
        raise NumeracyError("A model object needs its tokenizer. Pass the pair (model, tokenizer), or a folder.")


def read_config(name_or_path: str | os.PathLike[str], revision: str | None = None) -> dict[str, Any]:
    """A checkpoint's config.json as plain data. No code of the checkpoint runs."""
    name = locate_model(name_or_path)
    if not is_hub_id(name) and not Path(name, "config.json").is_file():
        if Path(name, "adapter_config.json").is_file():
            raise NumeracyError(f"{name} holds only an adapter. Merge it with merge_and_unload() and save that.")
        if Path(name).is_file():
            raise NumeracyError(f"{name} is a file, not a model. Pass a bundled name, a model's folder or a Hub id.")
        problem = "has no config.json" if Path(name).exists() else "does not exist"
        raise NumeracyError(f"The model folder {name} {problem}. Pass a saved model's folder or a Hub id.")
    with explain_loading_errors("model", name, _BUNDLED_HINT):
        config, _ = PreTrainedConfig.get_config_dict(name, revision=revision)
    if "model_type" not in config:
        raise NumeracyError(f"{name} has no config.json with a model_type. Pass a transformers checkpoint.")
    return config


def load_checkpoint(
    name_or_path: str | os.PathLike[str], *, trust_remote_code: bool = False, full_precision: bool = True
) -> tuple[Model, Tokenizer]:
    """A model that can answer, in evaluation mode, with its tokenizer. Safetensors only.

    Without `full_precision`, another library's model stays as it was saved, since a large one may not fit in float32.
    """
    name = locate_model(name_or_path)
    config = read_config(name)
    if config["model_type"] in BY_MODEL_TYPE:
        return _load(name, BY_MODEL_TYPE[config["model_type"]].model_class, NumeracyTokenizer)
    model_class, dtype = _foreign_class(name, config, trust_remote_code), torch.float32 if full_precision else "auto"
    return _load(name, model_class, AutoTokenizer, dtype=dtype, trust_remote_code=trust_remote_code)


def load_for_training(folder: Path) -> tuple[Model, Tokenizer]:
    """One of our checkpoints. On a CPU, the fused attention's backward pass would take most of the time."""
    return load_retrofitted(str(folder), attention=None if torch.cuda.is_available() else "eager")


def load_stock(name: str, auto_class: Any, optional: tuple[str, ...] = (), **options: Any) -> tuple[Model, Tokenizer]:
    """A model that needs no code of its own. Only weights whose names start with an `optional` may be missing."""
    read_config(name, options.get("revision"))
    return _load(name, auto_class, AutoTokenizer, optional=optional, trust_remote_code=False, **options)


def load_retrofitted(name: str, **options: Any) -> tuple[Model, Tokenizer]:
    model_class = BY_MODEL_TYPE[read_config(name, options.get("revision"))["model_type"]].model_class
    return _load(locate_model(name), model_class, NumeracyTokenizer, **options)


def _load(
    name: str,
    model_class: Any,
    tokenizer_class: Any,
    optional: tuple[str, ...] = (),
    attention: str | None = None,
    dtype: Any = torch.float32,
    device_map: Any = None,
    tokenizer: Tokenizer = None,
    **options: Any,
) -> tuple[Model, Tokenizer]:
    with LOADING, explain_loading_errors("model", name, _BUNDLED_HINT), quiet_transformers():
        _check_folder(Path(name), needs_tokenizer=tokenizer is None)
        tokenizer = tokenizer_class.from_pretrained(name, **options) if tokenizer is None else tokenizer
        unpack = next((load for file, load in _BUNDLED_WEIGHTS.items() if Path(name, file).is_file()), None)
        if unpack:
            options["config"] = model_class.config_class.from_pretrained(name)
            options["state_dict"] = unpack(Path(name))
            if Path(name, "generation_config.json").is_file():
                options["generation_config"] = GenerationConfig.from_pretrained(name)
        model, report = model_class.from_pretrained(
            None if unpack else name,
            use_safetensors=True,
            dtype=dtype,
            device_map=device_map,
            attn_implementation=attention,
            output_loading_info=True,
            use_kernels=False,  # On a GPU, transformers would download code from the Hub, and fail where it cannot.
            **options,
        )
    if not getattr(tokenizer, "is_fast", False):  # Only those give the offsets that truncation needs.
        raise NumeracyError(f"{name} has no fast tokenizer. Use a checkpoint that has a tokenizer.json.")
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(optional)):
        raise NumeracyError(f"{name} lacks {len(missing)} weights, such as {missing[0]}. Pass a whole checkpoint.")
    return model, tokenizer


def language_head(model_type: str) -> Any:
    """The auto class of a family's language model, or None if it has none."""
    return next((auto_class for auto_class, families in _HEADS if model_type in families), None)


def _foreign_class(name: str, config: dict[str, Any], trust_remote_code: bool) -> Any:
    kind = config["model_type"]
    if (head := language_head(kind)) not in (None, AutoModelForMaskedLM):
        return head
    offered = [
        each for each in (AutoModelForSeq2SeqLM, AutoModelForCausalLM) if each.__name__ in config.get("auto_map", {})
    ]
    if not offered:
        raise NumeracyError(
            f"{name} has the model type {kind!r}, which writes no text. "
            "Use one such as BART, T5 or Llama, or a BERT or RoBERTa that numeracy has trained."
        )
    if not trust_remote_code:
        raise NumeracyError(f"{name} needs its own code. If you trust that code, pass --trust-remote-code.")
    return offered[0]


def _check_folder(folder: Path, *, needs_tokenizer: bool) -> None:
    if not folder.is_dir():
        return
    if not any(folder.glob("*.safetensors")):
        raise NumeracyError(f"{folder} has no safetensors weights. Save the model again with save_pretrained.")
    if needs_tokenizer:
        check_has_tokenizer(folder)


def check_has_tokenizer(folder: Path) -> None:
    """Without these files transformers makes up an empty vocabulary, and every word becomes <unk>."""
    if folder.is_dir() and not any(any(folder.glob(pattern)) for pattern in ("tokenizer*", "vocab.*", "*.model")):
        raise NumeracyError(f"{folder} has no tokenizer. Save it there with tokenizer.save_pretrained.")


_QUIETING, _quiet_blocks, _restore = threading.Lock(), 0, ExitStack()


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Silence load reports and per-tensor bars, but not download bars. The caller checks what they warn about.

    The settings are the whole process's, so the first thread to enter changes them, and the last to leave restores.
    """
    global _quiet_blocks
    with _QUIETING:
        if not _quiet_blocks:
            _restore.callback(transformers_logging.set_verbosity, transformers_logging.get_verbosity())
            transformers_logging.set_verbosity_error()
            hook = transformers_logging.set_tqdm_hook(lambda bar, args, kw: bar(*args, **kw | {"disable": True}))
            _restore.callback(transformers_logging.set_tqdm_hook, hook)
        _quiet_blocks += 1
    try:
        yield
    finally:
        with _QUIETING:
            _quiet_blocks -= 1
            if not _quiet_blocks:
                _restore.close()
