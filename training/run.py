"""A whole run: retrofit, score, train, score again, and leave a model folder."""

import logging
import os
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from numeracy.data.catalog import DATASETS
from numeracy.data.splits import subsample
from numeracy.evaluation.scoring import score_splits
from numeracy.evaluation.text_metrics import load_metrics
from numeracy.inference import processes
from numeracy.inference.batching import answer_all
from numeracy.inference.loading import load_answerer
from numeracy.io.downloads import is_hub_id
from numeracy.io.records import Record, hardware, library_versions
from numeracy.io.writing import file_sha256
from numeracy.model_cards.cards import model_card
from numeracy.modeling.answerers import Answerer
from numeracy.modeling.architectures import kind_of
from numeracy.modeling.errors import NumeracyError
from numeracy.models.bundled import locate_model
from numeracy.models.loading import Model, load_checkpoint, load_for_training, read_config
from numeracy.training.fit import check_selection_metric, fit, share_of_a_step
from numeracy.training.recipe import Recipe, describe, first_stage, load_recipe
from numeracy.training.run_data import RunData, load_run_data
from numeracy.training.run_folder import RunFolder
from numeracy.training.small_backbone import SMALL_BACKBONES
from numeracy.training.starting_model import (
    calculates_questions,
    sources_of,
    starting_model,
    with_chosen_decoder,
    with_trained_beams,
)
from numeracy.training.tasks import task_for

_logger = logging.getLogger(__name__)


def train(
    recipe: str | os.PathLike[str], *, out: str | os.PathLike[str], budget: str = "cpu", **overrides: Any
) -> Record:
    """Train and score a model, leave it in `out`, and return the run's record.

    Calling it again resumes an interrupted run, or returns the record of a finished one. Under `torchrun`, call it in
    every process.

    Args:
        recipe: A built-in recipe's name, or a YAML file.
        out: An empty or new folder, or that of this same run.
        budget: `cpu`, `gpu` for longer runs of the small backbones, or `paper` for the papers' backbones and settings.
        **overrides: Recipe settings, such as `data="my.csv"` or `lora=True`. `data` may be a DataFrame or a Dataset.
    """
    load = partial(load_recipe, recipe, budget, overrides)
    settings = load()
    with processes.joined():
        return _run(Path(recipe).stem, settings, budget, Path(out), partial(load, for_questions=True))


def _run(
    name: str, settings: Recipe, budget: str, out: Path, for_questions: Callable[[], Recipe] | None = None
) -> Record:
    started = time.monotonic()
    folder = RunFolder(out.resolve())
    folder.saved_run()  # So that a folder of other files is refused at once.

    # Everything that bad input can upset happens before the first write, apart from a first stage, which is kept.
    start_from = folder.path if folder.record.exists() else folder.base if folder.base.exists() else settings.model
    start_config = {} if start_from in SMALL_BACKBONES else read_config(start_from)
    locale = settings.locale or start_config.get("locale", "en")
    data = load_run_data(settings, locale)
    if (
        for_questions
        and calculates_questions(settings, start_config, data.train, locale)
        and describe(chosen := for_questions()) != describe(settings)
    ):
        _logger.info("The rows are questions about numbers, so the recipe's for_questions settings apply.")
        return _run(name, chosen, budget, out)
    settings = with_chosen_decoder(settings, start_config, data.train, locale)
    settings = with_trained_beams(settings, start_from, start_config)
    described = describe(settings)
    earlier = folder.earlier_run(described)
    data_description = data.describe()
    local_inputs = _local_fingerprints(settings)
    if earlier is not None:
        _check_same_inputs(earlier, data_description, local_inputs, out)
        if folder.record.exists():
            _logger.info("This run has already finished.")
            folder.remove_checkpoints()
            return earlier
    share_of_a_step(settings)
    scorers = load_metrics(settings.metrics)
    check_selection_metric(settings, data.validation, scorers, locale)
    start, pretraining = settings, None
    if not folder.base.exists() and (stage := first_stage(settings, budget)):
        _logger.info("Pretraining first, with the recipe %s.", stage[0])
        pretraining = _run(Path(stage[0]).stem, stage[1], budget, folder.first_stage)
        start = settings.model_copy(update={"model": str(folder.first_stage)})
    if folder.base.exists():
        task = task_for(*load_checkpoint(folder.base), settings)
    else:
        task = task_for(*starting_model(start, data.train), settings)
        task.prepare(data.train)
    train_features, cuts = task.features(data.train, "train")
    validation_features, _ = task.features(data.validation, data.validation_name)
    for examples in data.scored.values():
        task.answerer().encode([example.query for example in examples])

    with folder.locked():
        earlier = folder.earlier_run(described)
        if earlier is not None:  # Another process may have begun or finished it while this one was loading.
            _check_same_inputs(earlier, data_description, local_inputs, out)
            if folder.record.exists():
                return earlier
        progress = earlier or {
            "recipe_name": name,
            "budget": budget,
            "recipe": described,
            "seed": settings.seed,
            "model": _describe_model(task.model, settings),
            "data": data_description,
            "sources": sources_of(start),
            "fingerprints": local_inputs,
            "pretraining": pretraining,
            "metrics_before": None,
            "seconds": 0,
        }
        earlier_seconds = progress["seconds"]

        def save_progress() -> None:
            progress["seconds"] = round(earlier_seconds + time.monotonic() - started, 1)
            folder.save_progress(progress)

        scoring = data.scored, settings.eval_batch_size, scorers
        save_progress()
        if not folder.base.exists():
            folder.save_model(task.model, task.tokenizer, folder.base)
        if settings.score_before and progress["metrics_before"] is None:
            _logger.info("Scoring before training.")
            progress["metrics_before"] = score_splits(_reloaded(folder.base, settings), *scoring)
            save_progress()

        # From the saved copy, so that an adapter names a base with the place table, and resuming needs no network.
        task = task_for(*load_for_training(folder.base), settings)
        _logger.info("Training on %d rows, validating on %d.", len(data.train), len(data.validation))
        features = train_features, validation_features
        account = fit(task, features, data, scorers, folder, on_save=save_progress)
        folder.save_model(task.model, task.tokenizer, folder.trained)
        _logger.info("Scoring the weights of step %d.", account["best_step"])
        answerer = _reloaded(folder.trained, settings)
        metrics = score_splits(answerer, *scoring)
        if settings.shown_answers:
            folder.save_answers(_shown_answers(answerer, data, settings))
        save_progress()
        record = progress | {
            "training": account | cuts,
            "metrics": metrics,
            "versions": library_versions(),
            "hardware": hardware() | {"processes": processes.count()},
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        }
        record = folder.finish(record, model_card(record, folder.path.name, DATASETS))
    folder.remove_checkpoints()
    return record


def _check_same_inputs(earlier: Record, data: Record, local_inputs: dict[str, str], out: object) -> None:
    if earlier["data"]["splits"] != data["splits"]:
        raise NumeracyError(f"The data has changed since the run in {out} began. Restore it, or pass a new --out.")
    for setting, fingerprint in local_inputs.items():
        if earlier.get("fingerprints", {}).get(setting) != fingerprint:
            raise NumeracyError(f"The run in {out} began with another {setting} of the same name. Pass a new --out.")


def _local_fingerprints(recipe: Recipe) -> dict[str, str]:
    """Records keep no paths, so content has to tell a/best from b/best. What is no longer there is not compared."""
    files = {
        "model": sorted(Path(recipe.model).glob("*.safetensors")),
        "masked_lm_text": [path for path in [Path(recipe.masked_lm_text or "")] if path.is_file()],
    }
    return {setting: "".join(file_sha256(path)[:16] for path in paths) for setting, paths in files.items() if paths}


def _describe_model(model: Model, recipe: Recipe) -> dict[str, Any]:
    return {
        **kind_of(model),
        **{key: getattr(model.config, key) for key in ("number_format", "digit_places", "locale")},
        "parameters": model.num_parameters(),
        "base_is_on_hub": is_hub_id(locate_model(recipe.model)) and recipe.model not in SMALL_BACKBONES,
    }


def _reloaded(checkpoint: Path, recipe: Recipe) -> Answerer:
    """From the files, so that the record has the scores that anyone who loads them gets."""
    return load_answerer(checkpoint, **recipe.limits)


def _shown_answers(answerer: Answerer, data: RunData, recipe: Recipe) -> list[Record]:
    """Rows of the last scored split that are drawn before any is answered, so they may well be wrong."""
    examples = subsample(list(data.scored.values())[-1], recipe.shown_answers, recipe.seed)
    return [
        {name: getattr(example, name) for name in ("context", "question", "answer")}
        | {"prediction": answer.reply, "expression": answer.expression}
        for example, answer in zip(examples, answer_all(answerer, [each.query for each in examples]), strict=True)
    ]
