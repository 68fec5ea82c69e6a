"""Muon for the hidden layers' matrices and AdamW for the rest, as the one optimizer that Trainer expects."""

from typing import Any

import torch
from torch import nn

# A narrower matrix is a classifier or an adapter, whose few directions should not all get equal steps.
_NARROWEST = 32


class MuonWithAdamW(torch.optim.Optimizer):
    def __init__(self, model: Any, lr: float, weight_decay: float, betas: tuple[float, float]) -> None:
        vocabulary = {
            id(layer.weight) for layer in (model.get_input_embeddings(), model.get_output_embeddings()) if layer
        }
        linear = {id(layer.weight) for layer in model.modules() if isinstance(layer, nn.Linear)} - vocabulary
        trained = [weight for weight in model.parameters() if weight.requires_grad]
        hidden = {id(weight) for weight in trained if id(weight) in linear and min(weight.shape) >= _NARROWEST}
        matrices, rest = (
            [weight for weight in trained if (id(weight) in hidden) == wanted] for wanted in (True, False)
        )
        self._parts = (
            # Scaled to the size of AdamW's steps, so that one learning rate serves both.
            torch.optim.Muon([{"params": matrices}], lr, weight_decay, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW([{"params": rest}], lr, betas, weight_decay=0, fused=True),
        )
        super().__init__([part.param_groups[0] for part in self._parts], {})

    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for part, group in zip(self._parts, self.param_groups, strict=True):
            # Loading a checkpoint replaces both, so the parts are handed them at every step.
            part.param_groups, part.state = [group], self.state
            part.step()
