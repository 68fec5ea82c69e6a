"""TRL's trainers, as `numeracy train` runs them."""

from typing import Any
from unittest.mock import patch

from trl import GRPOTrainer, SFTTrainer  # type: ignore[attr-defined]

from numeracy.evaluation.language_loss import mean_loss
from numeracy.training.trainer import RecipeBehaviour


class _Quiet:
    def _send_telemetry(self) -> None:
        """A user of numeracy has not agreed to TRL's."""

    def create_model_card(self, *args: Any, **kwargs: Any) -> None:
        """The run writes its own."""


class _ScoresAnswersOnly:
    def compute_loss(self, *args: Any, **kwargs: Any) -> Any:
        """Without Triton, TRL also puts every prompt token through the output layer, which is a third of a CPU's step.

        This name only decides that. Should it go, training is slower but the same.
        """
        with patch("trl.trainer.utils._use_triton", return_value=True, create=True):
            return super().compute_loss(*args, **kwargs)  # type: ignore[misc]


class _CausalBehaviour(RecipeBehaviour):
    def _validation_loss(self, rows: list[dict[str, Any]]) -> float:
        """The loss of the right answers. GRPO's own loss is about zero by construction, and says nothing."""
        return mean_loss(self.model, [row["input_ids"] for row in rows], [row["labels"] for row in rows], len(rows))


class RecipeSFTTrainer(_CausalBehaviour, _Quiet, _ScoresAnswersOnly, SFTTrainer):
    pass


class RecipeGRPOTrainer(_CausalBehaviour, _Quiet, _ScoresAnswersOnly, GRPOTrainer):
    def __init__(self, *, model: Any, **options: Any) -> None:
        whole = model.get_base_model() if hasattr(model, "get_base_model") else model
        whole.base_model.register_forward_pre_hook(count_positions_from_text, with_kwargs=True)
        super().__init__(model=model, **options)


def count_positions_from_text(module: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """As `generate` does. TRL pads prompts on the left, and would score GPT-2's answers at other positions."""
    mask = kwargs.get("attention_mask")
    if kwargs.get("position_ids") is None and mask is not None and kwargs.get("cache") is None:
        kwargs["position_ids"] = (mask.cumsum(-1) - 1).clamp(min=0)
    return args, kwargs
