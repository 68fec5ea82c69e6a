import json
import random
from decimal import Decimal

import pandas
import pytest

from numeracy import NumeracyError, check

SCORES = [["Model", "F1 Score", "Accuracy"], ["Our Approach", "76.58", "88.55"], ["Their Approach", "65.78", "74.32"]]
SALES = [["Region", "2023 ($m)", "2024 ($m)"], ["North", 80, 100], ["South", 45.5, 36.4], ["West", "(12)", 7]]


def derivations(text, source, **options):
    return [each.derivation for each in check(text, source, **options)]


def test_a_number_comes_with_its_place_its_derivation_and_its_cells():
    text = "See Table 3. Our F1 is 10.8 points higher than GPT-2's, and 99.1 in all."
    right, wrong = check(text, SCORES)
    assert (right.supported, right.derivation, right.number.value) == (True, "10.8 = 76.58 − 65.78", Decimal("10.8"))
    assert [(cell.row, cell.column, cell.label) for cell in right.cells] == [
        (1, 1, "Our Approach, F1 Score"),
        (2, 1, "Their Approach, F1 Score"),
    ]
    assert (wrong.supported, wrong.derivation, text[wrong.number.start : wrong.number.end]) == (False, None, "99.1")


@pytest.mark.parametrize(
    ("text", "derivation"),
    [
        ("North rose by 25%.", "25% = (100 − 80) ÷ 80 × 100"),
        ("South fell by 20%.", "20% = (45.5 − 36.4) ÷ 45.5 × 100"),
        ("North rose by 20 percent.", None),
        ("North rose by 26%.", None),
        ("South sold $36.4 million.", "$36.4 million = 36.4"),
        ("South sold 36.", "36 = 36.4"),
        ("South sold 37.", None),
        ("South sold 36.0.", None),
        ("South sold over 30.", "30 = 36.4"),
        ("West made a loss of 12.", "12 = (12)"),
        ("Sales were 143.4 in total.", "143.4 = 100 + 36.4 + 7"),
        ("The average was 47.8.", "47.8 = (100 + 36.4 + 7) ÷ 3"),
        ("North grew 1.25 times.", "1.25 = 100 ÷ 80"),
        ("It was 2024.", "2024 = 2024"),
        ("It was 1e300.", None),
    ],
)
def test_rounding_percentages_scales_and_totals(text, derivation):
    assert derivations(text, SALES) == [derivation]


def test_a_text_is_a_source_too():
    source = "Ann has five apples. Tom has 3 apples. The rate was 0.68."
    found = check("They have eight apples, Ann 2 more. The rate is 68%. There are 11 pears.", source)
    assert [each.derivation for each in found] == ["eight = 3 + five", "2 = five − 3", "68% = 0.68", None]
    assert found[2].cells[0].label == "sentence 3"


def test_rows_dicts_dataframes_and_files_agree(tmp_path):
    header, *body = SCORES
    frame = pandas.DataFrame([[name, float(a), float(b)] for name, a, b in body], columns=header)
    (tmp_path / "a.csv").write_text("Results\r\n" + "\r\n".join(map(";".join, SCORES)), encoding="utf-16")
    (tmp_path / "a.txt").write_text("\n".join(map("\t".join, SCORES)))
    frame.to_parquet(tmp_path / "a.parquet")
    sources = [frame, frame.set_index("Model"), frame.astype({"Accuracy": "float32"}), frame.to_dict("records")]
    sources += [tmp_path / name for name in ("a.csv", "a.txt", "a.parquet")]
    text = "Our accuracy of 88.55 is 14.23 higher, not 14.32."
    assert [check(text, source) for source in sources] == [check(text, SCORES)] * len(sources)
    assert [each.supported for each in check(text, SCORES)] == [True, True, False]


def test_a_decimal_comma():
    source = [["Jahr", "Umsatz"], ["A", "1.200,5"], ["B", 1000.25]]
    assert derivations("Es sind 200,25 mehr.", source, locale="de") == ["200,25 = 1.200,5 − 1000,25"]


def test_a_large_table_does_not_support_whatever_is_said_of_it():
    rng = random.Random(0)
    table = [
        ["Model", *"ABCDEFGHIJ"],
        *([f"m{n}", *(rng.randint(5000, 9000) / 100 for _ in range(10))] for n in range(20)),
    ]
    assert sum(check(f"It is higher by {n / 10}.", table)[0].supported for n in range(1, 200)) < 20
    gap = abs(Decimal(str(table[4][2])) - Decimal(str(table[8][2])))
    assert check(f"On B, m3 and m7 differ by {gap}.", table)[0].supported


@pytest.mark.parametrize(("source", "cause"), [("", "empty"), ([], "empty"), (7, "is a int"), ([1, 2], "Row 1")])
def test_a_bad_source_is_refused(source, cause):
    with pytest.raises(NumeracyError, match=cause):
        check("It is 5.", source)


def test_the_command(cli, tmp_path):
    (tmp_path / "t.csv").write_text("\n".join(map(",".join, SCORES)).replace("Our Approach", "[bold]Ours"))
    (tmp_path / "summary.txt").write_text("It gains 10.8 F1, or 99.")
    code, out, _ = cli("check", "summary.txt", "--source", "t.csv")
    assert code == 0
    assert all(part in out for part in ("10.8 = 76.58 − 65.78", "[bold]Ours, F1 Score", "1 of 2 numbers"))
    code, out, _ = cli("check", "It gains 10.8 F1, or 99. " + "x" * 300, "--source", "t.csv", "--json", "--strict")
    assert (code, [row["supported"] for row in json.loads(out)]) == (1, [True, False])
    assert "Cannot read" in cli("check", "It is 5.", "--source", "missing.csv")[2]
