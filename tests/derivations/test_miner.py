import json
import random
import runpy
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from itertools import count, islice, permutations
from pathlib import Path

import datasets
import pytest
from support import PAIRS, write_csv

from numeracy.dataset_scripts.inferable_numbers import mine, mine_all
from numeracy.derivations import operations
from numeracy.derivations.evidence import Cell
from numeracy.io.examples import Example
from numeracy.modeling.expressions import Literal, evaluate

TABLE = (
    "<R> <C> Model <C> F1 Score <C> Accuracy <R> <C> Ours <C> 76.58 <C> 88.55 <R> <C> Theirs <C> 65.78 <C> 74.32 "
    "<R> <C> Random <C> 12.5 <C> 33.3 <CAP> A comparison."
)


def mined(text, source=TABLE):
    return mine(Example("1", None, source, text), "en")[0]


def test_the_papers_first_figure():
    sentence = "Ours achieves an F1 score 10.8 points higher than Theirs."
    (row,) = mined(f"See Table 2. {sentence}")
    del row["mined_from"]
    assert row == {
        "id": "1-1",
        "source": "<R> <C> Model <C> F1 Score <R> <C> Ours <C> 76.58 <R> <C> Theirs <C> 65.78 <CAP> A comparison. "
        "</s> Ours achieves an F1 score <mask> points higher than Theirs.",
        "target": sentence,
        "masked_number": "10.8",
        "operation": "SUB",
        "operands": ["76.58", "65.78"],
        "derivation": "76.58 − 65.78",
        "expression": "76.58 - 65.78",
    }


@pytest.mark.parametrize(
    ("text", "operation"),
    [
        ("Theirs has an accuracy of 74.32.", "OCC"),
        ("The highest accuracy is 88.55.", "ORD"),
        ("Ours and Theirs have a total accuracy of 162.87.", "SUM"),
        ("The F1 of Ours times that of Random is 957.25.", "MUL"),
        ("Ours has 6.13 times the F1 of Random.", "DIV"),
        ("The accuracy of Ours is 19.1% higher than that of Theirs.", "CHANGE"),
        ("Random reaches 16.3% of the F1 of Ours.", "SHARE"),
        ("The total accuracy is 196.17.", "TOTAL"),
        ("The average accuracy is 65.39.", "MEAN"),
        ("Ours has an F1 score 10.9 points higher than Theirs.", None),
        ("Ours has an F1 score about 11 points higher than Theirs.", None),
        ("Theirs has an accuracy of 88.55.", None),
        ("The weather reached 76.58 degrees.", None),
    ],
)
def test_each_operation_and_what_is_not_one(text, operation):
    assert [row["operation"] for row in mined(text)] == [operation] * bool(operation)


BY_YEAR = "Item,2020,2021,2022,2023\nRevenue,3000,4100,4820,5543\nDebt,2400,2210,1950,1638"
YEARS_AS_ROWS = "Year,Revenue,Profit\n2020,1000,90\n2021,1840,212\n2022,2116,251\n2023,2645,318"
PARTS = "Region,Sales\nNorth,340\nSouth,215\nEast,178\nWest,267"


@pytest.mark.parametrize(
    ("source", "text", "expression"),
    [
        (BY_YEAR, "Revenue rose 15% in 2023.", "(5543 - 4820) / 4820 * 100"),
        (BY_YEAR, "Revenue rose 15% compared with 2022.", "(5543 - 4820) / 4820 * 100"),
        (BY_YEAR, "Revenue rose by 723 in 2023.", "5543 - 4820"),
        (BY_YEAR, "Debt fell 16% in 2023.", "(1950 - 1638) / 1950 * 100"),
        (BY_YEAR, "Revenue rose 37% in 2023.", None),  # That was in 2021.
        (BY_YEAR, "Revenue fell 15% in 2023.", None),
        (YEARS_AS_ROWS, "Revenue grew 25% in 2023.", "(2645 - 2116) / 2116 * 100"),
        (YEARS_AS_ROWS, "Revenue grew 84% in 2023.", None),
        (PARTS, "North accounted for 34% of sales.", "340 / (340 + 215 + 178 + 267) * 100"),
        (PARTS, "South accounted for 34% of sales.", None),
        (f"{PARTS}\nTotal,1000", "North made up 34% of sales.", "340 / 1000 * 100"),
        (f"{PARTS}\nTotal,1000", "South made up 34% of sales.", None),
    ],
)
def test_a_change_or_a_share_needs_a_cell_that_its_sentence_does_not_name(source, text, expression):
    rows = mined(text, source)
    assert [row["expression"] for row in rows] == [expression] * bool(expression)
    assert all(operand in row["source"] for row in rows for operand in row["operands"])


FRUIT = (
    "<R> <C> Item <C> Price <C> Count <R> <C> Apples <C> 3 <C> 12 <R> <C> Pears <C> 5 <C> 20 <R> <C> Plums <C> 7 <C> 11"
)


@pytest.mark.parametrize(
    ("source", "text", "derivation"),
    [
        ("Each box holds 12 eggs. We bought 5 boxes.", "We bought 60 eggs in total.", "5 × 12"),
        ("The 4 friends shared 48 sweets.", "Each friend got 12 sweets.", "48 ÷ 4"),
        ("Tom has 12 apples. Anna has 30 apples.", "Tom and Anna have 42 apples.", "12 + 30"),
        (FRUIT, "The apples cost 36 in total.", "3 × 12"),
        (FRUIT, "Pears, at 20, are the most common.", "max(12, 20, 11)"),
    ],
)
def test_textbook_cases_keep_their_operands_in_the_source(source, text, derivation):
    (row,) = mined(text, source)
    assert row["derivation"] == derivation
    assert set(row["operands"]) <= set(row["source"].replace(".", " ").split())


def test_a_mask_hides_one_whole_number_that_appears_nowhere_else_in_the_sentence():
    source = "<R> <C> Team <C> Wins <R> <C> Reds <C> 2 <R> <C> Blues <C> 25"
    masked = [row["source"].partition("</s> ")[2] for row in mined("Reds have 2 wins, Blues 25.", source)]
    assert masked == ["Reds have <mask> wins, Blues 25.", "Reds have 2 wins, Blues <mask>."]
    assert mined("Reds have 2 wins, yes, 2.0 wins.", source) == []
    assert mined("Blues have 25 wins, worth $25m.", source) == []


def test_the_reduced_source_does_not_depend_on_the_masked_number():
    assert len({mined(f"The accuracy is {number}.")[0]["source"] for number in ("88.55", "33.3")}) == 1


def test_a_passage_is_reduced_to_its_relevant_sentences_and_the_question_is_the_target():
    passage = "It rained for 7 hours. Dallas led 12-10 with under 2 minutes to go."
    (row,) = mine(Example("1", "With 2 minutes to go, how far ahead was Dallas?", passage, "2"), "en")[0]
    assert row["source"] == f"{passage[23:]} </s> With <mask> minutes to go, how far ahead was Dallas?"


@pytest.mark.parametrize(("label", "rows"), [("Entailment", 1), ("Neutral", 0), ("Contradiction", 0)])
def test_only_entailed_hypotheses_are_mined_and_days_are_not_operands(label, rows):
    infobox = "<R> <C> title <C> Reign <R> <C> Henry <C> 22 April 1509 - 28 January 1547"
    assert len(mine(Example("1", "Henry reigned for 38 years.", infobox, label), "en")[0]) == rows
    assert mine(Example("1", "Henry married in 1525, years later.", infobox, label), "en")[0] == []


FORMULAS = {
    "SUM": lambda a, b: a + b,
    "DIFFERENCE": lambda a, b: b - a,
    "REVERSE_DIFFERENCE": lambda a, b: a - b,
    "PRODUCT": lambda a, b: a * b,
    "QUOTIENT": lambda a, b: b / a,
    "SHARE": lambda a, b: b / a * 100,
    "RISE": lambda a, b: (b - a) / a * 100,
    "FALL": lambda a, b: (a - b) / a * 100,
}


@pytest.mark.parametrize("name", FORMULAS)
def test_the_sorted_search_finds_what_nested_loops_find(name):
    operation, rng = getattr(operations, name), random.Random(0)
    groups = [[Cell(Decimal(rng.randint(-40, 40) or 1) / 10, "", g, c, "") for c in range(12)] for g in range(3)]
    index, results = operations.PairIndex(groups), []
    for group in groups:
        results += [(FORMULAS[name](Fraction(a.value), Fraction(b.value)), a, b) for a, b in permutations(group, 2)]
    for low, first, second in rng.sample(results, 20):
        assert evaluate(operation.build(Literal(Fraction(first.value)), Literal(Fraction(second.value)))) == low
        high = low + Fraction("0.3")
        expected = {(a, b) for result, a, b in results if low <= result <= high}
        assert {(a, b) for _, a, b in index.find([operation], float(low), float(high))} == expected


def test_mining_streams():
    drawn = count()
    endless = (Example(str(next(drawn)), None, TABLE, "Ours has an F1 of 76.58.") for _ in count())
    assert len(list(islice(mine_all(endless, "en", Counter()), 3))) == 3
    assert next(drawn) < 5000


def test_the_command_mines_a_users_pairs_alike_in_any_number_of_processes(cli, tmp_path):
    write_csv(tmp_path / "mine.csv", [{"Table": row["source"], "target": row["target"]} for row in PAIRS])
    command = ["data", "inferable-numbers", "--source", "pairs", "--path", "mine.csv", "--column", "source=Table"]
    code, out, _ = cli(*command, "--out", "one")
    assert code == 0
    assert "Table 1" in out
    assert "Table 2" in out
    manifest = json.loads(cli(*command, "--out", "two", "--num-proc", "2", "--json")[1])
    assert manifest["files"] == json.loads((tmp_path / "one/numeracy_dataset.json").read_text())["files"]
    rows = datasets.load_dataset("one", cache_dir=tmp_path / "cache")["train"]
    assert Counter(rows["operation"]) == {"OCC": 24, "SUB": 24}


def test_a_source_with_nothing_to_mine_is_an_error(cli, tmp_path):
    write_csv(tmp_path / "mine.csv", [{"source": "It rained.", "target": "Sales were 12."}])
    code, _, err = cli("data", "inferable-numbers", "--path", "mine.csv", "--out", "out")
    assert (code, "no rows" in err, (tmp_path / "out").exists()) == (1, True, False)


@pytest.mark.slow
def test_coincidences_are_rare_on_real_tables(real_data):
    measure = runpy.run_path(str(Path(__file__).resolve().parents[2] / "benchmarks/number_checks.py"))
    rows = list(measure["build_dataset"]("scigen", real_data / "scigen").configs["few-shot"]["train"]())
    examples = [Example(row["id"], None, row["source"], row["target"]) for row in rows]
    mixed = measure["with_unrelated_tables"](examples, [row["paper_id"] for row in rows], random.Random(0))
    coincidental, true = (measure["inferable"](pairs)["share"] for pairs in (mixed, examples))
    assert coincidental <= 0.03
    assert true >= max(5 * coincidental, 0.15)
