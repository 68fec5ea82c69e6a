"""Makes Inferable Number Prediction examples: a source, and a sentence with a mask for one number derived from it."""

import hashlib
import multiprocessing
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Any

from numeracy.dataset_scripts.built import Rows
from numeracy.dataset_scripts.infotabs import LABELS
from numeracy.derivations.candidates import Derivation
from numeracy.derivations.evidence import Evidence
from numeracy.derivations.shallow import ProgramSearch
from numeracy.io.examples import Example
from numeracy.io.spool import batched
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.expressions import render
from numeracy.modeling.text_numbers import find_numbers
from numeracy.modeling.text_sentences import sentences
from numeracy.modeling.text_tables import MASK, SEPARATOR, plain

QUOTING = ("OCC", "ORD")
OPERATIONS = (*QUOTING, "SUM", "SUB", "MUL", "DIV", "CHANGE", "SHARE", "TOTAL", "MEAN")
# A longer sentence is a list or a failed split, and would leave a model's input no room for the source.
LONGEST_SENTENCE = 300
_ROWS_IN_FLIGHT, _ROWS_PER_TASK = 2048, 64


def mine_all(
    examples: Iterable[Example], locale: str, counts: Counter[str], num_proc: int = 1
) -> Iterator[dict[str, Any]]:
    """The rows of all examples, in their order. `counts` is updated along the way."""
    work = partial(mine, locale=locale)
    with ExitStack() as stack:
        apply: Any = map
        if num_proc > 1:
            pool = stack.enter_context(ProcessPoolExecutor(num_proc, multiprocessing.get_context("spawn")))
            apply = partial(pool.map, chunksize=_ROWS_PER_TASK)
        # In batched, because a pool would read all its input at once.
        for batch in batched(examples, _ROWS_IN_FLIGHT):
            counts["texts"] += len(batch)
            for rows, found in apply(work, batch):
                counts.update(found)
                yield from rows


def mine(example: Example, locale: str) -> tuple[Rows, Counter[str]]:
    """The example's rows, and counts of its numbers by what became of them.

    The text is a pair's target, or else the question. A hypothesis counts only if it is entailed.
    """
    try:
        return _mine(example, locale)
    except NumeracyError as error:
        raise NumeracyError(f"Row {example.id}: {error}") from error


def _mine(example: Example, locale: str) -> tuple[Rows, Counter[str]]:
    counts: Counter[str] = Counter()
    if example.question is not None and example.answer in (LABELS["N"], LABELS["C"]):
        return [], counts
    text = example.answer if example.question is None else example.question
    candidates = [plain(sentence) for sentence in sentences(text) if any(map(str.isdigit, sentence))]
    if not candidates:
        return [], counts
    search = ProgramSearch(Evidence(example.context, locale))
    found = [row for sentence in candidates for row in sentence_rows(sentence, search, counts)]
    counts.update(row["operation"] for row in found)
    return numbered(found, example.id, example.passage), counts


def numbered(rows: Iterable[dict[str, Any]], name: str, passage: str) -> Rows:
    """The rows that were mined from one passage, with their ids and the mark that keeps them on one side."""
    origin = hashlib.sha256(passage.encode()).hexdigest()[:16]
    return [{"id": f"{name}-{number}", **row, "mined_from": origin} for number, row in enumerate(rows, start=1)]


def sentence_rows(sentence: str, search: ProgramSearch, counts: Counter[str]) -> Iterator[dict[str, Any]]:
    evidence = search.evidence
    for claim, derivation, region in search.derive(sentence):
        if claim.digits is not None:
            counts["numbers"] += 1
            if derivation is not None:
                start, end = claim.digits
                source = evidence.reduced(region, f"{sentence[:start]} {sentence[end:]}")
                yield from masked_row(source, sentence, claim.digits, derivation, evidence.locale, counts)


def masked_row(
    source: str, sentence: str, digits: tuple[int, int], derivation: Derivation, locale: str, counts: Counter[str]
) -> Rows:
    """The row for the number that stands at `digits`. Or none, and `counts` then says why."""
    start, end = digits
    masked = sentence[:start] + MASK + sentence[end:]

    def shows_it(text: str) -> bool:
        return bool(_digits_in(sentence[start:end], locale) & _digits_in(text, locale))

    counts["inferable"] += 1
    if shows_it(masked):  # One mask would leave the number's other appearance to be copied.
        counts["repeated_in_sentence"] += 1
    elif len(sentence) > LONGEST_SENTENCE:
        counts["in_overlong_sentence"] += 1
    elif derivation.operation not in QUOTING and shows_it(source):
        counts["calculated_but_shown"] += 1
    else:
        row = {
            "source": source + SEPARATOR + masked,
            "target": sentence,
            "masked_number": sentence[start:end],
            "operation": derivation.operation,
            "operands": [format(cell.value, "f") for cell in derivation.cells],
            "derivation": derivation.text,
            "expression": render(derivation.expression),
        }
        return [row]
    return []


def _digits_in(text: str, locale: str) -> set[tuple[str, int]]:
    """The same for `3.2`, `-3.20` and `3.2 million`."""
    values = (number.value for number in find_numbers(text, locale=locale))
    return {("".join(map(str, value.as_tuple().digits)).strip("0"), value.adjusted() % 3) for value in values}
