import json
import random
from decimal import Decimal
from pathlib import Path

import pytest
from support import run_python

from numeracy import CheckedNumber, NumeracyError, check

INCOME = """Ostrava Glassworks ($ in millions, except per share data)

| | 2025 | 2024 | 2023 |
|---|---|---|---|
| Revenue | 2,640 | 2,200 | 2,000 |
| Cost of revenue | 1,584 | 1,386 | 1,300 |
| Gross profit | 1,056 | 814 | 700 |
| Research and development | 310 | 275 | 240 |
| Sales and marketing | 205 | 221 | 190 |
| Interest expense | (31) | (38) | (44) |
| Net income | 396 | 187 | 154 |
| Diluted EPS | 3.17 | 1.52 | 1.26 |"""
REGIONS = "Region,Q1,Q2,Q3,Q4\nNordics,5200,5600,5450,7300\nIberia,3100,2790,3350,4150\nBalkans,900,1240,1010,1350"
SURVEY = [
    ["Team", "Respondents", "Satisfied 2024", "Satisfied 2025"],
    ["Design", 130, "60%", "69%"],
    ["Legal", 45, "82%", "74%"],
    ["Logistics", 310, "51%", "66%"],
]
RELEASE = (
    "Tarn Foods reported revenue of $845 million, up from $650 million a year earlier. Snack sales rose to "
    "$312 million from $260 million, while drink sales fell to $533 million from $590 million. "
    "Operating margin was 12.5%, compared with 11.2% last year. The company has 3,150 employees. "
    "It was founded in 1987. A delivery takes 90 minutes."
)
ORDERS = """date,rep,region,amount_usd
2024-01-05,Mira,West,410
2024-01-19,Otto,East,275
2024-02-02,Mira,East,630
2024-02-23,Otto,West,185
2025-01-11,Mira,West,520
2025-03-30,Otto,West,345"""
GAME = [
    [
        ["Player", "PTS", "REB", "STL", "FG made", "FG attempted"],
        ["Ada Quill", 27, 6, 0, 9, 17],
        ["Bo Renn", 14, 11, 2, 5, 8],
    ],
    [["Team", "Wins", "Losses", "Points"], ["Herons", 31, 12, 104], ["Otters", 18, 25, 97]],
]
NESTED = {
    "currency": "EUR",
    "years": {
        "2024": {"income": {"grants": 52000, "gifts": 18400}},
        "2025": {"income": {"grants": 65000, "gifts": 17100}},
    },
    "sites": [{"name": "Quay", "capacity_mw": 4.5}, {"name": "Ridge", "capacity_mw": 11}],
}


def verdicts(text, source):
    return [each.verdict for each in check(text, source)]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (INCOME, "Revenue was $2.64 billion in 2025, and cost of revenue was $1,584 million."),
        (INCOME, "Turnover grew 20% to $2,640 million from $2,200 million."),
        (INCOME, "R&D spending topped $300 million in 2025. It was $275 million the year before."),
        (INCOME, "Gross margin was 40.0% in 2025, up 300 basis points."),
        (INCOME, "Net income more than doubled in 2025, and EPS reached $3.17."),
        (INCOME, "Revenue grew at a 14.9% compound annual rate from 2023 to 2025."),
        (INCOME, "Interest expense fell by $7 million to $31 million."),
        (INCOME, "Revenue and net income were $2,200 million and $187 million in 2024, respectively."),
        (INCOME, "## 2024\n- Revenue: **$2.2B** [1]\n- Net income: **$187** million"),
        (REGIONS, "The Nordics sold 7.3K in Q4, or 57% of the total."),
        (REGIONS, "Sales across all regions rose 30.5% from Q3 to Q4, to 12,800."),
        (REGIONS, "Iberia averaged roughly 3,350 a quarter, and sold 2,200 more than the Balkans in Q1."),
        (REGIONS, "The Nordics had the highest sales in Q2, at 5,600."),
        (SURVEY, "Nearly seven in ten in Design were satisfied in 2025, a rise of 9 percentage points."),
        (SURVEY, "Two-thirds of Logistics were satisfied in 2025."),
        (RELEASE, "Snack sales grew 20%. They now make up about 37% of revenue."),
        (RELEASE, "Operating margin widened by 130 bps, and headcount is 3,150."),
        (RELEASE, "Tarn was founded in 1987. Deliveries take 1.5 hours."),
        (ORDERS, "The West brought in $1,460 from 4 orders, and Mira sold $1,040 in 2024."),
        (GAME, "Quill had 27 points (9-17 FG). Renn added 11 rebounds and two steals for the Herons (31-12)."),
        (NESTED, "Grants rose 25% to €65,000 in 2025. Ridge has a capacity of 11 MW."),
        (json.dumps(NESTED), "Gifts came to €18,400 in 2024."),
        (["The fort has 14 towers.", INCOME], "The fort has 14 towers. Net income was $396 million."),
    ],
)
def test_true_claims_are_supported(source, text):
    found = check(text, source)
    assert found
    assert [(each.number.text, each.reason) for each in found if not each.supported] == []


@pytest.mark.parametrize(
    ("source", "text", "expected", "correction"),
    [
        (INCOME, "Net income was $310 million in 2025.", "396e6", "$396 million"),  # The wrong row.
        (INCOME, "Revenue was $1,584 million in 2025.", "2640e6", "$2,640 million"),
        (INCOME, "Revenue reached $2,200 million in 2025.", "2640e6", "$2,640 million"),  # The wrong year.
        (INCOME, "Revenue grew 10% in 2025.", "20", "20%"),
        (INCOME, "Net income was $396 billion in 2025.", "396e6", "$396 million"),  # Scale.
        (INCOME, "Revenue was $2,640 in 2025.", "2640e6", "$2,640 million"),
        (INCOME, "Diluted EPS was $3.17 million in 2025.", "3.17", "$3.17"),
        (INCOME, "Net income was €396 million in 2025.", "396e6", "$396 million"),  # Currency.
        (INCOME, "Sales and marketing rose by $16 million in 2025.", "-16e6", None),  # Direction.
        (INCOME, "The company had a net loss of $396 million in 2025.", "-396e6", None),
        (INCOME, "Gross profit rose by $252 million in 2025.", "242e6", "$242 million"),  # A miscalculation.
        (INCOME, "Revenue doubled in 2025.", "1.2", None),
        (REGIONS, "Total sales were 12,600 in Q4.", "12800", "12,800"),
        (REGIONS, "Iberia sold about 5,000 in Q4.", "4150", "4150"),  # A hedge is narrow.
        (REGIONS, "Iberia sold 2,100 more than the Nordics in Q1.", "-2100", None),
        (SURVEY, "Satisfaction in Design rose by 9%.", "15", "15%"),  # Percent for points.
        (SURVEY, "Satisfaction in Design rose by 15 percentage points.", "9", "9"),
        (RELEASE, "Snack sales were $533 million.", "312e6", "$312 million"),
        (RELEASE, "Snack sales were $260 million this year.", "312e6", "$312 million"),
        (RELEASE, "A delivery takes 90 hours.", "1.5", None),  # Unit.
        (RELEASE, "The company was founded in 1978.", "1987", "1987"),
        (ORDERS, "Sales in the East totalled $950.", "905", "$905"),
        (GAME, "Quill scored 14 points.", "27", "27"),
        (NESTED, "Grants were €52,000 in 2025.", "65000", "€65000"),
    ],
)
def test_a_contradiction_says_what_the_number_should_have_been(source, text, expected, correction):
    [found] = check(text, source)
    assert (found.verdict, found.expected, found.correction) == ("contradicted", Decimal(expected), correction)
    assert (found.supported, found.derivation) == (False, None)
    assert found.cells


@pytest.mark.parametrize(
    ("source", "text", "verdict", "reason"),
    [
        (INCOME, "Revenue grew 20% in 2025.", "supported", "20% = (2,640 − 2,200) ÷ 2,200 × 100"),
        (
            INCOME,
            "Revenue reached $2,200 million in 2025.",
            "contradicted",
            "Revenue, 2025 is $2,640 million; 2,200 is the figure for 2024",
        ),
        (
            INCOME,
            "Revenue fell to $2,640 million in 2025.",
            "contradicted",
            "Revenue rose, from $2,200 million to $2,640 million",
        ),
        (
            REGIONS,
            "Iberia had the highest sales in Q4, at 4,150.",
            "contradicted",
            "Iberia, Q4 is 4150, but the highest is Nordics, Q4, with 7300",
        ),
        (INCOME, "Free cash flow was $480 million in 2025.", "unverified", "The source has no row for free cash flow"),
        (INCOME, "Revenue was $2,900 million in 2026.", "unverified", "The source has no figure for 2026"),
        (
            REGIONS,
            "Benelux sold 4,150 in Q4.",
            "unverified",
            "The source has no row for Benelux",
        ),
    ],
)
def test_reasons(source, text, verdict, reason):
    [found] = check(text, source)
    assert isinstance(found, CheckedNumber)
    assert (found.verdict, found.reason) == (verdict, reason)


@pytest.mark.parametrize(
    "text",
    [
        "Adjusted net income was $420 million in 2025.",
        "Management expects revenue of $2,900 million.",
        "Subscription revenue was $1,900 million in 2025.",
        "Revenue was $700 million in Q3 2025.",
        "Net income was over $100 million in 2025.",
    ],
)
def test_what_may_be_about_something_else_is_never_contradicted(text):
    assert verdicts(text, INCOME) == ["unverified"]


def test_from_and_to_are_not_interchangeable():
    assert verdicts("Snack sales went from $312 million to $260 million.", RELEASE) == ["contradicted"] * 2
    assert (
        verdicts("Revenue rose from $2,640 million in 2024 to $2,200 million in 2025.", INCOME) == ["contradicted"] * 2
    )


def test_the_subject_and_the_period_carry_over():
    assert verdicts("Iberia did well in Q3. It sold 3,350.", REGIONS) == ["supported"]
    assert verdicts("Iberia did well in Q3. It sold 5,450.", REGIONS) == ["contradicted"]


@pytest.mark.parametrize(
    "text",
    [
        "1. The oven holds 64 loaves.",
        "### 3.2 Ovens\nThe oven holds 64 loaves [2, 5].",
        "The oven holds 64 loaves<sup>7</sup> (Reyes, 2019).",
        "The 10-K for the year ended March 31, 2024 says that the oven holds 64 loaves; see Tables 4 and 5.",
        "In FY2023 and Q2 2024, at 06:30, GPT-4 said the oven holds 64 loaves m^-2.",
        "Each day 64 loaves fill the oven.",
    ],
)
def test_what_only_names_something_is_no_claim(text):
    assert [(each.number.text, each.verdict) for each in check(text, "The oven holds 64 loaves.")] == [
        ("64", "supported")
    ]


@pytest.mark.parametrize(
    ("heading", "claim"),
    [("₹ crore", "₹1.25 billion"), ("TEUR", "€125,000"), ("USD MM", "$125 million"), ("sales_usd_millions", "$125M")],
)
def test_a_headings_scale_applies(heading, claim):
    table = [["Shop", heading], ["Quay", 125], ["Ridge", 80]]
    assert verdicts(f"Quay made {claim}.", table) == ["supported"]


def test_an_amount_in_a_note_is_not_the_tables_scale():
    source = (
        "The school won $4.2 million in grants.\n\n| Year group | Pupils |\n|---|---|\n| Lower | 210 |\n| Upper | 185 |"
    )
    assert verdicts("Lower has 210 pupils. Upper has 185 million pupils.", source) == ["supported", "contradicted"]


def test_a_breakdown_is_not_added_to_its_whole():
    table = [["Item", "Cost"], ["Staff", 700], ["of which overtime", 90], ["Rent", 240], ["Power", 65]]
    assert verdicts("The total cost is 1,005. The total cost is 1,095.", table) == ["supported", "contradicted"]


def test_any_claim_against_any_source_gets_a_verdict_for_spans_of_the_text():
    sets = json.loads((Path(__file__).parents[2] / "benchmarks/everyday_claims/tuning.json").read_bytes())
    rng, words = random.Random(0), [claim["text"].split() for each in sets for claim in each["claims"]]
    seen = set()
    for each in sets:
        own = [claim["text"].split() for claim in each["claims"]]
        text = " ".join(" ".join(rng.choice(own)[: rng.randrange(12)] + rng.choice(words)[3:]) for _ in range(8))
        for found in check(text, each["source"], locale="en"):
            assert text[found.number.start : found.number.end] == found.number.text
            assert (found.derivation is not None) == found.supported
            seen.add(found.verdict)
    assert seen == {"supported", "contradicted", "unverified"}


def test_one_long_sentence_finishes():
    """Quadratic time would take minutes."""
    assert verdicts("Iberia sold 4,150 in Q4, and " * 1500, REGIONS) == ["supported"] * 1500


def test_json_that_is_nested_too_deeply_is_refused():
    document = {"a": 1}
    for _ in range(60):
        document = {"a": document}
    with pytest.raises(NumeracyError, match="nested more than 50"):
        check("It is 1.", document)


def test_check_does_not_import_torch():
    code = "import sys, numeracy; numeracy.check('A is 5.', 'A is 5.'); print('torch' in sys.modules)"
    assert run_python("-c", code).stdout.strip() == "False"
