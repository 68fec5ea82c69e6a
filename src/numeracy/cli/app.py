"""The commands. Each imports its machinery when it runs, so that --help is instant."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from numeracy._version import __version__
from numeracy.cli import output
from numeracy.modeling.errors import NumeracyError
from numeracy.training.allocator import reuse_freed_memory

app = typer.Typer(
    help="Make Hugging Face models good with numbers, and measure whether they are.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=NAME",
        help="Your name for the column question, context, answer, source, target, id or type. Repeatable.",
    ),
]
Locale = Annotated[
    str | None, typer.Option(help="How the data writes numbers, such as de for 1.234,5. Default: the model's, or en.")
]
Budget = Annotated[str, typer.Option(help="cpu, or paper for the papers' backbones and settings.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a recipe setting. Repeatable.")
]


def _pairs(flag: str, items: list[str] | None) -> dict[str, str]:
    if bad := next((item for item in items or [] if "=" not in item), None):
        raise NumeracyError(f"{flag} {bad} has no equals sign. Write it as {flag} {bad}=VALUE.")
    return {key.strip(): value for key, _, value in (item.partition("=") for item in items or [])}


def _overrides(settings: list[str] | None) -> dict[str, Any]:
    pairs = _pairs("--set", settings)
    if flag := next((key for key in ("recipe", "out", "budget") if key in pairs), None):
        raise NumeracyError(f"{flag} is not a recipe setting. See --help for how to pass it.")
    return {key: None if value == "null" else value for key, value in pairs.items()}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"numeracy {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    output.show_notices()


@app.command()
def data(
    name: Annotated[str, typer.Argument(help="contextual-bias-qa, drop, genbert-numeric or genbert-textual.")],
    out: Annotated[Path, typer.Option(help="The folder to write.")],
    path: Annotated[
        Path | None, typer.Option(help="The publisher's files: DROP's zip, JSON or folder, or a DoQ file.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Seeds a generated dataset.")] = 0,
    rows: Annotated[
        int | None, typer.Option(min=1, help="Training rows of a genbert dataset. Default: 100,000.")
    ] = None,
    json: Json = False,
) -> None:
    """Write a dataset repository that load_dataset opens."""
    from numeracy.dataset_scripts.catalog import build_dataset
    from numeracy.dataset_scripts.repository import check_destination, write_repository

    check_destination(out, name)
    manifest = write_repository(build_dataset(name, path, seed, rows), out)
    if json:
        output.print_json(manifest)
        return
    sizes = [[config, split, f"{n:,}"] for config, splits in manifest["rows"].items() for split, n in splits.items()]
    output.print_table([["Config", "Split", "Rows"], *sizes])
    print(f"Open it with datasets.load_dataset({str(out)!r}).")


@app.command()
def train(
    recipe: Annotated[str, typer.Argument(help="A YAML file, or a built-in name such as quickstart or finetune.")],
    out: Annotated[Path, typer.Option(help="The model folder. Run again with the same one to resume.")],
    budget: Budget = "cpu",
    settings: Settings = None,
    columns: Columns = None,
    locale: Locale = None,
    json: Json = False,
) -> None:
    """Train and score a model, and leave a folder that loads anywhere."""
    overrides = _overrides(settings)
    overrides |= {f"columns.{role}": name for role, name in _pairs("--column", columns).items()}
    if locale is not None:
        overrides["locale"] = locale

    from numeracy.training.train import train as run

    record = run(recipe, out=out, budget=budget, **overrides)
    if json:
        output.print_json(record)
        return
    output.print_scores(record["metrics"], record["metrics_before"])
    if limit := record["recipe"]["test_rows"]:
        print(f"Each test split was scored on a fixed random sample of at most {limit:,} rows.")
    print(f"The model, its card and results.json are in {out}.")


@app.command()
def evaluate(
    model: Annotated[str, typer.Argument(help="A Hub id, a folder, or a bundled name such as genbert-digit-aware.")],
    data: Annotated[str, typer.Argument(help="A built-in name, a Hub id, a folder or a file.")],
    split: Annotated[
        list[str] | None, typer.Option(help="A split to score. Repeatable. Default: the test splits.")
    ] = None,
    config: Annotated[str | None, typer.Option(help="The dataset's config, such as magnitude.")] = None,
    columns: Columns = None,
    locale: Locale = None,
    limit: Annotated[int | None, typer.Option(help="Score a random sample of this many rows of each split.")] = None,
    seed: Annotated[int, typer.Option(help="Chooses that sample, and a single file's validation rows.")] = 0,
    predictions: Annotated[Path | None, typer.Option(help="Save every row's prediction, as .jsonl or .csv.")] = None,
    max_input_tokens: Annotated[int | None, typer.Option(help="Default: as trained, or 512.")] = None,
    max_target_tokens: Annotated[int | None, typer.Option(help="Default: as trained, or 64.")] = None,
    beams: Annotated[int | None, typer.Option(help="Default: as trained, or 1.")] = None,
    batch_size: Annotated[int, typer.Option(help="Rows in each call to the model.")] = 32,
    trust_remote_code: Annotated[
        bool, typer.Option("--trust-remote-code", help="Let another library's checkpoint run its own code.")
    ] = False,
    json: Json = False,
) -> None:
    """Score a model on a dataset."""
    from numeracy.evaluation.evaluate import evaluate as run

    scores = run(
        model,
        data,
        split=split,
        config=config,
        columns=_pairs("--column", columns),
        locale=locale,
        limit=limit,
        seed=seed,
        predictions=predictions,
        max_input_tokens=max_input_tokens,
        max_target_tokens=max_target_tokens,
        beams=beams,
        batch_size=batch_size,
        trust_remote_code=trust_remote_code,
    )
    if json:
        output.print_json(scores)
        return
    output.print_scores(scores)
    output.print_scores_by_type(scores)


@app.command()
def reproduce(
    study: Annotated[str, typer.Argument(help="contextual-bias.")],
    out: Annotated[Path | None, typer.Option(help="For records, tables and plots. Default: results/STUDY.")] = None,
    models: Annotated[Path | None, typer.Option(help="For the trained models. Default: runs/STUDY.")] = None,
    budget: Budget = "cpu",
    settings: Settings = None,
    only: Annotated[
        list[str] | None, typer.Option(help="Train only the arms that match, such as 'genbert-*'. Repeatable.")
    ] = None,
    jobs: Annotated[int, typer.Option(min=1, help="How many runs to train at once.")] = 1,
    json: Json = False,
) -> None:
    """Run a grid of recipes, skipping finished runs, and write its tables and plots."""
    from numeracy.training.study import finished_records, load_study, run_study, runs_of
    from numeracy.training.study_report import by_arm, write_report

    plan = load_study(study)
    runs = list(runs_of(plan, _overrides(settings)))
    name = study if budget == "cpu" else f"{study}-{budget}"
    out = out or Path("results", name)
    run_study(runs, out, models or Path("runs", name), budget, only or [], jobs)
    records = finished_records(runs, out, budget)
    written = [str(path) for path in write_report(plan, by_arm(runs, records), out)]
    if json:
        output.print_json({"runs": {name: record["metrics"] for name, record in records.items()}, "files": written})
    else:
        print(f"{len(records)} of {len(runs)} runs are finished. Wrote {' and '.join(written)}.")


def main() -> None:
    # The Hub client logs every retry of a failed connection, which would bury the one line that explains it.
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    reuse_freed_memory()
    try:
        app(prog_name="numeracy")
    except NumeracyError as error:
        output.print_error(str(error))
        sys.exit(1)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        output.print_error(f"{where}{error.strerror or error}. Check the path, its permissions and the free space.")
        sys.exit(1)
