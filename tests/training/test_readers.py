"""Training GenBERT and NumNet."""

import pytest
import torch
from grids import grid
from runs import interrupt, task_of, weights
from support import QUESTIONS, write_csv

from numeracy import NumeracyError, evaluate, retrofit, train
from numeracy.io.examples import Example
from numeracy.modeling.prompts import token_places
from numeracy.modeling.tokenization_formats import NUMBER_FORMATS

HEADS = grid(
    ["bert"],
    ["digits", "places", "regression", "log_value"],
    quick=[("bert", "digits"), ("bert", "places"), ("bert", "log_value")],
)
HEADS += grid(["roberta"], ["regression", "log_value", "signs"], quick=[("roberta", "signs")])


@pytest.mark.parametrize("number_format", NUMBER_FORMATS)
@pytest.mark.parametrize("kind", ["roberta", "bert"])
def test_spans_line_up_with_the_original_text(stock_folders, kind, number_format):
    pair = retrofit(stock_folders[kind], number_format=number_format)
    texts = "how many cups or 25?", "McBox has 2.5 and (25) cups on 17 August 1,250."
    places = token_places(pair[1], texts)
    for answer, count in [("25", 2), ("17 August 1,250", 1), ("McBox", 1), ("2", 0), ("cups", 2)]:
        [row], _ = task_of(pair).features([Example("1", *texts, answer)], "train")
        ends = [(places[first], places[last]) for first, last in row["answer_spans"]]
        assert [texts[side][start:end] for (side, start, _), (_, _, end) in ends] == [answer] * count


@pytest.mark.parametrize(("kind", "decoder"), HEADS)
def test_each_head_learns_its_kind_of_answer(stock_folders, tmp_path, kind, decoder):
    answers = {
        "how many more": "-18",
        "how many are there": "42",
        "the box": "0",
        "is there": "McBox 7",
        "pens or cups": "pens",
    }
    rows = [{"question": q, "context": "McBox 7 has 12 and 30", "answer": a} for q, a in answers.items()]
    if decoder == "signs":
        rows[2]["answer"] = "3"  # A count.
    (tmp_path / "data").mkdir()
    for name in ("train", "dev"):
        write_csv(tmp_path / f"data/{name}.csv", rows)
    settings = {"max_steps": 250, "eval_steps": 250, "learning_rate": 3e-3, "dropout": 0, "precision": "float32"}
    record = train(
        "finetune", out=tmp_path / "out", model=stock_folders[kind], data=tmp_path / "data", decoder=decoder, **settings
    )
    scores = evaluate(tmp_path / "out", tmp_path / "data", predictions=tmp_path / "rows.csv")["validation"]
    assert record["training"]["unreachable_answers"] == 0
    assert scores["mae"] <= (0 if decoder in ("digits", "places", "signs") else 1)
    # An uncased GenBERT can write `mcbox 7`. Only a span has the passage's own spelling.
    saved = (tmp_path / "rows.csv").read_text(encoding="utf-8-sig")
    assert "mcbox 7,mcbox 7," in saved.lower()
    assert "pens,pens," in saved


def test_answers_that_no_head_reaches_are_counted(stock_folders, tmp_path, caplog):
    rows = [
        {"question": "how many", "context": f"{n} and 30", "answer": a} for n in (11, 12) for a in ("41", "42", "pens")
    ]
    settings = {"model": stock_folders["roberta"], "decoder": "signs", "max_steps": 1}
    record = train("finetune", out=tmp_path / "out", data=write_csv(tmp_path / "a.csv", rows), **settings)
    assert record["training"]["unreachable_answers"] == 2
    assert "no head can give the answer to 2 of 3 rows" in caplog.text


def test_settings_of_another_architecture_are_refused(stock_folders, questions_csv, tmp_path):
    with pytest.raises(NumeracyError, match="no decoder 'signs'"):
        retrofit(stock_folders["bert"], decoder="signs")
    with pytest.raises(NumeracyError, match="Only GenBERT has position_shift"):
        train("finetune", out=tmp_path / "out", model=stock_folders["t5"], data=questions_csv, position_shift=True)


def test_the_small_backbone_merges_digits_and_takes_genberts_pretraining_switches(tmp_path):
    (tmp_path / "text.txt").write_text("Some ordinary text.\n\n" + "More of it. " * 100)
    settings = {"model": "small-bert", "number_format": "subword", "data_rows": 40, "max_steps": 2, "small_width": 32}
    train("genbert-pretraining", out=tmp_path / "out", masked_lm_text=tmp_path / "text.txt", **settings)
    model, tokenizer = retrofit(tmp_path / "out", number_format="subword")
    assert tokenizer.tokenize("12345") == ["12", "##34", "##5"]
    assert (model.config.position_shift, model.config.masked_lm_weight) == (True, 0.5)


def test_the_masked_lm_loss_trains_berts_own_head_and_resumes_to_the_same_weights(
    stock_folders, questions_csv, tmp_path, monkeypatch
):
    def run(out, masked_lm_weight=0.5):
        settings = {"batch_size": 4, "max_steps": 8, "eval_steps": 4, "precision": "float32", "position_shift": True}
        settings |= {"model": stock_folders["bert"], "data": questions_csv, "max_target_tokens": 6}
        return train("finetune", out=out, masked_lm_weight=masked_lm_weight, **settings)["training"]

    whole = run(tmp_path / "whole")
    interrupt(monkeypatch, run, tmp_path / "resumed", 4)
    assert (run(tmp_path / "resumed"), whole["best_step"]) == (whole, 8)
    torch.testing.assert_close(weights(tmp_path / "resumed"), weights(tmp_path / "whole"), rtol=0, atol=0)

    run(tmp_path / "without", masked_lm_weight=0)
    stock, without, trained = (
        weights(folder)["cls.predictions.transform.dense.weight"]
        for folder in (stock_folders["bert"], tmp_path / "without", tmp_path / "whole")
    )
    assert (torch.equal(without, stock), torch.equal(trained, stock)) == (True, False)


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_regression_learns_small_answers_beside_large_ones(stock_folders, tmp_path, kind):
    answers = {"how many": "5", "the box": "-40", "is there": "7000", "pens or cups": "3000000"}
    (tmp_path / "data").mkdir()
    for name in ("train", "dev"):
        write_csv(tmp_path / f"data/{name}.csv", [{"question": q, "answer": a} for q, a in answers.items()])
    settings = {"max_steps": 250, "eval_steps": 250, "learning_rate": 3e-3, "dropout": 0, "precision": "float32"}
    settings |= {"model": stock_folders[kind], "data": tmp_path / "data", "decoder": "regression"}
    assert train("finetune", out=tmp_path / "out", **settings)["metrics"]["validation"]["off_by_half"] == 0
    assert retrofit(tmp_path / "out")[0].config.numeracy_format_version == 2


def test_coupled_positions_are_saved_and_outlast_further_training(stock_folders, questions_csv, tmp_path):
    settings = {"data": questions_csv, "max_steps": 1, "max_target_tokens": 6}
    with pytest.raises(NumeracyError, match="need the places decoder"):
        train("finetune", out=tmp_path / "digits", model=stock_folders["bert"], place_offset=True, **settings)
    coupled = {"model": stock_folders["bert"], "decoder": "places", "coupled_positions": True}
    train("finetune", out=tmp_path / "first", **coupled, **settings)
    train("finetune", out=tmp_path / "second", model=tmp_path / "first", **settings)
    config = retrofit(tmp_path / "second")[0].config
    assert (config.coupled_positions, config.numeracy_format_version) == (True, 2)


def test_curves_score_test_rows_at_each_validation_and_change_nothing(stock_folders, tmp_path):
    (tmp_path / "data").mkdir()
    for name, rows in (("train", QUESTIONS[:16]), ("dev", QUESTIONS[16:20]), ("test", QUESTIONS[20:])):
        write_csv(tmp_path / f"data/{name}.csv", rows)
    settings = {"model": stock_folders["roberta"], "data": tmp_path / "data", "max_steps": 4, "eval_steps": 2}
    record = train("finetune", out=tmp_path / "with", curve_splits="test", **settings)
    curve = {entry["step"]: entry["test/mae"] for entry in record["training"]["history"]}
    assert list(curve) == [2, 4]
    assert curve[record["training"]["best_step"]] == pytest.approx(record["metrics"]["test"]["mae"], rel=0.05)
    train("finetune", out=tmp_path / "without", **settings)
    torch.testing.assert_close(weights(tmp_path / "with"), weights(tmp_path / "without"))
    with pytest.raises(NumeracyError, match="'tset', which is no test split"):
        train("finetune", out=tmp_path / "wrong", curve_splits="tset", **settings)
