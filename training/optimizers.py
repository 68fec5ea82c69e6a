"""The optimizer that a recipe asks for."""

from typing import Any

import torch

from numeracy.evaluation.calculating import is_calculator
from numeracy.evaluation.predict import best_device
from numeracy.files.checkpoints import Model
from numeracy.training.muon import MuonWithAdamW
from numeracy.training.recipe import Recipe


def optimizer_for(model: Model, recipe: Recipe) -> torch.optim.Optimizer | None:
    """None leaves Trainer to make its own fused AdamW."""
    if is_calculator(model):
        # A word that training never shows keeps its place among those that it does.
        model.get_input_embeddings().requires_grad_(False)
    if recipe.optimizer == "adamw":
        return _calculator_optimizer(model.to(best_device()), recipe) if is_calculator(model) else None
    return MuonWithAdamW(
        model.to(best_device()),
        recipe.learning_rate,
        recipe.weight_decay,
        (0.9, recipe.adam_beta2),
        recipe.muon_momentum,
    )


def _calculator_optimizer(model: Model, recipe: Recipe) -> torch.optim.Optimizer:
    """Heads and adapters start from nothing, and learn faster than the pretrained weights may."""
    weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    pretrained = {name for name in weights if name.startswith("bert.")}
    groups: list[dict[str, Any]] = [
        {"params": [weights[name] for name in weights if name in pretrained], "lr": recipe.learning_rate},
        {"params": [weights[name] for name in weights if name not in pretrained], "lr": 4 * recipe.learning_rate},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, recipe.adam_beta2), weight_decay=recipe.weight_decay, fused=True)
