"""Rewrites the marked tables in the README and the docs from the records in results/."""

import re
from pathlib import Path

from numeracy.auditing.report import paired_interval
from numeracy.io.records import Record, read_record
from numeracy.model_cards.cards import markdown_table
from numeracy.model_cards.score_tables import (
    CALCULATOR_TESTS,
    METRIC_TITLES,
    calculator_rows,
    format_score,
    format_value,
)
from numeracy.training.studies.report import (
    ByVariant,
    by_variant,
    comparison_tables,
    paper_tables,
    switch_table,
    variant_score,
)
from numeracy.training.studies.run import finished_records, load_study, runs_of

ROOT = Path(__file__).resolve().parents[1]
PAGES = (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
_BLOCK = re.compile(r"(<!-- results: (\S+) -->\n).*?(<!-- /results -->)", re.DOTALL)
_VARIANTS = {"": "Retrofitted", "-plain": "Plain"}
_SPLITS = {"validation": "Dev", "test": "Contrast"}
_SPEED_BENCHMARKS = {
    "parser": ("Finding numbers", "One regular expression for digits", "time"),
    "parser_scaling": ("Finding numbers in ten times the text", "The usual length", "time"),
    "tokenizer": ("Character tokenizer", "The stock fast tokenizer", "speed"),
    "digit_places": ("Digit places", "The stock model, on the same ids", "time"),
    "calculation": ("The calculation decoder", "As many stock steps", "time"),
    "exact_arithmetic": ("Exact arithmetic", "The rest of generate", "time"),
    "recipes": ("Our recipes", "A default Seq2SeqTrainer", "speed"),
    "contrastive": ("A contrastive step", "The step without it", "time"),
    "genbert_cache": ("GenBERT's cache, 20 steps", "No cache", "speed"),
    "ask": ("Asking in batches", "Its encoder alone", "time"),
    "ask_tables": ("A question about a table", "The encoder reading it as a text", "time"),
    "checker": ("Checking a text against 20 rows", "Another checker", "time"),
    "checker_scaling": ("Checking ten times as much", "The usual size", "time"),
    "service": ("The demo's endpoints, for eight clients at once", "One client", "speed"),
    "startup": ("Starting", "Importing a transformers model class", "time"),
    "scaling": ("Ten times the rows", "The usual size", "time"),
}


def _record(name: str) -> Record:
    return read_record(ROOT / "results" / f"{name}.json")


def _headline() -> list[list[str]]:
    models = {name: _record(f"benchmarks/{name}")["metrics"] for name in ("numeracy-t5", "numeracy-bart")}
    return [["Exact match", "Rows", *models]] + [
        [CALCULATOR_TESTS[test][0], f"{models['numeracy-t5'][test]['rows']:,}"]
        + [format_score(scores[test], "exact_match", interval=True) for scores in models.values()]
        for test in ("test_ood", "magnitude", "wording", "mawps", "svamp", "gsm8k")
    ]


def _comparison(runs: dict[str, dict[str, Record]], metrics: list[str]) -> list[list[str]]:
    """A row for each split of each labelled set of scores."""
    return [["Test set", "Model", *(METRIC_TITLES[metric] for metric in metrics)]] + [
        [_SPLITS[split], label, *(format_score(scores[split], metric, interval=True) for metric in metrics)]
        for split in next(iter(runs.values()))
        for label, scores in runs.items()
    ]


def _quickstart() -> list[list[str]]:
    titles = {
        "": "Quickstart",
        "-unconstrained": "No constraint",
        "-plain": "Stock tokens",
        "-digits": "Writing digits",
    }
    runs = {title: _record(f"quickstart{suffix}")["metrics"] for suffix, title in titles.items()}
    return [["Exact match", *runs]] + [
        [CALCULATOR_TESTS[test][0], *(format_score(each[test], "exact_match", interval=True) for each in runs.values())]
        for test in runs[titles[""]]
    ]


def _drop() -> list[list[str]]:
    runs = {
        f"{model}, {variant.lower()}": _record(f"drop-{family}{suffix}")["metrics"]
        for family, model in (("t5", "t5-small"), ("bart", "bart-base"))
        for suffix, variant in _VARIANTS.items()
    }
    return _comparison(runs, ["drop_exact_match", "drop_f1"])


def _runs() -> list[list[str]]:
    rows = [["Record", "Training rows", "Steps", "Precision", "Processor", "Threads", "Minutes"]]
    for path in sorted(path for name in ("drop", "quickstart") for path in (ROOT / "results").glob(f"{name}*.json")):
        record = read_record(path)
        training, hardware = record["training"], record["hardware"]
        sizes = f"{record['data']['splits']['train']['rows']:,}", str(training["steps"])
        machine = training["precision"], hardware["processor"], str(hardware["threads"])
        rows.append([path.name, *sizes, *machine, f"{record['seconds'] / 60:.1f}"])
    return rows


def _share(figure: Record) -> str:
    return "{:.1%} ({:.1%} to {:.1%}) of {:,}".format(figure["share"], *figure["interval"], figure["total"])


_CHECKER_ROWS = {
    ("everyday", "true_flagged"): "Everyday claims: true ones flagged",
    ("everyday", "true_contradicted"): "true ones contradicted",
    ("everyday", "false_flagged"): "false ones flagged",
    ("everyday", "false_contradicted"): "false ones contradicted",
    ("hitab", "true_supported"): "HiTab: true numbers supported",
    ("hitab", "true_contradicted"): "true ones contradicted",
    ("hitab", "swapped_caught"): "swapped ones flagged",
    ("hitab", "swapped_contradicted"): "swapped ones contradicted",
    ("shared_task", "recall"): "Accuracy Shared Task: errors contradicted (recall)",
    ("shared_task", "precision"): "contradictions that are errors (precision)",
    ("logicnlg", "true_flagged"): "LogicNLG: true sentences flagged",
    ("logicnlg", "true_contradicted"): "true ones contradicted",
    ("logicnlg", "false_flagged"): "false ones flagged",
    ("logicnlg", "false_contradicted"): "false ones contradicted",
    ("scigen", "true_flagged"): "SciGen: untouched numbers flagged",
    ("scigen", "true_contradicted"): "untouched ones contradicted",
    ("scigen", "false_flagged"): "corrupted ones flagged",
}


def _checker() -> list[list[str]]:
    def of_a_peer(figure: Record | None) -> str:
        return f"{figure['share']:.1%}" if figure else "n/a"

    sets = _record("benchmarks/checker")["sets"]
    peers = [name for name in sets["everyday"] if name != "numeracy"]
    return [["", "numeracy", *peers]] + [
        [title, _share(sets[name]["numeracy"][key]), *(of_a_peer(sets[name][peer].get(key)) for peer in peers)]
        for (name, key), title in _CHECKER_ROWS.items()
    ]


def _miner() -> list[list[str]]:
    return [["Dataset", "With its own table", "With an unrelated table"]] + [
        [name, _share(figures["true_pairs"]), _share(figures["unrelated_pairs"])]
        for name, figures in _record("benchmarks/number-checks")["datasets"].items()
    ]


def _report_rows() -> list[list[str]]:
    splits = _record("benchmarks/report-numbers")["splits"]
    rows = [["Rows", *splits], ["All", *(f"{each['rows']:,}" for each in splits.values())]]
    for key, label in {"found_in": "Calculated, in a {}", "dataset": "from `{}`", "operation": "by `{}`"}.items():
        for name in dict.fromkeys(name for each in splits.values() for name in each[key]):
            rows.append([label.format(name), *(f"{each[key].get(name, 0):,}" for each in splits.values())])
    return rows


def _report_coincidences() -> list[list[str]]:
    record = _record("benchmarks/report-numbers")
    places = {"all": "all rows", "cell": "cells", "sentence": "sentences"}
    pairs = {"true_pairs": "their own table", "unrelated_pairs": "an unrelated table"}
    return [
        ["Measure", "Result"],
        *([f"Nudged against true reports: {label}", _share(record["nudged"][key])] for key, label in places.items()),
        *([f"Amounts accepted with {label}", _share(record["tables"][key])] for key, label in pairs.items()),
        *(
            ["Wrong in a sample of `{}`: {}s".format(*name.split("/")), "{wrong} of {rows}".format(**sample)]
            for name, sample in record["samples"].items()
        ),
    ]


def _few_questions() -> list[list[str]]:
    """Each seed apart, since a seed also draws the questions, and so pairs the runs of one column."""
    study = load_study("calculation-pretraining")
    records = finished_records(list(runs_of(study, {})), ROOT / "results/calculation-pretraining", "cpu")
    rows = [["Exact match", "Pretraining", "Seed 0", "Seed 1", "Seed 2", "Mean"]]
    for title, table in study.comparisons.items():
        for index, (label, variant, _) in enumerate(table.rows):
            runs = [records.get(f"{variant}-seed{seed}") for seed in range(3)]
            scores = [run and format_score(run["metrics"]["test"], "exact_match", interval=True) for run in runs]
            exact = [run["metrics"]["test"]["exact_match"] for run in runs if run]
            mean = format_value("exact_match", sum(exact) / len(exact)) if len(exact) == len(runs) else ""
            rows.append(["" if index else title, label, *(score or "not run" for score in scores), mean])
    return rows


def _mining() -> list[list[str]]:
    record = _record("benchmarks/mining")
    return [
        ["", record["hardware"]["processor"] + ", one core"],
        [
            "Pair search on tables of 200 numbers, against nested loops",
            f"{record['search']['speedup']:.0f} times as fast",
        ],
        *([f"Peak memory for {each['articles']:,} articles", f"{each['peak_mb']} MB"] for each in record["memory"]),
    ]


def _study_variants(name: str) -> ByVariant:
    runs = list(runs_of(load_study(name), {}))
    return by_variant(runs, finished_records(runs, ROOT / "results" / name, "cpu"))


def _bias() -> list[list[str]]:
    variants, metrics = _study_variants("convergence"), ("off_by_half", "exact_match")
    models = {
        "Digits as tokens": variants["genbert-character"],
        "With place embeddings": variants["genbert-digit-aware"],
        "Also writing by place, and trained longer": [_record("genbert-places")],
    }
    header = ["Small GenBERT", "Off by over half, usual sizes", "The same, unusual sizes", "Exact, unusual sizes"]
    columns = ("test_iid", metrics[0]), ("test_ood", metrics[0]), ("test_ood", metrics[1])
    return [header] + [
        [label, *(format_value(metric, variant_score(records, split, metric)) for split, metric in columns)]
        for label, records in models.items()
    ]


def _places() -> list[list[str]]:
    tests = _record("genbert-places")["metrics"]
    rows = [["Test set", "MAE", "Exact", "Additions", "Subtractions", "Both together", "Multiplications", "Divisions"]]
    for split, scores in tests.items():
        add, subtract, multiply, divide = (
            scores["by_type"][kind] for kind in ("addition", "subtraction", "multiplication", "division")
        )
        both = sum(each["exact_match"] * each["rows"] for each in (add, subtract)) / (add["rows"] + subtract["rows"])
        exact = [*(each["exact_match"] for each in (scores, add, subtract)), both]
        exact += [each["exact_match"] for each in (multiply, divide)]
        rows.append([split, format_score(scores, "mae", interval=True), *(f"{share:.1%}" for share in exact)])
    return [*rows, ["OOD over IID", f"{tests['test_ood']['mae'] / tests['test_iid']['mae']:.2f}", *[""] * 6]]


def _paper_budget() -> list[list[str]]:
    records = [read_record(path) for path in sorted((ROOT / "results/paper-budget").glob("*.json"))]
    steps = [f"Step {entry['step']}" for entry in records[0]["training"]["history"]]
    return [["Validation loss", "Data", "Batch", *steps]] + [
        [
            *(str(record["recipe"][key]) for key in ("model", "data", "batch_size")),
            *(f"{entry['validation_loss']:.2f}" for entry in record["training"]["history"]),
        ]
        for record in records
    ]


def _calculator_headline() -> list[list[str]]:
    metrics = _record("benchmarks/calculator")["metrics"]
    tests = ("everyday_tables", "records", "everyday_amounts", "tatqa", "finqa", "test_ood", "svamp", "gsm8k")
    return calculator_rows({key: metrics[key] for key in tests})


def _audits() -> list[list[str]]:
    rows = [["Model", "Exact, typical", "Bias", "Within half, typical", "Size bias", "No number", "Verdict"]]
    records = [read_record(path) for path in sorted((ROOT / "results/audits").glob("*.json"))]
    for record in sorted(records, key=lambda record: record["model"] == "calculator"):
        rows.append([record["model"]])
        for rate, bias in (("accuracy", "bias"), ("within_half", "size_bias")):
            points = (100 * each for each in (record[bias], *record[f"{bias}_interval"]))
            rows[-1] += [f"{record['typical'][rate]:.1%}", "{:.1f} ({:.1f} to {:.1f})".format(*points)]
        rows[-1] += [f"{record['unparseable'] / record['questions']:.1%}", record["conclusion"].capitalize()]
    return rows


def _exact_arithmetic() -> list[list[str]]:
    arms = {"answer": "Answer only", "working": "With working", "exact": "With exact arithmetic"}
    rows = [["Model", "Test set", *arms.values(), "Gain from exactness", "True equations, without", "With"]]
    for record in map(read_record, sorted((ROOT / "results/benchmarks/exact-arithmetic").glob("*.json"))):
        for name, scores in record["sets"].items():
            pairs = [
                (a == "1", b == "1") for a, b in zip(scores["exact"]["right"], scores["working"]["right"], strict=True)
            ]
            gain = scores["exact"]["exact_match"] - scores["working"]["exact_match"]
            rows.append([Path(record["model"]).name, CALCULATOR_TESTS[name][0]])
            rows[-1] += [format_score(scores[arm], "exact_match", interval=True) for arm in arms]
            rows[-1].append(
                "{:.1f} ({:.1f} to {:.1f})".format(*(100 * each for each in (gain, *paired_interval(pairs))))
            )
            counts = ((scores[arm]["true_equations"], scores[arm]["equations"]) for arm in ("working", "exact"))
            rows[-1] += [f"{true / written:.1%} of {written}" for true, written in counts]
    return rows


def _general_ability() -> list[list[str]]:
    titles = {"stock": "Stock", "retrofitted": "Retrofitted, untrained"}
    titles |= {"plain-sft-seed0": "Plain SFT", "retrofitted-sft-seed0": "Retrofitted SFT"}
    titles |= {"retrofitted-grpo-seed0": "Retrofitted SFT and GRPO"}
    losses = _record("benchmarks/general-ability")["loss"]
    return [["Model", "Loss"], *([title, f"{losses[key]:.3f}"] for key, title in titles.items())]


def _speed_lines(name: str) -> list[Record]:
    return [line | {"case": line["case"].replace("`", "")} for line in _record(f"benchmarks/speed/{name}")["lines"]]


def _speed() -> list[list[str]]:
    rows = [["What", "Baseline", "Case", "Ratio"]]
    for name, (what, baseline, kind) in _SPEED_BENCHMARKS.items():
        for index, line in enumerate(_speed_lines(name)):
            titles = ["", ""] if index else [what, baseline]
            case = line["case"]
            if name == "ask_tables":
                case += f". Ours takes {line['seconds']:.2f} s, and the command {line['peak_mb']} MB"
            rows.append([*titles, case, f"{line['ratio']:.2f}× the {kind}"])
    return rows


def _speed_of_recipes() -> list[list[str]]:
    return [
        ["Recipe", "Precision", "Examples/s", "Default's", "Held-out loss", "Default's", "Share of matmul rate"]
    ] + [
        [
            line["case"],
            line["ours"]["precision"],
            *(f"{line['rows'] / line[variant]['seconds']:.1f}" for variant in ("ours", "baseline")),
            *(f"{line[variant]['held_out_loss']:.2f}" for variant in ("ours", "baseline")),
            f"{line['share_of_matmul_rate']:.0%}",
        ]
        for line in _speed_lines("recipes")
    ]


def _scaling() -> list[list[str]]:
    return [["Command", "Usual rows", "Seconds", "At ten times", "Peak MB", "At ten times"]] + [
        [
            line["case"],
            f"{line['rows']:,}",
            *(f"{line[size][key]:,.0f}" for key in ("seconds", "peak_mb") for size in ("usual", "large")),
        ]
        for line in _speed_lines("scaling")
    ]


_TABLES = {
    "general-ability": _general_ability,
    "speed": _speed,
    "speed-recipes": _speed_of_recipes,
    "scaling": _scaling,
    "audits": _audits,
    "exact-arithmetic": _exact_arithmetic,
    "calculator-headline": _calculator_headline,
    "bias": _bias,
    "places": _places,
    "paper-budget": _paper_budget,
    "checker": _checker,
    "miner": _miner,
    "mining": _mining,
    "report-rows": _report_rows,
    "report-coincidences": _report_coincidences,
    "few-questions": _few_questions,
    "headline": _headline,
    "quickstart": _quickstart,
    "drop": _drop,
    "runs": _runs,
}


def _block(name: str) -> str:
    if name == "convergence":
        return "\n\n".join(f"#{table}" for table in paper_tables(load_study(name), _study_variants(name)))
    if name in ("calculator", "numeracy-t5", "numeracy-bart"):
        return markdown_table(calculator_rows(_record(f"benchmarks/{name}")["metrics"]))
    if name == "switches":
        # The study has no variant for this one, since the library does not include it.
        study, label = load_study("contextual-bias"), "Digit-aware positions with Number Token Loss"
        study.switches[label] = "number-token-loss"
        variants = {**_study_variants("contextual-bias"), "number-token-loss": [_record("number-token-loss")]}
        return switch_table(study, variants)
    if name in ("arithmetic-pretraining", "causal", "longer-numbers"):
        return "\n\n".join(f"#{table}" for table in comparison_tables(load_study(name), _study_variants(name)))
    return markdown_table(_TABLES[name]())


def rendered(page: Path) -> str:
    text = page.read_text(encoding="utf-8")
    return _BLOCK.sub(lambda block: f"{block[1]}{_block(block[2])}\n{block[3]}", text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(rendered(page), encoding="utf-8")
