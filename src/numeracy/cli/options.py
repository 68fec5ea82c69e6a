"""The options that several commands share."""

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
Locale = Annotated[
    str | None, typer.Option(help="How the data writes numbers, such as de for 1.234,5. Default: the model's, or en.")
]
TrustRemoteCode = Annotated[
    bool, typer.Option("--trust-remote-code", help="Let another library's checkpoint run its own code.")
]
Budget = Annotated[str, typer.Option(help="cpu, or paper for the papers' backbones and settings.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a recipe setting. Repeatable.")
]


def read_pairs(flag: str, items: list[str] | None) -> dict[str, str]:
    if bad := next((item for item in items or [] if "=" not in item), None):
        raise NumeracyError(f"{flag} {bad} has no equals sign. Write it as {flag} {bad}=VALUE.")
    return {key.strip(): value for key, _, value in (item.partition("=") for item in items or [])}


def read_overrides(settings: list[str] | None) -> dict[str, Any]:
    pairs = read_pairs("--set", settings)
    if flag := next((key for key in ("recipe", "out", "budget") if key in pairs), None):
        raise NumeracyError(f"{flag} is not a recipe setting. See --help for how to pass it.")
    return {key: None if value == "null" else value for key, value in pairs.items()}
