import json

import datasets
import pytest
from support import QUESTIONS, hub_environment, run_python, serve, write_csv

import numeracy


@pytest.mark.parametrize(
    ("name", "options", "tests"),
    [
        ("paraphrased-qa", ["--rows=50"], []),
        pytest.param("contextual-bias-qa", [], ["test_iid", "test_ood"], marks=pytest.mark.slow),
    ],
)
def test_data_then_load_dataset(cli, tmp_path, name, options, tests):
    code, out, _ = cli("data", name, *options, "--out", f"numeracy/{name}", "--json")
    loaded = datasets.load_dataset(f"numeracy/{name}", cache_dir=tmp_path / "cache")
    assert (code, loaded.num_rows) == (0, json.loads(out)["rows"]["default"])
    assert list(loaded) == ["train", "validation", *tests]
    assert {rows.features["answer"].dtype for rows in loaded.values()} == {"string"}


def test_train_then_evaluate(cli, stock_folders, tmp_path):
    write_csv(
        tmp_path / "mine.csv",
        [
            {"Frage": r["question"], "context": r["context"], "answer": r["answer"], "type": f"[/{r['question'][9]}]"}
            for r in QUESTIONS
        ],
    )
    settings = [f"model={stock_folders['bart']}", "data=mine.csv", "max_steps=2", "lora=true", "patience=null"]
    train = ["train", "finetune", "--out", "model", "--column", "question=Frage", *(f"--set={s}" for s in settings)]
    code, out, err = cli(*train, "--json")
    assert (code, json.loads(out)["recipe"]["lora"]) == (0, True)
    assert "Step 2 of 2: validation loss" in err
    code, out, err = cli(*train)
    assert code == 0
    assert "already finished" in err
    assert "Median relative error" in out

    evaluate = ["evaluate", "model", "mine.csv", "--column", "question=Frage", "--max-target-tokens", "3"]
    code, out, _ = cli(*evaluate, "--json", "--predictions", "rows.jsonl")
    assert (code, json.loads(out)["all"]["rows"]) == (0, len((tmp_path / "rows.jsonl").read_text().splitlines()))
    assert "[/c]" in cli(*evaluate)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train quickstart --out x --set epochz=1", "Did you mean 'epochs'"),
        ("train quickstart --out x --set epochs", "no equals sign"),
        ("train quickstart --out x --set out=y", "not a recipe setting"),
        ("train quickstart --out x --budget gpu", "no budget 'gpu'"),
        ("train quickstart --out .", "would be lost"),
        ("train finetune --out x --set data=questions.csv --set model=./vit", "'vit' is no language model"),
        ("evaluate ./vit questions.csv", "writes no text"),
        ("evaluate ./vit questions.csv --column answer=total", "no column 'total'"),
        ("data squad --out x", "Unknown dataset 'squad'"),
        ("data drop --out x --path nowhere", "does not exist"),
    ],
)
def test_bad_input_gets_one_line(cli, questions_csv, tmp_path, arguments, message):
    (tmp_path / "vit").mkdir()
    (tmp_path / "vit/config.json").write_text('{"model_type": "vit"}')
    code, out, err = cli(*arguments.split())
    assert (code, out, len(err.splitlines())) == (1, "", 1)
    assert message in err
    assert not (tmp_path / "x").exists()


def test_a_missing_model_and_a_missing_network_get_one_line(questions_csv, tmp_path):
    def evaluate(address):
        result = run_python(
            "-m", "numeracy", "evaluate", "some/model", questions_csv, **hub_environment(address, tmp_path)
        )
        assert (result.returncode, len(result.stderr.splitlines())) == (1, 1), result.stderr
        return result.stderr

    with serve({}) as address:
        assert "the Hub does not offer one" in evaluate(address)
    assert "Cannot reach the Hugging Face Hub" in evaluate(address)


def test_importing_parsing_and_help_need_no_torch():
    code = "import sys; sys.modules['torch'] = sys.modules['transformers'] = None\n"
    code += "import numeracy.cli.app; print(numeracy.find_numbers('$3.2m')[0].value); numeracy.cli.app.main()"
    result = run_python("-c", code, "--help")
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("3200000\n")


def test_every_public_name_exists():
    assert all(getattr(numeracy, name) for name in numeracy.__all__)
    assert not hasattr(numeracy, "retrofitt")
