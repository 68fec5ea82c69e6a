"""Ask: an answer with its expression, its operands and its confidence."""

import re
from collections import defaultdict
from typing import Any

import gradio as gr

from numeracy.inference.ask import ask
from numeracy.modeling.answerers import Answerer
from numeracy.modeling.answers import MISSING_OPERAND, Answer, brief_expression, scale_name
from numeracy.modeling.expressions import decimals_of
from numeracy.modeling.text_locales import convert_numbers
from numeracy.modeling.text_numbers import find_numbers
from numeracy.modeling.text_problems import Operand
from numeracy.modeling.text_tables import Table
from numeracy.space import controls
from numeracy.space.inputs import DETECT, checked_source, checked_text
from numeracy.space.markup import Mark, marked_cells, pieces, render
from numeracy.space.models import CALCULATOR, GOOD_AT, Models

EXAMPLES = {
    "A new price": (
        "Tom bought a jacket for 172.53 dollars. "
        "Now the price of the jacket has changed to 112% of the previous price.",
        "How much is the jacket now?",
    ),
    "Change from a bill": (
        "Maya buys 3 notebooks at $2.40 each and a pen for $1.75. She pays with a $20 bill.",
        "How much change does she get?",
    ),
    "A table": (
        "Region,2023,2024\nNorth,1250,1475\nSouth,980,931\nWest,1610,1702",
        "By what percentage did North grow from 2023 to 2024?",
    ),
    "Records": (
        "Date,Region,Product,Sales\n2023-02-11,West,Desk,420\n2023-05-03,East,Lamp,95\n2023-09-20,West,Chair,310\n"
        "2024-01-15,West,Lamp,80\n2024-03-02,East,Desk,450\n2024-06-18,East,Chair,290",
        "What were total sales in the West in 2023?",
    ),
    "A missing number": (
        "A baker made 48 rolls in the morning and sold some of them.",
        "How many rolls are left?",
    ),
}
_VAGUE = re.compile(r"(?i)\b(?:some|several|a few|a number of|a lot of|lots of) (?:of (?:the )?|more )?[^\W\d]+")


def answer_to(
    answerer: Answerer, passage: str | None, file: str | None, sheet: str | None, question: str | None, locale: str
) -> tuple[Answer, str | Table, str, str]:
    """With the source, the question and the locale, as they were read."""
    source, locale = checked_source(passage, file, sheet, locale, question or "")
    question = checked_text(question, "question")
    return ask(question, source, model=(answerer.model, answerer.tokenizer), locale=locale), source, question, locale


def _headline(answer: Answer, locale: str) -> str:
    """A number as people write it: in groups, with its scale and its unit, and money with its cents."""
    if answer.value is None:
        return answer.text or ""
    is_money, decimals = answer.unit in ("$", "€", "£"), decimals_of(answer.value)
    decimals += is_money and decimals == 1 and not answer.scale
    is_grouped = is_money or abs(answer.value) >= 10_000  # A smaller one may be a year.
    digits = convert_numbers(format(abs(answer.value), f"{',' * is_grouped}.{decimals}f"), "en", locale)
    amount = f"{digits} {scale_name(answer.scale)}".rstrip()
    unit = answer.unit or ""
    return "-" * (answer.value < 0) + (unit + amount if is_money else f"{amount}{' ' * (unit != '%')}{unit}".rstrip())


def _with_what_is_missing(reason: str, text: str, locale: str) -> str:
    if vague := dict.fromkeys(f'"{found}"' for found in _VAGUE.findall(text)):
        return f"{reason} The text gives no number for {' or '.join(vague)}."
    if reason != MISSING_OPERAND:
        return reason
    numbers = "; ".join(each.text for each in find_numbers(text, locale=locale))
    return f"{reason} The text has {f'only these numbers: {numbers}' if numbers else 'no numbers'}."


def _cell_name(operand: Operand, table: Table) -> str:
    """Only the calculator names its cells itself."""
    row, column = operand.row or 0, operand.column or 0
    return operand.label or ", ".join(filter(None, [table.rows[row][0]] * (column > 0) + [table.rows[0][column]]))


def answered(answerer: Answerer, *inputs: Any, calculator: Answerer | None = None) -> str:
    """Another model seldom refuses, so the `calculator` is asked whether it would."""
    answer, source, question, locale = answer_to(answerer, *inputs)
    reason = answer_to(calculator, *inputs)[0].reason if calculator and answer.text else answer.reason
    if reason and isinstance(source, str):
        reason = _with_what_is_missing(reason, f"{source} {question}", locale)
    marks: dict[str, list[Mark]] = defaultdict(list)
    in_cells: dict[tuple[int, int], list[Mark]] = defaultdict(list)
    for operand in answer.operands:
        mark = Mark(operand.start, operand.end, "operand")
        if operand.row is None or operand.column is None:
            marks[operand.source].append(mark)
        else:
            in_cells[operand.row, operand.column].append(mark)
    is_table = isinstance(source, Table)
    text = source.caption if isinstance(source, Table) else source
    return render(
        "answer",
        answer=answer,
        headline=_headline(answer, locale),
        reason=reason,
        named=[
            (_cell_name(each, source), each.text)
            for each in answer.operands
            if each.row is not None and isinstance(source, Table)
        ],
        expression=brief_expression(answer),
        text=pieces(text, marks["caption" if is_table else "context"]) if text else None,
        cells=marked_cells(source, in_cells) if isinstance(source, Table) else None,
        question=pieces(question, marks["question"]),
    )


def add(models: Models) -> None:
    def show(model: str, *inputs: Any) -> str:
        calculator = None if model == CALCULATOR else models.for_asking(CALCULATOR)
        return answered(models.for_asking(model), *inputs, calculator=calculator)

    gr.Markdown("A small model chooses the calculation, and it is then done exactly. Try an example:")
    examples = gr.Column()
    with gr.Row():
        with gr.Column():
            passage = gr.Textbox(label="Passage, or a pasted table", lines=4, max_lines=10)
            question = gr.Textbox(label="Question", max_lines=4)
            button = gr.Button("Answer", variant="primary")
        with gr.Column():
            result = gr.HTML(render("hint", hint="Choose an example, or ask your own."), elem_id="ask-result")
    with gr.Row():
        file, sheet, locale = controls.table_upload(passage, result)
        labels = [(f"{name}: {GOOD_AT[name]}" if name in GOOD_AT else name, name) for name in models.to_ask]
        model = gr.Radio(labels, value=labels[0][1], label="Model", info="A T5 or BART takes a while on its first use.")
    inputs = [model, passage, file, sheet, question, locale]
    with examples:
        filled = {label: (CALCULATOR, text, None, None, asked, DETECT) for label, (text, asked) in EXAMPLES.items()}
        controls.add_examples(filled, show, inputs, result)
    controls.connect([button.click, question.submit], show, inputs, result)
