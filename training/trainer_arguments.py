"""A recipe in the terms of transformers' `TrainingArguments`."""

from math import ceil, gcd
from pathlib import Path
from typing import Any

import torch

from numeracy.evaluation import processes
from numeracy.modeling.errors import NumeracyError
from numeracy.training.recipe import Recipe


def share_of_a_step(recipe: Recipe) -> tuple[int, int]:
    """Each process's batch size and accumulation. Whole batches are shared out before any is split."""
    whole = gcd(recipe.gradient_accumulation, processes.count())
    pieces = processes.count() // whole
    if recipe.batch_size % pieces:
        raise NumeracyError(
            f"{processes.count()} processes cannot share a step of {recipe.step_size} rows equally. "
            "Make batch_size times gradient_accumulation a multiple of their number."
        )
    return recipe.batch_size // pieces, recipe.gradient_accumulation // whole


def _has_fast_bfloat16() -> bool:
    """Hardware that only emulates bfloat16 is several times slower with it."""
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def trainer_arguments(recipe: Recipe, checkpoints: Path, rows: int) -> dict[str, Any]:
    interval, steps = recipe.eval_steps or recipe.epoch_steps(rows), recipe.steps(rows)
    batch_size, accumulation = share_of_a_step(recipe)
    falling = max(steps - ceil(recipe.warmup * steps) - round(recipe.hold * steps), 1)
    return {
        "output_dir": str(checkpoints),
        "seed": recipe.seed,
        "max_steps": steps,
        "per_device_train_batch_size": batch_size,
        "per_device_eval_batch_size": recipe.eval_batch_size,
        "gradient_accumulation_steps": accumulation,
        "learning_rate": recipe.learning_rate,
        "warmup_steps": recipe.warmup,
        "lr_scheduler_type": "warmup_stable_decay",
        "lr_scheduler_kwargs": {"num_decay_steps": falling, "decay_type": "linear"},
        "weight_decay": recipe.weight_decay,
        "adam_beta2": recipe.adam_beta2,
        "bf16": _has_fast_bfloat16() if recipe.precision == "auto" else recipe.precision == "bfloat16",
        "use_cpu": not torch.cuda.is_available(),
        "dataloader_pin_memory": torch.cuda.is_available(),
        "eval_strategy": "steps",
        "eval_steps": interval,
        "save_steps": interval,
        "save_total_limit": 2,
        "logging_steps": max(1, interval // 10),
        "prediction_loss_only": True,
        "load_best_model_at_end": True,
        "metric_for_best_model": recipe.select_by,
        "greater_is_better": recipe.select_by not in ("loss", "mae", "median_relative_error"),
        "restore_callback_states_from_checkpoint": True,
        "remove_unused_columns": False,
    }
