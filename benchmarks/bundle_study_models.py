"""Copies the convergence study's two GenBERT variants into the package, each as its best seed by validation MAE.

    numeracy reproduce convergence --table "Table 8 GenBERT"
    python benchmarks/bundle_study_models.py

Every commit of the weights stays in the history, so do this rarely.
"""

import shutil
from pathlib import Path

from numeracy.io.records import read_record
from numeracy.io.writing import replacing_folder
from numeracy.models.bundled import FOLDER
from numeracy.training.studies.report import validation_score

ROOT = Path(__file__).resolve().parents[1]
VARIANTS = ("genbert-character", "genbert-digit-aware")


def best_run(variant: str) -> Path:
    runs = ROOT.glob(f"results/convergence/{variant}-seed*.json")
    return min(runs, key=lambda path: validation_score(read_record(path), "mae"))


if __name__ == "__main__":
    for name in VARIANTS:
        with replacing_folder(FOLDER / name) as draft:
            # The package has the code already.
            for file in (ROOT / "runs/convergence" / best_run(name).stem).iterdir():
                if file.suffix in (".json", ".safetensors"):
                    shutil.copyfile(file, draft / file.name)
