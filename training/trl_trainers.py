"""TRL's trainers, as `numeracy train` runs them."""

from typing import Any

import numpy
from transformers.trainer_utils import EvalLoopOutput
from trl import GRPOTrainer, SFTTrainer  # type: ignore[attr-defined]

from numeracy.evaluation.language_loss import mean_loss
from numeracy.training.trainer import RecipeBehaviour


class _Quiet:
    def _send_telemetry(self) -> None:
        """A user of numeracy has not agreed to TRL's."""

    def create_model_card(self, *args: Any, **kwargs: Any) -> None:
        """The run writes its own."""


class RecipeSFTTrainer(RecipeBehaviour, _Quiet, SFTTrainer):
    pass


class _ValidatesOnAnswers(GRPOTrainer):
    def evaluation_loop(self, *args: Any, **kwargs: Any) -> Any:
        """The loss of the right answers. GRPO's own loss is about zero by construction, and says nothing."""
        rows: Any = self.eval_dataset
        loss = mean_loss(self.model, rows["input_ids"], rows["labels"], self.args.per_device_eval_batch_size)
        return EvalLoopOutput(
            predictions=numpy.empty(0), label_ids=None, metrics={"eval_loss": loss}, num_samples=len(rows)
        )


class RecipeGRPOTrainer(RecipeBehaviour, _Quiet, _ValidatesOnAnswers):
    pass
