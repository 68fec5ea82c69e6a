"""Results: the tables and the plot that were written from the project's records."""

import base64

import gradio as gr

from numeracy.io.records import PUBLISHED, read_record
from numeracy.model_cards.score_tables import calculator_rows
from numeracy.space.markup import render

_CALCULATOR = (
    "It never sees digits, so its figures say nothing about the models further down, which write them. It abstains "
    "when it is unsure, so its best guess is right more often than it answers rightly. Brackets hold 95% intervals.\n\n"
    "MAWPS, SVAMP and GSM8K are public sets of school word problems. TAT-QA and FinQA ask about company reports, HiTab "
    "and WikiTableQuestions about tables, and DROP about passages. A dev set is one that its publisher keeps apart "
    "from training. The other sets are this project's own."
)
_FOR_SPECIALISTS = "on every test set"  # Their rows have the runs' own names.
_PLOTS = {
    "mae-by-type": "Mean absolute error by question type, in and out of distribution",
    "curves": "The share of answers that are off by over half against steps, in and out of distribution",
}
# Each with its title, and what a reader who has not seen the paper needs to know.
_STUDIES = {
    "convergence": (
        "Contextual bias",
        "Du, Ji, Qin, Wang and Lan (2024), *Probing Effects of Contextual Bias on Number Magnitude Estimation*, found "
        "that models guess an answer's size from the object. We repeat it with tiny versions of two models: GenBERT, "
        "which writes digits, and NumNet, which predicts a value. In distribution (IID), objects have their usual "
        "sizes. Out of distribution (OOD), they do not. MAE is the mean absolute error. A seed is one training run, "
        "and the tables are numbered as in the paper. On the tab *Contextual bias*, the two GenBERTs of Table 8 are "
        "*Digits alone* and *Digits with places*.",
    ),
    "arithmetic-pretraining": (
        "Arithmetic-Based Pretraining",
        "Petrak, Moosavi and Gurevych (2023), *Arithmetic-Based Pretraining: Improving Numeracy of Pretrained Language "
        "Models*, first train a model to restore masked numbers. We repeat it briefly with t5-small. Its parts are "
        "a token for each character, a contrastive loss, and masking only numbers that can be inferred. Exact match "
        "(EM) is the share of answers that are exactly right, and F1 gives credit for a part. SciGen and WikiBio ask "
        "for a description of a table, and InfoTabs whether a statement follows from one. BLEU, MoverScore and PARENT "
        "rate how close a description is to a person's. Higher is better in all of them.",
    ),
    "causal": (
        "Chat models",
        "Neither paper has this study. It trains a small chat model with supervised fine-tuning (SFT), and then with "
        "rewards, by Group Relative Policy Optimization (GRPO).",
    ),
}


def add() -> None:
    tests = dict(read_record(PUBLISHED / "benchmarks/calculator.json")["metrics"])
    refusals = tests.pop("unanswerable")
    gr.Markdown(f"## The calculator\n\n{_CALCULATOR}")
    gr.HTML(render("figures", rows=calculator_rows(tests)))
    gr.Markdown(f"Of {refusals['rows']} questions that have no answer, it refused {1 - refusals['answered']:.0%}.")
    for name, (title, about) in _STUDIES.items():
        introduction, *sections = (PUBLISHED / name / "tables.md").read_text(encoding="utf-8").split("\n## ")
        gr.Markdown(f"## {title}\n\n{about}\n\n{introduction.partition('folder.')[2]}")
        for plot in sorted((PUBLISHED / name).glob("*.png")):
            image = base64.b64encode(plot.read_bytes()).decode()
            gr.HTML(render("plot", image=image, description=_PLOTS[plot.stem]))
        shown = [each for each in map(_section, sections) if len(each[1]) > 1 and _FOR_SPECIALISTS not in each[0]]
        for index, (heading, rows, note) in enumerate(shown):
            with gr.Accordion(heading, open=index == 0):
                gr.HTML(render("figures", rows=rows))
                gr.Markdown(note, visible=bool(note))


def _section(text: str) -> tuple[str, list[list[str]], str]:
    """Its heading, its table without empty columns or rows that were not run, and its note."""
    heading, table, *notes = text.strip().split("\n\n")
    header, _, *body = ([cell.strip() for cell in line.strip()[1:-1].split("|")] for line in table.splitlines())
    body = [row for row in body if "not run" not in row]
    kept = [at for at in range(len(header)) if any(row[at] for row in body)]
    return heading, [[row[at] for at in kept] for row in (header, *body)], "\n\n".join(notes)
