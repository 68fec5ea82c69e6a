"""The rows of a run with `masking`: masked numbers to restore or to calculate, and default masks to compare with."""

import logging
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from numeracy.dataset_scripts.built import Rows
from numeracy.dataset_scripts.inferable_numbers import mine_all, numbered
from numeracy.dataset_scripts.inferable_numbers_reports import balanced, mine_report
from numeracy.io.examples import Example
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.expressions import evaluate, parse, rounded
from numeracy.modeling.text_literals import separators_for
from numeracy.modeling.text_sentences import sentences
from numeracy.modeling.text_tables import MASK, SEPARATOR, find_table, split_masked

_logger = logging.getLogger(__name__)

# BART's text infilling hides 30% of a text, in spans of three words on average.
_HIDDEN_SHARE, _LONGEST_SPAN = 0.3, 5


def with_inferable_numbers(
    examples: Sequence[Example], split: str, locale: str, *, from_contexts: bool = False
) -> list[Example]:
    """Rows that have been mined already are kept as they are.

    With `from_contexts`, a question's context is mined as a report, and the question itself is not read.
    """
    ready = [example for example in examples if split_masked(example.context)[1]]
    raw = [example for example in examples if not split_masked(example.context)[1]]
    is_reports = from_contexts and raw and raw[0].question is not None
    rows = _of_contexts(raw, locale) if is_reports else mine_all(raw, locale, Counter())
    mined = [
        Example(
            row["id"],
            None,
            row["source"],
            row["target"],
            row.get("type", row["operation"]),
            origin=row["mined_from"],
            expression=row["expression"],
        )
        for row in rows
    ]
    if raw:
        _logger.info("%s: mined %d inferable numbers from %d rows.", split, len(mined), len(raw))
    return ready + mined


def _of_contexts(examples: Sequence[Example], locale: str) -> Rows:
    rows: Rows = []
    for context, example in {each.context: each for each in examples}.items():
        try:
            table = find_table(context)
            found = mine_report(table, sentences(table.caption if table else context), locale, Counter())
        except NumeracyError as error:
            raise NumeracyError(f"Row {example.id}: {error}") from error
        rows += numbered(found, example.id, example.passage)
    return balanced(rows, seed=0)


def as_question(example: Example, locale: str) -> Example:
    """For the calculation decoder. The masked sentence is asked, and the mined expression answers it.

    The prompt is then the one that fine-tuning uses. The answer is the expression's value, which the text may round.
    """
    if example.expression is None:
        raise NumeracyError(f"Row {example.id} has a mask, but no expression. Mine its data again with numeracy data.")
    try:
        value = evaluate(parse(example.expression))
    except (NumeracyError, ArithmeticError) as error:
        raise NumeracyError(f"Row {example.id}: its expression has no value. Correct it. ({error})") from error
    source, masked = split_masked(example.context)
    answer = format(rounded(value), "f").replace(".", separators_for(locale).decimal)
    return replace(example, question=masked, context=source, answer=answer)


def with_random_masks(examples: Sequence[Example], seed: int) -> list[Example]:
    """The same sources and sentences, masked without regard to numbers."""
    rng = random.Random(seed)
    return [
        replace(example, context=split_masked(example.context)[0] + SEPARATOR + _infill(example.answer.split(), rng))
        for example in examples
    ]


def _infill(words: list[str], rng: random.Random) -> str:
    hidden: set[int] = set()
    wanted = max(1, round(_HIDDEN_SHARE * len(words)))
    while len(hidden) < wanted:
        start, length = rng.randrange(len(words)), min(rng.randint(1, _LONGEST_SPAN), wanted - len(hidden))
        hidden |= set(range(start, min(start + length, len(words))))
    shown = (index for index in range(len(words)) if not {index - 1, index} <= hidden)
    return " ".join(MASK if index in hidden else words[index] for index in shown)
