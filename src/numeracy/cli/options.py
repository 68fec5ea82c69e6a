"""The options that several commands share."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from numeracy.modeling.errors import NumeracyError

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=NAME",
        help="Your name for the column question, context, answer, source, target, id, type or expression. Repeatable.",
    ),
]
Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet to read. Default: the one saved as active.")]
Locale = Annotated[
    str | None, typer.Option(help="How the data writes numbers, such as de for 1.234,5. Default: the model's, or en.")
]
TrustRemoteCode = Annotated[
    bool, typer.Option("--trust-remote-code", help="Let another library's checkpoint run its own code.")
]
ExactArithmetic = Annotated[
    bool, typer.Option("--exact-arithmetic", help="Ask a language model for its working, and force each true result.")
]
Device = Annotated[
    str | None, typer.Option(help="Where the model runs, such as cpu or cuda:1. Default: a GPU, if any.")
]
Budget = Annotated[str, typer.Option(help="cpu, gpu, or paper for the papers' backbones and settings.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a recipe setting. Repeatable.")
]

# With spaces, only a usual ending tells a name from a sentence that ends in `Amazon.com`.
_FILE_NAME = re.compile(
    r"(?i)[^\n]{0,255}\.(?:txt|text|md|markdown|rst|tex|log|html?|docx?|pdf|rtf|[ct]sv|xlsx?|ods|jsonl?|ndjson|parquet)"
    r"|\S{1,255}\.[a-z]{1,4}|(?:\.{1,2}|~)?/\S{1,255}|[a-z_]\S{0,255}[/\\]\S{0,255}"
)


def read_pairs(flag: str, items: list[str] | None) -> dict[str, str]:
    if bad := next((item for item in items or [] if "=" not in item), None):
        raise NumeracyError(f"{flag} {bad} has no equals sign. Write it as {flag} {bad}=VALUE.")
    pairs: dict[str, str] = {}
    for key, _, value in (item.partition("=") for item in items or []):
        if (first := pairs.setdefault(key.strip(), value)) != value:
            raise NumeracyError(f"{flag} gives {key.strip()} both as {first!r} and as {value!r}. Keep one.")
    return pairs


def read_overrides(settings: list[str] | None) -> dict[str, Any]:
    pairs = read_pairs("--set", settings)
    if flag := next((key for key in ("recipe", "out", "budget") if key in pairs), None):
        raise NumeracyError(f"{flag} is not a recipe setting. See --help for how to pass it.")
    return {key: None if value == "null" else value for key, value in pairs.items()}


def text_or_path(argument: str) -> str | Path:
    """A text, a file's path, or for `-` the standard input. A mistyped name must not pass for the text."""
    from numeracy.io.text_files import read_all

    if argument == "-":
        if not (text := read_all(sys.stdin.buffer, "Standard input")).strip():
            raise NumeracyError("Standard input is empty. Check the command that writes to it.")
        return text
    if os.path.exists(argument):  # noqa: PTH110 - Path's raises on a long text.
        return Path(argument)
    if _FILE_NAME.fullmatch(argument.strip()):
        raise NumeracyError(f"There is no file {argument}. Check the name, or pass a text like it on standard input.")
    return argument
