"""A staged repository: a folder that holds exactly what is to be uploaded, under a licence that it may have."""

import logging
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from numeracy.hub.privacy import check_private
from numeracy.io.records import MANIFEST, read_record, write_record
from numeracy.io.writing import check_writable, file_sha256, is_as_listed, replacing_folder
from numeracy.model_cards.licence_ids import OTHER, UNKNOWN
from numeracy.model_cards.licences import DETAILS, Source, check_licence, kept_licence, listed, metadata_of, read_card

_logger = logging.getLogger(__name__)

Kind = Literal["model", "dataset", "space"]
# What was staged, so that staging or uploading again removes nothing of the user's.
INVENTORY = ".numeracy-staged.json"
_LEFT_BY_TOOLS = {"__pycache__", ".gradio", ".DS_Store", INVENTORY}


@dataclass(frozen=True)
class Staged:
    repo_id: str
    kind: Kind
    folder: Path
    expected: Any = None  # What a process without numeracy has to find in it.

    @property
    def files(self) -> dict[str, Path]:
        return files_in(self.folder) | {INVENTORY: self.folder / INVENTORY}


def files_in(folder: Path) -> dict[str, Path]:
    found = {file.relative_to(folder): file for file in sorted(folder.rglob("*")) if file.is_file()}
    return {name.as_posix(): file for name, file in found.items() if not _LEFT_BY_TOOLS & set(name.parts)}


def _check_replaceable(folder: Path, draft: Path) -> None:
    """Allow an empty folder, or an untouched one that was staged, or that is a build of this very dataset."""
    manifests = [read_record(each / MANIFEST) for each in (folder, draft) if (each / MANIFEST).is_file()]
    names = [INVENTORY, *[MANIFEST] * (len(manifests) == 2 and manifests[0] == manifests[1])]
    listing = next((folder / name for name in names if (folder / name).is_file()), None)
    known = read_record(listing)["files"] if listing else {}

    def is_ours(file: Path) -> bool:
        is_left_by_a_tool = bool(_LEFT_BY_TOOLS & set(file.relative_to(folder).parts))
        return is_left_by_a_tool or file == listing or is_as_listed(file, folder, known)

    check_writable(folder, "--to", is_ours, is_replaced=True)


@contextmanager
def staging(folder: Path, origin: Path | None = None) -> Iterator[Path]:
    """Yield an empty folder, which becomes `folder` if it holds nothing private."""
    with replacing_folder(folder) as draft:
        yield draft
        _check_replaceable(folder, draft)
        files = files_in(draft)
        check_private(files, origin)
        write_record(draft / INVENTORY, {"files": {name: file_sha256(file) for name, file in files.items()}})


def copy_licence_files(source: Path, draft: Path) -> list[Path]:
    files = [file for file in source.glob("*") if re.fullmatch(r"(?i)(licen[cs]e|notice)(\.txt|\.md)?", file.name)]
    for file in filter(Path.is_file, files):
        shutil.copyfile(file, draft / file.name)
    return files


def licensed(
    text: str, chosen: str | None, usual: str, terms: list[Source], details: Mapping[str, str], what: str
) -> str:
    """The card with the chosen licence, or else its own, or else the one that it inherits. `terms` must allow it.

    `details` are the name and link of an inherited licence called `other`.
    """
    card = read_card(text)
    before, own = metadata_of(card), card.data.get("license")
    licence = chosen or (kept_licence(terms, usual) if not own or own == UNKNOWN else own)
    check_licence(licence, terms, what)
    card.data["license"] = licence
    if OTHER in listed(licence):
        for key, value in details.items():
            card.data[key] = card.data.get(key) or value
        if not card.data.get("license_name"):
            _logger.warning(
                "The licence is other, but nothing names it. Add license_name and license_link to the card."
            )
    elif licence != own:
        for key in DETAILS:
            card.data.pop(key, None)
    return text if metadata_of(card) == before else str(card)
