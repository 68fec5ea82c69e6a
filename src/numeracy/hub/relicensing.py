"""The licence of what is about to be published."""

import re
import shutil
from pathlib import Path

from huggingface_hub import RepoCard

from numeracy.model_cards.licences import UNKNOWN, Source, check_licence
from numeracy.modeling.errors import NumeracyError


def read_card(text: str) -> RepoCard:
    try:
        return RepoCard(text)
    except Exception as error:  # YAML has errors of its own, beside ValueError.
        cause = " ".join(str(error).split())
        raise NumeracyError(f"The metadata at the top of README.md is broken: {cause}. Correct it.") from error


def copy_licence_files(source: Path, draft: Path) -> list[Path]:
    files = [file for file in source.glob("*") if re.fullmatch(r"(?i)(licen[cs]e|notice)(\.txt|\.md)?", file.name)]
    for file in filter(Path.is_file, files):
        shutil.copyfile(file, draft / file.name)
    return files


def licensed(text: str, chosen: str | None, default: str, terms: list[Source], what: str) -> str:
    """The card with the chosen licence, or else its own, or else the default. `terms` must allow it."""
    if chosen is not None and not re.fullmatch(r"[a-z0-9][a-z0-9.+-]*", chosen):
        raise NumeracyError(f"{chosen!r} is no licence id. Write it as the Hub does, such as mit or apache-2.0.")
    card = read_card(text)
    own = card.data.get("license")
    licence = chosen or (default if own in (None, UNKNOWN) else own)
    for each in licence if isinstance(licence, list) else [licence]:
        check_licence(each, terms, what)
    if licence == own:
        return text
    card.data["license"] = licence
    return str(card)
