"""A study's tables and plot, from its records. Where a variant has several seeds, each figure is their median."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median

from numeracy.io.records import Record
from numeracy.io.writing import check_replaceable, write_bytes, write_text
from numeracy.model_cards.cards import markdown_table
from numeracy.model_cards.score_tables import format_score, format_value
from numeracy.training.studies.run import Comparison, Run, Study, TableRow

ByVariant = Mapping[str, Sequence[Record]]

_INTRODUCTION = """# Results

Written by `numeracy reproduce` from the records in this folder. With several seeds, each figure is their median,
and brackets hold their range. With one, brackets hold its 95% bootstrap interval. A ratio is the OOD MAE over that
of the table's first row. Data and scale differ from the paper's, so only ratios compare."""
_COMPARISONS_INTRODUCTION = """# Results

Written by `numeracy reproduce` from the records in this folder. Each of our figures is one run, and brackets hold
its 95% bootstrap interval."""
_BESIDE_A_PAPER = """ The paper's figures are percentages from its own models and data, so only the order of
rows compares."""
_MAIN_SPLITS = {"test_iid": "IID", "test_ood": "OOD"}
_TABLES, _FIGURE = "tables.md", "mae-by-type.png"
_OPENING = 24  # Characters by which a report is known, even one whose later wording has changed.
_SHORT_TITLES = {
    "exact_match": "Exact match",
    "median_relative_error": "Median relative error",
    "off_by_half": "Share off by over half",
    "mae": "MAE",
}


def by_variant(runs: Sequence[Run], records: Mapping[str, Record]) -> ByVariant:
    variants: dict[str, list[Record]] = {}
    for run in runs:
        if run.name in records:
            variants.setdefault(run.variant, []).append(records[run.name])
    return variants


def variant_score(records: Sequence[Record], split: str, metric: str) -> float:
    return float(median(record["metrics"][split][metric] for record in records))


def check_report_folder(folder: Path) -> None:
    """Only an earlier report may be replaced."""
    page = folder / _TABLES
    openings = tuple(text[:_OPENING].encode() for text in (_INTRODUCTION, _COMPARISONS_INTRODUCTION))
    is_ours = page.is_file() and page.read_bytes().startswith(openings)
    for file in filter(Path.exists, (page, folder / _FIGURE)):
        check_replaceable(file, "--out", lambda _: is_ours)


def write_report(study: Study, variants: ByVariant, folder: Path) -> list[Path]:
    check_report_folder(folder)
    written = [folder / _TABLES]
    write_text(written[0], tables(study, variants))
    if study.figure and all(variant in variants for variant in study.figure.values()):
        written.append(folder / _FIGURE)
        write_bytes(written[1], _plot({label: variants[variant] for label, variant in study.figure.items()}))
    return written


def tables(study: Study, variants: ByVariant) -> str:
    if study.comparisons:
        beside = _BESIDE_A_PAPER * any(table.has_paper for table in study.comparisons.values())
        return "\n\n".join([_COMPARISONS_INTRODUCTION + beside, *comparison_tables(study, variants)]) + "\n"
    parts = [_INTRODUCTION, *paper_tables(study, variants)]
    parts += [f"## Switches\n\n{switch_table(study, variants)}"] if study.switches else []
    splits = list(next(iter(variants.values()))[0]["metrics"]) if variants else []
    for metric, title in _SHORT_TITLES.items():
        body = [
            [variant, *(format_value(metric, variant_score(records, split, metric)) for split in splits)]
            for variant, records in variants.items()
        ]
        parts.append(f"## {title}, on every test set\n\n{markdown_table([['Variant', *splits], *body])}")
    return "\n\n".join(parts) + "\n"


def paper_tables(study: Study, variants: ByVariant) -> list[str]:
    header = ["", "Paper IID MAE", "Paper OOD MAE", "Paper ratio", "Our ratio", "Our IID MAE", "Our OOD MAE"]
    header += ["Seeds", "OOD off by half"]
    return [
        f"## {title}\n\n{markdown_table([header, *(_comparison(row, rows[0], variants) for row in rows)])}"
        for title, rows in study.tables.items()
    ]


def switch_table(study: Study, variants: ByVariant) -> str:
    """Validation scores at the chosen checkpoint, which is what the switches were judged by, and then the OOD test."""

    def validation(record: Record, metric: str) -> float:
        training = record["training"]
        [entry] = [each for each in training["history"] if each["step"] == training["best_step"]]
        return float(entry[f"validation_{metric}"])

    def shown(metric: str, values: Sequence[float]) -> str:
        middle, low, high = (format_value(metric, pick(values)) for pick in (median, min, max))
        return f"{middle} ({low} to {high})" if len(values) > 1 else middle

    metrics = "exact_match", "median_relative_error", "mae"
    rows = [["", *(_SHORT_TITLES[metric] for metric in metrics), "OOD off by half"]]
    for label, variant in study.switches.items():
        if records := variants.get(variant):
            scores = [shown(metric, [validation(record, metric) for record in records]) for metric in metrics]
            bias = shown("off_by_half", [record["metrics"]["test_ood"]["off_by_half"] for record in records])
            rows.append([label, *scores, bias])
        else:
            rows.append([label, *["not run"] * (len(metrics) + 1)])
    return markdown_table(rows)


def comparison_tables(study: Study, variants: ByVariant) -> list[str]:
    return [f"## {title}\n\n{_any_metrics(table, variants)}" for title, table in study.comparisons.items()]


def _any_metrics(table: Comparison, variants: ByVariant) -> str:
    owners = ("Paper: ", "Ours: ") if table.has_paper else ("",)
    rows = [["", *(whose + title for title in table.columns for whose in owners)]]
    for label, variant, paper in table.rows:
        rows.append([label])
        for index, (split, metric) in enumerate(table.columns.values()):
            split, _, kind = split.partition("/")
            scores = variants[variant][0]["metrics"].get(split) if variant in variants else None
            scores = scores["by_type"].get(kind) if scores and kind else scores
            if table.has_paper:
                rows[-1].append("" if paper[index] is None else f"{paper[index]:.2f}")
            rows[-1].append(format_score(scores, metric, interval=True) if scores else "not run")
    return f"{markdown_table(rows)}\n\n{table.note}".strip()


def _comparison(row: TableRow, baseline: TableRow, variants: ByVariant) -> list[str]:
    paper = [f"{row.paper_iid:,.0f}", f"{row.paper_ood:,.0f}", f"{row.paper_ood / baseline.paper_ood:.2f}"]
    if row.variant not in variants:
        return [row.label, *paper, "", "not run", "not run", "0", ""]
    records = variants[row.variant]
    reference = variant_score(variants[baseline.variant], "test_ood", "mae") if baseline.variant in variants else 0
    ratio = f"{variant_score(records, 'test_ood', 'mae') / reference:.2f}" if reference else ""
    ours = [_mae_with_spread(records, split) for split in _MAIN_SPLITS]
    return [
        row.label,
        *paper,
        ratio,
        *ours,
        str(len(records)),
        f"{variant_score(records, 'test_ood', 'off_by_half'):.0%}",
    ]


def _mae_with_spread(records: Sequence[Record], split: str) -> str:
    scores = [record["metrics"][split] for record in records]
    values = [score["mae"] for score in scores]
    low, high = scores[0]["intervals"].get("mae", values * 2) if len(values) == 1 else (min(values), max(values))
    return "{} ({} to {})".format(*(format_value("mae", value) for value in (median(values), low, high)))


def _plot(variants: ByVariant) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.8), layout="constrained")
    width = 0.8 / len(variants)
    for axes, (split, title) in zip(figure.subplots(1, 2, sharey=True), _MAIN_SPLITS.items(), strict=True):
        for index, (label, records) in enumerate(variants.items()):
            scores = [record["metrics"][split] for record in records]
            heights = {kind: median(s["by_type"][kind]["mae"] for s in scores) for kind in scores[0]["by_type"]}
            heights["all"] = variant_score(records, split, "mae")
            axes.bar(
                [place + index * width for place in range(len(heights))], list(heights.values()), width, label=label
            )
        axes.set_xticks(
            [place + 0.4 - width / 2 for place in range(len(heights))], list(heights), fontsize=8, rotation=20
        )
        axes.set_title(f"{title} test set")
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("MAE, median of seeds")
    figure.axes[0].yaxis.set_major_formatter("{x:,.0f}")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110, metadata={"Software": None})
    return image.getvalue()
