import json
import re
import shutil
from pathlib import Path

import pytest
from support import QUESTIONS, write_csv

from numeracy import NumeracyError
from numeracy.io.records import PUBLISHED
from numeracy.training.recipe import describe, first_stage, load_recipe
from numeracy.training.studies.report import beside_published, by_variant, tables, write_report
from numeracy.training.studies.run import chosen_runs, finished_records, load_study, run_study, runs_of

STUDY = load_study("contextual-bias")


def test_the_variants_differ_only_in_what_the_paper_varies():
    runs = [run for run in runs_of(STUDY, {}) if not run.variant.startswith("switch-")]
    recipes = [describe(load_recipe(run.recipe, "cpu", run.settings)) for run in runs]
    varied = {key for recipe in recipes for key in recipe if recipe[key] != recipes[0][key]}
    assert varied == {"model", "number_format", "digit_places", "decoder", "seed"}
    assert len({json.dumps(recipe) for recipe in recipes}) == len(runs) == 25
    assert {row.variant for rows in STUDY.tables.values() for row in rows} | {*STUDY.switches.values()} == set(
        STUDY.variants
    )


def test_the_longer_study_has_the_same_variants_and_tables():
    longer = load_study("convergence")
    assert longer.tables == STUDY.tables
    for name in {row.variant for rows in STUDY.tables.values() for row in rows}:
        short, long = STUDY.variants[name], longer.variants[name]
        assert (long.recipe, long.seeds) == (f"{short.recipe}-long", short.seeds)
        assert {key: value for key, value in long.settings.items() if key != "select_by"} == short.settings


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_study_skips_finished_runs_and_refuses_other_budgets(tmp_path, jobs):
    (tmp_path / "data").mkdir()
    for name in ("train", "dev", "test_iid", "test_ood"):
        write_csv(tmp_path / f"data/{name}.csv", [row | {"type": "addition"} for row in QUESTIONS])
    settings = {"data": tmp_path / "data", "test_configs": [], "max_steps": 1, "small_width": 32, "small_layers": 1}
    runs, out = list(runs_of(STUDY, settings)), tmp_path / "results"

    both = chosen_runs(STUDY, runs, ["genbert-character-seed0", "genbert-digit-*0"], [])
    run_study(STUDY, both[:1], out, tmp_path / "first", "cpu", jobs=1)
    run_study(STUDY, both, out, tmp_path / "second", "cpu", jobs=jobs)
    assert [path.name for path in (tmp_path / "second").iterdir()] == ["genbert-digit-aware-seed0"]
    page, plot = write_report(STUDY, by_variant(runs, finished_records(runs, out, "cpu")), out)
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert "| Sub-word | 332 | 40,153 | 3.74 |  | not run | not run | 0 |" in page.read_text()

    with pytest.raises(NumeracyError, match="made with max_steps=1 instead of 2"):
        finished_records(list(runs_of(STUDY, settings | {"max_steps": 2})), out, "cpu")
    with pytest.raises(NumeracyError, match="No variant matches"):
        chosen_runs(STUDY, runs, ["bart"], [])
    with pytest.raises(NumeracyError, match="itself varies number_format"):
        list(runs_of(STUDY, {"number_format": "subword"}))


def test_reproduce_trains_again_beside_the_published_records_and_keeps_trials_apart(cli, tmp_path, monkeypatch):
    published = {path: path.read_bytes() for path in (PUBLISHED / "contextual-bias").iterdir()}
    monkeypatch.chdir(tmp_path)
    shutil.copytree(PUBLISHED / "contextual-bias", "results/contextual-bias")  # As in a clone.
    Path("data").mkdir()
    for name in ("train", "dev", "test_iid", "test_ood"):
        write_csv(Path(f"data/{name}.csv"), [row | {"type": "addition"} for row in QUESTIONS])
    settings = [f"--set={each}" for each in ("data=data", "test_configs=", "small_width=32", "max_steps=2")]
    code, out, _ = cli("reproduce", "contextual-bias", "--only", "genbert-subword", *settings)

    [record] = Path("runs").glob("contextual-bias-*/*.json")
    theirs = json.loads(published[PUBLISHED / "contextual-bias" / record.name])["metrics"]["test_ood"]["mae"]
    assert (code, json.loads(record.read_text())["training"]["steps"]) == (0, 2)
    for text in (out, record.with_name("tables.md").read_text()):
        assert re.search(f"Yours, with other settings.*genbert-subword . OOD MAE +. {theirs:,.0f} ", text, re.DOTALL)
    assert "with other settings than the study's: data, max_steps, small_width, test_configs." in text
    assert all(path.read_bytes() == Path("results/contextual-bias", path.name).read_bytes() for path in published)
    for flags, finished in ((settings, 1), ([], 0)):
        listed = json.loads(cli("reproduce", "contextual-bias", "--list", "--json", *flags)[1])
        assert (len(listed), listed["genbert-subword"]["finished"]) == (len(STUDY.variants), finished)


@pytest.mark.parametrize(
    ("name", "table", "wanted"),
    [
        ("contextual-bias", "table 8 GenBERT", {"genbert-character", "genbert-digit-aware"}),
        ("contextual-bias", "8", {"genbert-character", "genbert-digit-aware", "numnet-subword", "numnet-digit-aware"}),
        ("arithmetic-pretraining", "Table 3", {"drop-plain", "drop-pretrained", "drop-from-infotabs"}),
    ],
)
def test_a_table_is_chosen_by_words_of_its_title(cli, name, table, wanted):
    assert set(json.loads(cli("reproduce", name, "--list", "--json", "--table", table)[1])) == wanted
    code, _, err = cli("reproduce", name, "--table", "Table 99")
    assert code == 1
    assert "The tables are: Table" in err


def test_a_number_of_steps_or_of_test_rows_reaches_every_stage_and_adds_none():
    study = load_study("arithmetic-pretraining")
    smoke_test = {"max_steps": 2, "test_rows": 8, "pretraining.beams": 1}
    for usual, short in zip(runs_of(study, {}), runs_of(study, smoke_test), strict=True):
        usual, short = (load_recipe(run.recipe, "cpu", run.settings) for run in (usual, short))
        assert (short.pretraining is None) == (usual.pretraining is None)
        stages = [short] if short.pretraining is None else [short, first_stage(short, "cpu")[1]]
        assert {(stage.max_steps, stage.test_rows) for stage in stages} == {(2, 8)}


def test_missing_data_stops_a_study_at_once_with_the_command_that_builds_it(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, _, err = cli("reproduce", "arithmetic-pretraining", "--only", "masked-full")
    assert (code, list(tmp_path.iterdir())) == (1, [])
    assert "Build it with `numeracy data released-pairs --path" in err


def test_tables_take_the_median_of_seeds():
    def record(mae):
        scores = {
            "mae": mae,
            "exact_match": 0,
            "median_relative_error": 0,
            "off_by_half": mae / 1000,
            "intervals": {"mae": [150, 250]},
        }
        history = [{"step": step} | {f"validation_{name}": mae / step for name in scores} for step in (1, 2)]
        return {"metrics": {"test_iid": scores, "test_ood": scores}, "training": {"best_step": 2, "history": history}}

    text = tables(
        STUDY, {"genbert-character": [record(n) for n in (900, 100, 400)], "genbert-digit-aware": [record(200)]}
    )
    assert "| Without | 161 | 10,749 | 1.00 | 1.00 | 400 (100 to 900) | 400 (100 to 900) | 3 | 40.0% (10.0%" in text
    assert "| 200 (50.00 to 450) | 40.0% (10.0% to 90.0%) |" in text  # The switches' row, at the best step.
    assert "| With | 109 | 4,945 | 0.46 | 0.50 | 200 (150 to 250) | 200 (150 to 250) | 1 | 20.0% | 20.0% |" in text


def test_figures_are_shown_even_where_none_is_published():
    study = load_study("arithmetic-pretraining")
    record = {"metrics": {"test_alpha1": {"exact_match": 0.5, "intervals": {}}}}
    mine = {"infotabs-plain": [record]}
    assert ["infotabs-plain", "in-domain", "not run", "50.0%"] in beside_published(study, mine, {})
    assert beside_published(study, mine, mine) == []


def test_a_comparison_counts_the_seeds_where_a_row_has_several():
    study = load_study("arithmetic-pretraining")
    record = {"metrics": {split: {"exact_match": 0.5, "intervals": {}} for split in ("test_alpha1", "test_alpha2")}}
    assert "Seeds" not in tables(study, {"infotabs-plain": [record]})
    text = tables(study, {"infotabs-plain": [record], "infotabs-pretrained": [record] * 3})
    assert text.count("| Seeds |") == 1
    assert re.findall(r"(\w+), 128 tokens.* (\d) \|\n", text) == [("Plain", "1"), ("Pretrained", "3")]


@pytest.mark.parametrize("budget", ["cpu", "paper"])
def test_the_studys_variants_are_valid_recipes_and_fill_its_tables(budget):
    study = load_study("arithmetic-pretraining", budget)
    recipes = {run.variant: load_recipe(run.recipe, budget, run.settings) for run in runs_of(study, {}, budget)}
    assert {variant for table in study.comparisons.values() for _, variant, _ in table.rows} == set(recipes)
    assert "not run" in tables(study, {})
    if budget == "cpu":
        for task in ("infotabs", "infotabs-whole", "drop", "scigen", "wikibio"):
            ours = recipes[f"{task}-pretrained"]
            assert recipes[f"{task}-plain"].max_steps == ours.max_steps + first_stage(ours, budget)[1].max_steps


def test_the_hypothesis_only_baseline_is_a_variant(tmp_path):
    (tmp_path / "data").mkdir()
    rows = [
        {"question": q, "context": "t", "answer": a} for q, a in (("is not", "Contradiction"), ("is", "Entailment"))
    ]
    for split in ("train", "dev", "test_alpha1"):
        write_csv(tmp_path / f"data/{split}.csv", rows * 5)
    study = load_study("arithmetic-pretraining")
    runs = [run._replace(settings=run.settings | {"data": tmp_path / "data"}) for run in runs_of(study, {})]
    run_study(study, chosen_runs(study, runs, ["*hypothesis-only"], []), tmp_path / "out", tmp_path, "cpu", jobs=1)
    (record,) = by_variant(runs, finished_records(runs, tmp_path / "out", "cpu"))["infotabs-hypothesis-only"]
    assert [scores["exact_match"] for scores in record["metrics"].values()] == [1]


@pytest.mark.parametrize("name", ["contextual-bias", "causal"])
def test_a_report_replaces_only_an_earlier_report(cli, tmp_path, name):
    for _ in range(2):
        [page] = write_report(load_study(name), {}, tmp_path)
    page.write_text("My own tables")
    code, _, err = cli("reproduce", name, "--out", tmp_path, "--only", "nothing")
    assert (code, page.read_text()) == (1, "My own tables")
    assert "would be lost" in err
