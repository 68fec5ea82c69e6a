"""Check numbers: which of a summary's numbers a table supports, and what pretraining would make of them."""

from collections import defaultdict

import gradio as gr

from numeracy.checking.check import CheckedNumber, check
from numeracy.dataset_scripts.inferable_numbers import mine
from numeracy.io.examples import Example
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.text_numbers import find_numbers
from numeracy.modeling.text_tables import Table, split_masked
from numeracy.space import controls
from numeracy.space.inputs import DETECT, checked_source, checked_text
from numeracy.space.markup import Mark, marked_cells, pieces, render

EXAMPLES = {
    "Model scores": (
        "Model,F1,Accuracy\nBaseline,65.78,71.2\nOurs,76.58,80.4",
        "Ours reaches an F1 of 76.58. Ours beats the Baseline by 10.8 F1 points. Its accuracy is 84.9.",
    ),
    "Sales": (
        "Region,2023,2024\nNorth,1250,1475\nSouth,980,931",
        "North grew by 18% to 1475. South fell by 94.",
    ),
}
MOST_NUMBERS = 40  # The miner searches for each among all pairs of cells.
_MARKS = {"supported": ("yes", "✓"), "contradicted": ("no", "✗"), "unverified": ("unsure", "?")}
# Picking a number is a radio button, so that it takes no request.
STYLE = ", ".join(f".panel:has(#pick-{at}:checked) .of-{at}" for at in range(MOST_NUMBERS))
STYLE += " { background: #3584e455; outline: 2px solid #3584e4; border-radius: 3px; font-weight: 600; }"
_COPY = """element.addEventListener("click", async ({ target }) => {
    if (!target.matches("button.copy")) return;
    const text = element.querySelector(".corrected");
    getSelection().selectAllChildren(text);  // Without https there is no clipboard, but it can then be copied by hand.
    await navigator.clipboard.writeText(text.textContent);
    target.textContent = "Copied";
});"""


def findings(
    table: str | None, file: str | None, sheet: str | None, summary: str | None, locale: str
) -> tuple[list[CheckedNumber], str | Table, str]:
    """With the source as it was read, and its locale."""
    source, locale = checked_source(table, file, sheet, locale, summary or "")
    if not source:
        raise NumeracyError("There is no table to check against. Paste or upload one, or choose an example.")
    checked_text(summary, "summary")
    summary = summary or ""  # As it was given, so that positions in it hold.
    if (count := len(find_numbers(summary, locale=locale))) > MOST_NUMBERS:
        raise NumeracyError(f"The summary has {count} numbers, and the demo checks {MOST_NUMBERS}. Shorten it.")
    return check(summary, source, locale=locale), source, locale


def checked(table: str | None, file: str | None, sheet: str | None, summary: str | None, locale: str) -> str:
    numbers, source, locale = findings(table, file, sheet, summary, locale)
    summary = summary or ""
    cut = pieces(summary, [Mark(each.number.start, each.number.end, str(at)) for at, each in enumerate(numbers)])
    parts = [(text, None if at is None else int(at)) for text, at in cut]
    behind: dict[tuple[int, int], list[int]] = defaultdict(list)
    for at, cell in ((at, cell) for at, each in enumerate(numbers) for cell in each.cells):
        if cell.row is not None and cell.column is not None:
            behind[cell.row, cell.column].append(at)
    in_cells = {
        (row, column): [Mark(0, len(source.rows[row][column]), " ".join(["source", *(f"of-{at}" for at in ats)]))]
        for (row, column), ats in behind.items()
        if isinstance(source, Table)
    }
    corrected = "".join(text if at is None else numbers[at].correction or text for text, at in parts)
    mined, _ = mine(Example("1", None, source.text() if isinstance(source, Table) else source, summary), locale)
    return render(
        "check",
        numbers=numbers,
        parts=parts,
        kinds=_MARKS,
        corrected=corrected if corrected != summary else None,
        cells=marked_cells(source, in_cells) if isinstance(source, Table) else None,
        mined=[row | {"masked": split_masked(row["source"])[1]} for row in mined],
    )


def add() -> None:
    gr.Markdown("Is each number of a summary right, by its table? Try an example:")
    examples = gr.Column()
    with gr.Row():
        with gr.Column():
            table = gr.Textbox(label="Source: a text, or a pasted table", lines=4, max_lines=10)
            summary = gr.Textbox(label="Summary", lines=3, max_lines=10)
            button = gr.Button("Check", variant="primary")
        with gr.Column():
            hint = render("hint", hint="Choose an example, or check your own.")
            result = gr.HTML(hint, elem_id="check-result", js_on_load=_COPY)
    file, sheet, locale = controls.table_upload(table, result)
    inputs = [table, file, sheet, summary, locale]
    with examples:
        filled = {label: (source, None, None, text, DETECT) for label, (source, text) in EXAMPLES.items()}
        controls.add_examples(filled, checked, inputs, result)
    controls.connect([button.click], checked, inputs, result)
