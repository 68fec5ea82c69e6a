"""Fits a model's weights as a recipe says, from the start or from the last checkpoint."""

import logging
from collections.abc import Callable, Sequence
from math import ceil, isfinite
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch.utils.data import Sampler
from transformers import (
    EarlyStoppingCallback,
    Seq2SeqTrainingArguments,
    TrainerCallback,
    set_seed,
)

from numeracy.evaluation.calculating import is_calculator
from numeracy.evaluation.metrics import METRICS, point_scores, score_row
from numeracy.evaluation.predict import Decoding, best_device, predict
from numeracy.evaluation.prompting import is_causal
from numeracy.evaluation.text_metrics import Metric, count_all
from numeracy.files.checkpoints import Model, Tokenizer, quiet_transformers
from numeracy.files.examples import Example
from numeracy.modeling.architectures import BY_MODEL_TYPE
from numeracy.modeling.errors import NumeracyError
from numeracy.training.calculator.calibration import calibrate
from numeracy.training.calculator.features import collate
from numeracy.training.causal import causal_trainer
from numeracy.training.features import Collator, Features
from numeracy.training.muon import MuonWithAdamW
from numeracy.training.recipe import Recipe
from numeracy.training.run_data import RunData
from numeracy.training.run_folder import RunFolder
from numeracy.training.sampling import CurriculumSampler, SimilarLengthSampler
from numeracy.training.trainer import TRAINING_LOSSES, RecipeTrainer

_logger = logging.getLogger(__name__)


def decoding_of(recipe: Recipe) -> Decoding:
    return Decoding(recipe.max_input_tokens, recipe.max_target_tokens, recipe.beams, recipe.eval_batch_size)


def check_selection_metric(
    recipe: Recipe, validation: Sequence[Example], metrics: Sequence[Metric], locale: str
) -> None:
    if recipe.select_by == "loss":
        return
    scores = _scores(validation, [""] * len(validation), metrics, locale)
    if recipe.select_by not in scores:
        cause = (
            "No validation answer is a number"
            if recipe.select_by in METRICS
            else "Neither metrics nor the data gives it"
        )
        raise NumeracyError(f"{cause}, so there is no {recipe.select_by}. Set select_by=loss.")


def _gives(metric: str, score: str) -> bool:
    return score.startswith(metric.partition("=")[0])


def _scores(
    examples: Sequence[Example], texts: Sequence[str], metrics: Sequence[Metric], locale: str
) -> dict[str, float]:
    rows = [score_row(example, text, locale) for example, text in zip(examples, texts, strict=True)]
    scores = point_scores(rows, count_all(metrics, examples, texts, locale))
    return {name: value for name, value in scores.items() if value is not None}


def fit(
    model: Model,
    tokenizer: Tokenizer,
    features: tuple[Features, Features],
    data: RunData,
    recipe: Recipe,
    metrics: Sequence[Metric],
    folder: RunFolder,
    on_save: Callable[[], None],
) -> tuple[Model, dict[str, Any]]:
    """The best model by validation, with any adapter merged in, and an account of the training."""
    set_seed(recipe.seed)
    locale = model.config.locale
    if recipe.lora:
        model = with_lora(model, recipe.lora_rank)

    def score_answers() -> dict[str, float]:
        predictions = predict(model, tokenizer, data.validation, decoding_of(recipe), label="Validating")
        # Some metrics run a model of their own, so only the one that selects is worked out.
        needed = [each for name, each in zip(recipe.metrics, metrics, strict=True) if _gives(name, recipe.select_by)]
        return _scores(data.validation, [made.text for made in predictions], needed, locale)

    arguments = _arguments(recipe, folder, len(features[0]))
    checkpoint, state = folder.last_checkpoint() or (None, None)
    if state is not None:
        _logger.info("Resuming from step %d.", state["global_step"])
    callbacks: list[TrainerCallback] = [_OnSave(on_save)]
    if recipe.patience is not None:
        callbacks.append(EarlyStoppingCallback(recipe.patience))
    options: dict[str, Any] = {
        "order": _order(features[0], data.train, recipe),
        "optimizers": (_optimizer(model, recipe), None),
        "model": model,
        "processing_class": tokenizer,
        "callbacks": callbacks,
        "score_answers": None if recipe.select_by == "loss" else score_answers,
    }
    trainer: Any
    if is_causal(model):
        trainer = causal_trainer(recipe, arguments, features, **options)
    else:
        trainer = RecipeTrainer(
            args=Seq2SeqTrainingArguments(**arguments),
            train_dataset=features[0],
            eval_dataset=features[1],
            # Fewer distinct shapes, since the CPU's bfloat16 kernels are compiled for each one.
            data_collator=collate if is_calculator(model) else Collator(tokenizer, pad_to_multiple_of=4),
            contrastive_weight=recipe.contrastive_weight,
            contrastive_positives=recipe.contrastive_positives,
            **options,
        )
    with quiet_transformers():
        if state is not None and state["stateful_callbacks"]["TrainerControl"]["args"]["should_training_stop"]:
            # Training had already ended, and resuming it would take steps that it never took.
            trainer.state = type(trainer.state).load_from_json(f"{checkpoint}/trainer_state.json")
            trainer._load_best_model()
        else:
            trainer.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)

    model = model.merge_and_unload() if recipe.lora else model
    model.config.use_cache = True  # Trainer turns it off.
    account = _account(trainer.state, "bfloat16" if arguments["bf16"] else "float32")
    if is_calculator(model):
        trainer.accelerator.unwrap_model(model, keep_fp32_wrapper=False)  # To calibrate in float32, as it is used.
        account |= calibrate(model.eval(), tokenizer, data.validation, decoding_of(recipe))
    return model.eval(), account


def with_lora(model: Model, rank: int) -> Model:
    # What is new has to train whole. Left out, the place table would silently stay zero, and the heads random.
    whole = ["digit_places"] if model.config.digit_places else []
    adapted = "all-linear"
    if BY_MODEL_TYPE[model.config.model_type].is_reader:
        whole += [name for name, _ in model.named_children() if name not in (model.base_model_prefix, "cls")]
        adapted = rf"{model.base_model_prefix}\.encoder\..*\.(query|key|value|dense)"
    task = None if is_calculator(model) else "CAUSAL_LM" if is_causal(model) else "SEQ_2_SEQ_LM"
    config = LoraConfig(
        task_type=task, r=rank, lora_alpha=2 * rank, target_modules=adapted, modules_to_save=whole or None
    )
    return get_peft_model(model, config)


def _epoch_steps(recipe: Recipe, rows: int) -> int:
    return ceil(rows * (recipe.grpo_samples or 1) / recipe.step_size)


def _steps(recipe: Recipe, rows: int) -> int:
    return recipe.max_steps or ceil(recipe.epochs * _epoch_steps(recipe, rows))


def _order(features: Features, train: Sequence[Example], recipe: Recipe) -> Sampler[int]:
    # Sorting whole optimizer steps keeps the order the same however a step is divided.
    arguments = [len(row["input_ids"]) for row in features], recipe.step_size, recipe.seed
    if not recipe.curriculum:
        # A mixture's few long rows would each pad a whole batch, unless enough of them are sorted together.
        return SimilarLengthSampler(*arguments, pool=150) if recipe.mix else SimilarLengthSampler(*arguments)
    easy = [index for index, example in enumerate(train) if example.type in recipe.curriculum_types]
    steps = _steps(recipe, len(train))
    return CurriculumSampler(*arguments, easy, round(recipe.curriculum * steps), steps)


def _optimizer(model: Model, recipe: Recipe) -> torch.optim.Optimizer | None:
    """None leaves Trainer to make its own AdamW."""
    if is_calculator(model):
        # A word that training never shows keeps its place among those that it does.
        model.get_input_embeddings().requires_grad_(False)
    if recipe.optimizer == "adamw":
        return _calculator_optimizer(model.to(best_device()), recipe) if is_calculator(model) else None
    return MuonWithAdamW(model.to(best_device()), recipe.learning_rate, recipe.weight_decay, (0.9, recipe.adam_beta2))


def _calculator_optimizer(model: Model, recipe: Recipe) -> torch.optim.Optimizer:
    """Heads and adapters start from nothing, and learn faster than the pretrained weights may."""
    weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    pretrained = {name for name in weights if name.startswith("bert.")}
    groups: list[dict[str, Any]] = [
        {"params": [weights[name] for name in weights if name in pretrained], "lr": recipe.learning_rate},
        {"params": [weights[name] for name in weights if name not in pretrained], "lr": 4 * recipe.learning_rate},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, recipe.adam_beta2), weight_decay=recipe.weight_decay, fused=True)


def _has_fast_bfloat16() -> bool:
    """Hardware that only emulates bfloat16 is several times slower with it."""
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def _arguments(recipe: Recipe, folder: RunFolder, rows: int) -> dict[str, Any]:
    interval, steps = recipe.eval_steps or _epoch_steps(recipe, rows), _steps(recipe, rows)
    falling = max(steps - ceil(recipe.warmup * steps) - round(recipe.hold * steps), 1)
    return {
        "output_dir": str(folder.checkpoints),
        "seed": recipe.seed,
        "max_steps": steps,
        "per_device_train_batch_size": recipe.batch_size,
        "per_device_eval_batch_size": recipe.eval_batch_size,
        "gradient_accumulation_steps": recipe.gradient_accumulation,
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


def _account(state: Any, precision: str) -> dict[str, Any]:
    history: dict[int, dict[str, float | None]] = {}
    for entry in state.log_history:
        for name, value in entry.items():
            if name in TRAINING_LOSSES or (name.startswith("eval_") and not name.endswith(("runtime", "per_second"))):
                key = f"train_{name}" if name in TRAINING_LOSSES else name.replace("eval_", "validation_")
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
