"""A study's tables, from its records. Where a variant has several seeds, each figure is their median."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from statistics import median

from numeracy.io.records import Record
from numeracy.io.writing import check_replaceable, write_bytes, write_text
from numeracy.model_cards.cards import markdown_table
from numeracy.model_cards.score_tables import format_score, format_value
from numeracy.training.studies.plots import MAIN_SPLITS, error_curves, mae_by_type
from numeracy.training.studies.run import SWITCHES, Comparison, Run, Study, TableRow

ByVariant = Mapping[str, Sequence[Record]]

_INTRODUCTION = """# Results

Written by `numeracy reproduce` from the records in this folder. With several seeds, each figure is their median,
and brackets hold their range. With one, brackets hold its 95% bootstrap interval."""
_OF_RATIOS = """ A ratio is the OOD MAE over that
of the table's first row. Data and scale differ from the paper's, so only ratios compare."""
_BESIDE_A_PAPER = """ The paper's figures are percentages from its own models and data, so only the order of
rows compares."""
_TABLES, _BY_TYPE, _CURVES = "tables.md", "mae-by-type.png", "curves.png"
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


def validation_score(record: Record, metric: str) -> float:
    """At the checkpoint that the run chose."""
    training = record["training"]
    [entry] = [each for each in training["history"] if each["step"] == training["best_step"]]
    return float(entry[f"validation_{metric}"])


def check_report_folder(folder: Path) -> None:
    """Only an earlier report may be replaced."""
    page = folder / _TABLES
    is_ours = page.is_file() and page.read_bytes().startswith(_INTRODUCTION[:_OPENING].encode())
    for file in filter(Path.exists, (page, folder / _BY_TYPE, folder / _CURVES)):
        check_replaceable(file, "--out", lambda _: is_ours)


def write_report(
    study: Study, variants: ByVariant, folder: Path, beside: Sequence[list[str]] = (), changed: Collection[str] = ()
) -> list[Path]:
    """`changed` names the settings that replaced the study's own."""
    check_report_folder(folder)
    written = [folder / _TABLES]
    last = f"\n## Beside the published figures\n\n{markdown_table(list(beside))}\n" if beside else ""
    text = tables(study, variants) + last
    if changed:
        warning = f"**These runs were made with other settings than the study's: {', '.join(sorted(changed))}.**"
        text = text.replace("\n\n## ", f"\n\n{warning}\n\n## ", 1)
    write_text(written[0], text)
    for name, shown, plot in ((_BY_TYPE, study.figure, mae_by_type), (_CURVES, study.curves, error_curves)):
        if shown and all(variant in variants for variant in shown.values()):
            written.append(folder / name)
            write_bytes(written[-1], plot({label: variants[variant] for label, variant in shown.items()}))
    return written


def beside_published(study: Study, variants: ByVariant, published: ByVariant) -> list[list[str]]:
    """A row for each figure of `variants`, under a header. Nothing if the records are the published ones."""
    rows = []
    for variant, records in variants.items():
        if list(records) != (theirs := list(published.get(variant, []))):
            for title, column in _figures_of(study, variant).items():
                rows.append([variant, title, *(_with_spread(each, *column) for each in (theirs, records))])
    return [["Variant", "Figure", "Published", "Yours"], *rows] if rows else []


def _figures_of(study: Study, variant: str) -> dict[str, tuple[str, str]]:
    shown_in = [table for title, table in study.comparisons.items() if variant in study.variants_by_table[title]]
    if not shown_in:
        metrics = {"mae": "MAE", "off_by_half": "off by half"}
        return {f"{name} {metrics[each]}": (split, each) for each in metrics for split, name in MAIN_SPLITS.items()}
    return {title: column for table in shown_in for title, column in table.columns.items()}


def tables(study: Study, variants: ByVariant) -> str:
    if not study.tables:
        beside = _BESIDE_A_PAPER * any(table.has_paper for table in study.comparisons.values())
        return "\n\n".join([_INTRODUCTION + beside, *comparison_tables(study, variants)]) + "\n"
    parts = [_INTRODUCTION + _OF_RATIOS, *paper_tables(study, variants)]
    parts += [f"## {SWITCHES}\n\n{switch_table(study, variants)}"] if study.switches else []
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
    header += ["Seeds", "IID off by half", "OOD off by half"]
    return [
        f"## {title}\n\n{markdown_table([header, *(_comparison(row, rows[0], variants) for row in rows)])}"
        for title, rows in study.tables.items()
    ]


def switch_table(study: Study, variants: ByVariant) -> str:
    """Validation scores at the chosen checkpoint, which is what the switches were judged by, and then the OOD test."""
    metrics = "exact_match", "median_relative_error", "mae"
    rows = [["", *(_SHORT_TITLES[metric] for metric in metrics), "OOD off by half"]]
    for label, variant in study.switches.items():
        if records := variants.get(variant):
            scores = [_over_seeds(metric, [validation_score(each, metric) for each in records]) for metric in metrics]
            rows.append([label, *scores, _share_off_by_half(records, "test_ood")])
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
        for index, column in enumerate(table.columns.values()):
            if table.has_paper:
                rows[-1].append("" if paper[index] is None else f"{paper[index]:.2f}")
            rows[-1].append(_with_spread(variants.get(variant, []), *column))
    # The brackets of one seed and of several mean different things.
    seeds = [len(variants.get(variant, [])) for _, variant, _ in table.rows]
    if max(seeds) > 1:
        rows = [[*row, str(count)] for row, count in zip(rows, ["Seeds", *seeds], strict=True)]
    return f"{markdown_table(rows)}\n\n{table.note}".strip()


def _comparison(row: TableRow, baseline: TableRow, variants: ByVariant) -> list[str]:
    paper = [f"{row.paper_iid:,.0f}", f"{row.paper_ood:,.0f}", f"{row.paper_ood / baseline.paper_ood:.2f}"]
    if row.variant not in variants:
        return [row.label, *paper, "", "not run", "not run", "0", "", ""]
    records = variants[row.variant]
    reference = variant_score(variants[baseline.variant], "test_ood", "mae") if baseline.variant in variants else 0
    ratio = f"{variant_score(records, 'test_ood', 'mae') / reference:.2f}" if reference else ""
    ours = [_with_spread(records, split, "mae") for split in MAIN_SPLITS]
    far_off = [_share_off_by_half(records, split) for split in MAIN_SPLITS]
    return [row.label, *paper, ratio, *ours, str(len(records)), *far_off]


def _share_off_by_half(records: Sequence[Record], split: str) -> str:
    return _over_seeds("off_by_half", [record["metrics"][split]["off_by_half"] for record in records])


def _with_spread(records: Sequence[Record], split: str, metric: str) -> str:
    """`split` may be `split/type`."""
    split, _, kind = split.partition("/")
    scores = [record["metrics"].get(split, {}) for record in records]
    scores = [each.get("by_type", {}).get(kind, {}) if kind else each for each in scores]
    if not scores or not all(scores):
        return "not run"
    values = [each.get(metric) for each in scores]
    return format_score(scores[0], metric, interval=True) if len(scores) == 1 else _over_seeds(metric, values)


def _over_seeds(metric: str, values: Sequence[float | None]) -> str:
    if len(known := [value for value in values if value is not None]) < len(values):
        return format_value(metric, None)
    middle, low, high = (format_value(metric, pick(known)) for pick in (median, min, max))
    return f"{middle} ({low} to {high})" if len(values) > 1 else middle
