"""Every use that training makes of a library's private members. Look here first after upgrading transformers or TRL."""

from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor
from transformers import Trainer

from numeracy.inference import processes
from numeracy.io.writing import explain_write_errors

# One operation on many tensors, as torch's own optimizers do it.
lerp_all, lerp_all_ = torch._foreach_lerp, torch._foreach_lerp_
mul_all_, sub_all_ = torch._foreach_mul_, torch._foreach_sub_


class StepWeighting(Trainer):
    """Mixin: `compute_loss` gets as `num_items_in_batch` whatever `step_weight` makes of a step's batches."""

    def step_weight(self, batches: list[Any], device: torch.device) -> Tensor | None:
        raise NotImplementedError

    def _get_num_items_in_batch(self, batch_samples: list[Any], device: torch.device) -> Tensor | None:
        return self.step_weight(batch_samples, device)


class TrainerHooks(Trainer):
    """Mixin: a sampler of our own, and checkpoints that are whole."""

    def __init__(self, *, order: Any, **kwargs: Any) -> None:
        # Trainer would spread one process over all GPUs, and multiply the batch by their number.
        kwargs["args"]._n_gpu = min(kwargs["args"].n_gpu, 1)
        super().__init__(**kwargs)
        self.order = order

    def batch_of(self, rows: list[dict[str, Any]]) -> dict[str, Any]:
        """Collated, and on the model's device."""
        return self._prepare_inputs(self.data_collator(rows))

    def load_best_of(self, checkpoint: Path) -> None:
        """Ends up as a run would that stopped at this checkpoint."""
        self.state = type(self.state).load_from_json(str(checkpoint / "trainer_state.json"))
        self._load_best_model()

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        return super()._get_train_sampler(train_dataset) if self.order is None else self.order

    def _save_rng_state(self, output_dir: str) -> None:
        super()._save_rng_state(output_dir)
        processes.wait_for_all()  # The next file marks the checkpoint as whole.

    def _save_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        with explain_write_errors(Path(self.args.output_dir or "")):
            super()._save_checkpoint(*args, **kwargs)


class TrlHooks:
    """Mixin for TRL's trainers."""

    def _send_telemetry(self) -> None:
        """A user of numeracy has not agreed to TRL's."""

    def create_model_card(self, *args: Any, **kwargs: Any) -> None:
        """The run writes its own."""

    def compute_loss(self, *args: Any, **kwargs: Any) -> Any:
        """Without Triton, TRL also puts every prompt token through the output layer, which is a third of a CPU's step.

        This name only decides that. Should it go, training is slower but the same.
        """
        with patch("trl.trainer.utils._use_triton", return_value=True, create=True):
            return super().compute_loss(*args, **kwargs)  # type: ignore[misc]
