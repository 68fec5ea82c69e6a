import dataclasses
import inspect
import re
import runpy
from pathlib import Path

import pytest
import typer

import numeracy
from numeracy.cli.app import app
from numeracy.training.recipe import Recipe, builtin_recipes
from numeracy.training.studies.report import by_variant, tables
from numeracy.training.studies.run import finished_records, load_study, runs_of

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def missing_from(page, names):
    code = " ".join(re.findall(r"`+([^`]+)`+", (ROOT / "docs/reference" / page).read_text()))
    return sorted(set(names) - set(re.findall(r"[\w-]+", code)))


def commands_and_flags(command):
    yield from (flag for each in command.params for flag in each.opts + each.secondary_opts if flag.startswith("--"))
    for name, inner in getattr(command, "commands", {}).items():
        yield name
        yield from commands_and_flags(inner)


def test_published_figures_are_those_of_the_records():
    renderer = runpy.run_path(str(ROOT / "docs/render_results.py"))
    assert list(renderer["PAGES"]) == PAGES
    for page in PAGES:
        assert page.read_text() == renderer["rendered"](page), "run `make docs`"


@pytest.mark.parametrize("name", sorted(path.parent.name for path in ROOT.glob("results/*/tables.md")))
def test_a_studys_tables_are_those_of_its_records_and_its_recipes(name):
    study, folder = load_study(name), ROOT / "results" / name
    runs = list(runs_of(study, {}))
    assert (folder / "tables.md").read_text() == tables(study, by_variant(runs, finished_records(runs, folder, "cpu")))


def test_every_recipe_and_setting_is_documented():
    page = (ROOT / "docs/reference/recipes.md").read_text()
    assert [name for name in [*Recipe.model_fields, *builtin_recipes()] if f"`{name}`" not in page] == []


def test_every_public_name_argument_and_field_is_documented():
    names = [*numeracy.__all__]
    for value in (getattr(numeracy, name) for name in numeracy.__all__):
        if inspect.isfunction(value):
            names += inspect.signature(value).parameters
        elif dataclasses.is_dataclass(value):
            names += [field.name for field in dataclasses.fields(value)]
    assert missing_from("python-api.md", names) == []


def test_every_command_and_flag_is_documented():
    assert missing_from("commands.md", commands_and_flags(typer.main.get_command(app))) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (name or page.name)
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text().lower())
            assert anchor in {re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings}, name
