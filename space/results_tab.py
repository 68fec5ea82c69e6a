"""Results: the tables and the plot that were written from the project's records."""

import base64

import gradio as gr

from numeracy.io.records import PUBLISHED, read_record
from numeracy.model_cards.cards import markdown_table
from numeracy.model_cards.score_tables import calculator_rows
from numeracy.space.markup import render

# Each with its title, and what a reader who has not seen the paper needs to know.
_STUDIES = {
    "contextual-bias": (
        "Contextual bias",
        "Du, Ji, Qin, Wang and Lan (2024), *Probing Effects of Contextual Bias on Number Magnitude Estimation*, found "
        "that models guess an answer's size from the object. We repeat it with tiny versions of two models: GenBERT, "
        "which writes digits, and NumNet, which predicts a value. In distribution (IID), objects have their usual "
        "sizes. Out of distribution (OOD), they do not. MAE is the mean absolute error.",
    ),
    "arithmetic-pretraining": (
        "Arithmetic-Based Pretraining",
        "Petrak, Moosavi and Gurevych (2023), *Arithmetic-Based Pretraining: Improving Numeracy of Pretrained Language "
        "Models*, first train a model to restore masked numbers. We repeat it briefly with t5-small. Its parts are "
        "character-level tokens (CLT) in place of the default ones (DT), a contrastive loss (CL), and Inferable Number "
        "Prediction (INP) in place of default masking (DM). Exact match (EM) is the share of answers that are exactly "
        "right, and F1 gives credit for a part. SciGen, InfoTabs, DROP and WikiBio are public datasets.",
    ),
    "causal": (
        "Chat models",
        "Neither paper has this study. It trains a small chat model with supervised fine-tuning (SFT), and then with "
        "rewards, by Group Relative Policy Optimization (GRPO).",
    ),
}


def add() -> None:
    table = markdown_table(calculator_rows(read_record(PUBLISHED / "benchmarks/calculator.json")["metrics"]))
    gr.Markdown(
        "## The calculator\n\nIt never sees digits, so its figures say nothing about the models further down, which "
        "write them. It abstains when it is unsure, so its best guess is right more often than it answers rightly. "
        f"Brackets hold 95% intervals.\n\n{table}",
        elem_classes="figures",
    )
    for name, (title, about) in _STUDIES.items():
        introduction, *sections = (PUBLISHED / name / "tables.md").read_text(encoding="utf-8").split("\n## ")
        gr.Markdown(f"## {title}\n\n{about}\n\n{introduction.partition('folder.')[2]}")
        for plot in sorted((PUBLISHED / name).glob("*.png")):
            gr.HTML(render("plot", image=base64.b64encode(plot.read_bytes()).decode()))
        for index, section in enumerate(sections):
            heading, _, body = section.partition("\n")
            with gr.Accordion(heading, open=index == 0):
                gr.Markdown(_without_empty_columns(body), elem_classes="figures")


def _without_empty_columns(section: str) -> str:
    table, gap, note = section.strip().partition("\n\n")
    header, _, *body = ([cell.strip() for cell in line.strip()[1:-1].split("|")] for line in table.splitlines())
    kept = [at for at in range(len(header)) if any(row[at] for row in body)]
    return markdown_table([[row[at] for at in kept] for row in (header, *body)]) + gap + note
