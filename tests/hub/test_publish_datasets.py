"""What becomes of a user's own dataset: its rows, its Parquet files and its card."""

import json
import re

import datasets
import openpyxl
import pyarrow.parquet
import pytest
from huggingface_hub import DatasetCard

from numeracy import NumeracyError
from numeracy.data import repository
from numeracy.dataset_scripts.built import BuiltDataset
from numeracy.hub.staged_dataset import stage_dataset


def staged_rows(tmp_path, files, source="data", sheet=None):
    for name, text in files.items():
        (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "data" / name).write_text(text)
    staged = stage_dataset(tmp_path / source, "me/data", tmp_path / "staged", sheet=sheet)
    tables = {name.removesuffix(".parquet"): file for name, file in staged.files.items() if file.suffix == ".parquet"}
    return {name: pyarrow.parquet.read_table(file).to_pylist() for name, file in tables.items()}


def with_config(options):
    return {"README.md": f"---\nconfigs:\n- {{config_name: default, {options}}}\n---\n"}


ROW, OTHER_ROW = "a,b\nx,y\n", "a,b\nhidden,row\n"
HIDDEN = {"data/.old.csv": OTHER_ROW, "data/.ipynb_checkpoints/train-checkpoint.csv": OTHER_ROW}


@pytest.mark.parametrize(
    "files",
    [
        {"train.csv": "a,email\n1,ada@example.org\n"} | with_config("data_files: train.csv, usecols: [a]"),
        {"train.csv": "a,email\n1,ada@example.org\n"} | with_config("usecols: [a]"),
        {"d/train.csv": "x;y\n"} | with_config("data_dir: d, sep: ';', column_names: [a, b]"),
        {"train.json": '{"owner": "Ada", "rows": [{"a": 1}]}'} | with_config("data_files: train.json, field: rows"),
        {"train.csv": ROW, ".huggingface.yaml": "configs:\n- {config_name: default, usecols: [a]}\n"},
        {"data/one.csv": ROW, "data/more/two.csv": ROW} | HIDDEN | with_config("data_files: 'data/**'"),
        {"data/one.csv": ROW} | HIDDEN | with_config("data_files: '**/*.csv'"),
        {"data/train/one.csv": ROW, "data/test/two.csv": ROW} | HIDDEN,
        {"train.csv": ROW, "eval.csv": ROW, "train_log.txt": "step 1\n"},
        {"data/train-00000-of-00001.csv": ROW, "train.csv": OTHER_ROW},
        {"rows.csv": ROW},
        {"train.csv": ROW, "test.csv": ROW, "test_ood.csv": ROW},
        {"train.csv": "code,price,country\n731,2.50,\n5,NA,US\n"},
        {"train.csv": "a,__index_level_0__\nx,5\n"},
        {"train.jsonl": '{"a": 1, "b": {"c": [0.5]}}\n{"a": 2}\n'},
        {"train.txt": "One line.\nAnother.\n"},
    ],
)
def test_a_dataset_is_published_as_load_dataset_reads_it(tmp_path, files):
    rows = staged_rows(tmp_path, files)
    loaded = datasets.load_dataset(str(tmp_path / "data"), cache_dir=str(tmp_path / "cache"))
    assert rows == {f"default/{split}": each.to_list() for split, each in loaded.items()}
    for secret in ("ada@example.org", "Ada", "hidden"):
        assert secret not in f"{rows}{(tmp_path / 'staged/README.md').read_text()}"


@pytest.mark.parametrize("form", ["card", "saved", "parquet"])
def test_a_class_label_keeps_its_names(tmp_path, form):
    features = datasets.Features({"label": datasets.ClassLabel(names=["low", "high"])})
    rows, folder = datasets.Dataset.from_dict({"label": [1, 0]}, features), tmp_path / "data"
    folder.mkdir()
    if form == "card":
        (folder / "train.csv").write_text("label\nhigh\nlow\n")
        feature = "{name: label, dtype: {class_label: {names: [low, high]}}}"
        (folder / "README.md").write_text(f"---\ndataset_info:\n  features:\n  - {feature}\n---\n")
    else:
        rows.save_to_disk(folder) if form == "saved" else rows.to_parquet(folder / "train.parquet")
    staged = stage_dataset(folder, "me/data", tmp_path / "staged")
    loaded = datasets.load_dataset(str(staged.folder), cache_dir=str(tmp_path / "cache"))["train"]
    assert (loaded.features, loaded.to_list()) == (features, rows.to_list())


def test_each_config_has_its_own_files_and_options_and_the_default_stays(tmp_path, caplog):
    card = "\ufeff---\r\nconfigs:\r\n- {config_name: people, data_files: people.csv, usecols: [age]}\r\n"
    card += "- {config_name: main, default: true, data_files: [{split: hard, path: more/*.csv}]}\r\n---\r\nMy words."
    files = {"people.csv": "age,email\n7,ada@example.org\n", "more/a.csv": ROW, "old.csv": ROW, "LICENSE": "Terms."}
    rows = staged_rows(tmp_path, files | {"README.md": card})
    assert rows == {"main/hard": [{"a": "x", "b": "y"}], "people/train": [{"age": 7}]}
    assert [*datasets.load_dataset(str(tmp_path / "staged"), cache_dir=str(tmp_path / "cache"))] == ["hard"]
    text = (tmp_path / "staged/README.md").read_text()
    assert ("My words." in text, 'load_dataset("me/data", "people")' in text, "email" in text) == (True, True, False)
    assert (tmp_path / "staged/LICENSE").exists()
    assert "no part of a split: old.csv\n" in caplog.text


@pytest.mark.parametrize("part", ["data/rows", "data/rows/train/a.csv"])
def test_a_part_of_a_dataset_cannot_go_round_its_card(tmp_path, part):
    with pytest.raises(NumeracyError, match="whose card says how its files are read"):
        staged_rows(
            tmp_path, {"rows/train/a.csv": ROW, "rows/README.md": "A note."} | with_config("usecols: [a]"), part
        )


def test_a_column_that_would_be_damaged_stays_as_written_in_every_split(tmp_path, caplog):
    header = "code,country,count,card\n"
    files = {"train.csv": f"{header}5,US,1,\n00731,NA,,9007199254740993\n", "test.csv": f"{header}7,DE,2,1\n"}
    rows = staged_rows(tmp_path, files)
    assert rows["default/train"][1] == {"code": "00731", "country": "NA", "count": None, "card": "9007199254740993"}
    assert rows["default/test"] == [{"code": "7", "country": "DE", "count": 2, "card": "1"}]
    assert "'00731' to 731 in 'code'" in caplog.text


def test_a_card_may_choose_a_type_that_loses_zeros(tmp_path):
    files = {"train.csv": "code\n00731\n"}
    assert staged_rows(tmp_path, files) == {"default/train": [{"code": "00731"}]}
    rows = staged_rows(tmp_path, with_config("features: [{name: code, dtype: int64}]"))
    assert rows == {"default/train": [{"code": 731}]}


def test_json_numbers_that_would_be_rounded_away_are_refused(tmp_path):
    with pytest.raises(NumeracyError, match=r"would change 1\.2e-12"):
        staged_rows(tmp_path, {"train.json": '[{"a": 0.30000000000000004}, {"a": 1.2e-12}]'})


@pytest.mark.parametrize(
    ("text", "option"),
    [("a;b\n1;2\n", "sep: ';'"), ("In thousands\na,b\n1,2\n", "skiprows: 1"), ("a,b\n1,2,\n", "index_col: false")],
)
def test_a_misread_header_is_refused_and_the_advice_mends_it(tmp_path, text, option):
    with pytest.raises(NumeracyError, match=f"do not fit its rows.*{option.partition(':')[0]}"):
        staged_rows(tmp_path, {"train.csv": text})
    assert staged_rows(tmp_path, with_config(option)) == {"default/train": [{"a": 1, "b": 2}]}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.csv": ROW, "test.csv": "a,c\nx,y\n"}, r"has the columns \['a', 'c'\], and not \['a', 'b'\]"),
        ({"train.csv": ROW, "test.jsonl": '{"a": "x"}\n'}, "same data file format"),
        ({"train.jsonl": '{"a": 1, "email": "x"}\n'} | with_config("usecols: [a]"), "ignores for json files"),
        ({"train.csv": ROW} | with_config("use_cols: [a]"), "sets use_cols"),
        ({"train.json": '{"a": [{"b": 1}]}'} | with_config("field: rows"), "finds no 'rows'"),
        ({"a.csv": ROW, "b.csv": ROW, "c.jsonl": "{}"} | with_config("data_files: '*'"), r"c\.jsonl as csv"),
        ({"train.csv": ROW} | with_config("data_files: gone.csv"), r"Unable to find '.*/data/gone\.csv'\. Correct"),
        ({"train.csv": ROW} | with_config("data_files: ../data/train.csv"), "Unable to find"),
        ({"rows.csv": ROW, "a.png": "", "b.png": ""}, "as imagefolder"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(tmp_path, files, message):
    with pytest.raises(NumeracyError, match=message):
        staged_rows(tmp_path, files)
    assert not (tmp_path / "staged").exists()


def test_a_card_cannot_name_a_file_outside_its_folder(tmp_path, questions_csv):
    with pytest.raises(NumeracyError, match=r"questions\.csv, outside"):
        staged_rows(tmp_path, with_config(f"data_files: '{questions_csv}'"))


def test_an_earlier_staging_is_no_data(tmp_path):
    (folder := tmp_path / "data [1]").mkdir()
    (folder / "train.csv").write_text(ROW)
    for _ in range(2):
        staged = stage_dataset(folder, "me/data", folder / "staged")
        assert staged.expected == {"default": {"train": 1}}
    assert pyarrow.parquet.read_table(staged.files["default/train.parquet"]).to_pylist() == [{"a": "x", "b": "y"}]


def test_one_file_keeps_its_cells_as_written_and_its_title(tmp_path):
    rows = staged_rows(tmp_path, {"test.csv": "In <b>thousands</b>\ncode;price\n00731;2.50\n5;NA\n"}, "data/test.csv")
    assert rows == {"default/train": [{"code": "00731", "price": "2.50"}, {"code": "5", "price": "NA"}]}
    assert r"Above the header: In \<b\>thousands\</b\>" in (tmp_path / "staged/README.md").read_text()
    lines = "".join(json.dumps({"id": n, "more": {"late": 0.5} if n == 10_001 else None}) + "\n" for n in range(10_002))
    rows = staged_rows(tmp_path, {"long.jsonl": lines}, "data/long.jsonl")
    assert repr(rows["default/train"][-1]) == "{'id': 10001, 'more': {'late': 0.5}}"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("a.csv", "a,a\n1,2\n", "two columns named 'a'"), ("a.jsonl", '{"a": 1}\n{"a": "x"}\n', "one kind of value")],
)
def test_one_file_that_makes_no_table_is_refused(tmp_path, name, text, message):
    with pytest.raises(NumeracyError, match=message):
        staged_rows(tmp_path, {name: text}, f"data/{name}")


def test_a_folder_of_workbooks_has_splits_and_takes_a_sheet(tmp_path):
    (tmp_path / "data").mkdir()
    for split in ("train", "eval"):
        book = openpyxl.Workbook()
        sheet = book.create_sheet("Rows")
        for row in (["code", "split"], ["00731", split]):
            sheet.append(row)
        book.save(tmp_path / f"data/{split}.xlsx")
    assert staged_rows(tmp_path, {"~$train.xlsx": "Excel's lock."}, sheet="Rows") == {
        "default/train": [{"code": "00731", "split": "train"}],
        "default/test": [{"code": "00731", "split": "eval"}],
    }
    with pytest.raises(NumeracyError, match="--sheet has no effect"):
        staged_rows(tmp_path, {"train.csv": ROW}, sheet="Rows")


def test_row_groups_are_bounded_and_have_a_page_index(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "MAX_ROW_GROUP_SIZE", 10_000)
    monkeypatch.setattr(repository, "_ROW_GROUP_BYTES", 10_000)
    rows = [{"text": f"{n:096}"} for n in range(1000)]  # 100 bytes each, with its offset.
    staged_rows(tmp_path, {"train.jsonl": "\n".join(map(json.dumps, rows))})
    repository.write_repository(BuiltDataset("svamp", {"default": {"train": rows.copy}}, {}), tmp_path / "built")
    for folder in ("staged", "built"):
        about = pyarrow.parquet.read_metadata(tmp_path / folder / "default/train.parquet")
        groups = [about.row_group(index) for index in range(about.num_row_groups)]
        assert (about.num_rows, 95 <= max(group.num_rows for group in groups) <= 100) == (1000, True)
        assert all(group.column(0).has_offset_index and group.column(0).has_column_index for group in groups)


def test_the_card_shows_columns_a_row_and_a_snippet_and_users_text_stays_text(tmp_path, monkeypatch):
    row = {"<img>|_a_ $b$": "```\n# {{ 7 * 7 }} /home/ada", "long": "x" * 301, "tags": [{"n": 1}]}
    staged_rows(tmp_path, {"train.jsonl": json.dumps(row)})
    # A published copy, published under another name.
    again = stage_dataset(tmp_path / "staged", "you/copy", tmp_path / "you/copy")
    text = DatasetCard.load(again.files["README.md"]).text
    [snippet], [example] = (re.findall(rf"(?ms)^```{kind}\n(.*?)^```$", text) for kind in ("python", "json"))
    assert json.loads(example) == row | {"long": "x" * 300 + "…"}
    for part in (r"| \<img\>\|\_a\_ \$b\$ | string |", "| tags | list of {n: int64} |", "with long values cut"):
        assert part in text
    monkeypatch.chdir(tmp_path)  # Where the id is also a folder.
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    assert 'load_dataset("you/copy")' in snippet
    exec(snippet, found := {})
    assert found["data"]["train"].to_list() == [row]
