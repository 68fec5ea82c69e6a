"""Puts the tabs together, and serves them."""

import os
import sys
from contextlib import redirect_stdout
from importlib import resources

import gradio as gr

from numeracy.modeling.errors import NumeracyError
from numeracy.space import ask_tab, bias_tab, check_tab, controls, results_tab, service, tokens_tab
from numeracy.space.inputs import LARGEST_FILE
from numeracy.space.models import Models, load_models

_MOST_WAITING = 200
_KEEP_UPLOADS = 3600  # Seconds.


def build(models: Models) -> gr.Blocks:
    with gr.Blocks(title="numeracy", analytics_enabled=False, delete_cache=(_KEEP_UPLOADS // 6, _KEEP_UPLOADS)) as demo:
        gr.Markdown("# numeracy\nMake language models good with numbers, and measure whether they are.")
        with gr.Tab("Ask"):
            ask_tab.add(models)
        with gr.Tab("Contextual bias") as tab:
            bias_tab.add(models, tab)
        with gr.Tab("Tokens"):
            tokens_tab.add(models)
        with gr.Tab("Check numbers"):
            check_tab.add()
        with gr.Tab("Results"):
            results_tab.add()
        controls.keep_through_reloads(demo)
        service.add(models)
    queued: gr.Blocks = demo.queue(max_size=_MOST_WAITING, api_open=False)
    return queued


def start(
    model: str | os.PathLike[str] | None = None,
    *,
    host: str | None = None,
    port: int | None = None,
    trust_remote_code: bool = False,
) -> tuple[gr.Blocks, str]:
    """The demo, running in the background, and its address."""
    demo = build(load_models(model, trust_remote_code))
    # The system's fonts, so that a visitor's browser calls no third party.
    theme = gr.themes.Default(
        primary_hue="blue",
        font=[gr.themes.Font("system-ui"), "sans-serif"],
        font_mono=[gr.themes.Font("ui-monospace"), "monospace"],
    )
    try:
        with redirect_stdout(sys.stderr):  # Gradio announces its MCP server even when it is told to be quiet.
            _, address, _ = demo.launch(
                server_name=host,
                server_port=port,
                share=False,
                prevent_thread_lock=True,
                quiet=True,
                ssr_mode=False,
                run_history=False,
                enable_monitoring=False,
                mcp_server=True,
                footer_links=["api"],
                # Above our own limit, so that a file that is somewhat too large gets our message.
                max_file_size=10 * LARGEST_FILE,
                theme=theme,
                css=resources.files(__package__).joinpath("style.css").read_text(encoding="utf-8") + check_tab.STYLE,
            )
    except OSError as error:
        where = f"{host or '127.0.0.1'}{f':{port}' if port else ''}"
        raise NumeracyError(f"The demo cannot listen on {where}. Choose another --port or --host.") from error
    return demo, address
