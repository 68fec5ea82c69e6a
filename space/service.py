"""The demo's endpoints, for `gradio_client` and as MCP tools. Their docstrings are what an agent reads."""

import json
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import gradio as gr
from gradio.context import LocalContext
from gradio.events import api

import numeracy
from numeracy.io.decimal_marks import DecimalMarks
from numeracy.modeling.errors import NumeracyError
from numeracy.space import ask_tab, check_tab
from numeracy.space.controls import IN_TURN
from numeracy.space.inputs import DETECT, LONGEST_SOURCE, checked_text, in_its_locale
from numeracy.space.models import Models


def add(models: Models) -> None:
    def ask(question: str, context: str = "", model: str = "calculator", locale: str = DETECT) -> dict[str, Any]:
        """Answer a question about a text or a table with an exact calculation. `answer` is null if it is unsure.

        Args:
            question: The question. Without a context, the whole problem.
            context: A text, or a table as CSV, TSV or Markdown.
            model: calculator, numeracy-t5 or numeracy-bart.
            locale: How numbers are written, such as en for 1,234.5 or de for 1.234,5.
        """
        return ask_tab.answer_to(models.for_asking(model), context, None, None, question, locale)[0].to_dict()

    def check(text: str, source: str, locale: str = DETECT) -> list[dict[str, Any]]:
        """Say for each number of a text whether its source supports or contradicts it, and what it should have been.

        Args:
            text: The summary or answer whose numbers are to be checked.
            source: What it should agree with: a text, or a table as CSV, TSV or Markdown.
            locale: How numbers are written, such as en for 1,234.5 or de for 1.234,5.
        """
        return [each.to_dict() for each in check_tab.findings(source, None, None, text, locale)[0]]

    def find_numbers(text: str, locale: str = DETECT) -> list[dict[str, Any]]:
        """Find the numbers in a text, in digits or in words, each with its exact value, its unit and its place.

        Args:
            text: The text.
            locale: How numbers are written, such as en for 1,234.5 or de for 1.234,5.
        """
        checked_text(text, "text", LONGEST_SOURCE)
        locale = in_its_locale(partial(_check_marks, text), locale)[1] if locale == DETECT else locale
        return [each.to_dict() for each in numeracy.find_numbers(text, locale=locale)]

    for endpoint in (ask, check, find_numbers):
        api(_with_messages(endpoint), api_name=endpoint.__name__, **IN_TURN)


def _check_marks(text: str, locale: str, is_chosen: bool) -> None:
    marks = DecimalMarks(locale, was_chosen=is_chosen, is_saved=False)
    marks.see_prose(text, "The text")
    marks.resolve()


def _with_messages(endpoint: Callable[..., Any]) -> Callable[..., Any]:
    """Gradio tells a client the cause only of its own errors, and checks no argument's type."""

    @wraps(endpoint)
    def called(*texts: Any) -> Any:
        try:
            if not all(isinstance(text, str) for text in texts):
                raise NumeracyError("Every argument is a string. Send a table as CSV or Markdown.")
            result = endpoint(*texts)
        except NumeracyError as error:
            raise gr.Error(str(error), print_exception=False) from error
        # Gradio's MCP server gives an agent `str(result)`, which for a dict is no JSON.
        request = LocalContext.request.get(None)
        is_for_an_agent = request is not None and request.headers.get("x-gradio-user") == "mcp"
        return json.dumps(result, ensure_ascii=False) if is_for_an_agent else result

    return called
