import asyncio
import json
import re

import pytest
from datasets import Dataset, DatasetDict
from pandas import DataFrame
from support import QUESTIONS, write_csv

from numeracy import NumeracyError, ask, audit, evaluate


def adds_small_ones(question, context):
    total = sum(map(int, re.findall(r"\d+", context)))
    return f"It is {total}." if total % 2 else "I do not know."


RIGHT = sum(adds_small_ones("", row["context"]) == f"It is {row['answer']}." for row in QUESTIONS) / len(QUESTIONS)


def test_a_function_is_scored_whether_it_is_plain_async_or_batched(questions_csv):
    async def slowly(question, context):
        await asyncio.sleep(len(context) % 3 / 1000)
        return adds_small_ones(question, context)

    plain = evaluate(adds_small_ones, questions_csv)
    assert 0 < plain["all"]["exact_match"] == RIGHT < 1
    assert evaluate(slowly, questions_csv, concurrency=4) == plain
    assert evaluate(lambda *lists: [*map(adds_small_ones, *lists)], questions_csv, batched=True, batch_size=5) == plain


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
def test_saved_predictions_score_as_they_did(questions_csv, tmp_path, ending, cli):
    path = tmp_path / f"rows.{ending}"
    scores = evaluate(lambda *asked: f"={adds_small_ones(*asked)}", questions_csv, predictions=path, limit=9)
    assert evaluate(path) == evaluate(path, questions_csv) == scores
    assert json.loads(cli("evaluate", path, "--json")[1])["all"]["exact_match"] == scores["all"]["exact_match"]
    with pytest.raises(NumeracyError, match="would be lost"):
        evaluate(path, predictions=path)


def test_a_file_of_ones_own_needs_only_predictions(questions_csv, tmp_path):
    rows = [{"Prediction": adds_small_ones("", row["context"])} for row in QUESTIONS]
    assert evaluate(write_csv(tmp_path / "a.csv", rows), questions_csv)["all"]["exact_match"] == RIGHT
    with pytest.raises(NumeracyError, match="Add a column of ids"):
        evaluate(write_csv(tmp_path / "a.csv", rows[1:]), questions_csv)
    with pytest.raises(NumeracyError, match="has no answer"):
        evaluate(tmp_path / "a.csv")
    own = write_csv(tmp_path / "b.csv", [{"output": "1,200 cups", "gold": "1200"}, {"output": "", "gold": "3"}])
    assert evaluate(own, columns={"prediction": "output", "answer": "gold"})["all"]["exact_match"] == 0.5


@pytest.mark.parametrize("kind", [DataFrame, Dataset.from_dict])
def test_predictions_in_memory_score_as_a_file_does(questions_csv, kind):
    replies = [adds_small_ones("", row["context"]) for row in QUESTIONS]
    assert evaluate(kind({"prediction": replies}), questions_csv)["all"]["exact_match"] == RIGHT
    own = kind({"output": [1200.0, None, 0.1, 4.0], "answer": ["1,200", "3", "0.1", "5"]})
    assert evaluate(own, columns={"prediction": "output"})["all"]["exact_match"] == 0.5
    with pytest.raises(NumeracyError, match="has no column prediction, but output, answer"):
        evaluate(own)


def test_each_split_of_a_dataset_dict_is_scored_apart():
    splits = {"dev": ["3", "4"], "test": ["3", "5"]}
    own = DatasetDict(
        {name: Dataset.from_dict({"prediction": row, "answer": ["3", "4"]}) for name, row in splits.items()}
    )
    assert {name: scores["exact_match"] for name, scores in evaluate(own).items()} == {"dev": 1, "test": 0.5}
    with pytest.raises(NumeracyError, match=r"DatasetDict \(dev\), row 1 has no answer"):
        evaluate(own.remove_columns("answer"))


def test_predictions_of_other_data_are_refused(questions_csv, tmp_path):
    other = write_csv(tmp_path / "a.csv", [{"id": "1", "question": "What else?", "prediction": "3"}])
    with pytest.raises(NumeracyError, match="is for no row of the data"):
        evaluate(other, questions_csv)


def test_options_that_would_do_nothing_are_refused(questions_csv):
    with pytest.raises(NumeracyError, match="beams is for a model"):
        evaluate(adds_small_ones, questions_csv, beams=2)
    with pytest.raises(NumeracyError, match="are for a function"):
        evaluate("calculator", questions_csv, concurrency=2)
    with pytest.raises(NumeracyError, match="Say which data"):
        evaluate("calculator")


def test_a_device_is_used_or_named_as_missing(questions_csv):
    assert ask("What is 2 plus 3?", device="cpu").text == "5"
    for call, *arguments in (
        (ask, "What is 2 plus 3?"),
        (evaluate, "calculator", questions_csv),
        (audit, "calculator"),
    ):
        with pytest.raises(NumeracyError, match="no device 'cuda:99'"):
            call(*arguments, device="cuda:99")


def test_replies_that_were_paid_for_outlive_a_failure(questions_csv, tmp_path):
    replies = iter(["1", "2", "3"])

    def hosted(question, context):
        return next(replies, None) or 1 / 0

    with pytest.raises(ZeroDivisionError):
        evaluate(hosted, questions_csv, predictions=tmp_path / "rows.jsonl")
    assert evaluate(tmp_path / "rows-unfinished-1.jsonl", questions_csv)["all"]["rows"] == 3
