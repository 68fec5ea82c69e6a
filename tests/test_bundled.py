import json
import runpy
from pathlib import Path

import pytest

from numeracy import evaluate
from numeracy.files.bundled import FOLDER, bundled_names, locate_model

ROOT = Path(__file__).resolve().parents[1]


@pytest.mark.parametrize("name", ["genbert-character", "genbert-digit-aware"])
def test_a_bundled_model_is_small_and_is_its_arms_median_seed(name):
    median_run = runpy.run_path(str(ROOT / "benchmarks/bundle_study_models.py"))["median_run"]
    assert name in bundled_names()
    assert sum(file.stat().st_size for file in (FOLDER / name).iterdir()) <= 4_000_000
    assert json.loads((FOLDER / name / "results.json").read_text()) == json.loads(median_run(name).read_text())


def test_the_bundled_models_show_contextual_bias_and_its_cure():
    character, aware = (
        {split: scores["off_by_half"] for split, scores in evaluate(name, "contextual-bias-qa", limit=150).items()}
        for name in ("genbert-character", "genbert-digit-aware")
    )
    assert character["test_ood"] > 0.55
    assert max(character["test_iid"], aware["test_iid"], aware["test_ood"]) < 0.35


def test_a_users_own_model_folder_wins_over_a_bundled_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "genbert-character").mkdir()
    assert locate_model("genbert-character") == str(FOLDER / "genbert-character")
    (tmp_path / "genbert-character/config.json").touch()
    assert locate_model("genbert-character") == "genbert-character"
