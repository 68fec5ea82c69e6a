"""A card's weaknesses are the recorded figures, and only those that show something."""

from numeracy.hub.staged_model import bundled_card
from numeracy.io.records import PUBLISHED, read_record
from numeracy.model_cards.weaknesses import weaknesses


def scores(exact, rows=400, margin=0.03, **others):
    intervals = {"exact_match": [exact - margin, exact + margin]}
    return {"exact_match": exact, "rows": rows, "intervals": intervals, "by_type": {}} | others


def found(after, before=None, mixed_in=()):
    return weaknesses(after, before, is_benchmark=False, mixed_in=mixed_in)


def test_good_scores_and_differences_within_chance_show_none():
    by_type = {"sums": scores(0.8, margin=0.1), "rates": scores(0.95)}
    after = {"test_iid": scores(0.9, by_type=by_type, off_by_half=0.01), "test_ood": scores(0.86)}
    assert found(after, {"test_iid": scores(0.93)}) == []


def test_each_weakness_has_its_recorded_figure():
    by_type = {"payroll.csv": scores(0.1), "rates": scores(0.2, rows=120), "sums": scores(0.9)}
    usual = scores(0.7, by_type=by_type, answered=0.4, answered_exact_match=0.75, truncated_inputs=100)
    after = {"test_iid": usual, "wording": scores(0.3, rows=50, off_by_half=0.6)}
    assert found(after, {"test_iid": scores(0.8)}, ["payroll.csv"]) == [
        "It gets under half exactly right on: wording (30.0%).",
        "It abstains on most questions, and answers only this share: test_iid (40.0%).",
        "It is confident and wrong on this share of all questions: test_iid (10.0%).",
        "This share of its numbers is off by more than half: wording (60.0%).",
        "With new wording, its exact match falls from 70.0% to 30.0%.",
        'Its weakest types of question are: "rates" in test_iid (20.0% of 120 rows, against 70.0% overall).',
        "Training made it worse on test_iid: Exact match fell from 80.0% to 70.0%.",
        "This share of its inputs was too long to read whole: test_iid (25.0%).",
        "Its scores rest on few rows, so they are rough, on: wording (50).",
    ]


def test_a_writer_is_judged_by_its_numbers_and_not_by_exact_match():
    assert found({"test": scores(0.0, bleu=0.3, faithfulness=0.62)}) == [
        "Its source supports only this share of the numbers that it writes: test (62.0%)."
    ]


def test_a_bundled_card_takes_them_from_its_benchmark():
    recorded = read_record(PUBLISHED / "benchmarks/calculator.json")["metrics"]["gsm8k"]["exact_match"]
    limits = bundled_card("calculator", "me/calculator").partition("## Limits")[2]
    assert (f"GSM8K ({recorded:.1%})" in limits, "Unanswerable" in limits) == (True, False)
