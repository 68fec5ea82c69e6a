"""Scores a model, a function or saved predictions on a dataset."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from numeracy.data.sources import WHOLE_FILE, Data, open_data
from numeracy.data.splits import VALIDATION_FRACTION, hold_out, subsample
from numeracy.evaluation.outside_predictions import (
    SavedPredictions,
    function_predictions,
    holds_predictions,
    keeping_replies,
)
from numeracy.evaluation.scoring import (
    SplitScores,
    check_predictions_file,
    saving_predictions,
    score_predictions,
    score_splits,
)
from numeracy.evaluation.text_metrics import load_metrics
from numeracy.inference import processes
from numeracy.inference.loading import load_answerer
from numeracy.io.examples import Example
from numeracy.io.tables import DataChoice
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.text_literals import separators_for
from numeracy.models.loading import (
    ModelChoice,
    check_model_choice,
    read_config,
)


def evaluate(
    model: ModelChoice | Callable[..., Any] | DataChoice,
    data: DataChoice | None = None,
    *,
    split: str | Sequence[str] | None = None,
    config: str | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    locale: str | None = None,
    limit: int | None = None,
    seed: int = 0,
    predictions: str | os.PathLike[str] | None = None,
    metrics: str | Sequence[str] | None = None,
    max_input_tokens: int | None = None,
    max_target_tokens: int | None = None,
    beams: int | None = None,
    exact_arithmetic: bool = False,
    batch_size: int = 32,
    batched: bool = False,
    concurrency: int = 1,
    device: str | None = None,
    trust_remote_code: bool = False,
) -> SplitScores:
    """Return `{split: {"exact_match", "mae", "median_relative_error", ...}}`. Rates run from 0 to 1.

    Args:
        model: A Hub id, a folder, a bundled name, or a `(model, tokenizer)` pair such as `retrofit` returns. Or a
            function `(question, context) -> str`, plain or async. Or a file, a DataFrame or a Dataset with a
            `prediction` column.
        data: A built-in name, a Hub id, a folder, a file, a DataFrame or a Dataset. Predictions that have an
            `answer` column need none.
        split: Which splits to score. By default the test splits, or else the validation split. A single
            file is the split `all`, and its `validation` split is the rows that training holds out.
        config: The dataset's config, such as `magnitude`.
        columns: The data's own names for `question`, `context`, `answer`, `source`, `target`, `id` or `type`.
        sheet: The sheet of a workbook. By default the one that was saved as active.
        locale: How the data writes numbers. By default the checkpoint's. A model of another gets them converted.
        limit: Score at most this many rows of each split, drawn at random.
        seed: Chooses those rows, and a single file's validation rows.
        predictions: A `.jsonl` or `.csv` file in which to save every row's prediction. With it, the data
            needs no answers, and such a split gets only counts.
        metrics: More metrics: `squad`, `bleu`, `parent`, `faithfulness`, `moverscore` or `bleurt=MODEL`.
        max_input_tokens: Longer inputs lose some of their context, and are counted. By default the
            limit that the checkpoint was trained with, or 512.
        max_target_tokens: Longer outputs are stopped, and counted. By default as trained, or 64.
        beams: Beams in the search. By default as trained, or 1, which is greedy.
        exact_arithmetic: Ask a language model for its working, and force the true result of each calculation.
        batch_size: Rows in each call to the model, or to a batched function.
        batched: Whether the function takes a list of questions and a list of contexts, and returns a list.
        concurrency: The most calls to the function that may be in progress at once.
        device: Where the model runs, such as `cpu` or `cuda:1`. By default a GPU, or where a loaded model is.
        trust_remote_code: Whether another library's checkpoint may run its own code.
    """
    limits: dict[str, Any] = {
        "max_input_tokens": max_input_tokens,
        "max_target_tokens": max_target_tokens,
        "beams": beams,
    }
    for name, count in (limits | {"limit": limit, "batch_size": batch_size, "concurrency": concurrency}).items():
        if count is not None and count < 1:
            raise NumeracyError(f"{name} is {count}. Set it to 1 or more.")
    function = model if callable(model) and not hasattr(model, "state_dict") else None
    choice: Any = model
    is_table = holds_predictions(model)
    options: dict[str, Any] = limits | {"exact_arithmetic": exact_arithmetic, "device": device}
    if (function or is_table) and (setting := next((name for name, value in options.items() if value), None)):
        raise NumeracyError(f"{setting} is for a model, and not for a function or predictions. Leave it out.")
    if not function and (batched or concurrency != 1):
        raise NumeracyError("batched and concurrency are for a function. For a model, set batch_size.")
    if not (inputs := [each for each in (data, choice if is_table else None) if each is not None]):
        raise NumeracyError("Say which data to score it on. Only a table of predictions may hold its own answers.")
    if predictions is not None:
        for each in inputs:
            check_predictions_file(Path(predictions), each)
    saved: dict[str, Any] = {}
    if not (function or is_table):
        check_model_choice(choice)
        saved = choice[0].config.to_dict() if isinstance(choice, tuple) else read_config(choice)

    locale_was_chosen, locale = locale is not None, locale or saved.get("locale", "en")
    separators_for(locale)
    names = [split] if isinstance(split, str) else list(split or [])
    columns = dict(columns or {})
    made = None
    if is_table and data is None:
        made = SavedPredictions(choice, columns, sheet, locale)
    elif is_table:  # The other columns, and the sheet, are then the data's.
        made = SavedPredictions(choice, {"prediction": columns.pop("prediction", "prediction")}, None, locale)
    splits: Mapping[str, Collection[Example]] = {}
    if data is not None:
        source = open_data(data, config=config, columns=columns, sheet=sheet)
        names = names or [name for name in source.splits if made and name in made.splits] or source.test_splits
        reading = {"locale_was_chosen": locale_was_chosen, "need_answers": not predictions}
        splits = {name: _rows_of(source, name, locale, seed, **reading) for name in names}
    elif made:
        splits = made.own_rows(names)
    splits = made.matched(splits) if made else splits
    splits = {name: rows if limit is None else subsample(rows, limit, seed) for name, rows in splits.items()}

    scorers = load_metrics([metrics] if isinstance(metrics, str) else metrics or [])
    paid_for: list[tuple[str, Example, str]] = []
    if made:
        score = partial(score_predictions, made.predict, splits, locale)
    elif function:
        predict = partial(function_predictions, function, batch_size if batched else None, concurrency, paid_for)
        score = partial(score_predictions, predict, splits, locale)
    else:
        answerer = load_answerer(choice, trust_remote_code=trust_remote_code, locale=locale, **options)
        score = partial(score_splits, answerer, splits, batch_size)
    path = Path(predictions) if predictions is not None and processes.is_main_process() else None
    with keeping_replies(paid_for, path, locale), saving_predictions(path) if path else nullcontext() as save:
        if path:  # Again, since a file may have been saved there while the model was loading.
            check_predictions_file(path, inputs[0])
        return score(scorers, save)


def _rows_of(
    source: Data, split: str, locale: str, seed: int, *, locale_was_chosen: bool, need_answers: bool
) -> Collection[Example]:
    if source.splits == [WHOLE_FILE] and split in ("train", "validation"):
        whole = source.examples(WHOLE_FILE, locale, locale_was_chosen=locale_was_chosen)
        return hold_out(whole, VALIDATION_FRACTION, seed)[split == "validation"]
    return source.spooled(split, locale, locale_was_chosen=locale_was_chosen, need_answers=need_answers)
