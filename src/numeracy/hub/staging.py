"""A staged repository: a folder that holds exactly what is to be uploaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from numeracy.dataset_scripts.repository import MANIFEST
from numeracy.files.atomic import replacing_folder
from numeracy.files.downloads import file_sha256
from numeracy.files.records import read_record, write_record
from numeracy.hub.privacy import check_private
from numeracy.modeling.errors import NumeracyError

Kind = Literal["model", "dataset", "space"]
# What was staged, so that staging again replaces nothing of the user's. It is not uploaded.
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
        return _files(self.folder)


def _files(folder: Path) -> dict[str, Path]:
    found = {file.relative_to(folder): file for file in sorted(folder.rglob("*")) if file.is_file()}
    return {name.as_posix(): file for name, file in found.items() if not _LEFT_BY_TOOLS & set(name.parts)}


def check_replaceable(folder: Path) -> None:
    """Allow an empty folder, or an untouched one that `publish` or `data` wrote."""
    if folder.exists() and not folder.is_dir():
        raise NumeracyError(f"{folder} is a file. Move it, or pass another folder as --to.")
    if Path.cwd().is_relative_to(folder.resolve()):
        raise NumeracyError(f"Staging would replace {folder}, which you are in. Pass another folder as --to.")
    listing = next((folder / name for name in (INVENTORY, MANIFEST) if (folder / name).is_file()), None)
    known = read_record(listing)["files"] if listing else {}
    for name, file in _files(folder).items():
        if file != listing and known.get(name) != file_sha256(file):
            raise NumeracyError(
                f"{file} was not staged by numeracy, or was edited since, and would be lost. "
                "Move it, or pass another folder as --to."
            )


@contextmanager
def staging(folder: Path, origin: Path | None = None) -> Iterator[Path]:
    """Yield an empty folder, which becomes `folder` if it holds nothing private."""
    check_replaceable(folder)
    with replacing_folder(folder) as draft:
        yield draft
        files = _files(draft)
        check_private(files, origin)
        write_record(draft / INVENTORY, {"files": {name: file_sha256(file) for name, file in files.items()}})
