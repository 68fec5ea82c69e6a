"""Scores a model on a dataset."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from numeracy.data.sources import WHOLE_FILE, open_data
from numeracy.data.splits import VALIDATION_FRACTION, hold_out, subsample
from numeracy.evaluation.scoring import SplitScores, check_predictions_file, saving_predictions, score_splits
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
    model: ModelChoice,
    data: DataChoice,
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
    trust_remote_code: bool = False,
) -> SplitScores:
    """Return `{split: {"exact_match", "mae", "median_relative_error", ...}}`. Rates run from 0 to 1.

    Args:
        model: A Hub id, a folder, a bundled name, or a `(model, tokenizer)` pair such as `retrofit` returns.
        data: A built-in name, a Hub id, a folder, a file, a DataFrame or a Dataset.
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
        batch_size: Rows in each call to the model.
        trust_remote_code: Whether another library's checkpoint may run its own code.
    """
    limits: dict[str, Any] = {
        "max_input_tokens": max_input_tokens,
        "max_target_tokens": max_target_tokens,
        "beams": beams,
    }
    for name, count in (limits | {"limit": limit, "batch_size": batch_size}).items():
        if count is not None and count < 1:
            raise NumeracyError(f"{name} is {count}. Set it to 1 or more.")
    if predictions is not None:
        check_predictions_file(Path(predictions), data)
    check_model_choice(model)
    saved = model[0].config.to_dict() if isinstance(model, tuple) else read_config(model)

    locale_was_chosen, locale = locale is not None, locale or saved.get("locale", "en")
    separators_for(locale)
    source = open_data(data, config=config, columns=columns, sheet=sheet)
    splits: dict[str, Collection[Example]] = {}
    examples: Collection[Example]
    for name in [split] if isinstance(split, str) else split or source.test_splits:
        if source.splits == [WHOLE_FILE] and name in ("train", "validation"):
            whole = source.examples(WHOLE_FILE, locale, locale_was_chosen=locale_was_chosen)
            examples = hold_out(whole, VALIDATION_FRACTION, seed)[name == "validation"]
        else:
            examples = source.spooled(name, locale, locale_was_chosen=locale_was_chosen, need_answers=not predictions)
        splits[name] = examples if limit is None else subsample(examples, limit, seed)

    scorers = load_metrics([metrics] if isinstance(metrics, str) else metrics or [])
    options: dict[str, Any] = limits | {"locale": locale, "exact_arithmetic": exact_arithmetic}
    answerer = load_answerer(model, trust_remote_code=trust_remote_code, **options)
    path = Path(predictions) if predictions is not None and processes.is_main_process() else None
    with saving_predictions(path) if path else nullcontext() as save:
        if path:  # Again, since a file may have been saved there while the model was loading.
            check_predictions_file(path, data)
        return score_splits(answerer, splits, batch_size, scorers, save)
