"""Runs an audit."""

import os
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from numeracy.auditing.journal import PAGE, RECORD, Journal, open_journal
from numeracy.auditing.page import page
from numeracy.auditing.problems import Plan, built_in_plan, solved_examples
from numeracy.auditing.report import AuditReport, findings
from numeracy.auditing.rescaling import own_plan
from numeracy.auditing.subjects import Subject, function_subject, model_subject
from numeracy.data.sources import Data, open_data
from numeracy.io.downloads import shareable_name
from numeracy.io.records import library_versions, write_record
from numeracy.io.tables import DataChoice, name_of
from numeracy.io.writing import keeping_saved, write_text
from numeracy.modeling.errors import NumeracyError

DEFAULT_LIMIT = 1200


def audit(
    model: str | os.PathLike[str] | tuple[Any, Any] | Callable[..., Any],
    data: DataChoice | None = None,
    *,
    name: str | None = None,
    limit: int | None = None,
    out: str | os.PathLike[str] | None = None,
    shots: int = 0,
    seed: int = 0,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    locale: str | None = None,
    max_target_tokens: int | None = None,
    exact_arithmetic: bool = False,
    batch_size: int = 32,
    batched: bool = False,
    concurrency: int = 1,
    device: str | None = None,
    trust_remote_code: bool = False,
) -> AuditReport:
    """Ask whether a model gets a sum wrong because its numbers are of an unusual size for what they describe.

    Args:
        model: A Hub id, a folder, a bundled name, a `(model, tokenizer)` pair, or a function
            `(question, context) -> str`, plain or async, which can call a hosted model.
        data: Your own file, dataset or DataFrame with an `expression` column, in place of the built-in pairs.
        name: What the report calls the model. It also tells one function's saved replies from another's.
        limit: The most questions to ask. By default 1,200.
        out: A folder for `audit.json` and `audit.html`. With it, an interrupted audit resumes.
        shots: How many solved examples come before each question.
        seed: Chooses the questions.
        columns: The data's own names for `question`, `context`, `answer` or `expression`.
        sheet: The sheet to read, if `data` is a workbook.
        locale: How the data and the replies write numbers. By default `en`, as the built-in pairs do.
        max_target_tokens: The longest reply. By default as trained, or 256 for a chat model and 64 for another.
        exact_arithmetic: Ask for the working, and force each true result. Any bias is then in the choice of sums.
        batch_size: Questions in each call to a model or a batched function.
        batched: Whether the function takes a list of questions and a list of contexts, and returns a list.
        concurrency: The most calls to the function that may be in progress at once.
        device: Where the model runs, such as `cpu` or `cuda:1`. By default a GPU, or where a loaded model is.
        trust_remote_code: Whether another library's checkpoint may run its own code.
    """
    limit = DEFAULT_LIMIT if limit is None else limit
    counts = {"limit": (limit, 4), "shots": (shots, 0), "batch_size": (batch_size, 1), "concurrency": (concurrency, 1)}
    for setting, (count, least) in (counts | {"max_target_tokens": (max_target_tokens, 1)}).items():
        if count is not None and not (isinstance(count, int) and count >= least):
            raise NumeracyError(f"{setting} is {count!r}. Set it to a whole number from {least} up.")
    if name is not None and not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise NumeracyError(f"name is {name!r}. Set it to one line of text, or leave it out.")
    if data is None and (columns or sheet or locale not in (None, "en")):
        raise NumeracyError("columns, sheet and locale describe your own data. Pass it, or leave them out.")
    own = None if data is None else open_data(data, columns=columns, sheet=sheet)
    plan, left_out = (built_in_plan(limit, seed), {}) if own is None else _own(own, limit, seed, locale)
    locale = locale or "en"

    if isinstance(model, str | os.PathLike | tuple):
        if batched or concurrency != 1:
            raise NumeracyError("batched and concurrency are for a function. For a model, set batch_size.")
        solved = solved_examples(shots, seed)
        if shots and locale != "en":
            raise NumeracyError("The solved examples write numbers as English does. Leave out shots, or locale.")
        if shots and exact_arithmetic:
            raise NumeracyError("exact_arithmetic has worked examples of its own. Leave out shots.")
        subject = model_subject(
            model, solved, max_target_tokens, batch_size, locale, trust_remote_code, exact_arithmetic, device
        )
    elif not callable(model) or hasattr(model, "state_dict"):
        raise NumeracyError("Pass a model's name, the pair (model, tokenizer), or a function of question and context.")
    elif shots or max_target_tokens or exact_arithmetic or device:
        raise NumeracyError(
            "A function makes its own prompt, so it takes no shots or max_target_tokens, exact_arithmetic or device."
        )
    else:
        subject = function_subject(model, name, batch_size if batched else None, concurrency)

    folder = None if out is None else Path(out)
    source = None if data is None else shareable_name(name_of(data))
    settings = {**subject.identity, "data": source, "limit": limit, "seed": seed, "shots": shots, "locale": locale}
    settings |= {} if sheet is None else {"sheet": sheet}
    with open_journal(folder, subject.identity, settings) as journal:
        with keeping_saved([folder / PAGE, folder / RECORD] if folder else []):
            _ask(subject, plan, journal)
        report = AuditReport(
            model=name or subject.name,
            data=source,
            rows_left_out=left_out,
            settings=settings,
            **findings(plan, journal.replies, locale),
        )
        if folder is not None:
            write_text(folder / PAGE, page(report))
            write_record(folder / RECORD, report.to_dict() | {"versions": library_versions()})
    return report


def _own(source: Data, limit: int, seed: int, locale: str | None) -> tuple[Plan, dict[str, int]]:
    examples = source.examples(
        source.test_splits[0], locale or "en", locale_was_chosen=bool(locale), need_answers=False
    )
    return own_plan(examples, limit, seed, locale or "en")


def _ask(subject: Subject, plan: Plan, journal: Journal) -> None:
    waiting = [problem for problem in plan.problems if problem[:2] not in journal.replies]
    progress = tqdm(total=len(waiting), desc="Auditing", unit="question", leave=False, disable=None)
    with progress, closing(subject.answer(waiting)) as answers:
        for replies in answers:
            journal.add(replies)
            progress.update(len(replies))
