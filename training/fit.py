"""Fits a model's weights as a recipe says, from the start or from the last checkpoint."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from math import ceil, gcd, isfinite
from pathlib import Path
from typing import Any

import torch
from transformers import EarlyStoppingCallback, TrainerCallback, set_seed

from numeracy.evaluation.metrics import METRICS, point_scores, score_row
from numeracy.evaluation.text_metrics import Metric, count_all
from numeracy.inference import processes
from numeracy.inference.batching import answer_all
from numeracy.io.examples import Example
from numeracy.modeling.errors import NumeracyError
from numeracy.models.loading import quiet_transformers
from numeracy.training.lora import continue_adapter, with_lora
from numeracy.training.recipe import Recipe
from numeracy.training.run_data import RunData
from numeracy.training.run_folder import RunFolder
from numeracy.training.sampling import training_order
from numeracy.training.starting_model import starting_model
from numeracy.training.tasks.base import Features, TrainingTask
from numeracy.training.trainer import TRAINING_LOSSES

_logger = logging.getLogger(__name__)

_NO_SCORES = ("runtime", "per_second", "_last")


def fit(
    task: TrainingTask,
    features: tuple[Features, Features],
    data: RunData,
    metrics: Sequence[Metric],
    folder: RunFolder,
    on_save: Callable[[], None],
) -> dict[str, Any]:
    """Leaves the task's model with the best weights by validation, and any adapter merged in. Returns an account."""
    model, recipe = task.model, task.recipe
    set_seed(recipe.seed)
    if recipe.lora:
        model = with_lora(model, task.lora_targets(), recipe.lora_rank, relative=recipe.lora_relative)
    if recipe.continue_lora:
        continue_adapter(model, starting_model(recipe, data.train)[0])

    arguments = trainer_arguments(recipe, folder.checkpoints, len(features[0]))
    checkpoint, state = folder.last_checkpoint() or (None, None)
    if state is not None:
        _logger.info("Resuming from step %d.", state["global_step"])
    callbacks: list[TrainerCallback] = [_OnSave(on_save)]
    if recipe.patience is not None:
        callbacks.append(EarlyStoppingCallback(recipe.patience))
    rows = features[0] + task.rounded_features(data.train)
    trainer = task.trainer(
        arguments,
        rows,
        features[1],
        order=training_order([len(row["input_ids"]) for row in rows], data.train, recipe),
        optimizers=(task.optimizer(model), None),
        model=model,
        processing_class=task.tokenizer,
        callbacks=callbacks,
        score_answers=partial(_scores_so_far, task, data, metrics),
        pieces=recipe.batch_size // share_of_a_step(recipe)[0] if recipe.contrastive_weight else None,
    )
    with quiet_transformers():
        if state is not None and state["stateful_callbacks"]["TrainerControl"]["args"]["should_training_stop"]:
            # Training had already ended, and resuming it would take steps that it never took.
            trainer.load_best_of(checkpoint)
        else:
            trainer.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)

    trainer.accelerator.unwrap_model(model, keep_fp32_wrapper=False)  # To calibrate in float32, as it is used.
    task.model = (model.merge_and_unload() if recipe.lora else model).eval()
    task.model.config.use_cache = True  # Trainer turns it off.
    return _account(trainer.state, "bfloat16" if arguments["bf16"] else "float32") | task.calibrate(data.validation)


def _account(state: Any, precision: str) -> dict[str, Any]:
    history: dict[int, dict[str, float | None]] = {}
    for entry in state.log_history:
        for name, value in entry.items():
            if name in TRAINING_LOSSES or (name.startswith("eval_") and not name.endswith(_NO_SCORES)):
                prefix = "train_" if name in TRAINING_LOSSES else "" if "/" in name else "validation_"
                key = prefix + name.removeprefix("eval_")
                history.setdefault(entry["step"], {})[key] = value if isfinite(value) else None
    return {
        "steps": state.global_step,
        "best_step": state.best_global_step,
        "stopped_early": state.global_step < state.max_steps,
        "precision": precision,
        "history": [{"step": step, **values} for step, values in history.items() if "validation_loss" in values],
    }


class _OnSave(TrainerCallback):
    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._action()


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
        "logging_nan_inf_filter": False,  # Such a loss stops the run, and looking twice makes a GPU wait.
        "prediction_loss_only": True,
        "load_best_model_at_end": True,
        "metric_for_best_model": recipe.select_by,
        "greater_is_better": recipe.select_by not in ("loss", "mae", "median_relative_error"),
        "restore_callback_states_from_checkpoint": True,
        "remove_unused_columns": False,
    }


def check_selection_metric(
    recipe: Recipe, validation: Sequence[Example], metrics: Sequence[Metric], locale: str
) -> None:
    if not recipe.selects_by_answers:
        return
    scores = _scores(validation, [""] * len(validation), metrics, locale)
    if recipe.select_by not in scores:
        cause = (
            "No validation answer is a number"
            if recipe.select_by in METRICS
            else "Neither metrics nor the data gives it"
        )
        raise NumeracyError(f"{cause}, so there is no {recipe.select_by}. Set select_by=loss.")


def _scores_so_far(task: TrainingTask, data: RunData, metrics: Sequence[Metric]) -> dict[str, float]:
    scores = validation_scores(task, data.validation, metrics) if task.recipe.selects_by_answers else {}
    for split, examples in data.curves.items():
        scores |= {f"{split}/{name}": value for name, value in validation_scores(task, examples, metrics).items()}
    return scores


def validation_scores(task: TrainingTask, validation: Sequence[Example], metrics: Sequence[Metric]) -> dict[str, float]:
    recipe, answerer = task.recipe, task.answerer()
    answers = answer_all(answerer, [example.query for example in validation], recipe.eval_batch_size, "Validating")
    # Some metrics run a model of their own, so only the one that selects is worked out.
    named = zip(recipe.metrics, metrics, strict=True)
    needed = [metric for name, metric in named if recipe.select_by.startswith(name.partition("=")[0])]
    return _scores(validation, [answer.reply for answer in answers], needed, answerer.locale)


def _scores(
    examples: Sequence[Example], texts: Sequence[str], metrics: Sequence[Metric], locale: str
) -> dict[str, float]:
    rows = [score_row(example, text, locale) for example, text in zip(examples, texts, strict=True)]
    scores = point_scores(rows, count_all(metrics, examples, texts, locale))
    return {name: value for name, value in scores.items() if value is not None}
