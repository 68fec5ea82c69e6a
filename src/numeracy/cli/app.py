"""The commands. Each imports its machinery when it runs, so that --help is instant."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from numeracy._version import __version__
from numeracy.cli import ask_command, audit_command, hub_commands, output, reproduce_command, text_commands
from numeracy.cli.command import Command
from numeracy.cli.options import (
    Budget,
    Columns,
    Device,
    ExactArithmetic,
    Json,
    Locale,
    Settings,
    Sheet,
    TrustRemoteCode,
    read_overrides,
    read_pairs,
)
from numeracy.data.catalog import DATASETS, MINED, build_dataset
from numeracy.modeling.errors import NumeracyError
from numeracy.training.allocator import reuse_freed_memory

app = typer.Typer(
    help="Make Hugging Face models good with numbers, and measure whether they are.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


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
    pass


@app.command(cls=Command)
def data(
    name: Annotated[str, typer.Argument(help=f"One of {', '.join(DATASETS)}.")],
    out: Annotated[Path, typer.Option(help="The folder to write.")],
    path: Annotated[
        Path | None, typer.Option(help="The publisher's archive or folder, a DoQ file, or your pairs to mine.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Seeds a generated dataset.")] = 0,
    rows: Annotated[
        int | None, typer.Option(min=1, help="Training rows of a generated dataset. Default: 100,000.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(help="What to mine: drop, infotabs, scigen, wikibio, or pairs for your own file.")
    ] = None,
    config: Annotated[str | None, typer.Option(help="The config to mine, such as SciGen's large.")] = None,
    columns: Columns = None,
    sheet: Sheet = None,
    locale: Locale = None,
    num_proc: Annotated[int | None, typer.Option(min=1, help="How many processes mine. Default: 1.")] = None,
    json: Json = False,
) -> None:
    """Write a dataset repository that load_dataset opens."""
    from numeracy.data.mined import mined_dataset, summary_tables
    from numeracy.data.repository import check_destination, write_repository

    check_destination(out, name)
    mines = name == MINED
    for_mining: dict[str, object] = {"source": source, "config": config, "column": columns, "sheet": sheet}
    for_mining |= {"locale": locale, "num-proc": num_proc}
    if unused := next((flag for flag, value in ({"rows": rows} if mines else for_mining).items() if value), None):
        raise NumeracyError(f"--{unused} has no effect on {name}. Leave it out.")
    if mines:
        roles = read_pairs("--column", columns)
        dataset = mined_dataset(source, path, config, roles, locale or "en", num_proc or 1, sheet=sheet)
    else:
        dataset = build_dataset(name, path, seed, rows)
    manifest = write_repository(dataset, out)
    if json:
        output.print_json(manifest)
        return
    if mines:
        for title, table in summary_tables(manifest["counts"]).items():
            output.print_table(table, title)
    else:
        sizes = [[name, split, f"{n:,}"] for name, splits in manifest["rows"].items() for split, n in splits.items()]
        output.print_table([["Config", "Split", "Rows"], *sizes])
    print(f"Open it with datasets.load_dataset({str(out)!r}).")


@app.command(cls=Command)
def train(
    recipe: Annotated[str, typer.Argument(help="A YAML file, or a built-in name such as quickstart or finetune.")],
    out: Annotated[Path, typer.Option(help="The model folder. Run again with the same one to resume.")],
    budget: Budget = "cpu",
    settings: Settings = None,
    columns: Columns = None,
    sheet: Sheet = None,
    locale: Locale = None,
    json: Json = False,
) -> None:
    """Train and score a model, and leave a folder that loads anywhere."""
    overrides = read_overrides(settings)
    flags = {f"columns.{role}": name for role, name in read_pairs("--column", columns).items()}
    flags |= {key: value for key, value in {"sheet": sheet, "locale": locale}.items() if value is not None}
    for key, value in flags.items():
        if overrides.setdefault(key, value) != value:
            raise NumeracyError(f"{key} is {value!r} by its own option and {overrides[key]!r} by --set. Keep one.")

    from numeracy.io.records import read_record
    from numeracy.training.run import train as run
    from numeracy.training.run_folder import SHOWN_ANSWERS

    record = run(recipe, out=out, budget=budget, **overrides)
    if json:
        output.print_json(record)
        return
    output.print_scores(record["metrics"], record["metrics_before"])
    if limit := record["recipe"]["test_rows"]:
        print(f"Each test split was scored on a fixed random sample of at most {limit:,} rows.")
    print(f"The model, its card and results.json are in {out}.")
    for row in read_record(out / SHOWN_ANSWERS)["answers"] if (out / SHOWN_ANSWERS).exists() else ():
        working = f"{row['expression']} = " if row["expression"] else ""
        lines = f"{row['context']} {row['question'] or ''}", f"{working}{row['prediction']} (expected {row['answer']})"
        print("", *map(output.one_line, lines), sep="\n")


@app.command(cls=Command)
def evaluate(
    model: Annotated[str, typer.Argument(help="A Hub id, a folder, a bundled name, or a file of predictions.")],
    data: Annotated[
        str | None, typer.Argument(help="A built-in name, a Hub id, a folder or a file. Predictions may need none.")
    ] = None,
    split: Annotated[
        list[str] | None, typer.Option(help="A split to score. Repeatable. Default: the test splits.")
    ] = None,
    config: Annotated[str | None, typer.Option(help="The dataset's config, such as magnitude.")] = None,
    columns: Columns = None,
    sheet: Sheet = None,
    locale: Locale = None,
    limit: Annotated[int | None, typer.Option(help="Score a random sample of this many rows of each split.")] = None,
    seed: Annotated[int, typer.Option(help="Chooses that sample, and a single file's validation rows.")] = 0,
    predictions: Annotated[Path | None, typer.Option(help="Save every row's prediction, as .jsonl or .csv.")] = None,
    metrics: Annotated[
        list[str] | None,
        typer.Option(
            "--metric", help="Also score squad, bleu, parent, faithfulness, moverscore or bleurt=MODEL. Repeatable."
        ),
    ] = None,
    max_input_tokens: Annotated[int | None, typer.Option(help="Default: as trained, or 512.")] = None,
    max_target_tokens: Annotated[int | None, typer.Option(help="Default: as trained, or 64.")] = None,
    beams: Annotated[int | None, typer.Option(help="Default: as trained, or 1.")] = None,
    exact_arithmetic: ExactArithmetic = False,
    batch_size: Annotated[int, typer.Option(help="Rows in each call to the model.")] = 32,
    device: Device = None,
    trust_remote_code: TrustRemoteCode = False,
    json: Json = False,
) -> None:
    """Score a model on a dataset."""
    from numeracy.evaluation.evaluate import evaluate as run

    scores = run(
        model,
        data,
        split=split,
        config=config,
        columns=read_pairs("--column", columns),
        sheet=sheet,
        locale=locale,
        limit=limit,
        seed=seed,
        predictions=predictions,
        metrics=metrics,
        max_input_tokens=max_input_tokens,
        max_target_tokens=max_target_tokens,
        beams=beams,
        exact_arithmetic=exact_arithmetic,
        batch_size=batch_size,
        device=device,
        trust_remote_code=trust_remote_code,
    )
    if json:
        output.print_json(scores)
        return
    if scored := {name: each for name, each in scores.items() if "intervals" in each}:
        output.print_scores(scored)
        output.print_scores_by_type(scored)
    if predictions:
        print(f"Wrote {sum(each['rows'] for each in scores.values()):,} predictions to {predictions}.")


app.command(cls=Command)(reproduce_command.reproduce)
for each in (ask_command.ask, text_commands.check, audit_command.audit, hub_commands.publish, hub_commands.demo):
    app.command(cls=Command)(each)
app.add_typer(text_commands.human_eval, name="human-eval")


def main() -> None:
    # The Hub client logs every retry of a failed connection, which would bury the one line that explains it.
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    reuse_freed_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows has no `−`.
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="numeracy")
