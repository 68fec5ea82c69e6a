import re
import runpy
from pathlib import Path

import pytest

from numeracy.training.recipe import Recipe
from numeracy.training.recipe_files import builtin_recipes
from numeracy.training.study import finished_records, load_study, runs_of
from numeracy.training.study_report import by_arm, tables

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_published_figures_are_those_of_the_records():
    renderer = runpy.run_path(str(ROOT / "docs/render_results.py"))
    for page in renderer["PAGES"]:
        assert page.read_text() == renderer["rendered"](page), "run `make docs`"


@pytest.mark.parametrize("name", ["contextual-bias", "arithmetic-pretraining", "causal"])
def test_a_studys_tables_are_those_of_its_records_and_its_recipes(name):
    study, folder = load_study(name), ROOT / "results" / name
    runs = list(runs_of(study, {}))
    assert (folder / "tables.md").read_text() == tables(study, by_arm(runs, finished_records(runs, folder, "cpu")))


def test_every_recipe_and_setting_is_documented():
    page = (ROOT / "docs/training.md").read_text()
    assert [name for name in [*Recipe.model_fields, *builtin_recipes()] if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (name or page.name)
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text().lower())
            assert anchor in {re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings}, name
