import json
from collections import Counter
from decimal import Decimal

import pytest

from numeracy import NumeracyError
from numeracy.data.catalog import build_dataset
from numeracy.dataset_scripts.inferable_numbers_reports import mine_report
from numeracy.modeling.expressions import decimals_of, evaluate, is_right, parse
from numeracy.modeling.text_tables import Table

SALES = [["", "2019", "2018"], ["Revenue", "35,912", "25,400"], ["Costs", "8,150", "9,270"]]
OPENING = "These are our results."


def calculated(rows, text=()):
    found = mine_report(rows and Table(rows), text, "en", Counter())
    return {row["masked_number"]: row for row in found if row["type"] == "calculated"}


def expressions(rows, text=()):
    return {number: row["expression"] for number, row in calculated(rows, text).items()}


@pytest.mark.parametrize(
    ("sentence", "wanted"),
    [
        ("Revenue increased $10.5 million in 2019.", {"10.5": "(35912 - 25400) / 1000"}),
        ("Revenue rose 41% in 2019.", {"41": "(35912 - 25400) / 25400 * 100"}),
        ("Costs fell 12.1% in 2019.", {"12.1": "(9270 - 8150) / 9270 * 100"}),
        ("Costs were 22.7% of revenue in 2019.", {"22.7": "8150 / 35912 * 100"}),
        ("Revenue averaged $30,656 in these years.", {"30,656": "(35912 + 25400) / 2"}),
        ("Revenue fell 41% in 2019.", {}),
        ("Revenue rose 43% in 2019.", {}),
        ("Revenue rose, and we paid $10.5 million in tax.", {}),
        ("Revenue increased to $35.9 million.", {}),
    ],
)
def test_sentences_follow_from_the_table_in_its_scale(sentence, wanted):
    assert expressions(SALES, [sentence]) == wanted


def test_a_number_may_follow_from_its_own_sentence():
    found = expressions(None, [OPENING, "Sales rose $10.5 million, or 41.3%, to $35.9 million from $25.4 million."])
    assert found == {
        "10.5": "35900000 - 25400000",
        "41.3": "(35900000 - 25400000) / 25400000 * 100",
        "35.9": "10500000 + 25400000",
        "25.4": "35900000 - 10500000",
    }
    series = "Awards totaled $22.5 million, $9.2 million and $13.3 million in three years, respectively."
    assert expressions(None, [OPENING, series]) == {}


def test_derived_columns_are_masked_and_no_source_shows_them():
    extra = [["Change", "%"], ["10,512", "41.4%"], ["(1,120)", "(12.1)%"]]
    found = calculated([row + more for row, more in zip(SALES, extra, strict=True)], ["Revenue rose 41.4% in 2019."])
    assert set(found) == {"10,512", "41.4", "-1,120", "-12.1"}
    assert found["-12.1"]["target"] == "Costs, %: -12.1%"
    for number, row in found.items():
        value = Decimal(number.replace(",", ""))
        assert is_right(evaluate(parse(row["expression"])), value, decimals_of(value))
        assert number.lstrip("-") not in row["source"]


def test_one_matching_cell_does_not_make_a_derived_column():
    assert calculated([[*row, cell] for row, cell in zip(SALES, ("Other", "10,512", "777"), strict=True)]) == {}


def test_nor_does_one_value_in_every_row():
    assert calculated([["", "Won", "Lost", "All, %"], *([name, "1", "1", "100"] for name in "ABCDE")]) == {}


def test_a_total_loses_its_own_row():
    [row] = calculated([["", "2019"], ["Ayr", "120"], ["Bude", "45"], ["Cork", "17"], ["Total", "182"]]).values()
    assert (row["operation"], row["expression"]) == ("TOTAL", "120 + 45 + 17")
    assert row["source"].endswith("<C> 17 </s> Total, 2019: <mask>")


def table_of(n):
    return [["", "2019", "2018"], ["Ayr", f"{n}", "311"], ["Bude", "145", "127"], ["Total", f"{n + 145}", "438"]]


def write_reports(folder):
    def tatqa(n):
        text = f"Ayr increased by {n - 311} in 2019. Bude rose 14.2% in 2019."
        return {"table": {"table": table_of(n)}, "paragraphs": [{"order": 1, "text": text}]}

    finqa = [
        {"id": f"C{n % 20}/{n}/page_1.pdf-1", "table": table_of(n), "pre_text": [], "post_text": []}
        for n in (*range(700, 740), 900)
    ]
    files = {
        "tatqa/tatqa_dataset_train.json": [tatqa(n) for n in (*range(500, 540), 900)],
        "tatqa/tatqa_dataset_dev.json": [tatqa(900)],
        "finqa/train.json": finqa,
    }
    for name, records in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(records))


def test_the_splits_are_balanced_and_share_nothing_with_each_other_or_with_tatqas_test(tmp_path, caplog):
    write_reports(tmp_path)
    splits = {split: rows() for split, rows in build_dataset("report-numbers", tmp_path).configs["default"].items()}
    assert "no folder hitab or drop" in caplog.text
    assert list(splits) == ["train", "validation", "test"]
    for key in ("mined_from", "target"):
        owners = Counter(value for rows in splits.values() for value in {row[key] for row in rows})
        assert set(owners.values()) == {1}
    everything = [row for rows in splits.values() for row in rows]
    assert not any("900" in row["source"] or "14.2" in row["target"] for row in everything)
    for rows in splits.values():
        kinds = Counter(row["type"] for row in rows)
        assert 0 < kinds["quoted"] <= kinds["calculated"]


def test_the_command_writes_it_and_names_what_is_missing(cli, tmp_path):
    with pytest.raises(NumeracyError, match="has no folder tatqa, finqa, hitab, drop"):
        build_dataset("report-numbers", tmp_path)
    write_reports(tmp_path)
    assert cli("data", "report-numbers", "--path", tmp_path, "--out", "built")[0] == 0
    assert "C-UDA" in (tmp_path / "built/README.md").read_text()
    (tmp_path / "hitab").mkdir()
    with pytest.raises(NumeracyError, match="hitab has none of the publisher's files"):
        build_dataset("report-numbers", tmp_path)
