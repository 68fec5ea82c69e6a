import re
import runpy
from pathlib import Path

import pytest

from numeracy.training.recipe import Recipe, builtin_recipes
from numeracy.training.study import finished_records, load_study, runs_of
from numeracy.training.study_report import by_arm, tables

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_published_figures_are_those_of_the_records():
    renderer = runpy.run_path(str(ROOT / "docs/render_results.py"))
    for page in renderer["PAGES"]:
        assert page.read_text() == renderer["rendered"](page), "run `make docs`"


@pytest.mark.parametrize("name", ["contextual-bias", "arithmetic-pretraining"])
def test_a_studys_tables_are_those_of_its_records_and_its_recipes(name):
    study, folder = load_study(name), ROOT / "results" / name
    runs = list(runs_of(study, {}))
    assert (folder / "tables.md").read_text() == tables(study, by_arm(runs, finished_records(runs, folder, "cpu")))


def test_every_recipe_and_setting_is_documented():
    page = (ROOT / "docs/training.md").read_text()
    assert [name for name in [*Recipe.model_fields, *builtin_recipes()] if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
