"""The command `audit`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from numeracy.cli import output
from numeracy.cli.options import Columns, Device, ExactArithmetic, Json, Locale, Sheet, TrustRemoteCode, read_pairs

_WORST_SHOWN = 3


def audit(
    model: Annotated[str, typer.Argument(help="A Hub id, a folder or a bundled name: seq2seq, causal or chat.")],
    data: Annotated[
        str | None, typer.Option(help="Your own file with an expression column, in place of the built-in pairs.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="For audit.json and audit.html. Run again to resume. Default: audit-NAME.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="What the report calls the model.")] = None,
    limit: Annotated[int | None, typer.Option(help="The most questions to ask. Default: 1,200.")] = None,
    shots: Annotated[int, typer.Option(help="Solved examples before each question.")] = 0,
    seed: Annotated[int, typer.Option(help="Chooses the questions.")] = 0,
    columns: Columns = None,
    sheet: Sheet = None,
    locale: Locale = None,
    max_target_tokens: Annotated[int | None, typer.Option(help="The longest reply. Default: 256 for chat.")] = None,
    exact_arithmetic: ExactArithmetic = False,
    batch_size: Annotated[int, typer.Option(help="Questions in each call to the model.")] = 32,
    device: Device = None,
    trust_remote_code: TrustRemoteCode = False,
    json: Json = False,
) -> None:
    """Test whether a model fails on numbers of an unusual size for what they describe."""
    from numeracy.auditing.journal import PAGE, RECORD
    from numeracy.auditing.report import notes, tables
    from numeracy.auditing.run import audit as run

    names = [
        name or Path(model).resolve().name,
        *([Path(data).resolve().name] if data else []),
        *["exact"] * exact_arithmetic,
    ]
    out = out or Path(re.sub(r"[^\w.-]+", "-", "-".join(["audit", *names])))
    report = run(
        model,
        data,
        name=name,
        limit=limit,
        out=out,
        shots=shots,
        seed=seed,
        columns=read_pairs("--column", columns),
        sheet=sheet,
        locale=locale,
        max_target_tokens=max_target_tokens,
        exact_arithmetic=exact_arithmetic,
        batch_size=batch_size,
        device=device,
        trust_remote_code=trust_remote_code,
    )
    if json:
        output.print_json(report.to_dict())
        return
    for title, rows in tables(report).items():
        output.print_table(rows, title)
    worst = [
        [f"{each['atypical']['context']} {each['atypical']['question']}", each["atypical"]["answer"]]
        + [row["value"] or "none" for row in (each["atypical"], each["typical"])]
        for each in report.worst[:_WORST_SHOWN]
    ]
    if worst:
        output.print_table([["Question", "Truth", "Reply", "Typical reply"], *worst], "The worst examples")
    print(*notes(report), f"The whole report is in {out / PAGE} and {RECORD}.", "", report.verdict, sep="\n")
