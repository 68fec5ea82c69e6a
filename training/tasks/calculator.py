"""Training the calculator, on all the programs and spans that give each answer."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import torch

from numeracy.derivations.canonical import checked_expression
from numeracy.derivations.deep import explain
from numeracy.derivations.tables import expression_programs, lacking_programs, searched_programs, written_programs
from numeracy.io.examples import Example
from numeracy.modeling.answers import traits
from numeracy.modeling.calculator_programs import MISSING, SPAN, UNANSWERABLE, Program, build
from numeracy.modeling.calculator_tokens import ProblemTokens
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.expressions import evaluate, exact
from numeracy.modeling.modeling_calculator import inputs_of, padded
from numeracy.modeling.table_answers import run_program
from numeracy.modeling.table_items import Items
from numeracy.modeling.table_reader import TableTokens, stacked
from numeracy.modeling.table_values import Amount, ProgramError
from numeracy.models.loading import Model, best_device
from numeracy.training.tasks.base import Features, LoraTargets, answer_places, count_cuts
from numeracy.training.tasks.calculating import CalculatingTask, is_count, numeric_answer, report_rows, stated_programs
from numeracy.training.tasks.readers import encoder_lora_targets


class CalculatorTask(CalculatingTask):
    accepted_settings = ("decimals", "table_reader")

    def _prepare_generation(self, train: Sequence[Example]) -> None:
        """It generates nothing, and lays tables out itself."""
        self.model.add_newer_actions()
        if self.recipe.table_reader and not self.model.config.table_actions:
            with torch.random.fork_rng(devices=[]):
                torch.manual_seed(self.recipe.seed)
                self.model.add_table_reader()

    def features(self, examples: Sequence[Example], split: str) -> tuple[Features, dict[str, Any]]:
        """A row that nothing explains has no labels, and teaches nothing."""
        rows, shortened = {}, 0
        for example, problem in self._encoded(examples, split):
            if isinstance(problem, TableTokens):
                rows[example] = _table_features(self.model, problem, example)
            else:
                shortened += problem.omitted > 0
                rows[example] = _features(self.model, problem, example)
        counts = count_cuts(split, len(rows), shortened, 0)
        unexplained = [example.id for example, row in rows.items() if not row["labels"]]
        if len(unexplained) == len(rows):
            raise NumeracyError(
                f"{split}: no answer follows from its row's numbers or stands in its text, "
                "so there is nothing to learn. Check the answers, or add an expression column."
            )
        report_rows(
            split, unexplained, len(rows), "no expression or span gives the answer to %s, so they teach nothing"
        )
        counts |= {"unreachable_answers": len(unexplained), "unexplained_rows": unexplained}
        return [rows[example] for example in examples], counts

    def lora_targets(self) -> LoraTargets:
        return encoder_lora_targets(self.model, None)

    def optimizer(self, model: Model) -> torch.optim.Optimizer | None:
        """Heads and adapters start from nothing, and learn faster than the pretrained weights may."""
        # A word that training never shows keeps its place among those that it does.
        model.get_input_embeddings().requires_grad_(False)
        if (recipe := self.recipe).optimizer != "adamw":
            return super().optimizer(model)
        weights = {name: each for name, each in model.to(best_device()).named_parameters() if each.requires_grad}
        pretrained = {name for name in weights if name.startswith("bert.")}
        groups: list[dict[str, Any]] = [
            {"params": [weights[name] for name in weights if name in pretrained], "lr": recipe.learning_rate},
            {"params": [weights[name] for name in weights if name not in pretrained], "lr": 4 * recipe.learning_rate},
        ]
        return torch.optim.AdamW(groups, betas=(0.9, recipe.adam_beta2), weight_decay=recipe.weight_decay, fused=True)

    def collator(self, arguments: dict[str, Any]) -> Any:
        return collate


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
        "labels": [model.programs.choices_of(program) for program in programs],
        "answer_spans": spans,
        "answer_traits": [-1 if trait is None else int(trait) for trait in shown],
    }


def _table_features(model: Model, problem: TableTokens, example: Example) -> dict[str, Any]:
    items, value = problem.items, numeric_answer(example, model.config.locale)
    try:
        if example.program:
            programs = written_programs(items, example.program)
        elif example.answer.casefold() == UNANSWERABLE:
            programs = lacking_programs(items)
        elif example.expression and value is not None:
            programs = expression_programs(items, checked_expression(example.expression, value, ()))
        else:
            programs = searched_programs(items, example.answer, value)
    except NumeracyError as error:
        raise NumeracyError(f"Row {example.id}: {error}") from error
    labels = [model.tables.decoder.choices_of(program) for program in programs]
    return {
        "input_ids": problem.ids,
        "table": problem.tensors,
        "labels": labels,
        "answer_traits": [_sign(items, programs)],
    }


def _sign(items: Items, programs: Sequence[Program]) -> int:
    """1 if a calculation on positive numbers gives a negative one, and -1 where the question does not arise."""
    with suppress(ProgramError, ArithmeticError):
        result = run_program(items, programs[0])[0] if programs else None
        if isinstance(result, Amount):
            is_negative, _ = traits(result.expression, evaluate(result.expression))
            return -1 if is_negative is None else int(is_negative)
    return -1


def _spans(problem: ProblemTokens, example: Example) -> list[tuple[int, int]]:
    spans = set()
    for start, end in answer_places(example, problem.text):
        inside = [token for token, place in enumerate(problem.places) if place and place[0] < end and place[1] > start]
        spans |= {(inside[0], inside[-1])} if inside else set()
    return sorted(spans)


def collate(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    texts, tables = ([row for row in rows if ("table" in row) == wanted] for wanted in (False, True))
    batch = _text_batch(texts) if texts else {}
    if tables:
        labels = {
            "programs": _lists(tables, "labels", [-1]),
            "traits": padded([row["answer_traits"] for row in tables]),
        }
        batch["tables"] = stacked([row["table"] for row in tables]) | labels
    return batch


def _text_batch(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    # Fewer distinct shapes, since the CPU's bfloat16 kernels are compiled for each one.
    ids, types = (padded([row[name] for row in rows], multiple=4) for name in ("input_ids", "token_type_ids"))
    batch = {"input_ids": ids.clamp(min=0), "attention_mask": (ids >= 0).long(), "token_type_ids": types.clamp(min=0)}
    batch |= {name: padded([row[name] for row in rows]) for name in ("operand_tokens", "answer_traits")}
    return batch | {"labels": _lists(rows, "labels", [-1]), "answer_spans": _lists(rows, "answer_spans", [-1, -1])}


def _lists(rows: Sequence[dict[str, Any]], name: str, filler: list[int]) -> torch.Tensor:
    count = max(1, *(len(row[name]) for row in rows))
    every = [each for row in rows for each in [*row[name], *[filler] * (count - len(row[name]))]]
    return padded(every).view(len(rows), count, -1)
