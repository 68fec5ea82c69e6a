"""A study's tables and plot, from its records. Where an arm has several seeds, each figure is their median."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median

from numeracy.files.atomic import write_bytes, write_text
from numeracy.files.records import Record
from numeracy.model_cards.cards import markdown_table
from numeracy.model_cards.score_tables import format_score, format_value
from numeracy.training.study import Comparison, Run, Study, TableRow

ByArm = Mapping[str, Sequence[Record]]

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
_SHORT_TITLES = {
    "exact_match": "Exact match",
    "median_relative_error": "Median relative error",
    "off_by_half": "Share off by over half",
    "mae": "MAE",
}


def by_arm(runs: Sequence[Run], records: Mapping[str, Record]) -> ByArm:
    arms: dict[str, list[Record]] = {}
    for run in runs:
        if run.name in records:
            arms.setdefault(run.arm, []).append(records[run.name])
    return arms


def arm_score(records: Sequence[Record], split: str, metric: str) -> float:
    return float(median(record["metrics"][split][metric] for record in records))


def write_report(study: Study, arms: ByArm, folder: Path) -> list[Path]:
    written = [folder / "tables.md"]
    write_text(written[0], tables(study, arms))
    if study.figure and all(arm in arms for arm in study.figure.values()):
        written.append(folder / "mae-by-type.png")
        write_bytes(written[1], _plot({label: arms[arm] for label, arm in study.figure.items()}))
    return written


def tables(study: Study, arms: ByArm) -> str:
    if study.comparisons:
        beside = _BESIDE_A_PAPER * any(table.has_paper for table in study.comparisons.values())
        return "\n\n".join([_COMPARISONS_INTRODUCTION + beside, *comparison_tables(study, arms)]) + "\n"
    parts = [_INTRODUCTION, *paper_tables(study, arms)]
    parts += [f"## Switches\n\n{switch_table(study, arms)}"] if study.switches else []
    splits = list(next(iter(arms.values()))[0]["metrics"]) if arms else []
    for metric, title in _SHORT_TITLES.items():
        body = [
            [arm, *(format_value(metric, arm_score(records, split, metric)) for split in splits)]
            for arm, records in arms.items()
        ]
        parts.append(f"## {title}, on every test set\n\n{markdown_table([['Arm', *splits], *body])}")
    return "\n\n".join(parts) + "\n"


def paper_tables(study: Study, arms: ByArm) -> list[str]:
    header = ["", "Paper IID MAE", "Paper OOD MAE", "Paper ratio", "Our ratio", "Our IID MAE", "Our OOD MAE"]
    header += ["Seeds", "OOD off by half"]
    return [
        f"## {title}\n\n{markdown_table([header, *(_comparison(row, rows[0], arms) for row in rows)])}"
        for title, rows in study.tables.items()
    ]


def switch_table(study: Study, arms: ByArm, others: ByArm | None = None) -> str:
    """Validation scores at the chosen checkpoint, which is what the switches were judged by, and then the OOD test.

    `others` holds records by label, for switches that are no longer offered.
    """

    def validation(record: Record, metric: str) -> float:
        training = record["training"]
        [entry] = [each for each in training["history"] if each["step"] == training["best_step"]]
        return float(entry[f"validation_{metric}"])

    def shown(metric: str, values: Sequence[float]) -> str:
        middle, low, high = (format_value(metric, pick(values)) for pick in (median, min, max))
        return f"{middle} ({low} to {high})" if len(values) > 1 else middle

    metrics = "exact_match", "median_relative_error", "mae"
    rows = [["", *(_SHORT_TITLES[metric] for metric in metrics), "OOD off by half"]]
    for label, records in {**{label: arms.get(arm) for label, arm in study.switches.items()}, **(others or {})}.items():
        if records:
            scores = [shown(metric, [validation(record, metric) for record in records]) for metric in metrics]
            bias = shown("off_by_half", [record["metrics"]["test_ood"]["off_by_half"] for record in records])
            rows.append([label, *scores, bias])
        else:
            rows.append([label, *["not run"] * (len(metrics) + 1)])
    return markdown_table(rows)


def comparison_tables(study: Study, arms: ByArm) -> list[str]:
    return [f"## {title}\n\n{_any_metrics(table, arms)}" for title, table in study.comparisons.items()]


def _any_metrics(table: Comparison, arms: ByArm) -> str:
    owners = ("Paper: ", "Ours: ") if table.has_paper else ("",)
    rows = [["", *(whose + title for title in table.columns for whose in owners)]]
    for label, arm, paper in table.rows:
        rows.append([label])
        for index, (split, metric) in enumerate(table.columns.values()):
            scores = arms[arm][0]["metrics"].get(split) if arm in arms else None
            if table.has_paper:
                rows[-1].append("" if paper[index] is None else f"{paper[index]:.2f}")
            rows[-1].append(format_score(scores, metric, interval=True) if scores else "not run")
    return f"{markdown_table(rows)}\n\n{table.note}".strip()


def _comparison(row: TableRow, baseline: TableRow, arms: ByArm) -> list[str]:
    paper = [f"{row.paper_iid:,.0f}", f"{row.paper_ood:,.0f}", f"{row.paper_ood / baseline.paper_ood:.2f}"]
    if row.arm not in arms:
        return [row.label, *paper, "", "not run", "not run", "0", ""]
    records = arms[row.arm]
    reference = arm_score(arms[baseline.arm], "test_ood", "mae") if baseline.arm in arms else 0
    ratio = f"{arm_score(records, 'test_ood', 'mae') / reference:.2f}" if reference else ""
    ours = [_mae_with_spread(records, split) for split in _MAIN_SPLITS]
    return [row.label, *paper, ratio, *ours, str(len(records)), f"{arm_score(records, 'test_ood', 'off_by_half'):.0%}"]


def _mae_with_spread(records: Sequence[Record], split: str) -> str:
    scores = [record["metrics"][split] for record in records]
    values = [score["mae"] for score in scores]
    low, high = scores[0]["intervals"].get("mae", values * 2) if len(values) == 1 else (min(values), max(values))
    return "{} ({} to {})".format(*(format_value("mae", value) for value in (median(values), low, high)))


def _plot(arms: ByArm) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.8), layout="constrained")
    width = 0.8 / len(arms)
    for axes, (split, title) in zip(figure.subplots(1, 2, sharey=True), _MAIN_SPLITS.items(), strict=True):
        for index, (label, records) in enumerate(arms.items()):
            scores = [record["metrics"][split] for record in records]
            heights = {kind: median(s["by_type"][kind]["mae"] for s in scores) for kind in scores[0]["by_type"]}
            heights["all"] = arm_score(records, split, "mae")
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
