"""Trains a causal model with TRL: on the right answers, or with GRPO on rewards for its own."""

from collections.abc import Sequence
from functools import partial, update_wrapper
from importlib.util import find_spec
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from numeracy.io.examples import Example
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.prompts import Prompt, answer_ids
from numeracy.models.loading import Model
from numeracy.training.reward import numeric_reward
from numeracy.training.tasks.base import Features, LoraTargets, TrainingTask, padding_multiple

IGNORED = -100


class CausalTask(TrainingTask):
    accepted_settings = ("significant_digits", "curriculum_digits", "grpo_samples")

    def prepare(self, train: Sequence[Example]) -> None:
        recipe = self.recipe
        if find_spec("trl") is None:
            raise NumeracyError('Training a causal model needs TRL. Run pip install ".[causal]" in the clone.')
        if recipe.grpo_samples:
            if setting := next((name for name in ("curriculum", "significant_digits") if getattr(recipe, name)), None):
                raise NumeracyError(f"{setting} has no use in GRPO. Remove it.")
            if recipe.step_size % recipe.grpo_samples:
                raise NumeracyError(
                    f"A step has {recipe.step_size} sampled answers, which is no multiple of grpo_samples. "
                    "Change batch_size."
                )
        super().prepare(train)

    def _targets(self, answers: Sequence[str]) -> list[tuple[list[int], bool]]:
        tokenizer, limit = self.tokenizer, self.recipe.max_target_tokens
        # Without a chat template, an answer ends with its line.
        texts = answers if tokenizer.chat_template else [" ".join(answer.split()) for answer in answers]
        wholes = ([*answer_ids(tokenizer, text), tokenizer.eos_token_id] for text in texts)
        return [(ids[:limit], len(ids) > limit) for ids in wholes]

    def _row(self, example: Example, prompt: Prompt, labels: list[int]) -> dict[str, Any]:
        """Only the answer is learned. GRPO takes the prompt as it is written, and the answer for its reward."""
        row: dict[str, Any] = {"input_ids": prompt.ids + labels, "labels": [IGNORED] * len(prompt.ids) + labels}
        return row | ({"prompt": prompt.content, "answer": example.answer} if self.recipe.grpo_samples else {})

    def lora_targets(self) -> LoraTargets:
        return LoraTargets("CAUSAL_LM")

    def trainer(self, arguments: dict[str, Any], train: Features, validation: Features, **options: Any) -> Any:
        # TRL is an extra, and both take seconds to import.
        from datasets import Dataset
        from trl import GRPOConfig, SFTConfig  # type: ignore[attr-defined]

        from numeracy.training.tasks.trl_trainers import RecipeGRPOTrainer, RecipeSFTTrainer

        # TRL would recompute activations, which saves memory that small models do not lack.
        arguments = arguments | {"activation_checkpointing": False, "pad_to_multiple_of": padding_multiple(arguments)}
        options |= {"train_dataset": Dataset.from_list(train), "eval_dataset": Dataset.from_list(validation)}
        recipe = self.recipe
        if not recipe.grpo_samples:
            config = SFTConfig(**arguments, max_length=None, dataset_kwargs={"skip_prepare_dataset": True})
            return RecipeSFTTrainer(args=config, **options)
        sampling = GRPOConfig(
            **arguments,
            num_generations=recipe.grpo_samples,
            num_generations_eval=1,
            temperature=recipe.grpo_temperature,
            max_completion_length=recipe.max_target_tokens,
            disable_dropout=True,  # Or the answers would be scored by another network than the one that wrote them.
        )
        reward = update_wrapper(partial(numeric_reward, locale=self.model.config.locale), numeric_reward)
        return RecipeGRPOTrainer(args=sampling, reward_funcs=reward, **options | {"order": None})


@torch.no_grad()
def mean_loss(model: Model, ids: Sequence[list[int]], labels: Sequence[list[int]], batch_size: int) -> float:
    """In nats for each token that is not `IGNORED`."""
    rows, was_training = sorted(zip(ids, labels, strict=True), key=lambda row: len(row[0])), model.training
    model.eval()
    total = count = 0.0
    for start in range(0, len(rows), batch_size):
        # Padding comes after a row's tokens, which cannot see it.
        inputs, wanted = (
            pad_sequence([torch.tensor(row[part]) for row in rows[start : start + batch_size]], True, filler)
            for part, filler in ((0, 0), (1, IGNORED))
        )
        counted = (wanted[:, 1:] != IGNORED).sum().item()
        mask = torch.ones_like(inputs, device=model.device)
        loss = model(input_ids=inputs.to(model.device), attention_mask=mask, labels=wanted.to(model.device)).loss
        total, count = total + loss.item() * counted, count + counted
    model.train(was_training)
    return total / count
