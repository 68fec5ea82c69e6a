"""What the commands print. Results go to standard output, and everything else to standard error."""

import json
import logging
import sys
from collections.abc import Mapping
from typing import Any, Literal

from rich.console import Console
from rich.table import Table
from rich.text import Text


def show_notices() -> None:
    logger = logging.getLogger("numeracy")
    logger.handlers = [logging.StreamHandler(sys.stderr)]
    logger.setLevel(logging.INFO)
    logger.propagate = False


def one_line(text: str) -> str:
    """Without line breaks, or any character that a terminal would act on."""
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def print_error(message: str) -> None:
    print("Error:", *message.split(), file=sys.stderr)


def print_json(content: Any) -> None:
    print(json.dumps(content, allow_nan=False), flush=True)


def print_table(rows: list[list[str]], title: str | None = None, align: Literal["left", "right"] = "right") -> None:
    # Text objects, or Rich would read square brackets in users' names as markup.
    table = Table(title=title and Text(title), title_justify="left")
    for index, heading in enumerate(rows[0]):
        table.add_column(Text(heading), justify=align if index else "left", overflow="fold")
    for row in rows[1:]:
        table.add_row(*map(Text, row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def print_scores(after: Mapping[str, Any], before: Mapping[str, Any] | None = None) -> None:
    from numeracy.model_cards.score_tables import score_rows

    for split, scores in after.items():
        rows = score_rows({split: scores}, before and {split: before[split]}, intervals=True)
        print_table(rows)
    print("Brackets hold 95% bootstrap intervals. An unparseable prediction enters MAE as zero.")


def print_scores_by_type(scores: Mapping[str, Any]) -> None:
    from numeracy.model_cards.score_tables import score_rows

    for split, split_scores in scores.items():
        if len(split_scores["by_type"]) > 1:
            print_table(score_rows(split_scores["by_type"]), title=f"{split}, by question type")
