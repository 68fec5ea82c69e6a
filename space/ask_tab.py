"""Ask: an answer with its expression, its operands and its confidence."""

from collections import defaultdict
from typing import Any

import gradio as gr

from numeracy.inference.ask import ask
from numeracy.modeling.answerers import Answerer
from numeracy.modeling.answers import Answer, brief_expression, scale_name
from numeracy.modeling.text_tables import Table
from numeracy.space import controls
from numeracy.space.inputs import DETECT, checked_source, checked_text, locale_in_force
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


def answer_to(
    answerer: Answerer, passage: str | None, file: str | None, sheet: str | None, question: str | None, locale: str
) -> tuple[Answer, str | Table, str]:
    """With the source and the question as they were read."""
    source, question = checked_source(passage, file, sheet, locale, question or ""), checked_text(question, "question")
    pair = answerer.model, answerer.tokenizer
    return ask(question, source, model=pair, locale=locale_in_force(locale)), source, question


def answered(answerer: Answerer, *inputs: Any) -> str:
    answer, source, question = answer_to(answerer, *inputs)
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
        scale=scale_name(answer.scale),
        expression=brief_expression(answer),
        text=pieces(text, marks["caption" if is_table else "context"]) if text else None,
        cells=marked_cells(source, in_cells) if isinstance(source, Table) else None,
        question=pieces(question, marks["question"]),
    )


def add(models: Models) -> None:
    def show(model: str, *inputs: Any) -> str:
        return answered(models.for_asking(model), *inputs)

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
        file, sheet = controls.table_upload(passage)
        labels = [(f"{name}: {GOOD_AT[name]}" if name in GOOD_AT else name, name) for name in models.to_ask]
        model = gr.Radio(labels, value=labels[0][1], label="Model", info="A T5 or BART takes a while on its first use.")
        locale = controls.locale_choice()
    inputs = [model, passage, file, sheet, question, locale]
    with examples:
        filled = {label: (CALCULATOR, text, None, None, asked, DETECT) for label, (text, asked) in EXAMPLES.items()}
        controls.add_examples(filled, show, inputs, result)
    controls.connect([button.click, question.submit], show, inputs, result)
