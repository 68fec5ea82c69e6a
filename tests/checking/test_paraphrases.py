"""Claims whose words differ from the labels, or that take several steps. Each is tried true, and then false."""

import re

import pytest

from numeracy import check

SHOPS = """Shop,Orders,Revenue ($),Refunds,Staff
Alton,1340,67000,67,8
Brill,820,49200,41,6
Cowes,1610,72450,161,11
Deal,430,30100,13,4"""
POWER = "Source,2015,2025\nCoal,5200,1800\nGas,3100,3720\nWind,900,3100\nSolar,200,1400\nHydro,600,730"
BALANCE = """Balance sheet (EUR millions)

| | 31 Dec 2025 | 31 Dec 2024 |
|---|---|---|
| Cash | 310 | 245 |
| Trade payables | 352 | 330 |
| Equipment | 1500 | 1450 |
| Employees | 9200 | 9000 |"""
BASKET = "Item,Quantity,Unit price ($)\nDesk,2,240\nChair,4,86\nLamp,3,31"
WINTER = "Month,Gas\nOctober,600\nNovember,1130\nDecember,1650\nJanuary,1810"
PARTY = "Item,Budget,Actual\nVenue,6000,6400\nCatering,4800,5520\nMusic,1200,1130"
STAFF = "Name,Team,Salary\nAna,Design,112000\nCy,Design,98000\nDi,Support,52000"
CLINIC = (
    "The clinic employs 22 doctors and 55 nurses. Its budget was $9.6 million, of which $6.1 million went on "
    "salaries and $1.2 million on equipment. Women made up 42% of the patients."
)
TRIAL = (
    "The trial enrolled 240 patients. 60 received placebo and 180 received the drug. "
    "Side effects were reported by 27 patients on the drug."
)
SURVEY = [
    ["", "Drove", "", "Walked", ""],
    ["", "Adults", "Teens", "Adults", "Teens"],
    ["", "percent", "", "number", ""],
    ["North", 27, 48, 1731, 1059],
    ["South", 7, 15, 314, 113],
]


def is_supported(text, source):
    found = check(text, source)
    assert found
    return all(each.supported for each in found)


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        # Other words.
        (POWER, "Dams supplied {730|1,400} in 2025."),
        (BALANCE, "Amounts due to suppliers were €{352|310} million in 2025."),
        (CLINIC, "There are {22|55} physicians."),
        (CLINIC, "Men made up {58|42}% of the patients."),
        (SHOPS, "The shops rang up ${218,750|216,750}."),
        # Which rows.
        (POWER, "Wind, solar and hydro supplied {5,230|4,500} in 2025."),
        (POWER, "Coal and gas together declined by {2,780|3,400}."),
        (SHOPS, "Excluding Cowes, the shops took {2,590|1,610} orders."),
        (SHOPS, "The two largest shops took {70|58}% of orders."),
        (SHOPS, "{4,200|3,770} orders were placed in all."),
        (STAFF, "Design pays ${105,000|112,000} on average."),
        (WINTER, "December and January made up {67|57}% of gas."),
        # Which measure.
        (SHOPS, "The average price at Alton was ${50|60} per order."),
        (SHOPS, "Cowes had {10|12} refunds per 100 orders."),
        (SHOPS, "{90|85}% of the orders at Cowes had no refund."),
        (BASKET, "The chairs came to ${344|258}."),
        (CLINIC, "After salaries and equipment, ${2.3|2.9} million remained."),
        (PARTY, "Catering ran {15|25}% over budget."),
        (PARTY, "The music cost {1,130|1,200}."),
        # Which comparison.
        (POWER, "Wind added {1,000|2,200} more than solar did."),
        (POWER, "Wind's lead over solar was {1,700|1,600} in 2025."),
        (POWER, "Solar rose {sevenfold|fivefold}."),
        (POWER, "Gas climbed to {3,720|3,100}."),
        (WINTER, "Gas {tripled|doubled} from October to January."),
        # Headings.
        (BALANCE, "Equipment was €1.5 {billion|million} in 2025."),
        (BALANCE, "There were {9,200|9.2 billion} employees in 2025."),
        (SURVEY, "In the North, {48|27}% of teens drove."),
        ([["Group", "Income"], ["Top 1%", 270900], ["Median", 41000]], "The top 1% earn ${270,900|41,000}."),
        (
            [["Player", "Rushing yds", "Rushing avg"], ["Carr", 282, 4.8], ["Lowe", 96, 3.1]],
            "Carr rushed for {282|4.8}.",
        ),
        ([["Answer", "Share (%)"], ["Yes", 58], ["No", 28], ["Unsure", 14]], "{58|28}% said that they would return."),
        (TRIAL, "{60|180} patients received placebo."),
        (TRIAL, "Of {240|260} patients, 75% received the drug, and 15% of those had side effects."),
    ],
)
def test_the_true_number_is_supported_and_the_false_one_is_not(source, claim):
    true, false = (re.sub(r"\{(.*)\|(.*)\}", side, claim) for side in (r"\1", r"\2"))
    assert (is_supported(true, source), is_supported(false, source)) == (True, False)


@pytest.mark.parametrize(
    ("source", "text", "correction"),
    [
        ("It employs 128 people in 6 stores.", "The company has 182 employees and 6 stores.", "128"),
        ("It employs 128 people in 6 stores.", "The company has 300 employees and 6 stores.", None),
        ("Item,Budget,Actual\nFood,520.00,611.35\nRent,900.00,900.00", "Food came to 661.35.", "611.35"),
        ("Buyer,Qty,Amount\nAcme,10,1200.50\nBirch,4,310\nAcme,7,542.50", "Acme spent 1,734.00.", "1,743.00"),
        ("Region,Q1,Q2,Margin\nNorth,1240,1395,18.5%\nEast,1520,1748,22.4%", "East was up 18% from Q1.", "15%"),
    ],
)
def test_a_slip_is_corrected_and_never_with_a_neighbours_number(source, text, correction):
    first = check(text, source)[0]
    assert (first.supported, first.correction) == (False, correction)


def test_a_wrong_sum_of_named_rows_is_corrected():
    [found] = check("Wind and solar together supplied 4,700 in 2025.", POWER)
    assert (found.verdict, found.correction) == ("contradicted", "4,500")


def test_a_score_is_read_past_a_teams_record():
    teams = [["Team", "Wins", "Losses", "Points"], ["Herons", 31, 12, 104], ["Otters", 18, 25, 97]]
    found = check("The Herons (31-12) defeated the Otters (18-25) 104-99.", teams)
    assert [(each.verdict, each.correction) for each in found[-2:]] == [("supported", None), ("contradicted", "97")]


def test_serial_numbers_are_not_added_up():
    rows = [["Invoice", "Status", "Hours"], *([101 + at, "Late" if at < 2 else "Paid", 9 + at * at] for at in range(5))]
    assert is_supported("Two invoices are late.", rows)
