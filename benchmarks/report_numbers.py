"""Measures the coincidences of report-numbers, and writes results/benchmarks/report-numbers.json.

    python benchmarks/report_numbers.py FOLDER DATASET

FOLDER holds the publishers' files, and DATASET is what `numeracy data report-numbers` built of them. The controls run
on the reports of its test split. report_numbers_sample.json has a language model's verdicts on samples of its rows.
"""

import json
import random
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import pyarrow.parquet
from number_checks import share

from numeracy.dataset_scripts.inferable_numbers import QUOTING
from numeracy.dataset_scripts.inferable_numbers_reports import CALCULATED, mine_report
from numeracy.dataset_scripts.report_files import Report, read_reports
from numeracy.derivations.evidence import Evidence
from numeracy.derivations.shallow import ProgramSearch
from numeracy.io.records import library_versions, write_record
from numeracy.modeling.text_quantities import is_year
from numeracy.modeling.text_tables import Table

HERE = Path(__file__).resolve().parent
PLACES = ("sentence", "cell")
COUNTED = ("found_in", "dataset", "operation")
NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
REACH = 25  # Steps of a number's last place.


def nudged(report: Report, rng: random.Random) -> Report:
    """With each number but the years moved a little. The words still fit, and the arithmetic holds only by chance."""

    def nudge(found: re.Match[str]) -> str:
        text, steps = found[0], int(re.sub(r"\D", "", found[0]))
        if is_year(text) or not steps:
            return text
        reach, decimals = min(REACH, max(steps // 2, 3)), len(text.partition(".")[2])
        moved = rng.choice([each for each in range(max(steps - reach, 1), steps + reach + 1) if each != steps])
        return format(moved / 10**decimals, f"{',' * (',' in text)}.{decimals}f")

    table = report.table and Table([[NUMBER.sub(nudge, cell) for cell in row] for row in report.table.rows])
    return report._replace(table=table, sentences=[NUMBER.sub(nudge, each) for each in report.sentences])


def calculated(report: Report) -> Counter[str]:
    rows = mine_report(report.table, report.sentences, "en", Counter())
    return Counter(row["found_in"] for row in rows if row["type"] == CALCULATED)


def against_nudged(reports: list[Report]) -> dict[str, Any]:
    """How many calculations the nudged reports give, as a share of those that the true ones give."""
    rng = random.Random(0)
    pairs = [(calculated(nudged(report, rng)), calculated(report)) for report in reports]
    figures = {place: share([(false[place], true[place]) for false, true in pairs]) for place in PLACES}
    return figures | {"all": share([(false.total(), true.total()) for false, true in pairs])}


def against_unrelated(reports: list[Report]) -> dict[str, Any]:
    """The share of the sentences' amounts that follow from their own table, and from that of another report."""
    rng, reports = random.Random(0), [report for report in reports if report.table]

    def accepted(report: Report, table: Any) -> tuple[int, int, int]:
        search = ProgramSearch(Evidence(table, "en"), in_report=True)
        found = [each.derivation for sentence in report.sentences for each in search.derive(sentence)]
        operations = [each.operation for each in found if each]
        return len(operations), sum(each not in QUOTING for each in operations), len(found)

    others = [rng.choice([each for each in reports if each.document != report.document]) for report in reports]
    counts = {
        "true_pairs": [accepted(report, report.table) for report in reports],
        "unrelated_pairs": [accepted(report, other.table) for report, other in zip(reports, others, strict=True)],
    }
    return {
        name: share([(count, total) for count, _, total in each]) | {"calculated": sum(row[1] for row in each)}
        for name, each in counts.items()
    }


def contents(dataset: Path) -> dict[str, Any]:
    splits = {
        split: pyarrow.parquet.read_table(dataset / "default" / f"{split}.parquet").to_pylist()
        for split in ("train", "validation", "test")
    }
    sizes = {
        split: {"rows": len(rows)}
        | {key: dict(Counter(row[key] for row in rows if row["type"] == CALCULATED)) for key in COUNTED}
        for split, rows in splits.items()
    }
    verdicts = json.loads((HERE / "report_numbers_sample.json").read_text(encoding="utf-8"))
    rows = {row["id"]: row for own in splits.values() for row in own}
    if stale := [name for name, each in verdicts.items() if rows.get(name, {}).get("expression") != each["expression"]]:
        raise SystemExit(f"The dataset no longer has the sampled rows {stale}. Read a new sample.")
    samples: dict[str, dict[str, int]] = {}
    for name, verdict in verdicts.items():
        sample = samples.setdefault(f"{name.partition('-')[0]}/{rows[name]['found_in']}", {"rows": 0, "wrong": 0})
        sample["rows"] += 1
        sample["wrong"] += not verdict["is_right"]
    return {"splits": sizes, "samples": samples}


if __name__ == "__main__":
    record = contents(Path(sys.argv[2]))
    tested = [report for report in read_reports(Path(sys.argv[1])) if report.split == "test"]
    record |= {"nudged": against_nudged(tested), "tables": against_unrelated(tested)}
    print(json.dumps(record, indent=2))
    write_record(HERE.parent / "results/benchmarks/report-numbers.json", record | {"versions": library_versions()})
