"""The ranker of quoted numbers, the search for calculations that no word calls for, and the checks on both."""

import re

import pytest

from numeracy import check

SEASON = "Team,Wins,Losses,Points,Goals\nAshby,15,3,49,58\nBrook,13,6,45,61\nCorley,11,8,36,41"
RESERVE = [["", "On reserve", "Off reserve"], ["Employment rate (%)", 47.3, 71.1], ["Jobless rate (%)", 22.4, 9.8]]
ISSUES = {"repo": "widgets", "stars": 12840, "open_issues": 214, "closed_issues": 3871}
LINES = "Route,Riders,On-time %\nRed,1840,91.2\nBlue,1210,84.5"
PLAN = "Item,Budget,Actual\nVenue,6000,6400\nCatering,4800,5520\nMusic,1200,1130"
CHART = "Weight: 91 kg\nHbA1c: 7.1% (previous: 8.3%)"
PHONES = "The Aster 9 weighs 178 grams. The Aster 9 sells for $699."
TRIAL = "Outcome,Drug (n=412),Placebo (n=408)\nHeadache,37,33\nDizziness,49,18"
SCHOOLS = "Satisfaction was 86% in Nursing, 77% in Engineering and 72% in Humanities."


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        # Which place the words mean.
        (RESERVE, "The employment rate on reserve was {47.3|71.1}%."),
        # Calculations that no word calls for.
        (ISSUES, "About {95|85}% of all issues have been closed."),
        (LINES, "{15.5|8.8}% of Blue trains ran late."),
        ("The list price is $640 per month. It treats 12,500 patients.", "A year would cost ${7,680|7,860}."),
        # The direction of a gap, and superlatives.
        (PLAN, "Catering was 720 {over|under} budget."),
        (SCHOOLS, "{Nursing had the highest satisfaction, at 86%|Engineering had the highest satisfaction, at 77%}."),
        (SEASON, "{Brook was the deadliest side, with 61|Ashby was the deadliest side, with 58} goals."),
        # How sources are read.
        (CHART, "HbA1c {fell|rose} to 7.1%."),
        (PHONES, "The Aster 9 weighs {178|187} grams."),
        (TRIAL, "The placebo group had {408|412} participants."),
        ("country,population_m\nAldovia,8.9\nBorduria,22.1", "Aldovia has {8.9|22.1} million inhabitants."),
        ("Channel,Clicks\nSearch,320\nSocial,216\nEmail,90", "We used {three|five} channels."),
    ],
)
def test_only_the_true_one_is_supported(source, claim):
    true, false = (check(re.sub(r"\{(.*)\|(.*)\}", side, claim), source) for side in (r"\1", r"\2"))
    assert true
    assert [(each.number.text, each.reason) for each in true if not each.supported] == []
    assert not all(each.supported for each in false)


def test_an_unconfirmed_superlative_is_no_contradiction():
    [found] = check("Engineering had the highest satisfaction, at 77%.", SCHOOLS)
    assert found.verdict == "unverified"
    assert found.reason.endswith("the source does not show that it is the highest")


def test_a_gain_and_an_equal_loss_are_no_whole():
    assert check("Alpha and Beta had a 50% stake.", "Unit,Stake\nAlpha,500\nBeta,-500\nGamma,70")
