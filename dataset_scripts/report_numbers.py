"""`report-numbers`: masked numbers from public reports, of which half need a calculation."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tqdm.auto import tqdm

from numeracy.dataset_scripts.built import DEFAULT_CONFIG, BuiltDataset, Rows
from numeracy.dataset_scripts.inferable_numbers import numbered
from numeracy.dataset_scripts.inferable_numbers_reports import balanced, mine_report
from numeracy.dataset_scripts.public_files import required
from numeracy.dataset_scripts.report_files import RESERVED, Report, read_reports
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.text_tables import plain

NAME = "report-numbers"


def build(path: Path | None, seed: int) -> BuiltDataset:
    reports = read_reports(required(NAME, path))
    taken = {plain(sentence) for report in reports if report.split == RESERVED for sentence in report.sentences}
    splits, counts = {}, {}
    # Companies repeat themselves. A sentence stays in the first of these that has it.
    for split in ("test", "validation", "train"):
        counts[split] = found = Counter[str]()
        rows = mine_reports([report for report in reports if report.split == split], found)
        fresh = [row for row in rows if row["target"] not in taken]
        taken |= {row["target"] for row in fresh}
        splits[split] = balanced(fresh, seed)
        found.update(in_another_split=len(rows) - len(fresh), surplus_quotes=len(fresh) - len(splits[split]))
        found.update(row["operation"] for row in splits[split])
    configs = {DEFAULT_CONFIG: {split: rows.copy for split, rows in reversed(splits.items())}}
    return BuiltDataset(NAME, configs, {"counts": dict(reversed(counts.items()))})


def mine_reports(reports: Sequence[Report], counts: Counter[str]) -> Rows:
    rows: Rows = []
    for number, report in enumerate(tqdm(reports, desc="Mining", unit="report", leave=False, disable=None), start=1):
        counts["texts"] += 1
        name = f"{report.split}-{report.dataset}-{number}"
        try:
            found = mine_report(report.table, report.sentences, "en", counts)
        except NumeracyError as error:
            raise NumeracyError(f"Report {name}: {error}") from error
        rows += numbered((row | {"dataset": report.dataset} for row in found), name, report.document)
    return rows
