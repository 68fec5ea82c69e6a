import json
import runpy
from pathlib import Path

import pytest
import torch
from support import write_csv

from numeracy import ask, audit, evaluate, retrofit, train
from numeracy.io.records import PUBLISHED, read_record
from numeracy.io.writing import file_sha256
from numeracy.models.bundled import FOLDER, bundled_names, locate_model
from numeracy.models.loading import load_checkpoint
from numeracy.training.recipe import describe, first_difference, load_recipe

ROOT = Path(__file__).resolve().parents[2]
# From Table 2 and Figure 7 of Du et al. (2024).
JACKET = (
    "Cary bought a jacket, and the price of the jacket was 172.53 dollars. "
    "Now the price of the jacket has changed to 112% of the previous price."
)
HELICOPTERS = (
    "There are 2 helicopters , the speed of the first helicopter is 15.17 kilometers per hour , "
    "which is 127% of the speed of the second helicopter ."
)


@pytest.mark.parametrize("name", ["genbert-character", "genbert-digit-aware"])
def test_a_bundled_model_is_small_and_is_its_variants_best_seed(name):
    best_run = runpy.run_path(str(ROOT / "benchmarks/bundle_study_models.py"))["best_run"]
    assert name in bundled_names()
    assert sum(file.stat().st_size for file in (FOLDER / name).iterdir()) <= 4_000_000
    assert json.loads((FOLDER / name / "results.json").read_text()) == json.loads(best_run(name).read_text())


def test_the_bundled_models_show_contextual_bias_and_its_cure():
    character, aware = (
        {split: scores["off_by_half"] for split, scores in evaluate(name, "contextual-bias-qa", limit=150).items()}
        for name in ("genbert-character", "genbert-digit-aware")
    )
    assert character["test_ood"] > 0.12
    assert max(character["test_iid"], aware["test_iid"], aware["test_ood"]) < 0.06


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_the_calculator_answers_from_tables_of_unequal_size_in_half_precision(dtype):
    model, tokenizer = load_checkpoint("calculator")
    table = "| Region | 2023 | 2024 |\n|---|---|---|\n| North | 1,200 | 1,500 |\n| South | 800 | 760 |"
    questions = ["What was the total in 2023?", "What was the change in North from 2023 to 2024?"]
    answers = ask(questions, contexts=[table + "\n| Far West | 430 | 645 |", table], model=(model.to(dtype), tokenizer))
    assert [answer.value for answer in answers] == [2430, 300]


def test_the_calculator_is_the_recipes_and_the_benchmarks_and_all_weights_fit_in_50_mb():
    record = read_record(FOLDER / "calculator/results.json")
    for stage, name in ((record["pretraining"], "base"), (record, "words"), (record["table_stage"], "tables")):
        start = {} if name == "base" else {"model": "calculator-base"}  # A record keeps no path.
        assert first_difference(stage["recipe"], describe(load_recipe(f"calculator-{name}", "cpu", start))) is None
    assert load_checkpoint("calculator")[0].num_parameters() == record["model"]["parameters"] <= 35_000_000
    scored = read_record(PUBLISHED / "benchmarks/calculator.json")["weights"]
    assert scored == file_sha256(FOLDER / "calculator/packed.safetensors")
    assert sum(file.stat().st_size for file in FOLDER.glob("*/*")) <= 50_000_000


@pytest.mark.parametrize(
    ("context", "question", "answer"),
    [
        (JACKET, "How much is the jacket now?", "193.23"),
        (JACKET, "How much has the price of the jacket changed?", "20.7"),
        (HELICOPTERS, "What is the speed of the second helicopter ?", "11.94"),
        ("", "A lamp costs 80 and rises 15%. New price?", "92"),
        ("A lamp costs 8,000,000,000,000,001 and rises 15%.", "New price?", "9200000000000001.15"),
    ],
)
def test_the_calculator_gets_the_papers_worked_examples_and_the_readmes(context, question, answer):
    assert ask(question, context).text == answer


STATEMENT = """Results ($ in millions, except per share data)

| | 2024 | 2023 | 2022 |
|---|---|---|---|
| Revenue | 5,000 | 4,000 | 3,200 |
| Research and development | 450 | 380 | 300 |
| Net income | 610 | 640 | 410 |
| Diluted earnings per share | 3.05 | 3.20 | 2.05 |"""


def test_the_calculator_reads_a_statement():
    expected = {
        "What was R&D in 2023?": ("380", 10**6),
        "By what percent did revenue grow from 2023 to 2024?": ("25", None),
        "What was diluted earnings per share in 2022?": ("2.05", None),
        "Which year had the highest net income?": ("2023", None),
        "What was revenue in 2019?": (None, None),
        "What was goodwill in 2024?": (None, None),
    }
    assert [(each.text, each.scale) for each in ask(list(expected), STATEMENT)] == list(expected.values())


def test_the_calculator_totals_all_the_records_that_match():
    rows = [(2022 + n % 3, ("North", "West", "East", "South")[n % 4], 10 + n * 7 % 500) for n in range(1200)]
    records = [{"Date": f"{year}-05-17", "Region": region, "Sales": sales} for year, region, sales in rows]
    total, count = ask(["What were total sales in the West in 2023?", "How many orders were in the North?"], records)
    assert total.value == sum(sales for *where, sales in rows if where == [2023, "West"])
    assert count.value == 300


def test_the_calculator_adapts_to_a_users_words_from_answers_alone(tmp_path):
    rows = [
        {
            "question": "What is the zorb?",
            "context": f"The blick is {n + 40} and the wug is {n % 7 + 2}.",
            "answer": (n + 40) * (n % 7 + 2),
        }
        for n in range(24)
    ]
    train(
        "calculator",
        out=tmp_path / "out",
        data=write_csv(tmp_path / "rows.csv", rows),
        lora=True,
        learning_rate=2e-4,
        epochs=4,
    )
    answer = ask("What is the zorb?", "The blick is 1234 and the wug is 5.", model=tmp_path / "out")
    assert answer.text == "6170"


@pytest.mark.parametrize("name", ["numeracy-t5", "numeracy-bart"])
def test_an_adapter_is_the_recipes_and_the_benchmarks_and_fits_in_8_mb(name):
    recipe = read_record(FOLDER / name / "results.json")["recipe"]
    assert first_difference(recipe, describe(load_recipe(name, "cpu", {}))) is None
    scored = read_record(PUBLISHED / f"benchmarks/{name}.json")["weights"]
    assert scored == file_sha256(FOLDER / name / "adapter.safetensors")
    assert sum(file.stat().st_size for file in (FOLDER / name).iterdir()) <= 8_000_000


@pytest.mark.pretrained
@pytest.mark.parametrize("name", ["numeracy-t5", pytest.param("numeracy-bart", marks=pytest.mark.slow)])
def test_a_bundled_seq2seq_calculates_by_every_route(name):
    model, tokenizer = pair = retrofit(name)
    story = "question: How much is the jacket now? context: Tom bought a jacket for {} dollars. "
    story += "Later, the price rose by 65 dollars."
    inputs = tokenizer([story.format(80), story.format("8,000,000,000,000,001")], padding=True, return_tensors="pt")
    assert tokenizer.batch_decode(model.generate(**inputs), skip_special_tokens=True) == ["145", "8000000000000066"]
    answer = ask(f"{JACKET} How much is the jacket now?", model=pair)
    assert (answer.text, [each.text for each in answer.operands]) == ("193.23", ["172.53 dollars", "112%"])
    assert audit(pair, limit=8).to_dict()["typical"]["accuracy"] >= 0.75


def test_a_users_own_model_folder_wins_over_a_bundled_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "genbert-character").mkdir()
    assert locate_model("genbert-character") == str(FOLDER / "genbert-character")
    (tmp_path / "genbert-character/config.json").touch()
    assert locate_model("genbert-character") == "genbert-character"
