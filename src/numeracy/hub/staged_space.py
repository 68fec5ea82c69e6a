"""Stages the demo as a Space, with the package's source, since no index has the package."""

import shutil
from importlib import resources
from pathlib import Path

from numeracy.hub.staging import Staged, staging

_PACKAGE = Path(str(resources.files("numeracy")))
_AT_THE_TOP = ("README.md", "app.py", "requirements.txt")
_SOURCE = (".py", ".typed", ".md", ".html", ".css", ".yaml")
_WITH_DATA = {"bundled": (".json", ".safetensors"), "checking": (".npz",), "dataset_scripts": (".csv", ".txt")}
_RESULTS = ("benchmarks/calculator.json", "*/tables.md", "*/*.png")
_STUDIES = ("benchmarks", "convergence", "arithmetic-pretraining", "causal")


def _not_the_packages(folder: str, names: list[str]) -> list[str]:
    """A checkout may also hold its owner's logs, runs and records."""

    def belongs(path: Path) -> bool:
        top, *below = path.relative_to(_PACKAGE).parts
        if path.name.startswith((".", "__pycache__")) or (top == "results" and below and below[0] not in _STUDIES):
            return False
        if top == "results":
            return path.is_dir() or any(map(path.match, _RESULTS))
        return path.is_dir() or path.suffix in (*_SOURCE, *_WITH_DATA.get(top, ())) or path.name in _AT_THE_TOP

    return [name for name in names if not belongs(Path(folder, name))]


def stage_space(repo_id: str, folder: Path) -> Staged:
    with staging(folder) as draft:
        # In a checkout, this follows the symlinks to the top-level folders.
        shutil.copytree(_PACKAGE, draft / "numeracy", ignore=_not_the_packages)
        for name in _AT_THE_TOP:
            (draft / "numeracy/space" / name).rename(draft / name)
    return Staged(repo_id, "space", folder)
