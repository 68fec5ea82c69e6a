"""Lays scores out as rows of text, for cards, docs and the terminal."""

from collections.abc import Mapping
from typing import Any

Scores = Mapping[str, Any]

METRIC_TITLES = {
    "exact_match": "Exact match",
    "answered": "Answered",
    "answered_exact_match": "Exact match when answering",
    "mae": "MAE",
    "median_relative_error": "Median relative error",
    "off_by_half": "Off by over half",
    "unparseable": "Unparseable",
    "drop_exact_match": "DROP EM",
    "drop_f1": "DROP F1",
    "squad_exact_match": "SQuAD-style EM",
    "squad_f1": "SQuAD-style F1",
    "masked_exact_match": "Masked-number EM",
    "masked_f1": "Masked-number F1",
    "bleu": "BLEU",
    "parent": "PARENT",
    "moverscore": "MoverScore",
    "bleurt": "BLEURT",
    "faithfulness": "Numbers supported",
    "numbers_per_text": "Numbers in each text",
}


def format_value(metric: str, value: float | None) -> str:
    if value is None:
        return "n/a"
    if metric not in ("mae", "bleurt", "numbers_per_text"):
        return f"{value:.1%}" if value < 1000 else f"{100 * value:.2g}%"
    return f"{value:,.2f}" if value < 100 else f"{value:,.0f}" if value < 1e9 else f"{value:.2g}"


def format_score(scores: Scores, metric: str, *, interval: bool = False) -> str:
    text = format_value(metric, scores.get(metric))
    if interval and (bounds := scores["intervals"].get(metric)):
        text += f" ({format_value(metric, bounds[0])} to {format_value(metric, bounds[1])})"
    return text


def score_rows(
    after: Mapping[str, Scores], before: Mapping[str, Scores] | None = None, *, intervals: bool = False
) -> list[list[str]]:
    """A header and a row for each metric, with a column for each split, before and after training."""
    columns: dict[str, Scores] = {}
    for split, scores in after.items():
        columns |= {f"{split} before": before[split], f"{split} after": scores} if before else {split: scores}
    rows = [["", *columns], ["Rows", *(f"{scores['rows']:,}" for scores in columns.values())]]
    for metric, title in METRIC_TITLES.items():
        if any(scores.get(metric) is not None for scores in columns.values()):
            rows.append([title, *(format_score(scores, metric, interval=intervals) for scores in columns.values())])
    return rows
