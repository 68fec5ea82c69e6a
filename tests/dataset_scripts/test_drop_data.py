import hashlib
import json
import zipfile
from collections import Counter

import datasets
import pytest
from huggingface_hub import constants
from support import serve

from numeracy import NumeracyError
from numeracy.data.catalog import build_dataset
from numeracy.data.repository import write_repository
from numeracy.data.sources import open_data
from numeracy.dataset_scripts import drop


def answer(number="", spans=(), **date):
    return {"number": number, "spans": list(spans), "date": {"day": "", "month": "", "year": ""} | date}


ORIGINAL = {
    "match_1": {
        "passage": "Ayr beat Bude 12-10 on 3 May.",
        "qa_pairs": [
            {
                "query_id": "a",
                "question": "By how much?",
                "answer": answer("2"),
                "validated_answers": [answer(spans=["two"]), answer("2"), answer()],
            },
            {"query_id": "b", "question": "Who played?", "answer": answer(spans=["Ayr", "Bude"])},
            {"query_id": "c", "question": "When?", "answer": answer(day="3", month="May")},
            {"query_id": "d", "question": "Why?", "answer": answer()},
        ],
    }
}
EXPECTED = [
    ("a", "2", [["2"], ["two"]], "number"),
    ("b", "Ayr; Bude", [["Ayr", "Bude"]], "spans"),
    ("c", "3 May", [["3 May"]], "date"),
]


def hub_row(identifier, spans, types):
    common = {"section_id": "match_1", "passage": "Ayr beat Bude 12-10 on 3 May.", "question": f"{identifier}?"}
    return common | {"query_id": identifier, "answers_spans": {"spans": spans, "types": types}}


HUB_ROWS = [
    hub_row("a", ["2", "two", "2"], ["number", "span", "number"]),
    hub_row("b", ["Ayr", "Bude"], ["span", "span"]),
    hub_row("c", ["3 May"], ["date"]),
]


def built(path):
    splits = build_dataset("drop", path).configs["default"]
    return {
        split: [(r["id"], r["answer"], r["answer_spans"], r["type"]) for r in rows()] for split, rows in splits.items()
    }


@pytest.fixture
def archive(tmp_path):
    path = tmp_path / "drop_dataset.zip"
    with zipfile.ZipFile(path, "w") as file:
        for split in ("dev", "train"):
            file.writestr(f"drop_dataset/drop_dataset_{split}.json", json.dumps(ORIGINAL))
        file.writestr("__MACOSX/drop_dataset/._drop_dataset_dev.json", b"\0")
    return path


@pytest.mark.parametrize("indent", [None, 2])
def test_original_json(tmp_path, caplog, indent):
    path = tmp_path / "questions.json"
    path.write_text(json.dumps(ORIGINAL, indent=indent))
    assert built(path) == {"train": EXPECTED}
    assert "left out 1 questions that have no answer" in caplog.text
    examples = open_data(path).examples("all", "en", locale_was_chosen=False)
    assert [example.answer_spans for example in examples[:2]] == [(("2",), ("two",)), (("Ayr", "Bude"),)]


def test_zip_to_repository(archive, tmp_path):
    assert built(archive) == {"train": EXPECTED, "validation": EXPECTED}
    write_repository(build_dataset("drop", archive), tmp_path / "drop")
    loaded = datasets.load_dataset(str(tmp_path / "drop"), cache_dir=tmp_path / "cache")
    assert loaded["validation"][1]["answer_spans"] == [["Ayr", "Bude"]]
    assert open_data(archive).splits == ["train", "validation"]


def test_hub_schema(tmp_path):
    datasets.Dataset.from_list(HUB_ROWS).to_parquet(tmp_path / "hub/data/validation-00000-of-00001.parquet")
    assert built(tmp_path / "hub") == {"validation": EXPECTED}
    examples = open_data(tmp_path / "hub").examples("validation", "en", locale_was_chosen=False)
    assert [example.answer for example in examples] == ["2", "Ayr; Bude", "3 May"]


def test_download_is_checked_and_cached(archive, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", tmp_path / "assets")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve({"/drop_dataset.zip": archive.read_bytes()}) as address:
        monkeypatch.setattr(drop, "URL", f"{address}/gone.zip")
        with pytest.raises(NumeracyError, match=r"Cannot download.*numeracy data drop --path"):
            built(None)
        monkeypatch.setattr(drop, "URL", f"{address}/drop_dataset.zip")
        with pytest.raises(NumeracyError, match="checksum"):
            built(None)
        monkeypatch.setattr(drop, "SHA256", hashlib.sha256(archive.read_bytes()).hexdigest())
        assert built(None)["train"] == EXPECTED
    assert built(None)["train"] == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("train.zip", "not a zip", "damaged"),
        ("train.json", '{"a": 1}', "not in a DROP format"),
        ("train.json", "{", "not valid JSON"),
    ],
)
def test_bad_files_are_named(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(NumeracyError, match=message):
        built(tmp_path / name)


def test_real_files(real_data):
    assert len(built(real_data / "drop/original/drop_dataset_train_sample.json")["train"]) == 281
    splits = built(real_data / "drop")
    assert {split: len(rows) for split, rows in splits.items()} == {"train": 572, "validation": 6866, "test": 683}
    assert Counter(kind for *_, kind in splits["train"]).keys() == {"number", "span", "spans", "date"}
