"""Muon for the hidden layers' matrices and AdamW for the rest, as the one optimizer that Trainer expects."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from numeracy.training.compat import lerp_all, lerp_all_, mul_all_, sub_all_

# A narrower matrix is a classifier or an adapter, whose few directions should not all get equal steps.
_NARROWEST = 32
_ITERATIONS, _COEFFICIENTS = 5, (3.4445, -4.775, 2.0315)


class MuonWithAdamW(torch.optim.Optimizer):
    def __init__(self, model: Any, lr: float, weight_decay: float, betas: tuple[float, float], momentum: float) -> None:
        vocabulary = {
            id(layer.weight) for layer in (model.get_input_embeddings(), model.get_output_embeddings()) if layer
        }
        linear = {id(layer.weight) for layer in model.modules() if isinstance(layer, nn.Linear)} - vocabulary
        trained = [weight for weight in model.parameters() if weight.requires_grad]
        hidden = {id(weight) for weight in trained if id(weight) in linear and min(weight.shape) >= _NARROWEST}
        matrices, rest = (
            [weight for weight in trained if (id(weight) in hidden) == wanted] for wanted in (True, False)
        )
        self._adamw = torch.optim.AdamW([{"params": rest}], lr, betas, weight_decay=0, fused=True)
        group = {"params": matrices, "lr": lr, "weight_decay": weight_decay, "momentum": momentum}
        super().__init__([group, *self._adamw.param_groups], {})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        group, rest = self.param_groups
        # Loading a checkpoint replaces both, so AdamW is handed them at every step.
        self._adamw.param_groups, self._adamw.state = [rest], self.state
        self._adamw.step()

        by_shape: dict[torch.Size, list[Any]] = defaultdict(list)
        for weight in (each for each in group["params"] if each.grad is not None):
            if "momentum_buffer" not in self.state[weight]:
                self.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
            by_shape[weight.shape].append(weight)
        # All of a shape at once, since on a GPU a small model's time goes to starting kernels.
        for (rows, columns), weights in by_shape.items():
            gradients = [weight.grad for weight in weights]
            momenta = [self.state[weight]["momentum_buffer"] for weight in weights]
            lerp_all_(momenta, gradients, 1 - group["momentum"])
            updates = torch.stack(lerp_all(gradients, momenta, group["momentum"]))
            directions = _orthogonalized(updates) if rows <= columns else _orthogonalized(updates.mT).mT
            # Scaled to the size of AdamW's steps, so that one learning rate serves both.
            rate = group["lr"] * 0.2 * max(rows, columns) ** 0.5
            mul_all_(weights, 1 - group["lr"] * group["weight_decay"])
            sub_all_(weights, directions.to(updates.dtype).contiguous().unbind(), alpha=rate)


def _orthogonalized(matrices: Tensor) -> Tensor:
    """Muon's Newton-Schulz iteration. torch.optim.Muon always does it in bfloat16, which most CPUs only emulate."""
    a, b, c = _COEFFICIENTS
    matrices = matrices.bfloat16() if matrices.is_cuda else matrices
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(_ITERATIONS):
        gram = matrices @ matrices.mT
        matrices = torch.baddbmm(matrices, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices
