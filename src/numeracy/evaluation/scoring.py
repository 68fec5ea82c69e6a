"""Predicts and scores a loaded model on rows that are ready, a portion at a time."""

import logging
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from math import ceil
from typing import Any

from numeracy.evaluation.metrics import Counts, RowScore, score_row
from numeracy.evaluation.predict import Decoding, Prediction, check_inputs, predict
from numeracy.evaluation.prediction_files import SaveRows, prediction_row
from numeracy.evaluation.tally import Tally
from numeracy.evaluation.text_metrics import Metric, count_all, needs_all_rows
from numeracy.files.checkpoints import Model, Tokenizer
from numeracy.files.examples import Example
from numeracy.files.spool import portions

_logger = logging.getLogger(__name__)

SplitScores = dict[str, dict[str, Any]]
_ROWS_AT_ONCE = 4096


def score_splits(
    model: Model,
    tokenizer: Tokenizer,
    splits: Mapping[str, Collection[Example]],
    decoding: Decoding,
    locale: str,
    metrics: Sequence[Metric] = (),
    save: SaveRows | None = None,
) -> SplitScores:
    scores: SplitScores = {}
    for split, examples in splits.items():
        size = len(examples) if any(map(needs_all_rows, metrics)) else _ROWS_AT_ONCE
        # So that a bad row near the end does not waste the work on those before it.
        for portion in islice(portions(examples, size), 1, None):
            check_inputs(model, tokenizer, portion, decoding)
        tally, truncated, unfinished = Tally(), 0, 0
        for number, portion in enumerate(portions(examples, size), start=1):
            part = f", part {number} of {ceil(len(examples) / size)}" * (len(examples) > size)
            predictions = predict(model, tokenizer, portion, decoding, label=f"Scoring {split}{part}")
            texts = [made.text for made in predictions]
            rows = [score_row(example, text, locale) for example, text in zip(portion, texts, strict=True)]
            if portion[0].answer:
                tally.add(portion, rows, count_all(metrics, portion, texts, locale) | _abstention(predictions, rows))
            truncated += sum(made.input_truncated for made in predictions)
            unfinished += sum(made.unfinished for made in predictions)
            if save:
                save([prediction_row(split, *each, locale) for each in zip(portion, predictions, rows, strict=True)])
        summary = tally.summary() if next(iter(examples)).answer else {"rows": len(examples)}
        scores[split] = {**summary, "truncated_inputs": truncated, "unfinished_outputs": unfinished}
        report_cuts(split, truncated, len(examples), "inputs lost some of their context", "max_input_tokens")
        report_cuts(split, unfinished, len(examples), "outputs were stopped before their end", "max_target_tokens")
    return scores


def _abstention(predictions: Sequence[Prediction], rows: Sequence[RowScore]) -> dict[str, Counts]:
    """The other metrics score a calculator's best guess. These say what a user who lets it abstain would get."""
    given = [made.calculated.text is not None for made in predictions if made.calculated]
    if not given:
        return {}
    right = [(row.exact_match * is_given, is_given) for row, is_given in zip(rows, given, strict=True)]
    return {"answered": Counts([(is_given, 1) for is_given in given]), "answered_exact_match": Counts(right)}


def report_cuts(split: str, count: int, total: int, what: str, setting: str) -> None:
    if count:
        _logger.warning("%s: %d of %d %s. The limit is %s.", split, count, total, what, setting)
