"""Turns examples into the calculator's inputs, with the programs and spans that give each answer."""

import logging
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from tqdm.auto import tqdm

from numeracy.evaluation.calculating import read_problem_tokens
from numeracy.evaluation.scoring import report_cuts
from numeracy.files.checkpoints import Model, Tokenizer
from numeracy.files.examples import Example
from numeracy.modeling.calculation_grammar import EQUALS, Grammar
from numeracy.modeling.calculator_answers import traits
from numeracy.modeling.errors import NumeracyError, first_few
from numeracy.modeling.expressions import Expression, evaluate, exact, parse
from numeracy.modeling.limits import LARGEST_EXPONENT
from numeracy.modeling.modeling_calculator import inputs_of, padded
from numeracy.modeling.number_parser import parse_number
from numeracy.modeling.problem_numbers import Operand
from numeracy.modeling.problem_tokens import ProblemTokens
from numeracy.modeling.programs import CONSTANTS, MISSING, SPAN, UNANSWERABLE, Program, build
from numeracy.training.calculator.canonical import programs_for
from numeracy.training.calculator.search import explain
from numeracy.training.occurrences import occurrences

_logger = logging.getLogger(__name__)


def calculator_features(
    model: Model, tokenizer: Tokenizer, examples: Sequence[Example], limit: int, split: str
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """A row for each example. One that nothing explains has no labels, and teaches nothing."""
    made: dict[Example, dict[str, Any]] = {}  # A mixture repeats rows, and a search takes time.
    shortened = 0
    for example in tqdm(dict.fromkeys(examples), desc=f"Explaining {split}", unit="row", leave=False, disable=None):
        problem = read_problem_tokens(model, tokenizer, example, limit)
        shortened += problem.omitted > 0
        made[example] = _features(model, problem, example)
    report_cuts(split, shortened, len(made), "inputs lost some of their context", "max_input_tokens")
    unexplained = [example.id for example, row in made.items() if not row["labels"]]
    if len(unexplained) == len(made):
        raise NumeracyError(
            f"{split}: no answer follows from its row's numbers or stands in its text, so there is nothing to learn. "
            "Check the answers, or add an expression column."
        )
    if unexplained:
        named = first_few(unexplained)
        _logger.warning(
            "%s: no expression or span gives the answer to %d of %d rows, so they teach nothing: %s",
            *(split, len(unexplained), len(made), named),
        )
    counts = {"truncated_inputs": shortened, "truncated_targets": 0, "unreachable_answers": len(unexplained)}
    return [made[example] for example in examples], counts | {"unexplained_rows": unexplained}


def _features(model: Model, problem: ProblemTokens, example: Example) -> dict[str, Any]:
    value = numeric_answer(example, model.config.locale)
    spans: list[tuple[int, int]] = []
    shown: Sequence[bool | None] = (None, None)
    if example.answer.casefold() == UNANSWERABLE:
        programs: list[Program] = [(MISSING,)]
    elif value is None:
        spans = _spans(problem, example)
        programs = [(SPAN,)] * bool(spans)
    elif programs := stated_programs(example, value, problem.operands) or explain(value, problem.operands):
        expression = build(programs[0], [exact(operand.value) for operand in problem.operands])
        shown = traits(expression, evaluate(expression))
    elif is_count(example):
        # The calculator can only guess it, and so learns to be unsure of such questions.
        programs = [(example.answer,)]
    return {name: rows[0] for name, rows in inputs_of([problem]).items() if name != "attention_mask"} | {
        "labels": [model.choices_of(program) for program in programs],
        "answer_spans": spans,
        "answer_traits": [-1 if trait is None else int(trait) for trait in shown],
    }


def numeric_answer(example: Example, locale: str) -> Decimal | None:
    value = parse_number(example.answer, locale=locale)
    return None if value is None or abs(value.adjusted()) > LARGEST_EXPONENT else value


def is_count(example: Example) -> bool:
    """Whether it looks like one of DROP's questions that count things in the text."""
    return bool(example.answer_spans) and example.answer in CONSTANTS[:10]


def stated_programs(example: Example, answer: Decimal, operands: Sequence[Operand]) -> list[Program]:
    """The programs for the row's own expression, if it has one."""
    if not example.expression:
        return []
    try:
        expression = _parsed(example.expression.removeprefix(EQUALS), operands)
        value = evaluate(expression)
    except (NumeracyError, ArithmeticError) as error:
        cause = str(error) if isinstance(error, NumeracyError) else "Its expression has no value. Correct it."
        raise NumeracyError(f"Row {example.id}: {cause}") from error
    if abs(value - exact(answer)) > Fraction(10) ** min(int(answer.as_tuple().exponent), 0) / 2:
        raise NumeracyError(
            f"Row {example.id}: the expression {example.expression} does not give the answer {example.answer}. "
            "Correct one of them, or leave the expression empty."
        )
    return programs_for(expression, operands)


def _parsed(text: str, operands: Sequence[Operand]) -> Expression:
    """Plain arithmetic, or else with numbers as the row writes them, as in `1,200 - twelve`."""
    try:
        return parse(text)
    except NumeracyError:
        if (expression := Grammar(operands, CONSTANTS).read(" ".join(text.split()))) is None:
            raise
        return expression


def _spans(problem: ProblemTokens, example: Example) -> list[tuple[int, int]]:
    answers = [answer[0] for answer in example.answer_spans if len(answer) == 1] or [example.answer]
    spans = set()
    for start, end in (place for answer in answers for place in occurrences(answer, problem.text)):
        inside = [token for token, place in enumerate(problem.places) if place and place[0] < end and place[1] > start]
        spans |= {(inside[0], inside[-1])} if inside else set()
    return sorted(spans)


def collate(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    # Fewer distinct shapes, since the CPU's bfloat16 kernels are compiled for each one.
    ids, types = (padded([row[name] for row in rows], multiple=4) for name in ("input_ids", "token_type_ids"))
    batch = {"input_ids": ids.clamp(min=0), "attention_mask": (ids >= 0).long(), "token_type_ids": types.clamp(min=0)}
    batch |= {name: padded([row[name] for row in rows]) for name in ("operand_tokens", "answer_traits")}
    for name, least in (("labels", [-1]), ("answer_spans", [-1, -1])):
        count = max(1, *(len(row[name]) for row in rows))
        every = [each for row in rows for each in [*row[name], *[least] * (count - len(row[name]))]]
        batch[name] = padded(every).unflatten(0, (len(rows), count))
    return batch
