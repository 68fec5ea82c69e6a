"""Stages the demo as a Space, with the package's source, since no index has the package."""

import shutil
from importlib import resources
from pathlib import Path

from numeracy.hub.staging import Staged, staging

_PACKAGE = Path(str(resources.files("numeracy")))
_AT_THE_TOP = ("README.md", "app.py", "requirements.txt")


def stage_space(repo_id: str, folder: Path) -> Staged:
    with staging(folder) as draft:
        # In a checkout, this follows the symlinks to the top-level folders.
        shutil.copytree(_PACKAGE, draft / "numeracy", ignore=shutil.ignore_patterns(".*", "__pycache__"))
        for name in _AT_THE_TOP:
            (draft / "numeracy/space" / name).rename(draft / name)
    return Staged(repo_id, "space", folder)
