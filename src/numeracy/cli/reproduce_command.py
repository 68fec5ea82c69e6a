"""`numeracy reproduce`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from numeracy.cli import output
from numeracy.cli.options import Budget, Json, Settings, read_overrides

if TYPE_CHECKING:
    from numeracy.training.studies.run import Run, Study


def reproduce(
    study: Annotated[
        str,
        typer.Argument(
            help="contextual-bias, convergence, longer-numbers, arithmetic-pretraining, "
            "calculation-pretraining or causal."
        ),
    ],
    out: Annotated[Path | None, typer.Option(help="For records, tables and plots. Default: runs/STUDY.")] = None,
    models: Annotated[Path | None, typer.Option(help="For the trained models. Default: runs/STUDY.")] = None,
    budget: Budget = "cpu",
    settings: Settings = None,
    only: Annotated[
        list[str] | None, typer.Option(help="Train only the variants that match, such as 'genbert-*'. Repeatable.")
    ] = None,
    table: Annotated[
        list[str] | None, typer.Option(help="Train only the variants of a table, such as 'Table 8'. Repeatable.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="Show the variants and tables, and train nothing.")] = False,
    jobs: Annotated[int, typer.Option(min=1, help="How many runs to train at once.")] = 1,
    json: Json = False,
) -> None:
    """Run a study again, write its tables and plots, and show its figures beside the published ones."""
    from numeracy.training.studies import report, run

    plan, overrides = run.load_study(study, budget), read_overrides(settings)
    runs = list(run.runs_of(plan, overrides, budget))
    usual = Path("runs", run.folder_name(study, budget, overrides))
    out, models = out or usual, models or usual
    report.check_report_folder(out)
    chosen = run.chosen_runs(plan, runs, only or [], table or [])
    finished = run.finished_records(runs, out, budget)
    if listing:
        return _print_variants(plan, chosen, set(finished), json)

    run.run_study(plan, chosen, out, models, budget, jobs)
    records = run.finished_records(runs, out, budget)
    variants = report.by_variant(runs, records)
    beside = report.beside_published(
        plan, variants, report.by_variant(runs, run.published_records(runs, study, budget))
    )
    if beside and overrides:
        beside[0][-1] += ", with other settings"
    written = [str(path) for path in report.write_report(plan, variants, out, beside, overrides)]
    if json:
        return output.print_json({"runs": {name: each["metrics"] for name, each in records.items()}, "files": written})
    if beside:
        output.print_table(beside, align="left")
    return print(f"{len(records)} of {len(runs)} runs are finished. Wrote {' and '.join(written)}.")


def _print_variants(study: "Study", runs: "list[Run]", finished: set[str], json: bool) -> None:
    listed: dict[str, dict[str, Any]] = {}
    for name in dict.fromkeys(run.variant for run in runs):
        own = [run for run in runs if run.variant == name]
        listed[name] = {
            "recipe": own[0].recipe,
            "settings": study.variants[name].settings,
            "finished": sum(run.name in finished for run in own),
            "runs": len(own),
            "tables": [title for title, variants in study.variants_by_table.items() if name in variants],
        }
    if json:
        return output.print_json(listed)
    rows = [
        [name, str(each["recipe"]), "{finished} of {runs}".format(**each), "; ".join(each["tables"])]
        for name, each in listed.items()
    ]
    return output.print_table([["Variant", "Recipe", "Finished", "Tables"], *rows], align="left")
