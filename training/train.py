"""A whole run: retrofit, score, train, score again, and leave a model folder."""

import logging
import os
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from numeracy.dataset_scripts.splits import subsample
from numeracy.evaluation import processes
from numeracy.evaluation.predict import best_device, check_inputs, predict
from numeracy.evaluation.scoring import SplitScores, score_splits
from numeracy.evaluation.text_metrics import Metric, load_metrics
from numeracy.files.bundled import locate_model
from numeracy.files.checkpoints import Model, load_checkpoint, load_for_training, read_config
from numeracy.files.downloads import file_sha256
from numeracy.files.hub_access import is_hub_id
from numeracy.files.records import Record, hardware, library_versions
from numeracy.model_cards.cards import model_card
from numeracy.modeling.architectures import BY_MODEL_TYPE
from numeracy.modeling.errors import NumeracyError
from numeracy.training.features import to_features, with_masked_lm_text
from numeracy.training.fit import fit
from numeracy.training.recipe import Recipe, describe
from numeracy.training.recipe_files import first_stage, load_recipe
from numeracy.training.run_data import RunData, load_run_data
from numeracy.training.run_folder import RunFolder
from numeracy.training.selection import check_selection_metric, decoding_of
from numeracy.training.small_backbone import SMALL_BACKBONES
from numeracy.training.sources import sources_of
from numeracy.training.starting_model import starting_model, with_chosen_decoder
from numeracy.training.trainer_arguments import share_of_a_step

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
        budget: `cpu`, or `paper` for the papers' backbones and settings.
        **overrides: Recipe settings, such as `data="my.csv"` or `lora=True`. `data` may be a DataFrame or a Dataset.
    """
    settings = load_recipe(recipe, budget, overrides)
    with processes.joined():
        return _run(Path(recipe).stem, settings, budget, Path(out))


def _run(name: str, settings: Recipe, budget: str, out: Path) -> Record:
    started = time.monotonic()
    folder = RunFolder(out.resolve())
    folder.saved_run()  # So that a folder of other files is refused at once.

    # Everything that bad input can upset happens before the first write, apart from a first stage, which is kept.
    start_from = folder.path if folder.record.exists() else folder.base if folder.base.exists() else settings.model
    start_config = {} if start_from in SMALL_BACKBONES else read_config(start_from)
    locale = settings.locale or start_config.get("locale", "en")
    data = load_run_data(settings, locale)
    settings = with_chosen_decoder(settings, start_config, data.train, locale)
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
    model, tokenizer = load_checkpoint(folder.base) if folder.base.exists() else starting_model(start, data.train)
    train_features, cuts = to_features(model, tokenizer, data.train, settings, "train")
    train_features = with_masked_lm_text(train_features, tokenizer, data.train, settings)
    validation_features, _ = to_features(model, tokenizer, data.validation, settings, data.validation_name)
    for examples in data.scored.values():
        check_inputs(model, tokenizer, examples, decoding_of(settings))

    with folder.locked():
        progress = folder.earlier_run(described) or {
            "recipe_name": name,
            "budget": budget,
            "recipe": described,
            "seed": settings.seed,
            "model": _describe_model(model, settings),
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

        save_progress()
        if not folder.base.exists():
            folder.save_model(model, tokenizer, folder.base)
        if settings.score_before and progress["metrics_before"] is None:
            _logger.info("Scoring before training.")
            progress["metrics_before"] = _score(folder.base, data, settings, scorers)
            save_progress()

        # From the saved copy, so that an adapter names a base with the place table, and resuming needs no network.
        model, tokenizer = load_for_training(folder.base)
        _logger.info("Training on %d rows, validating on %d.", len(data.train), len(data.validation))
        features = train_features, validation_features
        model, account = fit(model, tokenizer, features, data, settings, scorers, folder, on_save=save_progress)
        folder.save_model(model, tokenizer, folder.trained)
        _logger.info("Scoring the weights of step %d.", account["best_step"])
        metrics = _score(folder.trained, data, settings, scorers)
        if settings.shown_answers:
            folder.save_answers(_shown_answers(folder.trained, data, settings))
        save_progress()
        record = progress | {
            "training": account | cuts,
            "metrics": metrics,
            "versions": library_versions(),
            "hardware": hardware() | {"processes": processes.count()},
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        }
        record = folder.finish(record, model_card(record, folder.path.name))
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
        **{key: getattr(model.config, key) for key in ("model_type", "number_format", "digit_places", "locale")},
        "parameters": model.num_parameters(),
        "base_is_on_hub": is_hub_id(locate_model(recipe.model)) and recipe.model not in SMALL_BACKBONES,
        "reads_pairs": BY_MODEL_TYPE[model.config.model_type].is_reader,
    }


def _score(checkpoint: Path, data: RunData, recipe: Recipe, metrics: Sequence[Metric]) -> SplitScores:
    """From the files, so that the record has the scores that anyone who loads them gets."""
    model, tokenizer = load_checkpoint(checkpoint)
    model.to(best_device())
    return score_splits(model, tokenizer, data.scored, decoding_of(recipe), model.config.locale, metrics)


def _shown_answers(checkpoint: Path, data: RunData, recipe: Recipe) -> list[Record]:
    """Rows of the last scored split that are drawn before any is answered, so they may well be wrong."""
    model, tokenizer = load_checkpoint(checkpoint)
    examples = subsample(list(data.scored.values())[-1], recipe.shown_answers, recipe.seed)
    return [
        {name: getattr(example, name) for name in ("context", "question", "answer")}
        | {"prediction": made.text, "expression": made.calculated and made.calculated.expression}
        for example, made in zip(examples, predict(model, tokenizer, examples, decoding_of(recipe), None), strict=True)
    ]
