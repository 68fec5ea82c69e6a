"""The reports of TAT-QA, FinQA, HiTab and DROP, without their questions, and the split that each belongs to."""

import logging
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from numeracy.dataset_scripts import drop
from numeracy.dataset_scripts.built import DEFAULT_CONFIG
from numeracy.dataset_scripts.public_files import expecting, files_named, rows_of
from numeracy.dataset_scripts.public_tables import detokenised, first_file, hitab_tables, is_held_out
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.text_sentences import sentences
from numeracy.modeling.text_tables import Table

_logger = logging.getLogger(__name__)

RESERVED = "reserved"  # In place of a split, for the reports that TAT-QA's own tests ask about.
_TEST_SHARE, _VALIDATION_SHARE = 15, 5  # Percent.


class Report(NamedTuple):
    dataset: str
    split: str
    document: str  # Reports that have the same one are parts of one document, or of a company's series of them.
    table: Table | None
    sentences: Sequence[str]

    @property
    def cells(self) -> str:
        return Table(self.table.rows).text() if self.table else ""


def read_reports(folder: Path) -> list[Report]:
    """`folder` has a folder for each dataset. A table that occurs twice is kept once, and never for training."""
    if missing := [name for name in _READERS if not (folder / name).is_dir()]:
        if len(missing) == len(_READERS):
            raise NumeracyError(f"{folder} has no folder {', '.join(missing)}. Put each publisher's files in one.")
        _logger.warning("%s has no folder %s, so the dataset is built without.", folder, " or ".join(missing))
    reports = []
    for name in (name for name in _READERS if name not in missing):
        if not (own := list(_READERS[name](folder / name))):
            raise NumeracyError(f"{folder / name} has none of the publisher's files. Add them, or remove the folder.")
        reports += own
    order = (RESERVED, "test", "validation", "train")
    distinct: dict[str, Report] = {}
    for report in sorted(reports, key=lambda report: order.index(report.split)):
        first = distinct.setdefault(key := report.cells or report.document, report)
        if first is not report and first.split == report.split:
            distinct[key] = first._replace(sentences=[*dict.fromkeys([*first.sentences, *report.sentences])])
    return list(distinct.values())


def _split_of(document: str, validation_share: int = _VALIDATION_SHARE) -> str:
    place = zlib.crc32(document.encode()) // 10 % 100  # The last digit has chosen TAT-QA's validation tables.
    return "test" if place < _TEST_SHARE else "validation" if place < _TEST_SHARE + validation_share else "train"


def _converted(title: str, file: Path | None, convert: Callable[[Any], Report]) -> Iterator[Report]:
    for where, record, _ in rows_of(file) if file else ():
        with expecting(title, where):
            yield convert(record)


def _tatqa(folder: Path) -> Iterator[Report]:
    """Its files do not say which annual report a table is from. Validation tables stay what they are in `tatqa`."""

    def convert(record: Any) -> Report:
        paragraphs = [each["text"] for each in sorted(record["paragraphs"], key=lambda each: int(each["order"]))]
        table = Table(record["table"]["table"])
        is_validation = is_held_out(table._replace(caption=" ".join(paragraphs)).text())
        split = "validation" if is_validation else _split_of(table.text(), validation_share=0)
        return Report("tatqa", split, table.text(), table, [each for text in paragraphs for each in sentences(text)])

    train = first_file(folder, ("tatqa_dataset_train.json", "tatqa_dataset_train_rebuilt.json"))
    yield from _converted("TAT-QA", train, convert)
    for file in (*files_named(folder, "tatqa_dataset_dev.json"), *files_named(folder, "tatqa_dataset_test*.json")):
        yield from (each._replace(split=RESERVED) for each in _converted("TAT-QA", file, convert))


def _finqa(folder: Path) -> Iterator[Report]:
    """By company, since one year's report repeats the figures of the year before."""

    def convert(record: Any) -> Report:
        company, table = record["id"].partition("/")[0], Table([[*map(detokenised, row)] for row in record["table"]])
        lines = (detokenised(line) for line in [*record["pre_text"], *record["post_text"]] if re.search(r"\w", line))
        return Report("finqa", _split_of(company), company, table, [line[0].upper() + line[1:] for line in lines])

    return _converted("FinQA", first_file(folder, ("train.json", "train_rebuilt.json")), convert)


def _hitab(folder: Path) -> Iterator[Report]:
    """The dev set is the test of `hitab`, so it is only tested on here too."""
    for name in ("train_samples.jsonl", "dev_samples.jsonl"):
        if file := first_file(folder, [name]):
            table_named = hitab_tables(file)
            for where, record, _ in rows_of(file):
                with expecting("HiTab", where):
                    table = table_named(record["table_id"])
                    split = _split_of(table.text()) if name.startswith("train") else "test"
                    yield Report("hitab", split, table.text(), table, [record["sub_sentence"]])


def _drop(folder: Path) -> Iterator[Report]:
    """Likewise, only its training passages are trained on."""
    for split, rows in drop.build(folder, 0).configs[DEFAULT_CONFIG].items():
        for passage in dict.fromkeys(row["passage"] for row in rows()):
            yield Report("drop", _split_of(passage) if split == "train" else "test", passage, None, sentences(passage))


_READERS = {"tatqa": _tatqa, "finqa": _finqa, "hitab": _hitab, "drop": _drop}
