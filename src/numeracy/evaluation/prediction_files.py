"""Saves every row's prediction as JSON Lines or CSV."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numeracy.evaluation.metrics import RowScore, predicted_value
from numeracy.evaluation.predict import Prediction
from numeracy.files.atomic import replacing_file
from numeracy.files.examples import Example
from numeracy.files.spreadsheets import as_csv
from numeracy.modeling.errors import NumeracyError

FORMAT_VERSION = 1
_WORKING = ("expression", "confidence", "reason")

SaveRows = Callable[[Sequence[dict[str, Any]]], None]


def check_destination(path: Path) -> None:
    """Called before any work is done. Only an earlier predictions file may be replaced."""
    if path.suffix.lower() not in (".jsonl", ".csv"):
        raise NumeracyError(f"Cannot write predictions to {path}. End its name in .jsonl or .csv.")
    if path.is_dir():
        raise NumeracyError(f"{path} is a folder. Name a file for the predictions.")
    if path.exists():
        with path.open("rb") as file:
            first_line = file.readline()
        if first_line and not (b"input_truncated" in first_line and b"format_version" in first_line):
            raise NumeracyError(f"{path} exists and is not a predictions file. Choose another name.")


def prediction_row(
    split: str, example: Example, prediction: Prediction, score: RowScore, locale: str
) -> dict[str, Any]:
    value = predicted_value(prediction.text, locale)
    return {
        "split": split,
        "id": example.id,
        "type": example.type,
        "question": example.question,
        "context": example.context,
        "answer": example.answer or None,
        "prediction": prediction.text,
        "value": None if value is None else format(value, "f"),
        "exact_match": bool(score.exact_match) if example.answer else None,
        "input_truncated": prediction.input_truncated,
        "unfinished": prediction.unfinished,
        **{name: getattr(prediction.calculated, name) for name in _WORKING if prediction.calculated},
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
