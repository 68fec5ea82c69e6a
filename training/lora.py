"""Adds LoRA adapters to any of our models."""

import re

import torch
from peft import LoraConfig, get_peft_model
from torch import nn
from transformers.pytorch_utils import Conv1D

from numeracy.models.any_family import relative_size
from numeracy.models.loading import Model
from numeracy.training.tasks.base import LoraTargets

_ROW_NORM = 3**-0.5  # Of lora_A, as PEFT initialises it.


def with_lora(model: Model, targets: LoraTargets, rank: int, *, relative: bool = False) -> Model:
    # What is new has to train whole. Left out, the place table would silently stay zero, and the heads random.
    whole = [*["digit_places"] * model.config.digit_places, *targets.whole]
    config = LoraConfig(
        task_type=targets.task_type,
        r=rank,
        lora_alpha=2 * rank,
        alpha_pattern=_relative_alphas(model, targets.adapted, 2 * rank) if relative else {},
        target_modules=targets.adapted,
        modules_to_save=whole or None,
        fan_in_fan_out=any(isinstance(layer, Conv1D) for layer in model.modules()),
    )
    return get_peft_model(model, config)


@torch.no_grad()
def continue_adapter(model: Model, original: Model) -> None:
    """Moves what an earlier LoRA of this rank merged into `original` back into the adapter. No output changes."""
    weights = original.state_dict()
    for name, layer in model.get_base_model().named_modules():
        if hasattr(layer, "lora_A"):
            merged, a, b = layer.weight, layer.lora_A["default"].weight, layer.lora_B["default"].weight
            change = merged - weights[f"{name}.weight"]
            merged.copy_(weights[f"{name}.weight"])
            change = change.T if layer.fan_in_fan_out else change
            directions = torch.linalg.svd(change, full_matrices=False).Vh[: len(a)]
            a[: len(directions)] = _ROW_NORM * directions
            b[:, : len(directions)] = change @ directions.T / (_ROW_NORM * layer.scaling["default"])


def _relative_alphas(model: Model, adapted: str, alpha: int) -> dict[str, float]:
    """T5's matrices differ in size twentyfold, so that at one scale the large ones would hardly change."""
    return {
        name: alpha * relative_size(layer.weight)
        for name, layer in model.named_modules()
        if isinstance(layer, nn.Linear | Conv1D)
        and (layer is not model.get_output_embeddings() if adapted == "all-linear" else re.fullmatch(adapted, name))
    }
