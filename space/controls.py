"""The controls that several tabs have, and how a tab's function is wired to them."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial, wraps
from typing import Any

import gradio as gr

from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.text_tables import Table
from numeracy.space.inputs import DETECT, LOCALES, checked_source, sheets_of
from numeracy.space.markup import marked_cells, render

_logger = logging.getLogger(__name__)

# One request at a time over all tabs: they share models, tokenizers and matplotlib, and none is safe in threads.
IN_TURN: dict[str, Any] = {"concurrency_limit": 1, "concurrency_id": "all"}


def friendly(show: Callable[..., str]) -> Callable[..., str]:
    """A message in place of the result. Gradio's own would be read as HTML."""

    @wraps(show)
    def shown(*values: Any) -> str:
        try:
            return show(*values)
        except NumeracyError as error:
            return render("message", message=str(error))
        except Exception:
            _logger.exception("The demo failed on a request.")
            return render("message", message="Something went wrong with this input. Try another.")

    return shown


def connect(triggers: Sequence[Any], show: Callable[..., str], inputs: Sequence[Any], result: gr.HTML) -> None:
    options = {"api_visibility": "private", "trigger_mode": "always_last", "show_progress": "minimal"} | IN_TURN
    gr.on(list(triggers), friendly(show), list(inputs), result, **options)


def add_examples(
    examples: Mapping[str, Sequence[Any]], show: Callable[..., str], inputs: Sequence[Any], result: gr.HTML
) -> None:
    """A button for each, which fills the inputs in and shows the result."""

    def filled(values: Sequence[Any]) -> list[Any]:
        return [*values, friendly(show)(*values)]

    with gr.Row(elem_classes="examples"):
        for label, values in examples.items():
            gr.Button(label, size="sm", scale=0, min_width=0).click(
                partial(filled, values),
                None,
                [*inputs, result],
                api_visibility="private",
                show_progress="hidden",
                **IN_TURN,
            )


def table_upload(pasted: gr.Textbox, result: gr.HTML) -> tuple[gr.File, gr.Dropdown, gr.Radio]:
    """An upload is shown as it was read, and takes the place of what was pasted. Then its sheet, and the locale."""

    def uploaded(path: str | None, choice: str) -> tuple[Any, ...]:
        names, active = sheets_of(path)
        return (
            gr.Dropdown(names, value=active if len(names) > 1 else None, visible=len(names) > 1),
            gr.Textbox(interactive=not path, info="The uploaded file is used instead." if path else ""),
            _preview(path, active, choice) if path else gr.skip(),
        )

    with gr.Column():
        file = gr.File(label="Or upload a table", height=130, elem_classes="upload")
        sheet = gr.Dropdown([], label="Sheet", visible=False, allow_custom_value=True)
        locale = gr.Radio(list(LOCALES), value=DETECT, label="Numbers are written as")
    quiet: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"} | IN_TURN
    file.change(uploaded, [file, locale], [sheet, pasted, result], **quiet)
    gr.on(
        [sheet.input, locale.input],
        lambda path, *others: _preview(path, *others) if path else gr.skip(),
        [file, sheet, locale],
        result,
        **quiet,
    )
    return file, sheet, locale


@friendly
def _preview(file: str, sheet: str | None, choice: str) -> str:
    source, _ = checked_source(None, file, sheet, choice)
    text, cells = (source.caption, marked_cells(source, {})) if isinstance(source, Table) else (source, None)
    sheets, active = sheets_of(file)
    return render("preview", text=text, cells=cells, sheet=sheet or active, sheets=sheets)


def keep_through_reloads(demo: gr.Blocks) -> None:
    """Gradio reloads the page when a lost connection comes back. What was typed stays in the browser's tab."""
    fields = [block for block in demo.blocks.values() if isinstance(block, gr.Textbox | gr.Radio)]
    for index, field in enumerate(fields):
        key = json.dumps(f"numeracy {index} {field.label}")
        save = f"(value) => {{ sessionStorage.setItem({key}, JSON.stringify(value)); }}"
        field.change(None, field, None, js=save, api_visibility="private")
        restore = f"(value) => JSON.parse(sessionStorage.getItem({key})) ?? value"
        demo.load(None, field, field, js=restore, api_visibility="private")
