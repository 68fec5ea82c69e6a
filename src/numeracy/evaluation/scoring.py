"""Scores a loaded model on rows that are ready, a batch of them at a time, and can save every prediction."""

import csv
import json
import logging
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from math import ceil
from pathlib import Path
from typing import Any

from numeracy.data.splits import folder_files
from numeracy.evaluation.grading import value_of
from numeracy.evaluation.metrics import Counts, RowScore, Tally, score_row
from numeracy.evaluation.text_metrics import Metric, count_all, needs_all_rows
from numeracy.inference.batching import answer_all
from numeracy.io.examples import Example
from numeracy.io.spool import batched
from numeracy.io.tables import DataChoice
from numeracy.io.writing import as_csv, check_replaceable, replacing_file
from numeracy.modeling.answerers import Answerer
from numeracy.modeling.answers import Answer
from numeracy.modeling.errors import LONGEST_TEXT, NumeracyError
from numeracy.modeling.text_replies import find_answer

FORMAT_VERSION = 1
_WORKING = ("expression", "confidence", "reason")
_FIELDS = {
    *("split", "id", "type", "question", "context", "answer", "prediction", "value", "exact_match"),
    *("input_truncated", "unfinished", "format_version"),
}

SaveRows = Callable[[Sequence[dict[str, Any]]], None]


def check_predictions_file(path: Path, data: DataChoice) -> None:
    """Called before any work is done. Only an earlier predictions file may be replaced."""
    if path.suffix.lower() not in (".jsonl", ".csv"):
        raise NumeracyError(f"Cannot write predictions to {path}. End its name in .jsonl or .csv.")
    if path.is_dir():
        raise NumeracyError(f"{path} is a folder. Name a file for the predictions.")
    if path.exists():
        if any(path.samefile(file) for file in _files_of(data)):
            raise NumeracyError(
                f"{path} is the data to be scored, and would be lost. Pass another path as --predictions."
            )
        check_replaceable(path, "--predictions", _holds_only_predictions)


def _files_of(data: DataChoice) -> list[Path]:
    if not isinstance(data, str | os.PathLike) or not os.path.exists(data):  # noqa: PTH110  It may be no possible path.
        return []
    if (path := Path(data)).is_file():
        return [path]
    return [file for splits in folder_files(path).values() for files in splits.values() for file in files]


def _holds_only_predictions(path: Path) -> bool:
    """Every row is read, since a note may have been added to just one."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_TEXT))
    with path.open(encoding="utf-8-sig", newline="") as file:
        try:
            if path.suffix.lower() == ".jsonl":
                return all(_are_our_fields([*json.loads(line)]) for line in file if line.strip())
            header = next(rows := csv.reader(file), [*_FIELDS])
            return _are_our_fields(header) and not any(any(row[len(header) :]) for row in rows)
        except (ValueError, TypeError, csv.Error):
            return False


def _are_our_fields(names: Sequence[str]) -> bool:
    return sorted(name for name in names if name not in _WORKING) == sorted(_FIELDS)


def prediction_row(split: str, example: Example, prediction: Answer, score: RowScore, locale: str) -> dict[str, Any]:
    value = value_of(find_answer(prediction.reply, locale), locale)
    return {
        "split": split,
        "id": example.id,
        "type": example.type,
        "question": example.question,
        "context": example.context,
        "answer": example.answer or None,
        "prediction": prediction.reply,
        "value": None if value is None else format(value, "f"),
        "exact_match": bool(score.exact_match) if example.answer else None,
        "input_truncated": prediction.is_shortened,
        "unfinished": prediction.is_unfinished,
        **{name: getattr(prediction, name) for name in _WORKING if prediction.confidence is not None},
        "format_version": FORMAT_VERSION,
    }


@contextmanager
def saving_predictions(path: Path) -> Iterator[SaveRows]:
    """The file appears only when the block has finished."""
    with replacing_file(path) as file:

        def save(rows: Sequence[dict[str, Any]]) -> None:
            if path.suffix.lower() == ".jsonl":
                file.writelines(f"{json.dumps(row, ensure_ascii=False)}\n".encode() for row in rows)
            else:
                file.write(as_csv(rows, starts_file=not file.tell()).encode())

        yield save


_logger = logging.getLogger(__name__)

Predict = Callable[[str, Sequence[Example], str], list[Answer]]  # Of a split's name, its rows and a label for a bar.
SplitScores = dict[str, dict[str, Any]]
_ROWS_AT_ONCE = 4096


def score_splits(
    answerer: Answerer,
    splits: Mapping[str, Collection[Example]],
    batch_size: int = 32,
    metrics: Sequence[Metric] = (),
    save: SaveRows | None = None,
) -> SplitScores:
    # So that a bad row near the end does not waste the work on those before it.
    for examples in splits.values():
        for batch in islice(batched(examples, _ROWS_AT_ONCE), 1, None):
            answerer.encode([example.query for example in batch])

    def predict(split: str, examples: Sequence[Example], label: str) -> list[Answer]:
        return answer_all(answerer, [each.query for each in examples], batch_size, label)

    return score_predictions(predict, splits, answerer.locale, metrics, save)


def score_predictions(
    predict: Predict,
    splits: Mapping[str, Collection[Example]],
    locale: str,
    metrics: Sequence[Metric],
    save: SaveRows | None,
) -> SplitScores:
    scores: SplitScores = {}
    for split, examples in splits.items():
        size = len(examples) if any(map(needs_all_rows, metrics)) else _ROWS_AT_ONCE
        tally, truncated, unfinished = Tally(), 0, 0
        for number, batch in enumerate(batched(examples, size), start=1):
            part = f", part {number} of {ceil(len(examples) / size)}" * (len(examples) > size)
            predictions = predict(split, batch, f"Scoring {split}{part}")
            texts = [made.reply for made in predictions]
            rows = [score_row(example, text, locale) for example, text in zip(batch, texts, strict=True)]
            if batch[0].answer:
                tally.add(batch, rows, count_all(metrics, batch, texts, locale) | _abstention(predictions, rows))
            truncated += sum(made.is_shortened for made in predictions)
            unfinished += sum(made.is_unfinished for made in predictions)
            if save:
                save([prediction_row(split, *each, locale) for each in zip(batch, predictions, rows, strict=True)])
        summary = tally.summary() if next(iter(examples)).answer else {"rows": len(examples)}
        scores[split] = {**summary, "truncated_inputs": truncated, "unfinished_outputs": unfinished}
        report_cuts(split, truncated, len(examples), "inputs lost some of their context", "max_input_tokens")
        report_cuts(split, unfinished, len(examples), "outputs were stopped before their end", "max_target_tokens")
    return scores


def _abstention(predictions: Sequence[Answer], rows: Sequence[RowScore]) -> dict[str, Counts]:
    """The other metrics score a calculator's best guess. These say what a user who lets it abstain would get."""
    given = [made.text is not None for made in predictions if made.confidence is not None]
    if not given:
        return {}
    right = [(row.exact_match * is_given, is_given) for row, is_given in zip(rows, given, strict=True)]
    return {"answered": Counts([(is_given, 1) for is_given in given]), "answered_exact_match": Counts(right)}


def report_cuts(split: str, count: int, total: int, what: str, setting: str) -> None:
    if count:
        _logger.warning("%s: %d of %d %s. The limit is %s.", split, count, total, what, setting)
