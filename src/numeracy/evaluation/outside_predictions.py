"""Predictions that no model of ours makes: those of a user's function, or those in a table."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from numeracy.data.sources import WHOLE_FILE, loaded_splits
from numeracy.evaluation.metrics import score_row
from numeracy.evaluation.scoring import prediction_row, saving_predictions
from numeracy.inference.calls import replies_of
from numeracy.io.cells import Row, cell_text
from numeracy.io.examples import Example
from numeracy.io.sheets import check_sheet_choice
from numeracy.io.tables import TABLE_SUFFIXES, DataChoice, is_loaded, name_of, read_table
from numeracy.modeling.answers import Answer
from numeracy.modeling.errors import NumeracyError, suggest
from numeracy.modeling.text_literals import separators_for
from numeracy.modeling.text_tables import column_key

_logger = logging.getLogger(__name__)

_COLUMNS = ("prediction", "answer", "id", "split", "type", "question", "context")


def function_predictions(
    function: Callable[..., Any],
    batch_size: int | None,
    concurrency: int,
    paid_for: list[tuple[str, Example, str]],
    split: str,
    rows: Sequence[Example],
    label: str,
) -> list[Answer]:
    """`paid_for` gains each reply as it comes."""
    asked, replies = [(row.question or "", row.context) for row in rows], dict[int, str]()
    progress = tqdm(total=len(rows), desc=label, unit="row", leave=False, disable=None)
    with progress, closing(replies_of(function, asked, batch_size, concurrency)) as parts:
        for part in parts:
            replies |= part
            paid_for += [(split, rows[index], reply) for index, reply in part.items()]
            progress.update(len(part))
    return [Answer(replies[index], reply=replies[index]) for index in range(len(rows))]


@contextmanager
def keeping_replies(paid_for: Sequence[tuple[str, Example, str]], path: Path | None, locale: str) -> Iterator[None]:
    """If the function fails or is interrupted, the replies so far are saved beside where all would have been."""
    try:
        yield
    except BaseException:
        if path and paid_for:
            names = (path.with_stem(f"{path.stem}-unfinished-{number}") for number in count(1))
            kept = next(name for name in names if not name.exists())
            with saving_predictions(kept) as save:
                save(
                    [
                        prediction_row(split, row, Answer(reply, reply=reply), score_row(row, reply, locale), locale)
                        for split, row, reply in paid_for
                    ]
                )
            _logger.warning("The %d replies so far are in %s.", len(paid_for), kept)
        raise


def holds_predictions(subject: object) -> bool:
    if not isinstance(subject, str | os.PathLike):
        return is_loaded(subject)
    path = Path(subject)
    return path.suffix.lower() in TABLE_SUFFIXES and path.name != "config.json" and not path.is_dir()


def _splits_in(table: DataChoice, columns: Sequence[str], sheet: str | None) -> Iterator[tuple[str, Row]]:
    if not is_loaded(table):
        return ((WHOLE_FILE, row) for row in read_table(Path(table), columns, sheet=sheet))
    check_sheet_choice(name := name_of(table), sheet)
    return ((split, row) for split, rows in loaded_splits(name, table, columns).items() for row in rows())


class SavedPredictions:
    """A table with a `prediction` for each row, such as the file that `evaluate` writes."""

    def __init__(self, table: DataChoice, columns: Mapping[str, str] | None, sheet: str | None, locale: str) -> None:
        names = {role: role for role in _COLUMNS} | dict(columns or {})
        self._name, self._mark = name_of(table), separators_for(locale).decimal
        self.splits: dict[str, list[dict[str, str]]] = defaultdict(list)
        self._by_id: dict[tuple[str, str], dict[str, str]] = {}
        for split, (where, cells, _) in _splits_in(table, list(names.values()), sheet):
            keyed = {column_key(name): cell for name, cell in cells.items()}
            if column_key(names["prediction"]) not in keyed:
                raise NumeracyError(
                    f"{self._name} has no column {names['prediction']}, but {', '.join(list(cells)[:8])}. "
                    "Name the one with the predictions, as in --column prediction=NAME."
                )
            row = {
                role: cell_text(keyed.get(column_key(name)), f"{where}: the {role}", self._mark)
                for role, name in names.items()
            }
            self.splits[row["split"] or split].append(row | {"where": where})
        if not self.splits:
            raise NumeracyError(f"{self._name} has no rows. Add some below the header.")

    def own_rows(self, names: Sequence[str]) -> dict[str, list[Example]]:
        """The file's own questions and answers, by split."""
        if unknown := next((name for name in names if name not in self.splits), None):
            raise NumeracyError(f"{self._name} has no split {unknown!r}. {suggest(unknown, self.splits)}")
        splits = defaultdict[str, list[Example]](list)
        for split in names or list(self.splits):
            for number, row in enumerate(self.splits[split], start=1):
                if not row["answer"]:
                    raise NumeracyError(
                        f"{row['where']} has no answer. Name its column with --column answer=NAME, or pass the data."
                    )
                # Without a text, nothing ties it to another row.
                origin = None if row["context"] or row["question"] else str(number)
                parts = row["question"] or None, row["context"], row["answer"], row["type"] or None
                splits[split].append(Example(row["id"] or str(number), *parts, origin=origin))
        return splits

    def matched(self, splits: Mapping[str, Collection[Example]]) -> dict[str, Collection[Example]]:
        """Those of the data's rows that have a prediction. They are matched by id, or else by their order."""
        kept: dict[str, Collection[Example]] = {}
        for split, examples in splits.items():
            rows = self.splits.get(split) or (self.splits.get(WHOLE_FILE, []) if len(splits) == 1 else [])
            if not rows:
                raise NumeracyError(f"{self._name} has nothing for the split {split!r}. Choose its one with split.")
            ids = [row["id"] for row in rows]
            if not any(ids):
                if len(rows) != len(examples):
                    raise NumeracyError(
                        f"{self._name} has {len(rows):,} rows for the data's {len(examples):,}. Add a column of ids."
                    )
                ids = [example.id for example in examples]
            questions = {example.id: example.question for example in examples}
            for row_id, row in zip(ids, rows, strict=True):
                if (split, row_id) in self._by_id:
                    raise NumeracyError(f"{row['where']} repeats the id {row_id}. Give the rows distinct ids.")
                if row_id not in questions or row["question"] not in ("", questions[row_id]):
                    raise NumeracyError(
                        f"{row['where']} is for no row of the data, by its id {row_id} or its question. "
                        "Pass the data that it was made on. Data without ids counts its rows from 1."
                    )
                self._by_id[split, row_id] = row
            kept[split] = [example for example in examples if (split, example.id) in self._by_id]
            if len(rows) < len(examples):
                _logger.warning(
                    "%s: only the %d of %d rows that have a prediction are scored.", split, len(rows), len(examples)
                )
        return kept

    def predict(self, split: str, rows: Sequence[Example], label: str) -> list[Answer]:
        replies = (self._by_id[split, row.id]["prediction"] for row in rows)
        return [Answer(reply, reply=reply) for reply in replies]
