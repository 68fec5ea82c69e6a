"""The public trainer, which adds the contrastive loss of Arithmetic-Based Pretraining."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import torch
from torch import Tensor
from transformers import Seq2SeqTrainer

from numeracy.modeling.errors import NumeracyError, suggest
from numeracy.training.number_views import POSITIVES, NumberViews, Span

_COMBINED = "combined"


class NumeracyTrainer(Seq2SeqTrainer):
    """A `Seq2SeqTrainer` whose loss is `(1 - w) * prediction + w * contrastive`. It logs both parts.

    The contrastive loss pulls each number's character-level encoding towards another encoding of it in the same
    context, and away from the batch's other numbers. It needs only ordinary `input_ids`. Evaluation reports the
    prediction loss alone.

    Args:
        contrastive_weight: w. The default is the paper's equal weights, and 0 turns the contrastive loss off.
        contrastive_positives: The other encoding: `subword`, `verbalised`, `exponent_mantissa`, or `combined`,
            which takes them in turn from step to step.
    """

    def __init__(
        self, *args: Any, contrastive_weight: float = 0.5, contrastive_positives: str = "subword", **kwargs: Any
    ) -> None:
        if not 0 <= contrastive_weight <= 1:
            raise NumeracyError(f"contrastive_weight is {contrastive_weight}. Set it between 0 and 1.")
        if contrastive_positives not in (choices := [*POSITIVES, _COMBINED]):
            advice = suggest(contrastive_positives, choices)
            raise NumeracyError(f"Unknown contrastive_positives {contrastive_positives!r}. {advice}")
        super().__init__(*args, **kwargs)
        self.loss_is_scaled_for_ga = False
        self._weight = contrastive_weight
        self._positives = list(POSITIVES) if contrastive_positives == _COMBINED else [contrastive_positives]
        self._parts: dict[str, list[float]] = defaultdict(list)
        if contrastive_weight:
            check_contrastive(self.model, self.processing_class)
            # Takes seconds to import.
            from sentence_transformers.sentence_transformer.losses import MultipleNegativesRankingLoss

            self._views = NumberViews(self.processing_class)
            # As in the paper, the other numbers are negatives in both of their encodings.
            self._ranking = MultipleNegativesRankingLoss(None, directions=("query_to_doc", "query_to_query"))  # type: ignore[arg-type]

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        size = self._size(inputs) if num_items_in_batch is not None else None
        loss, outputs = super().compute_loss(model, inputs, return_outputs=True)
        if model.training:
            # Trainer averages the batches of a step equally, although they hold unequal numbers of labels.
            loss = loss if size is None else loss * (size / num_items_in_batch)
            if self._weight:
                contrastive = self._contrastive_loss(inputs, outputs.encoder_last_hidden_state)
                self._parts["prediction_loss"].append(loss.mean().item())
                self._parts["contrastive_loss"].append(contrastive.item())
                loss = (1 - self._weight) * loss + self._weight * contrastive
        return (loss, outputs) if return_outputs else loss

    def log(self, logs: dict[str, float], *args: Any, **kwargs: Any) -> None:
        if "loss" in logs:
            logs |= {name: fmean(values) for name, values in self._parts.items()}
            self._parts.clear()
        super().log(logs, *args, **kwargs)

    def _get_num_items_in_batch(self, batch_samples: list[Any], device: torch.device) -> Tensor | None:
        """The mean size of the batches of one step, over all processes."""
        if not batch_samples or "labels" not in batch_samples[0]:
            return None
        mean = torch.tensor(fmean(map(self._size, batch_samples)), device=device)
        everywhere: Tensor = self.accelerator.reduce(mean, "mean")
        return everywhere.clamp(min=1e-9)

    def _size(self, batch: dict[str, Any]) -> int:
        """What the model's loss is a mean over: rows for a marginal likelihood, and otherwise label tokens."""
        return len(batch["labels"]) if "answer_spans" in batch else int((batch["labels"] != -100).sum())

    def _contrastive_loss(self, inputs: dict[str, Any], states: Tensor) -> Tensor:
        input_ids = inputs["input_ids"]
        present = inputs.get("attention_mask", torch.ones_like(input_ids)).bool()
        rows = [ids[mask].tolist() for ids, mask in zip(input_ids, present, strict=True)]
        twins, pairs = self._views.of(rows, self._positives[self.state.global_step % len(self._positives)])
        encoder = self.accelerator.unwrap_model(self.model).get_encoder()
        # Words can outgrow BART's positions. A number that falls beyond them has no second view.
        room = getattr(encoder.config, "max_position_embeddings", None) or max(map(len, twins), default=0)
        twins, pairs = [twin[:room] for twin in twins], [pair for pair in pairs if pair.positive[1] <= room]
        if len(pairs) < 2:  # With no negatives there is nothing to rank.
            return states.new_zeros((), dtype=torch.float32)

        padded = torch.nn.utils.rnn.pad_sequence([input_ids.new_tensor(twin) for twin in twins], True, -1)
        with self.accelerator.autocast():
            # As embeddings, which get no digit places: this view is to be what the pretrained model knows.
            embedded = encoder.get_input_embeddings()(padded.clamp(min=0))
            twin_states = encoder(inputs_embeds=embedded, attention_mask=(padded >= 0).long())[0]
        anchors = _pool(states[present], [len(row) for row in rows], [(pair.row, pair.anchor) for pair in pairs])
        positives = _pool(
            twin_states[padded >= 0], list(map(len, twins)), [(pair.twin, pair.positive) for pair in pairs]
        )
        loss: Tensor = self._ranking.compute_loss_from_embeddings([anchors, positives], None)  # type: ignore[arg-type]
        return loss


def check_contrastive(model: Any, tokenizer: Any) -> None:
    if getattr(model.config, "model_type", None) not in ("numeracy-bart", "numeracy-t5"):
        raise NumeracyError(
            "The contrastive loss is for a retrofitted BART or T5. Use one, or set contrastive_weight=0."
        )
    if tokenizer is None:
        raise NumeracyError("The contrastive loss needs the tokenizer. Pass it as processing_class.")
    if tokenizer.init_kwargs.get("number_format") != "character":
        raise NumeracyError(
            "The contrastive loss needs number_format=character. Use that, or set contrastive_weight=0."
        )


def _pool(tokens: Tensor, lengths: Sequence[int], spans: Sequence[tuple[int, Span]]) -> Tensor:
    """The mean state of each span. `tokens` holds the rows one after another, without padding."""
    offsets = torch.tensor([0, *lengths]).cumsum(0).tolist()
    bounds = torch.tensor(
        [(offsets[row] + start, offsets[row] + end) for row, (start, end) in spans], device=tokens.device
    )
    positions = torch.arange(len(tokens), device=tokens.device)
    inside = ((positions >= bounds[:, :1]) & (positions < bounds[:, 1:])).float()
    return inside @ tokens.float() / inside.sum(-1, keepdim=True)
