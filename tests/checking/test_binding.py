"""A number that stands in the source is supported only for the thing, the time and the direction that it has there."""

from decimal import Decimal

import pytest

from numeracy import check
from numeracy.modeling.text_tables import header_rows

GAME = "Jalen Brooks scored 31 points and grabbed 9 rebounds, and Marcus Webb added 22 points and 11 assists."
PLAYERS = "Player,Goals,Assists\nAmara Diallo,21,6\nKenji Sato,14,12\nPedro Lima,9,15"
BOX = "Player,Points,Rebounds,FG made,FG attempted\nAl Horford,12,7,5,9\nDeMar DeRozan,31,4,11,20\nCJ Miles,17,5,6,10"
TEAMS = "Team,Turnovers,Field goal %\nHawks,12,48\nJazz,17,36"
SEGMENTS = "Cloud revenue grew 29% to $940 million, while hardware sales slipped 4% to $610 million."
SPRINT = "We committed to 64 story points and delivered 55. Build time dropped from 14 minutes to 9 minutes."
PLANS = "Plan,Monthly price,Hours\nStarter,$9,12\nTeam,$29,30\nBusiness,$79,45"
MODELS = "Model,Accuracy\nBiLSTM,81.4\nRoBERTa,91.7\nOurs,90.3"
PHONES = "Phone,Price\nOrion S,$599\nOrion Max,$899\nKite Mini,$379"
ACCOUNTS = "£ thousands,2025,2024\nSales,86400,78900\nGross profit,35420,31560\nNet profit (loss),5920,(1380)"
ORDERS = (
    "product,region,units,revenue\nKettle,North,12,540\nBlender,North,5,400\nKettle,South,20,900\nBlender,West,19,1520"
)
CEREALS = "Nutrient,Granola,Muesli\nSugar (g),12.5,9.0\nFibre (g),4.2,5.1\nSodium (mg),45,20"
PLANETS = "Planet,Moons\nMars,2\nJupiter,95\nNeptune,16"
MUSEUM = "Year,Visitors,Exhibitions\n2021,188000,5\n2022,347000,8\n2023,455000,11"
WEEK = "Day,Steps,Sleep (h)\nMon,8420,7.1\nTue,11980,6.4\nWed,6150,7.8"
POWER = "Generation (TWh)\n\n| Source | 2014 | 2024 |\n|-|-|-|\n| Nuclear | 60 | 45 |\n| Solar | 3 | 34 |"
RISKS = "Walkers had a 31% lower risk of heart disease and a 22% lower risk of dementia."
SURVEY = [["", "Men", ""], ["", "'000", "%"], ["Young", "146.4", "20.5"], ["Old", "129.1", "19.5"]]


@pytest.mark.parametrize("label", ["", "Region"])
@pytest.mark.parametrize("unit", ["'000", "$'000", "£’000", "US$'000", "($000)", "€ 000", "000s"])
def test_a_row_that_says_thousands_is_a_heading_and_no_zero(label, unit):
    table = [["Area", "2023", "2024"], [label, unit, unit], ["North", "1,200", "1,500"], ["South", "800", "760"]]
    [result] = check("The average in 2024 was 1,130,000.", table)
    assert result.derivation == "1,130,000 = (1,500 + 760) ÷ 2"


def test_a_row_with_amounts_beside_its_unit_is_no_heading():
    table = [["Item", "Unit", "Weight"], ["Ore", "'000", "12 kg"], ["Coal", "'000", "30 kg"], ["Salt", "'000", "9 kg"]]
    assert header_rows(table) == 1


@pytest.mark.parametrize(
    ("source", "true", "false"),
    [
        # Whose it is.
        (GAME, "Brooks had 9 rebounds.", "Webb had 9 rebounds."),
        (PLAYERS, "Sato had 14 goals and 12 assists.", "Sato had 14 assists and 12 goals."),
        (TEAMS, "The Hawks forced the Jazz into 17 turnovers.", "The Hawks forced the Jazz into 12 turnovers."),
        ("Aldham made 188 tackles to Burnside's 131.", "Aldham made 188 tackles.", "Burnside made 188 tackles."),
        (
            "Fly-half Owen Pryce kicked 17 points. Winger Tavita Leota ran 142 metres.",
            "Leota ran 142 metres.",
            "Pryce ran 142 metres.",
        ),
        (PLANETS, "Jupiter has 95 moons.", "Saturn has 95 moons."),
        (CEREALS, "Muesli has 9 g of sugar.", "Muesli has 9 g of fat."),
        (RISKS, "The risk of dementia was 22% lower.", "The risk of dementia was 31% lower."),
        (SPRINT, "We delivered 55 story points.", "We delivered 64 story points."),
        (SEGMENTS, "Hardware sales were $610 million.", "Cloud revenue was $610 million."),
        ("Volunteers gave 18,500 hours.", "Volunteers worked 18,500 hours.", "There are 18,500 volunteers."),
        (ORDERS, "We sold 32 kettles.", "We sold 1,440 kettles."),
        (SURVEY, "20.5% of young men did.", "19.5% of young men did."),
        # When it was.
        (MUSEUM, "2022 was busy. It held 8 exhibitions.", "2022 was busy. It held 11 exhibitions."),
        (WEEK, "Tuesday was rough. You slept 6.4 hours.", "Tuesday was rough. You slept 7.8 hours."),
        ("Ice once lasted 112 days, and now lasts 84 days.", "Ice now lasts 84 days.", "Ice now lasts 112 days."),
        ("Errors: 0.8%, was 1.3%", "Errors fell half a point to 0.8%.", "Errors rose to 0.8%."),
        # Its unit.
        (PLANS, "Business has a price of $948 a year.", "Business has a price of $79 a year."),
        (PLANS, "Team includes 30 hours.", "Team includes 30 days."),
        (POWER, "Solar generated 34 TWh in 2024.", "Solar generated 34 GWh in 2024."),
        ("She walks 30 minutes a day.", "She walks half an hour a day.", "She walks 30 minutes a week."),
        ("Airport,Passengers (m)\nHythe,45.8\nSelby,27.9", "Hythe had 45.8 million.", "Hythe had 45.8 billion."),
        ("The dividend is €0.45.", "The dividend is 45 cents.", "The dividend is $0.45."),
        # Its direction.
        (
            "Costs will fall from $94 to $71 once the move ends.",
            "Costs go from $94 to $71.",
            "Costs go from $71 to $94.",
        ),
        (MODELS, "Our model trails RoBERTa by 1.4 points.", "Our model outperforms RoBERTa by 1.4 points."),
        (PHONES, "The Orion S is $300 cheaper than the Orion Max.", "The Orion Max is $300 cheaper than the Orion S."),
        (SEGMENTS, "Hardware sales fell to $610 million.", "Hardware sales rose to $610 million."),
        ("Employers added 142,000 jobs.", "Payrolls grew by 142,000.", "The economy lost 142,000 jobs."),
        (POWER, "Nuclear fell by a quarter.", "Nuclear rose by a quarter."),
        (ACCOUNTS, "It made a net profit of £5.9m, from a loss of £1.4m.", "It made a net loss of £5.9m in 2025."),
        ("The 30-year rate was 6.8%, down from 7.1%.", "The rate fell to 6.8%.", "The rate rose to 6.8%."),
        # Its calculation or its rank.
        (SPRINT, "Builds are now five minutes faster.", "Builds are now seven minutes faster."),
        (ACCOUNTS, "Gross margin gained 100 basis points.", "Gross margin gained 150 basis points."),
        (ORDERS, "Blenders earned the most revenue, $1,920.", "Kettles earned the most revenue, $1,440."),
        (CEREALS, "Muesli has the most fibre (5.1 g).", "Granola has the most fibre (4.2 g)."),
        (PHONES, "Prices range from $379 to $899.", "Prices range from $359 to $899."),
        ("Of the buyers, 26% were new.", "About one buyer in four was new.", "About one buyer in ten was new."),
    ],
)
def test_only_the_true_one_is_supported(source, true, false):
    found = check(true, source)
    assert found
    assert [(each.number.text, each.reason) for each in found if not each.supported] == []
    assert not all(each.supported for each in check(false, source))


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        (BOX, "DeMar DeRozan carried the load, as he posted a game-high 27 points.", 31),
        (BOX, "Horford added 9 rebounds off the bench.", 7),
        (BOX, "CJ Miles dropped 15 points.", 17),
        (BOX, "Horford had a quiet night (11-9 FG).", 5),
        (PLANS, "Business has a price of $79 a year.", 948),
        (PLAYERS, "Diallo beat Sato by 5 goals.", 7),
    ],
)
def test_a_named_cell_or_gap_corrects_the_number(source, text, expected):
    found = check(text, source)[0]
    assert (found.verdict, found.expected) == ("contradicted", Decimal(expected))


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("68% of patients were seen within four hours.", "Roughly a third of patients waited longer."),
        ("Rep,Deals won,Deals lost\nCara,28,12\nDov,19,21", "Cara had a win rate of 70%."),
        ("Review time: 6.5 hours (was 9 hours)", "Reviews sped up, from 9 hours to 6.5."),
        ("215,000 homes were without power; 38,000 remain cut off.", "Power has been restored to 177,000 homes."),
        ("Open defects: 46, down from 71 last week", "Defects shrank by 25 this week, to 46."),
    ],
)
def test_a_true_claim_in_other_terms_is_not_contradicted(source, text):
    found = check(text, source)
    assert found
    assert [each.reason for each in found if each.verdict == "contradicted"] == []


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("For item 5, 1.9% agreed.", ["1.9%"]),
        ("Flat 4B has 72 windows.", ["72"]),
        ("The 76ers had 16 5xx errors.", ["16"]),
        ("It costs $5 a quarter.", ["$5"]),
    ],
)
def test_names_are_no_claims(text, numbers):
    assert [each.number.text for each in check(text, PLANETS)] == numbers
