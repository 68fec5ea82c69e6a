import json
import re
import shutil
from itertools import count

import pytest
import torch
from grids import grid
from huggingface_hub import ModelCard
from runs import interrupt, task_of, weights
from support import QUESTIONS, run_without_numeracy, write_csv

from numeracy import NumeracyError, evaluate, retrofit, train
from numeracy.io.examples import Example
from numeracy.training.run_folder import RunFolder
from numeracy.training.trainer import RecipeBehaviour

SMALL = {"batch_size": 4, "learning_rate": 1e-2, "max_target_tokens": 6, "precision": "float32", "patience": None}


@pytest.fixture
def run(stock_folders, questions_csv):
    def run(out, **settings):
        return train("finetune", out=out, **{"model": stock_folders["t5"], "data": questions_csv} | SMALL | settings)

    return run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("kind", "way"),
    grid(
        ["bart", "t5", "flan", "bert", "roberta"],
        ["whole", "lora", "bfloat16"],
        quick=[("bart", "bfloat16"), ("t5", "whole"), ("flan", "lora"), ("bert", "lora"), ("roberta", "whole")],
    ),
)
def test_a_run_learns_and_its_record_matches_the_folder(run, stock_folders, questions_csv, tmp_path, kind, way):
    out, stock_folder = tmp_path / "out", stock_folders[kind]
    lora, precision = way == "lora", "bfloat16" if way == "bfloat16" else "float32"
    record = run(out, model=stock_folder, lora=lora, precision=precision, epochs=3, score_before=True)
    history = record["training"]["history"]
    if kind == "roberta":  # A regression head is near its best after one epoch, and then only wobbles.
        assert record["metrics"]["validation"]["mae"] < record["metrics_before"]["validation"]["mae"] / 2
    else:
        assert history[-1]["validation_loss"] < history[0]["validation_loss"]
    assert record["metrics"] == evaluate(out, questions_csv, split="validation")
    assert record["metrics_before"].keys() == {"validation"}
    assert record == json.loads((out / "results.json").read_text())
    assert {"recipe", "seed", "data", "versions", "hardware", "seconds"} < record.keys()
    assert record["data"]["splits"]["train"]["rows"] == 22

    model, _ = retrofit(out)
    assert model.get_encoder().digit_places.weight.any()
    assert model.config.use_cache
    assert {path.suffix for path in out.iterdir()} == {".json", ".md", ".py", ".safetensors"}
    assert not any(str(tmp_path.parent).encode() in content for content in contents(out).values())
    before, after = (m.get_input_embeddings().weight for m in (retrofit(stock_folder)[0], model))
    assert torch.equal(before, after) == lora


@pytest.mark.slow
def test_the_cards_snippet_gives_the_learned_answer_without_numeracy(run, stock_folders, tmp_path):
    data, code = write_csv(tmp_path / "rows.csv", [row | {"answer": "42"} for row in QUESTIONS]), "import os\n"
    for kind in ("t5", "bert"):
        run(tmp_path / kind, model=stock_folders[kind], data=data, decoder="digits", max_steps=80, eval_steps=80)
        card = ModelCard.load(tmp_path / kind / "README.md")
        assert card.data.library_name == "transformers"
        code += f"os.chdir({str(tmp_path / kind)!r})\n" + re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1]
    assert run_without_numeracy(code, tmp_path).split() == ["42", "42"]


@pytest.mark.parametrize(
    ("lora", "stop_at"), [*grid([False], [2, 6, 8, 14], quick=[(False, 8), (False, 14)]), (True, 8)]
)
def test_a_moved_run_resumes_to_the_same_weights(run, stock_folders, tmp_path, monkeypatch, lora, stop_at):
    stock = shutil.copytree(stock_folders["t5"], tmp_path / "stock")
    settings = {"model": stock, "lora": lora, "max_steps": 14, "eval_steps": 2}  # An epoch has six steps.
    whole = run(tmp_path / "whole", **settings)
    interrupt(monkeypatch, run, tmp_path / "stopped", stop_at, **settings)
    moved = (tmp_path / "stopped").rename(tmp_path / "moved")
    shutil.rmtree(stock)  # Resuming needs no download.
    half_written = moved / "checkpoints/checkpoint-99"
    half_written.mkdir()
    (half_written / "trainer_state.json").write_text('{"global_st')

    resumed = run(moved, **settings)
    torch.testing.assert_close(weights(moved), weights(tmp_path / "whole"), rtol=0, atol=0)
    assert (resumed["metrics"], resumed["training"]) == (whole["metrics"], whole["training"])


def test_early_stopping_keeps_the_best_weights_even_across_a_resume(run, tmp_path, monkeypatch):
    # Too slow to change any answer, so that the first validation stays the best.
    settings = {"select_by": "exact_match", "patience": 2, "eval_steps": 1, "learning_rate": 1e-5, "warmup": 0}
    training = run(tmp_path / "whole", **settings)["training"]
    assert (training["steps"], training["best_step"], training["stopped_early"]) == (3, 1, True)
    run(tmp_path / "one-step", **settings, max_steps=1)
    for stop_at in (2, 3):
        interrupt(monkeypatch, run, tmp_path / f"stopped-{stop_at}", stop_at, **settings)
        assert run(tmp_path / f"stopped-{stop_at}", **settings)["training"] == training
    for name in ("whole", "stopped-2", "stopped-3"):
        torch.testing.assert_close(weights(tmp_path / name), weights(tmp_path / "one-step"), rtol=0, atol=0)


def test_the_last_checkpoint_can_be_kept_whatever_validation_says(run, tmp_path, monkeypatch):
    losses = count(1)
    monkeypatch.setattr(RecipeBehaviour, "validation_loss", lambda self, rows: next(losses))
    settings = {"decoder": "digits", "patience": 1, "eval_steps": 1, "max_steps": 3}
    assert run(tmp_path / "by-loss", select_by="loss", **settings)["training"]["best_step"] == 1
    training = run(tmp_path / "last", select_by="last", **settings)["training"]
    assert (training["best_step"], set(training["history"][0])) == (3, {"step", "train_loss", "validation_loss"})
    card = (tmp_path / "last/README.md").read_text()
    assert "those of step 3, the last." in card
    assert "chose the best checkpoint" not in card


def test_a_finished_run_is_never_overwritten(run, questions_csv, tmp_path):
    out = tmp_path / "out"
    record = run(out, max_steps=1)
    saved = contents(out)
    assert run(out, max_steps=1) == record
    with pytest.raises(NumeracyError, match="another run, with max_steps=1 instead of 2"):
        run(out, max_steps=2)
    write_csv(questions_csv, QUESTIONS[1:])
    with pytest.raises(NumeracyError, match="data has changed"):
        run(out, max_steps=1)
    assert contents(out) == saved


def test_a_folder_of_other_files_and_a_busy_folder_are_refused(run, tmp_path):
    saved = contents(tmp_path)
    with pytest.raises(NumeracyError, match=r"questions\.csv was not written by this command"):
        run(tmp_path)
    assert contents(tmp_path) == saved
    with RunFolder(tmp_path / "busy").locked(), pytest.raises(NumeracyError, match="Another process"):
        run(tmp_path / "busy")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "./nowhere"}, "does not exist"),
        ({"columns": {"answer": "result"}}, "no column 'result'"),
        ({"max_input_tokens": 8}, "alone fills the 8 input tokens"),
        ({"test_splits": ["all"]}, "both trained on and scored"),
        ({"data_rows": 5}, "Use train_rows"),
        ({"validation_split": "dev"}, "no split 'dev'"),
        ({"columns": {"answer": "question"}, "select_by": "mae"}, "No validation answer is a number"),
    ],
)
def test_bad_input_writes_nothing(run, tmp_path, settings, message):
    with pytest.raises(NumeracyError, match=message):
        run(tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("steps", [2, 20])
def test_a_diverging_run_stops_with_advice(run, tmp_path, steps):
    with pytest.raises(NumeracyError, match="lower learning_rate"):
        run(tmp_path / "out", learning_rate=1e30, warmup=0, max_steps=steps)
    assert not (tmp_path / "out/model.safetensors").exists()


def test_another_model_of_the_same_name_is_another_run(run, stock_folders, tmp_path):
    first, second = (shutil.copytree(stock_folders[kind], tmp_path / kind / "best") for kind in ("t5", "flan"))
    run(tmp_path / "out", model=first, max_steps=1)
    with pytest.raises(NumeracyError, match="another model of the same name"):
        run(tmp_path / "out", model=second, max_steps=1)


def test_cuts_and_leaks_are_reported(run, tmp_path, caplog):
    long_row = {"question": "how many", "context": "the box " * 50, "answer": "123456789"}
    (tmp_path / "data").mkdir()
    for name, rows in {"train": [*QUESTIONS, long_row], "dev": QUESTIONS[:2], "test": [long_row]}.items():
        write_csv(tmp_path / f"data/{name}.csv", rows)
    record = run(tmp_path / "out", data=tmp_path / "data", max_steps=1, max_input_tokens=40, decoder="digits")
    assert (record["training"]["truncated_inputs"], record["training"]["truncated_targets"]) == (1, 1)
    assert record["metrics"]["test"]["truncated_inputs"] == 1
    assert "train: 1 of 25 targets lost their end" in caplog.text
    assert "validation: 2 of 2 rows have a passage that is also trained on" in caplog.text


def test_text_pairs_without_numbers_train_and_a_trained_folder_trains_on(run, tmp_path):
    data = write_csv(tmp_path / "pairs.csv", [{"source": f"box {x}", "target": "yes"} for x in "abcdef"])
    record = run(tmp_path / "first", data=data, max_steps=2, locale="de")
    assert record["metrics"]["validation"]["mae"] is None
    assert run(tmp_path / "second", model=tmp_path / "first", max_steps=1)["model"]["locale"] == "de"


def test_significant_digits_round_only_numeric_targets(stock_folders):
    model, tokenizer = retrofit(stock_folders["t5"], locale="de")
    examples = [Example("1", "q", "c", answer) for answer in ("48.513,75", "-0,125", "7", "0", "12 cups")]
    features, _ = task_of((model, tokenizer), significant_digits=2).features(examples, "train")
    targets = [tokenizer.decode(row["labels"], skip_special_tokens=True) for row in features]
    assert targets == ["49000", "-0,13", "7", "0", "12 cups"]


def test_muon_with_a_curriculum_resumes_to_the_same_weights(run, stock_folders, monkeypatch, tmp_path):
    rows = [row | {"type": "addition" if "cups" in row["question"] else "other"} for row in QUESTIONS]
    settings = {"model": stock_folders["bert"], "data": write_csv(tmp_path / "typed.csv", rows), "optimizer": "muon"}
    settings |= {"curriculum": 0.5, "hold": 0.3, "max_steps": 12, "eval_steps": 4}
    history = run(tmp_path / "whole", **settings)["training"]["history"]
    assert history[-1]["validation_loss"] < history[0]["validation_loss"]
    interrupt(monkeypatch, run, tmp_path / "resumed", 4, **settings)
    run(tmp_path / "resumed", **settings)
    torch.testing.assert_close(weights(tmp_path / "resumed"), weights(tmp_path / "whole"), rtol=0, atol=0)


@pytest.mark.parametrize(("types", "later"), [(None, {"1862", "3471"}), (["other"], {"3471"})])
def test_a_curriculum_can_round_its_answers_and_the_later_steps_get_the_true_ones(
    run, stock_folders, monkeypatch, tmp_path, types, later
):
    rows = [
        {"question": "How many?", "context": f"Box {n}.", "answer": answer, "type": kind}
        for n in range(12)
        for kind, answer in (("addition", "1862"), ("other", "3471"))
    ]
    steps, training_step = [], RecipeBehaviour.training_step

    def watched(trainer, model, inputs, *args, **kwargs):
        texts = trainer.processing_class.batch_decode(inputs["labels"].clamp(min=0), skip_special_tokens=True)
        steps.append(set(texts))
        return training_step(trainer, model, inputs, *args, **kwargs)

    monkeypatch.setattr(RecipeBehaviour, "training_step", watched)
    settings = {"model": stock_folders["bert"], "data": write_csv(tmp_path / "typed.csv", rows), "batch_size": 8}
    run(tmp_path / "out", curriculum=0.5, curriculum_digits=2, types_after_curriculum=types, max_steps=4, **settings)
    assert (steps[0] | steps[1], steps[2] | steps[3]) == ({"1900"}, later)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"curriculum": 0.2}, "No training row has the type addition or subtraction"),
        ({"curriculum_digits": 1}, "no effect while curriculum is 0"),
        ({"rescale": True}, "built-in contextual-bias-qa"),
    ],
)
def test_switches_that_the_data_cannot_serve_are_refused(run, tmp_path, settings, cause):
    with pytest.raises(NumeracyError, match=cause):
        run(tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()


def test_files_that_are_saved_in_the_folder_during_a_run_are_kept(run, tmp_path, monkeypatch):
    out, save_progress = tmp_path / "out", RunFolder.save_progress

    def save_more(folder, progress):
        save_progress(folder, progress)
        for name in ("README.md", "notes.txt", "checkpoints/notes.txt"):
            (out / name).write_text("mine")

    monkeypatch.setattr(RunFolder, "save_progress", save_more)
    record = run(out, max_steps=1)
    assert run(out, max_steps=1) == record
    [card] = out.glob("README.saved-*.md")
    assert {path for path, content in contents(out).items() if content == b"mine"} == {
        *(card, out / "notes.txt", out / "checkpoints/notes.txt")
    }
    assert [path.name for path in (out / "checkpoints").iterdir()] == ["notes.txt"]
