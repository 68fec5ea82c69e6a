"""The commands that judge text: `check`, and the two of `human-eval`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from numeracy.cli import output
from numeracy.cli.command import Command
from numeracy.cli.options import Json, Sheet, text_or_path
from numeracy.modeling.errors import NumeracyError

if TYPE_CHECKING:
    from numeracy.checking.check import CheckedNumber

_MARKS = {"supported": "ok", "contradicted": "WRONG", "unverified": "?"}
_MOST_LABELS = 4

human_eval = typer.Typer(help="Have people label generated statements blindly, and score them.", no_args_is_help=True)


def check(
    text: Annotated[str, typer.Argument(help="The text, a file that holds it, or - for standard input.")],
    source: Annotated[
        list[Path], typer.Option(help="A table (CSV, TSV, xlsx, JSON, Parquet) or a text file. Repeatable.")
    ],
    sheet: Sheet = None,
    locale: Annotated[
        str | None, typer.Option(help="How both write numbers, such as de for 1.234,5. Default: en.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 if a number is not supported. Errors give 2.")
    ] = False,
    fail_on: Annotated[
        Literal["contradicted", "unverified"] | None,
        typer.Option(help="Exit with 1 if a number has this verdict or a worse one. `unverified` equals --strict."),
    ] = None,
    json: Json = False,
) -> None:
    """Check whether each number in a text is right, by a table or another text."""
    from numeracy.checking.check import check as run
    from numeracy.io.text_files import read_text

    given = text_or_path(text)
    if given == text and text.isalpha():  # A word alone is a file's name without its ending.
        raise NumeracyError(f"There is no file {text}. Check the name.")
    name, text = (str(given), read_text(given)) if isinstance(given, Path) else ("The text", given)
    if not text.strip():
        raise NumeracyError(f"{name} is empty, so there is nothing to check.")
    checked = run(text, source, sheet=sheet, locale=locale)
    if json:
        output.print_json([each.to_dict() for each in checked])
    else:
        print(_report(text, checked) if checked else "The text has no numbers to check.")
    verdicts = {each.verdict for each in checked}
    if (fail_on and "contradicted" in verdicts) or ((strict or fail_on == "unverified") and verdicts - {"supported"}):
        raise typer.Exit(1)


def _report(text: str, checked: "Sequence[CheckedNumber]") -> str:
    """The text with its numbers marked, a line for each number, and the counts. Signs work where colours do not."""
    marked, lines, done = [], [], 0
    for each in checked:
        number, mark = each.number, _MARKS[each.verdict]
        corrected = output.one_line(f"{number.text} -> {each.correction}" if each.correction else number.text)
        marked += [text[done : number.start], f"[{corrected} {mark}]"]
        labels = list(dict.fromkeys(cell.label for cell in each.cells)) if each.reason == each.derivation else []
        cells = f" ({'; '.join(labels)})" if 0 < len(labels) <= _MOST_LABELS else ""
        reason = (
            each.reason
            if len(each.cells) <= 3 * _MOST_LABELS or not each.supported
            else f"From {len(each.cells):,} cells"
        )
        lines.append(f"{each.verdict:<13}{corrected}: {output.one_line(reason + cells)}")
        done = number.end
    counts = Counter(each.verdict for each in checked)
    others = ", ".join(f"{counts[verdict]} {verdict}" for verdict in ("contradicted", "unverified") if counts[verdict])
    summary = f"{counts['supported']} of {len(checked)} numbers are supported{', ' * bool(others)}{others}."
    return "\n".join(["".join([*marked, text[done:]]).strip(), "", *lines, "", summary])


@human_eval.command("sheet", cls=Command)
def make_sheet(
    predictions: Annotated[list[Path], typer.Argument(help="A file from evaluate --predictions for each system.")],
    out: Annotated[Path, typer.Option(help="A new folder for the sheet and its key.")],
    rows: Annotated[int, typer.Option(min=1, help="How many examples to draw.")] = 100,
    seed: Annotated[int, typer.Option(help="Draws and shuffles them.")] = 0,
    json: Json = False,
) -> None:
    """Write a blind, shuffled sheet of statements to label."""
    from numeracy.evaluation.human_evaluation import KEY, LABELS, SHEET, write_sheet

    counts = write_sheet(predictions, out, rows, seed)
    if json:
        output.print_json(counts)
        return
    print(f"{out / SHEET} has {counts['statements']} statements on {counts['examples']} examples.")
    print(f"Label each as one of: {', '.join(LABELS)}. Keep {KEY} from whoever labels them.")


@human_eval.command(cls=Command)
def score(
    folder: Annotated[Path, typer.Argument(help="With the filled sheet and its key.")], json: Json = False
) -> None:
    """Compute precision, recall, correctness and hallucination from a filled sheet."""
    from numeracy.evaluation.human_evaluation import score_sheet

    scores = score_sheet(folder)
    if json:
        output.print_json(scores)
        return
    names = ["precision", "recall", "correctness", "hallucination"]
    rows = [
        [system, *("n/a" if each[name] is None else f"{each[name]:.2f}" for name in names), str(each["statements"])]
        for system, each in scores.items()
    ]
    output.print_table([["System", *map(str.capitalize, names), "Statements"], *rows])
