"""Training GenBERT and NumNet, which may also point at their answer."""

import logging
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import DataCollatorForLanguageModeling, DataCollatorForSeq2Seq

from numeracy.io.examples import Example
from numeracy.io.text_files import read_text
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.modeling_heads import NO_SPAN
from numeracy.modeling.prompts import Prompt, token_places
from numeracy.modeling.text_numbers import parse_number
from numeracy.models.loading import Model
from numeracy.training.tasks.base import Features, LoraTargets, TrainingTask, answer_places
from numeracy.training.trainer import RecipeTrainer

_logger = logging.getLogger(__name__)

_GENBERT_SETTINGS = ("position_shift", "place_offset", "coupled_positions", "masked_lm_weight")


class _SpanCollator(DataCollatorForSeq2Seq):
    """Also pads the spans and the masked-LM text."""

    def __call__(self, features: Features, return_tensors: str | None = None) -> Any:
        for field, filler in (("answer_spans", (NO_SPAN, NO_SPAN)), ("text_ids", self.tokenizer.pad_token_id)):
            if field in features[0]:
                width = max(1, *(len(row[field]) for row in features))
                features = [row | {field: row[field] + [filler] * (width - len(row[field]))} for row in features]
        return super().__call__(features, return_tensors)  # type: ignore[no-untyped-call]


class ReaderTask(TrainingTask):
    collator_class = _SpanCollator

    def prepare(self, train: Sequence[Example]) -> None:
        super().prepare(train)
        config = self.model.config
        # A head that has been trained keeps the scale that it learned with.
        if config.number_decoder == "regression" and config.answer_scale == 1 and config.answer_powers is None:
            values = (parse_number(example.answer, locale=config.locale) for example in train)
            self.model.value_head.fit_scales([value for value in values if value is not None])

    def features(self, examples: Sequence[Example], split: str) -> tuple[Features, dict[str, Any]]:
        rows, counts = super().features(examples, split)
        unreachable = sum(
            not row["answer_spans"] and not self.model.can_produce(row["input_ids"], row["labels"]) for row in rows
        )
        if unreachable:
            _logger.warning(
                "%s: no head can give the answer to %d of %d rows, so they teach nothing.",
                split,
                unreachable,
                len(rows),
            )
        return rows, counts | {"unreachable_answers": unreachable}

    def _row(self, example: Example, prompt: Prompt, labels: list[int]) -> dict[str, Any]:
        shown = [(side, *place) for side in (0, 1) for place in answer_places(example, str(prompt.content[side]))]
        places, spans = token_places(self.tokenizer, prompt.content) if shown else [], set()
        for side, start, end in shown:
            inside = [
                at
                for at, place in enumerate(places)
                if place and place[0] == side and place[1] < end and place[2] > start
            ]
            spans |= {(inside[0], inside[-1])} if inside else set()
        return super()._row(example, prompt, labels) | {"answer_spans": sorted(spans)}

    def lora_targets(self) -> LoraTargets:
        return encoder_lora_targets(self.model, "SEQ_2_SEQ_LM")


def encoder_lora_targets(model: Model, task_type: str | None) -> LoraTargets:
    prefix = model.base_model_prefix
    heads = [name for name, _ in model.named_children() if name not in (prefix, "cls")]
    return LoraTargets(task_type, rf"{prefix}\.encoder\..*\.(query|key|value|dense)", heads)


class _MaskingTrainer(RecipeTrainer):
    def compute_loss(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        """Masks here, since a data loader reads ahead, and a resumed run would then draw other masks."""
        if (text_ids := inputs.get("text_ids")) is not None:
            tokenizer: Any = self.processing_class
            is_special = torch.isin(text_ids.cpu(), torch.tensor(tokenizer.all_special_ids))
            masked = DataCollatorForLanguageModeling(tokenizer).torch_mask_tokens(text_ids.cpu().clone(), is_special)
            inputs = inputs | {
                name: each.to(text_ids.device) for name, each in zip(("text_ids", "text_labels"), masked, strict=True)
            }
        return super().compute_loss(model, inputs, *args, **kwargs)


class GenBertTask(ReaderTask):
    accepted_settings = (*ReaderTask.accepted_settings, *_GENBERT_SETTINGS)
    trainer_class = _MaskingTrainer

    def prepare(self, train: Sequence[Example]) -> None:
        super().prepare(train)
        config = self.model.config
        settings = {name: getattr(self.recipe, name) for name in _GENBERT_SETTINGS}
        # A model that was trained with them reads nothing without them.
        settings["coupled_positions"] |= config.coupled_positions
        config.update(settings)
        config.check_settings()

    def features(self, examples: Sequence[Example], split: str) -> tuple[Features, dict[str, Any]]:
        rows, counts = super().features(examples, split)
        if split == "train" and self.recipe.masked_lm_weight:
            pieces = self._masked_lm_text(examples)
            rows = [row | {"text_ids": pieces[index % len(pieces)]} for index, row in enumerate(rows)]
        return rows, counts

    def _masked_lm_text(self, train: Sequence[Example]) -> list[list[int]]:
        """Pieces of ordinary text: the lines of `masked_lm_text`, or else the training passages."""
        recipe, tokenizer = self.recipe, self.tokenizer
        if recipe.masked_lm_text:
            texts = [line for line in read_text(Path(recipe.masked_lm_text)).splitlines() if line.strip()]
            if not texts:
                raise NumeracyError(f"{recipe.masked_lm_text} is empty. Write a paragraph on each line.")
        else:
            texts = sorted({example.passage for example in train})
        random.Random(recipe.seed).shuffle(texts)
        room = recipe.max_input_tokens - 2
        return [
            [tokenizer.cls_token_id, *ids[start : start + room], tokenizer.sep_token_id]
            for ids in tokenizer(texts[: len(train)], add_special_tokens=False, verbose=False)["input_ids"]
            for start in range(0, len(ids), room)
        ]
