"""Rewrites the marked tables in the README and the docs from the records in results/."""

import re
from pathlib import Path

from numeracy.files.records import Record, read_record
from numeracy.model_cards.cards import markdown_table
from numeracy.model_cards.score_tables import METRIC_TITLES, format_score

ROOT = Path(__file__).resolve().parents[1]
PAGES = (ROOT / "README.md", ROOT / "docs/results.md", ROOT / "docs/checking.md")
_BLOCK = re.compile(r"(<!-- results: (\S+) -->\n).*?(<!-- /results -->)", re.DOTALL)
_ARMS = {"": "Retrofitted", "-plain": "Plain"}
_SPLITS = {"test_iid": "In distribution", "test_ood": "Out of distribution", "validation": "Dev", "test": "Contrast"}


def _record(name: str) -> Record:
    return read_record(ROOT / "results" / f"{name}.json")


def _headline() -> list[list[str]]:
    record = _record("quickstart")
    return [["Median relative error", "Before training", "After"]] + [
        [_SPLITS[split]]
        + [
            format_score(record[key][split], "median_relative_error", interval=True)
            for key in ("metrics_before", "metrics")
        ]
        for split in record["metrics"]
    ]


def _comparison(runs: dict[str, dict[str, Record]], metrics: list[str]) -> list[list[str]]:
    """A row for each split of each labelled set of scores."""
    return [["Test set", "Model", *(METRIC_TITLES[metric] for metric in metrics)]] + [
        [_SPLITS[split], label, *(format_score(scores[split], metric, interval=True) for metric in metrics)]
        for split in next(iter(runs.values()))
        for label, scores in runs.items()
    ]


def _quickstart() -> list[list[str]]:
    runs = {
        f"{arm}, {stage}": _record(f"quickstart{suffix}")[key]
        for suffix, arm in _ARMS.items()
        for stage, key in (("untrained", "metrics_before"), ("trained", "metrics"))
    }
    return _comparison(runs, ["median_relative_error", "off_by_half", "mae", "exact_match"])


def _drop() -> list[list[str]]:
    runs = {
        f"{model}, {arm.lower()}": _record(f"drop-{family}{suffix}")["metrics"]
        for family, model in (("t5", "t5-small"), ("bart", "bart-base"))
        for suffix, arm in _ARMS.items()
    }
    return _comparison(runs, ["drop_exact_match", "drop_f1"])


def _runs() -> list[list[str]]:
    rows = [["Record", "Training rows", "Steps", "Precision", "Processor", "Threads", "Minutes"]]
    for path in sorted((ROOT / "results").glob("*.json")):
        record = read_record(path)
        training, hardware = record["training"], record["hardware"]
        sizes = f"{record['data']['splits']['train']['rows']:,}", str(training["steps"])
        machine = training["precision"], hardware["processor"], str(hardware["threads"])
        rows.append([path.name, *sizes, *machine, f"{record['seconds'] / 60:.1f}"])
    return rows


def _share(figure: Record) -> str:
    return "{:.1%} ({:.1%} to {:.1%}) of {:,}".format(figure["share"], *figure["interval"], figure["total"])


def _checker() -> list[list[str]]:
    figures = _record("benchmarks/number-checks")["datasets"]["scigen"]
    titles = {
        "corrupted_caught": "Corrupted, and caught",
        "corrupted_caught_if_first_supported": "The same, among those that were supported before",
        "untouched_flagged": "Untouched, and flagged",
    }
    return [["SciGen's numbers", "Share"], *([title, _share(figures[key])] for key, title in titles.items())]


def _miner() -> list[list[str]]:
    return [["Dataset", "With its own table", "With an unrelated table"]] + [
        [name, _share(figures["true_pairs"]), _share(figures["unrelated_pairs"])]
        for name, figures in _record("benchmarks/number-checks")["datasets"].items()
    ]


_TABLES = {
    "checker": _checker,
    "miner": _miner,
    "headline": _headline,
    "quickstart": _quickstart,
    "drop": _drop,
    "runs": _runs,
}


def rendered(page: Path) -> str:
    text = page.read_text(encoding="utf-8")
    return _BLOCK.sub(lambda block: f"{block[1]}{markdown_table(_TABLES[block[2]]())}\n{block[3]}", text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(rendered(page), encoding="utf-8")
