"""What `train` needs to know about a kind of model. This task itself trains an encoder-decoder that writes digits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import ROUND_HALF_UP, Context
from typing import Any, NamedTuple

import torch
from transformers import DataCollatorForSeq2Seq, Seq2SeqTrainingArguments

from numeracy.evaluation.scoring import report_cuts
from numeracy.io.examples import Example
from numeracy.io.spool import batched
from numeracy.modeling.answerers import Answerer, answerer_for
from numeracy.modeling.architectures import architecture_of
from numeracy.modeling.errors import LARGEST_EXPONENT, NumeracyError
from numeracy.modeling.prompts import Prompt
from numeracy.modeling.text_literals import separators_for
from numeracy.modeling.text_numbers import parse_number
from numeracy.modeling.text_shortening import cut_end
from numeracy.modeling.text_tables import MASK, ROW, find_table
from numeracy.models.loading import Model, Tokenizer, best_device
from numeracy.training.contrastive import check_contrastive
from numeracy.training.muon import MuonWithAdamW
from numeracy.training.pretraining_tools import MARKERS, add_markers
from numeracy.training.recipe import Recipe
from numeracy.training.trainer import RecipeTrainer

Features = list[dict[str, Any]]

# The settings that only some tasks accept, and what the others say of them.
_SPECIAL_SETTINGS = {
    "grpo_samples": "GRPO is for causal models. Start from one, or remove grpo_samples.",
    "decimals": "A model that writes digits has no decimals. Remove that, or see significant_digits.",
    "constrained": "Only the calculation decoder has a constraint. Remove constrained, or set that decoder.",
    "table_reader": "Only the calculator has a table reader. Remove table_reader, or start from a calculator.",
    "significant_digits": "significant_digits is for a model that writes digits. Remove it, or set decoder=digits.",
    "curriculum_digits": "curriculum_digits is for a model that writes digits. Remove it, or set decoder=digits.",
    "masking": "masking is for BART, T5, GenBERT and NumNet. Remove it, or start from one of them.",
    "position_shift": "Only GenBERT has position_shift. Remove that, or start from a BERT.",
    "place_offset": "Only GenBERT has place_offset. Remove that, or start from a BERT.",
    "coupled_positions": "Only GenBERT has coupled_positions. Remove that, or start from a BERT.",
    "masked_lm_weight": "Only GenBERT has masked_lm_weight. Remove that, or start from a BERT.",
}


class LoraTargets(NamedTuple):
    task_type: str | None
    adapted: str = "all-linear"  # Or a pattern for the layers' names.
    whole: Sequence[str] = ()  # New modules, which train without an adapter.


class TrainingTask:
    accepted_settings: tuple[str, ...] = ("significant_digits", "curriculum_digits", "masking")
    trainer_class: Any = RecipeTrainer
    collator_class: Any = DataCollatorForSeq2Seq

    def __init__(self, model: Model, tokenizer: Tokenizer, recipe: Recipe) -> None:
        self.model, self.tokenizer, self.recipe = model, tokenizer, recipe

    def answerer(self, **options: Any) -> Answerer:
        return answerer_for(self.model, self.tokenizer, **self.recipe.limits, **options)

    def prepare(self, train: Sequence[Example]) -> None:
        """Puts the recipe's settings into the config, where they take effect when the model is saved and loaded."""
        recipe, config = self.recipe, self.model.config
        for name, refusal in _SPECIAL_SETTINGS.items():
            if name not in self.accepted_settings and getattr(recipe, name) != Recipe.model_fields[name].default:
                raise NumeracyError(refusal)
        if recipe.masked_lm_text and not recipe.masked_lm_weight:
            raise NumeracyError("masked_lm_text has no effect while masked_lm_weight is 0. GenBERT's weight is 0.5.")
        if recipe.contrastive_weight:
            check_contrastive(self.model, self.tokenizer)
        self._prepare_generation(train)
        self.tokenizer.init_kwargs["shorten_by"] = recipe.shorten_by
        self.answerer()  # Refuses lengths that the model has no positions for.
        config.max_input_tokens, config.max_target_tokens = recipe.max_input_tokens, recipe.max_target_tokens
        if recipe.decimals is not None:
            config.rounding_decimals = recipe.decimals
        if recipe.dropout is not None:
            architecture_of(config).set_dropout(config, recipe.dropout)

    def _prepare_generation(self, train: Sequence[Example]) -> None:
        _add_markers(self.model, self.tokenizer, train)
        self.model.generation_config.update(max_new_tokens=self.recipe.max_target_tokens, num_beams=self.recipe.beams)

    def features(self, examples: Sequence[Example], split: str) -> tuple[Features, dict[str, Any]]:
        """A row of token ids for each example, and counts of those that were cut or cannot be learned."""
        if self.recipe.significant_digits is not None:
            examples = [_rounded(each, self.recipe.significant_digits, self.model.config.locale) for each in examples]
        prompts = self.answerer().encode([example.query for example in examples])
        targets = self._targets([example.answer for example in examples])
        rows = [self._row(*each) for each in zip(examples, prompts, (ids for ids, _ in targets), strict=True)]
        cut_inputs, cut_targets = sum(each.is_shortened for each in prompts), sum(is_cut for _, is_cut in targets)
        return rows, count_cuts(split, len(rows), cut_inputs, cut_targets)

    def rounded_features(self, train: Sequence[Example]) -> Features:
        """Copies of the curriculum's rows with rounded answers, if the recipe starts on such."""
        recipe, locale = self.recipe, self.model.config.locale
        if recipe.curriculum_digits is None:
            return []
        easy = (each for each in train if each.type in recipe.curriculum_types)
        return self.features([_rounded(each, recipe.curriculum_digits, locale) for each in easy], "train")[0]

    def _row(self, example: Example, prompt: Prompt, labels: list[int]) -> dict[str, Any]:
        return {"input_ids": prompt.ids, "labels": labels}

    def _targets(self, answers: Sequence[str]) -> list[tuple[list[int], bool]]:
        """Each answer's ids, and whether it lost its end."""
        limit = self.recipe.max_target_tokens

        def encode(texts: list[str]) -> list[list[int]]:
            return list(self.tokenizer(text_target=texts, verbose=False)["input_ids"])

        def cut(answer: str) -> list[int]:
            return encode(
                [cut_end(answer, lambda text: len(encode([text])[0]) <= limit, self.model.config.locale) or ""]
            )[0]

        wholes = (ids for batch in batched(answers, 2000) for ids in encode(batch))
        return [
            (ids, False) if len(ids) <= limit else (cut(text), True) for text, ids in zip(answers, wholes, strict=True)
        ]

    def lora_targets(self) -> LoraTargets:
        return LoraTargets("SEQ_2_SEQ_LM")

    def optimizer(self, model: Model) -> torch.optim.Optimizer | None:
        """`model` has any adapter. None leaves Trainer to make its own fused AdamW."""
        recipe = self.recipe
        if recipe.optimizer == "adamw":
            return None
        betas = 0.9, recipe.adam_beta2
        return MuonWithAdamW(
            model.to(best_device()), recipe.learning_rate, recipe.weight_decay, betas, recipe.muon_momentum
        )

    def collator(self, arguments: dict[str, Any]) -> Any:
        return self.collator_class(self.tokenizer, pad_to_multiple_of=padding_multiple(arguments))

    def trainer(self, arguments: dict[str, Any], train: Features, validation: Features, **options: Any) -> Any:
        return self.trainer_class(
            args=Seq2SeqTrainingArguments(**arguments),
            train_dataset=train,
            eval_dataset=validation,
            data_collator=self.collator(arguments),
            contrastive_weight=self.recipe.contrastive_weight,
            contrastive_positives=self.recipe.contrastive_positives,
            **options,
        )

    def calibrate(self, validation: Sequence[Example]) -> dict[str, Any]:
        """Runs after training, and returns what it adds to the record."""
        return {}


def padding_multiple(arguments: dict[str, Any]) -> int | None:
    """bfloat16 kernels are compiled for each shape, so there a little padding costs less than it saves."""
    return 4 if arguments["bf16"] else None


def count_cuts(split: str, rows: int, inputs: int, targets: int) -> dict[str, Any]:
    report_cuts(split, inputs, rows, "inputs lost some of their context", "max_input_tokens")
    report_cuts(split, targets, rows, "targets lost their end", "max_target_tokens")
    return {"truncated_inputs": inputs, "truncated_targets": targets, "unreachable_answers": 0}


def _rounded(example: Example, digits: int, locale: str) -> Example:
    """Digits that a model cannot yet predict are noise in its loss, and make greedy decoding end numbers early."""
    value = parse_number(example.answer, locale=locale)
    if value is None or abs(value.adjusted()) > LARGEST_EXPONENT:
        return example
    text = format(value.normalize(Context(prec=digits, rounding=ROUND_HALF_UP)), "f")
    return replace(example, answer=text.replace(".", separators_for(locale).decimal), answer_spans=())


def _add_markers(model: Model, tokenizer: Tokenizer, examples: Sequence[Example]) -> None:
    """One token for each table marker and for the mask, if the data uses them."""
    contexts = {each.context for each in examples}
    texts = [(ROW not in text and (table := find_table(text)) and table.text()) or text for text in contexts]
    texts += [MASK] * any(MASK in (each.question or "") for each in examples)
    add_markers(model, tokenizer, [marker for marker in MARKERS if any(marker in text for text in texts)])


def answer_places(example: Example, text: str) -> Iterator[tuple[int, int]]:
    """Wherever `text` shows an accepted answer."""
    answers = [answer[0] for answer in example.answer_spans if len(answer) == 1] or [example.answer]
    return (place for answer in answers for place in _occurrences(answer, text))


def _occurrences(answer: str, text: str) -> Iterator[tuple[int, int]]:
    """Where `answer` stands on its own, so that 2 is found in neither 25 nor 2.5."""
    if len(text.lower()) == len(text):  # A few letters get longer, which would move every offset.
        answer, text = answer.lower(), text.lower()
    start = -1
    while (start := text.find(answer, start + 1)) >= 0:
        end = start + len(answer)
        before, after = text[max(start - 2, 0) : start][::-1], text[end : end + 2]
        if not any(side[:1].isalnum() or (side[:1] in ".," and side[1:].isdigit()) for side in (before, after)):
            yield start, end
