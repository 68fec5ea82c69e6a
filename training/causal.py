"""Trains a causal model with TRL: on the right answers, or with GRPO on rewards for its own."""

from collections.abc import Sequence
from functools import partial, update_wrapper
from importlib.util import find_spec
from typing import Any

from numeracy.evaluation.language_loss import IGNORED
from numeracy.evaluation.prompting import fitted_prompt, is_causal
from numeracy.evaluation.scoring import report_cuts
from numeracy.files.checkpoints import Model, Tokenizer
from numeracy.files.examples import Example
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.prompts import answer_ids
from numeracy.training.recipe import Recipe
from numeracy.training.reward import numeric_reward


def check_causal_settings(model: Model, recipe: Recipe) -> None:
    if not is_causal(model):
        if recipe.grpo_samples:
            raise NumeracyError("GRPO is for GPT-2 and Llama. Start from one of them, or remove grpo_samples.")
        return
    if find_spec("trl") is None:
        raise NumeracyError('Training a causal model needs TRL. Run pip install ".[causal]" in the clone.')
    unusable = ["masking", *["curriculum", "significant_digits"] * bool(recipe.grpo_samples)]
    if setting := next((name for name in unusable if getattr(recipe, name)), None):
        raise NumeracyError(f"{setting} has no use in this training of a causal model. Remove it.")
    if recipe.grpo_samples and recipe.step_size % recipe.grpo_samples:
        raise NumeracyError(
            f"A step has {recipe.step_size} sampled answers, which is no multiple of grpo_samples. Change batch_size."
        )


def causal_features(
    tokenizer: Tokenizer, examples: Sequence[Example], recipe: Recipe, split: str
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Only the answer is learned. GRPO takes the prompt as it is written, and the answer for its reward."""
    features, cut_inputs, cut_targets = [], 0, 0
    for example in examples:
        prompt = fitted_prompt(tokenizer, example, recipe.max_input_tokens)
        # Without a chat template, an answer ends with its line.
        text = example.answer if tokenizer.chat_template else " ".join(example.answer.split())
        whole = [*answer_ids(tokenizer, text), tokenizer.eos_token_id]
        answer = whole[: recipe.max_target_tokens]
        cut_inputs, cut_targets = cut_inputs + prompt.truncated, cut_targets + (answer != whole)
        row = {"input_ids": prompt.ids + answer, "labels": [IGNORED] * len(prompt.ids) + answer}
        features.append(row | ({"prompt": prompt.content, "answer": example.answer} if recipe.grpo_samples else {}))
    report_cuts(split, cut_inputs, len(examples), "inputs lost some of their context", "max_input_tokens")
    report_cuts(split, cut_targets, len(examples), "targets lost their end", "max_target_tokens")
    return features, {"truncated_inputs": cut_inputs, "truncated_targets": cut_targets, "unreachable_answers": 0}


def causal_trainer(
    recipe: Recipe, arguments: dict[str, Any], features: Sequence[list[dict[str, Any]]], **options: Any
) -> Any:
    # TRL is an extra, and both take seconds to import.
    from datasets import Dataset
    from trl import GRPOConfig, SFTConfig  # type: ignore[attr-defined]

    from numeracy.training.trl_trainers import RecipeGRPOTrainer, RecipeSFTTrainer

    # TRL would recompute activations, which saves memory that small models do not lack.
    arguments = arguments | {"activation_checkpointing": False, "pad_to_multiple_of": 4}
    options |= dict(zip(("train_dataset", "eval_dataset"), map(Dataset.from_list, features), strict=True))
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
    reward = update_wrapper(partial(numeric_reward, locale=options["model"].config.locale), numeric_reward)
    return RecipeGRPOTrainer(args=sampling, reward_funcs=reward, **options | {"order": None})
