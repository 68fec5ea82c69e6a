"""`numeracy ask`, for one question or a file of them."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from numeracy.cli import output
from numeracy.cli.options import (
    Columns,
    Device,
    ExactArithmetic,
    Json,
    Locale,
    Sheet,
    TrustRemoteCode,
    read_pairs,
    text_or_path,
)
from numeracy.modeling.errors import NumeracyError

if TYPE_CHECKING:
    from numeracy.inference.ask import Asker
    from numeracy.io.examples import QuestionRow
    from numeracy.modeling.answers import Answer

_ROWS_AT_ONCE = 512
_MOST_CELLS = 6  # That are printed. `--json` has them all.


def ask(
    question: Annotated[str | None, typer.Argument(help="The question. It may hold the whole problem.")] = None,
    context: Annotated[
        list[str] | None, typer.Option(help="The text that it is about, a file, or - for standard input. Repeatable.")
    ] = None,
    context_file: Annotated[
        list[Path] | None, typer.Option(help="A table or a text file that it is about. Repeatable.")
    ] = None,
    file: Annotated[Path | None, typer.Option(help="Answer every row, from the columns question and context.")] = None,
    model: Annotated[str, typer.Option(help="A bundled name, a Hub id or a folder.")] = "calculator",
    abstain: Annotated[bool, typer.Option(help="Give a reason instead of an answer when unsure.")] = True,
    threshold: Annotated[
        float | None, typer.Option(help="Abstain below this confidence. Default: the model's.")
    ] = None,
    decimals: Annotated[int | None, typer.Option(help="Round half-up to this many. Default: 2.")] = None,
    exact_arithmetic: ExactArithmetic = False,
    columns: Columns = None,
    sheet: Sheet = None,
    locale: Locale = None,
    device: Device = None,
    trust_remote_code: TrustRemoteCode = False,
    json: Json = False,
) -> None:
    """Answer a question exactly, and show the working."""
    if (question is None) == (file is None):
        raise NumeracyError("Pass either a question or --file.")
    if columns and file is None:
        raise NumeracyError("--column has no effect without --file. Leave it out.")
    contexts = [*map(text_or_path, context or []), *(context_file or [])]

    from numeracy.inference.ask import Asker
    from numeracy.io.examples import read_questions
    from numeracy.io.sheets import is_workbook

    options = {"abstain": abstain, "threshold": threshold, "decimals": decimals, "exact_arithmetic": exact_arithmetic}
    asker = Asker(model, locale, device=device, trust_remote_code=trust_remote_code, **options)
    # A sheet of questions is also found by its columns, so a context's workbook has the first claim.
    is_of_questions = file is not None and not any(map(is_workbook, contexts))
    shared = asker.read(contexts or "", question or "", None if is_of_questions else sheet)
    if file is not None:
        rows = read_questions(
            file, read_pairs("--column", columns), asker.locale, sheet=sheet if is_of_questions else None
        )
        _answer_file(asker, rows, shared, json)
        return
    [answer] = asker.answer([(question, shared)])
    if isinstance(answer, NumeracyError):
        raise answer
    if json:
        output.print_json(answer.to_dict())
    else:
        print(*_shown(answer), sep="\n")


def _answer_file(asker: "Asker", rows: "Iterator[QuestionRow]", shared: object, json: bool) -> None:
    """A line for every row, in order. A row without a context of its own is about the shared one."""
    from tqdm.auto import tqdm

    from numeracy.io.spool import batched
    from numeracy.io.writing import escape_formula
    from numeracy.modeling.answers import Answer

    number = faults = 0
    with tqdm(desc="Answering", unit="row", leave=False, disable=None) as progress:
        for batch in batched(rows, _ROWS_AT_ONCE):
            results = asker.answer([(row.question, row.context or shared) for row in batch])
            with tqdm.external_write_mode():
                for row, result in zip(batch, results, strict=True):
                    number, fault = number + 1, None
                    if isinstance(result, NumeracyError):
                        faults, fault = faults + 1, f"Row {number}: {row.fault or f'{row.where}: {result}'}"
                        output.print_error(fault)
                        result = Answer(None, reason=fault)
                    if json:
                        output.print_json({"row": number, "id": row.id, **result.to_dict(), "error": fault is not None})
                    else:
                        print(number, *(escape_formula(each.removeprefix("= ")) for each in _shown(result)), sep="\t")
            progress.update(len(batch))
            if progress.disable:
                print(f"Answered {number - faults:,} of {number:,} rows read.", file=sys.stderr)
    if not number:
        raise NumeracyError("The file has no rows. Add some below the header.")
    if faults:
        raise typer.Exit(1)


def _shown(answer: "Answer") -> list[str]:
    from numeracy.modeling.answers import brief_expression, scale_name

    expression = brief_expression(answer)
    if answer.text is None:
        lines = [f"No answer. {answer.reason}", *[f"Best guess: {expression}"] * bool(expression)]
    else:
        words = filter(None, [answer.text, scale_name(answer.scale), answer.unit])
        lines = [f"{answer.text}%" if answer.unit == "%" else " ".join(words)]
        lines += [f"{'≈' if answer.is_rounded else '='} {expression}"] * bool(expression)
    if answer.confidence is None and "=" in answer.reply and answer.reply != answer.text:
        lines.append(f"Working: {answer.reply}")
    if answer.confidence is not None and (answer.text is not None or expression or answer.explanation):
        lines.append(f"Confidence: {min(answer.confidence, 0.99):.0%}")
    lines += [f"Calculation: {answer.explanation}"] * bool(answer.explanation)
    if cells := [f"{each.label} = {each.text}" for each in answer.operands if each.label]:
        rest = [f"and {len(cells) - _MOST_CELLS:,} more"] * (len(cells) > _MOST_CELLS)
        lines.append(f"Cells: {'; '.join(cells[:_MOST_CELLS] + rest)}")
    lines += ["A part of the context was too much to read."] * answer.is_shortened
    return list(map(output.one_line, lines))
