"""The trainer behind `numeracy train`."""

import logging
import math
from collections.abc import Callable
from typing import Any

import torch
from torch.utils.data import Sampler
from tqdm.auto import tqdm
from transformers import PrinterCallback, ProgressCallback, Trainer, TrainerCallback

from numeracy.modeling.errors import NumeracyError
from numeracy.training.numeracy_trainer import NumeracyTrainer

_logger = logging.getLogger(__name__)

TRAINING_LOSSES = ("loss", "prediction_loss", "contrastive_loss", "reward")


class RecipeBehaviour(Trainer):
    """Mixin: a resumable order of examples, validation on generated answers, and a stop when training diverges."""

    def __init__(
        self, *, order: Sampler[int] | None, score_answers: Callable[[], dict[str, float]] | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self._order, self._score_answers = order, score_answers
        # The stock ones print to standard output, which belongs to the result.
        self.remove_callback(PrinterCallback)
        self.remove_callback(ProgressCallback)
        self.add_callback(_Progress())

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        return super()._get_train_sampler(train_dataset) if self._order is None else self._order

    def training_step(self, *args: Any, **kwargs: Any) -> torch.Tensor:
        loss = super().training_step(*args, **kwargs)
        _check_finite("loss", loss.item(), self.state.global_step + 1)
        return loss

    def evaluation_loop(self, *args: Any, **kwargs: Any) -> Any:
        output = super().evaluation_loop(*args, **kwargs)
        metrics: Any = output.metrics
        _check_finite("validation loss", metrics["eval_loss"], self.state.global_step)
        if self._score_answers is not None:
            metrics.update({f"eval_{name}": value for name, value in self._score_answers().items()})
        return output


class RecipeTrainer(RecipeBehaviour, NumeracyTrainer):
    pass


def _check_finite(name: str, value: float, step: int) -> None:
    """Trainer would hide it from the log, and carry on with ruined weights."""
    if not math.isfinite(value):
        raise NumeracyError(
            f"The {name} became {value} at step {step}. "
            "Train into a new --out with a lower learning_rate, or with precision=float32."
        )


class _Progress(TrainerCallback):
    """A bar on a terminal, and a line for each validation everywhere."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._bar = tqdm(
            desc="Training", unit="step", total=state.max_steps, initial=state.global_step, leave=False, disable=None
        )

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._bar.update()

    def on_log(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        logs = kwargs["logs"]
        if "loss" in logs:
            self._bar.set_postfix(
                {name: f"{logs[name]:.3f}" for name in TRAINING_LOSSES if name in logs}, refresh=False
            )
        if "eval_loss" in logs:
            shown = dict.fromkeys(["loss", args.metric_for_best_model])
            scores = ", ".join(f"{name} {logs[f'eval_{name}']:.4g}" for name in shown)
            with tqdm.external_write_mode():
                _logger.info("Step %d of %d: validation %s", state.global_step, state.max_steps, scores)

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._bar.close()
