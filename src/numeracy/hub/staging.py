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
        return files_in(self.folder)


def files_in(folder: Path) -> dict[str, Path]:
    found = {file.relative_to(folder): file for file in sorted(folder.rglob("*")) if file.is_file()}
    return {name.as_posix(): file for name, file in found.items() if not _LEFT_BY_TOOLS & set(name.parts)}


def _check_replaceable(folder: Path, draft: Path) -> None:
    """Allow an empty folder, or an untouched one that was staged, or that is a build of this very dataset."""
    if folder.exists() and not folder.is_dir():
        raise NumeracyError(f"{folder} is a file. Move it, or pass another folder as --to.")
    if Path.cwd().is_relative_to(folder.resolve()):
        raise NumeracyError(f"Staging would replace {folder}, which you are in. Pass another folder as --to.")
    manifests = [read_record(each / MANIFEST) for each in (folder, draft) if (each / MANIFEST).is_file()]
    names = [INVENTORY, *[MANIFEST] * (len(manifests) == 2 and manifests[0] == manifests[1])]
    listing = next((folder / name for name in names if (folder / name).is_file()), None)
    known = read_record(listing)["files"] if listing else {}
    for name, file in files_in(folder).items():
        if file != listing and known.get(name) != file_sha256(file):
            raise NumeracyError(
                f"{file} was not staged by numeracy, or was edited since, and would be lost. "
                "Move it, or pass another folder as --to."
            )


@contextmanager
def staging(folder: Path, origin: Path | None = None) -> Iterator[Path]:
    """Yield an empty folder, which becomes `folder` if it holds nothing private."""
    with replacing_folder(folder) as draft:
        yield draft
        _check_replaceable(folder, draft)
        files = files_in(draft)
        check_private(files, origin)
        write_record(draft / INVENTORY, {"files": {name: file_sha256(file) for name, file in files.items()}})
