"""Stages exact arithmetic as a `custom_generate` repository, which any model can use without numeracy."""

import shutil
from importlib import resources
from pathlib import Path

from transformers.dynamic_module_utils import get_relative_import_files

from numeracy.hub.staging import Staged, staging
from numeracy.modeling import exact_arithmetic

EXACT_ARITHMETIC = "exact-arithmetic"


def stage_exact_arithmetic(repo_id: str, folder: Path) -> Staged:
    card = (resources.files("numeracy.model_cards") / "templates/exact-arithmetic.md").read_text(encoding="utf-8")
    with staging(folder) as draft:
        code = draft / "custom_generate"
        code.mkdir()
        shutil.copyfile(exact_arithmetic.__file__, code / "generate.py")
        for file in get_relative_import_files(exact_arithmetic.__file__):
            shutil.copyfile(file, code / Path(file).name)
        (draft / "README.md").write_text(card.replace("REPOSITORY", repo_id), encoding="utf-8")
    return Staged(repo_id, "model", folder, {"results": str(1234 * 5678)})
