"""Measures the miner's coincidences, and writes results/benchmarks/number-checks.json.

    python benchmarks/number_checks.py FOLDER

FOLDER holds the publishers' files in scigen/, infotabs/ and wikibio/. The rules were tuned on training and validation
splits only, which --tuning measures without writing a record. report_numbers.py does the same for reports.
"""

import random
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from numeracy.data.catalog import build_dataset
from numeracy.data.sources import built_data
from numeracy.data.splits import fingerprint
from numeracy.dataset_scripts.inferable_numbers import mine
from numeracy.io.examples import Example
from numeracy.io.records import library_versions, write_record

TESTS = {"scigen": "test_cl", "infotabs": "test_alpha1", "wikibio": "test"}
PAIRINGS = 3


def share(pairs: list[tuple[int, int]]) -> dict[str, Any]:
    """From each table's count and total, with a 95% bootstrap interval over tables."""
    table = np.array(pairs)
    draws = table[np.random.default_rng(0).integers(len(table), size=(1000, len(table)))].sum(1)
    count, total = table.sum(0).tolist()
    interval = np.percentile(draws[:, 0] / draws[:, 1], [2.5, 97.5]).tolist()
    return {"share": count / total, "count": count, "total": total, "interval": interval}


def by_table(examples: list[Example], counts: list[tuple[int, int]]) -> list[tuple[int, int]]:
    totals: dict[str, Any] = {}
    for example, count in zip(examples, counts, strict=True):
        totals[example.context] = np.add(totals.get(example.context, 0), count)
    return list(totals.values())


def inferable(examples: list[Example]) -> dict[str, Any]:
    found = [mine(example, "en")[1] for example in examples]
    counts = [(each["inferable"], each["numbers"]) for each in found]
    return share(by_table(examples, counts)) | {"outcomes": dict(sum(found, Counter()))}


def with_unrelated_tables(examples: list[Example], origins: list[str], rng: random.Random) -> list[Example]:
    """Each text with the table of another paper or article."""
    mixed = []
    for example, origin in list(zip(examples, origins, strict=True)) * PAIRINGS:
        while origins[other := rng.randrange(len(examples))] == origin:
            pass
        mixed.append(replace(example, context=examples[other].context))
    return mixed


def measure(folder: Path, tuning: bool) -> dict[str, Any]:
    results = {}
    for name, test in TESTS.items():
        dataset, rng = build_dataset(name, folder / name), random.Random(0)
        splits = [test] if not tuning else ["validation"] if name == "infotabs" else ["train", "validation"]
        examples = [example for split in splits for example in built_data(dataset, None, {}).stream(split, "en")]
        rows = [row for split in splits for row in next(iter(dataset.configs.values()))[split]()]
        origins = [row.get("paper_id") or row.get("table_id") or row["id"] for row in rows]
        results[name] = {
            "splits": splits,
            "fingerprint": fingerprint(examples),
            "true_pairs": inferable(examples),
            "unrelated_pairs": inferable(with_unrelated_tables(examples, origins, rng)),
        }
    return results


if __name__ == "__main__":
    measured = measure(Path(sys.argv[1]), tuning="--tuning" in sys.argv)
    for dataset_name, figures in measured.items():
        for title, figure in figures.items():
            if isinstance(figure, dict):
                print(f"{dataset_name} {title}: {figure['share']:.1%} of {figure['total']}", figure.get("outcomes", ""))
    if "--tuning" not in sys.argv:
        record = {"datasets": measured, "versions": library_versions()}
        write_record(Path(__file__).resolve().parents[1] / "results/benchmarks/number-checks.json", record)
