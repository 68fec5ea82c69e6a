"""The trainer behind `numeracy train`."""

import logging
import math
from collections.abc import Callable
from typing import Any

import numpy
import torch
from torch.utils.data import DataLoader
from tqdm.auto import tqdm
from transformers import PrinterCallback, ProgressCallback, TrainerCallback
from transformers.trainer_utils import EvalLoopOutput

from numeracy.inference import processes
from numeracy.io.spool import batched
from numeracy.modeling.errors import NumeracyError
from numeracy.training.compat import TrainerHooks
from numeracy.training.contrastive import FILLER, NumeracyTrainer
from numeracy.training.sampling import OwnBatches, OwnPieces

_logger = logging.getLogger(__name__)

TRAINING_LOSSES = ("loss", "prediction_loss", "contrastive_loss", "reward")


class RecipeBehaviour(TrainerHooks):
    """Mixin: a resumable order of examples, validation on generated answers, and a stop when training diverges.

    `pieces` is how many processes share a batch, where the loss needs the batches to be those of one process.
    """

    def __init__(
        self, *, score_answers: Callable[[], dict[str, float]] | None = None, pieces: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.pieces, self._keeps_batches = pieces or 1, pieces is not None
        self._score_answers = score_answers
        # The stock ones print to standard output, which belongs to the result.
        self.remove_callback(PrinterCallback)
        self.remove_callback(ProgressCallback)
        self.add_callback(_Progress())

    def get_train_dataloader(self) -> Any:
        if self.order is None or processes.count() == 1:
            return super().get_train_dataloader()
        sizes = self.args.per_device_train_batch_size, self.args.gradient_accumulation_steps
        share = self.order, *sizes, processes.rank(), processes.count()
        batches = OwnPieces(*share, self.pieces) if self._keeps_batches else OwnBatches(*share)
        rows: Any = self.train_dataset

        def collate(own: list[dict[str, Any]]) -> Any:
            return self.data_collator(own) if own else {**self.data_collator([rows[0]]), FILLER: True}

        return _Loader(rows, batch_sampler=batches, collate_fn=collate)

    def training_step(self, *args: Any, **kwargs: Any) -> torch.Tensor:
        loss = super().training_step(*args, **kwargs)
        _check_finite("loss", loss.item(), self.state.global_step + 1)
        return loss

    def evaluation_loop(self, *args: Any, **kwargs: Any) -> Any:
        """Trainer's own would count some rows twice, to give all processes equally many."""
        rows: Any = self.eval_dataset
        model: Any = self.model
        model.eval()
        batches = list(batched(rows, self.args.per_device_eval_batch_size))
        with torch.no_grad():
            loss = sum(processes.map_across(lambda batch: self.validation_loss(batch) * len(batch), batches)) / len(
                rows
            )
        _check_finite("validation loss", loss, self.state.global_step)
        scores = {"loss": loss} | (self._score_answers() if self._score_answers else {})
        scores["last"] = self.state.global_step  # As a metric, so that Trainer selects by it as by any other.
        metrics = {f"eval_{name}": value for name, value in scores.items()}
        return EvalLoopOutput(predictions=numpy.empty(0), label_ids=None, metrics=metrics, num_samples=len(rows))

    def validation_loss(self, rows: list[dict[str, Any]]) -> float:
        model: Any = self.model
        return float(model(**self.batch_of(rows)).loss)


class _Loader(DataLoader[Any]):
    def set_epoch(self, epoch: int) -> None:
        batches: Any = self.batch_sampler
        batches.set_epoch(epoch)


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
            desc="Training",
            unit="step",
            total=state.max_steps,
            initial=state.global_step,
            leave=False,
            disable=None if processes.is_main_process() else True,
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
            shown = dict.fromkeys(name for name in ("loss", args.metric_for_best_model) if name != "last")
            scores = ", ".join(f"{name} {logs[f'eval_{name}']:.4g}" for name in shown)
            with tqdm.external_write_mode():
                _logger.info("Step %d of %d: validation %s", state.global_step, state.max_steps, scores)

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._bar.close()
