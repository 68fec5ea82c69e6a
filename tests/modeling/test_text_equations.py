from fractions import Fraction

import pytest

from numeracy.modeling.text_equations import UNREADABLE, read_equation

READ = {
    "12 × 13 ": "156",
    "So he has 305 - 17 ": "288",
    "3 + 4 = 7 * 2 ": "14",
    "x = 2 + 3 ": "5",
    "1 + 1 = 2 and 2 + 3 ": "5",
    "That's 2 + 3 ": "5",
    "Natalia sold 48/2 = <<48/2": "24",
    "<<3-5": "-2",
    "1,284.60 ÷ 4 ": "321.15",
    "The total is $1,284.60 + $15 ": "1299.6",
    "12 € + 3 € ": "15",
    "₹1,20,000 / 12 ": "10000",
    "2.9 cm - 3.2 cm ": "-0.3",
    "2.9cm + 3 centimetres ": "5.9",
    "500g + 30g ": "530",
    "12 cm² / 3 cm ": "4",
    "67% of 23.05 ": "15.4435",
    "67 percent of 23.05 grams ": "15.4435",
    "20% of $50 ": "10",
    "20% of (40 + 10) ": "10",
    "3/4 of 20 ": "15",
    "200 × (1 + 15%) ": "230",
    "20% + 5% ": "1/4",
    "2 × (3 + 4) ": "14",
    "2(3 + 4) ": "14",
    "[2 + 3] * 4 ": "20",
    "(that is, 2 + 3 ": "5",
    "2^10 ": "1024",
    "2 ** 3 ": "8",
    "3² + 4² ": "25",
    "-3^2 + 1 ": "-8",
    "5 - (-3) ": "8",
    "√16 + sqrt(9) ": "7",
    "6 ÷ 1/2 ": "12",
    "8/2/2 ": "2",
    "3 x 4 ": "12",
    "3x4": "12",
    "3 boxes x 4 pens ": "12",
    "8 divided by 2 plus 3 times 4 ": "16",
    "**12 + 30** ": "42",
    "**Total:** 12 + 30 ": "42",
    "- 5 + 3 ": "8",
    "* 5 × 3 ": "15",
    "-5 + 3 ": "-2",
    "1. 5 + 3 ": "8",
    "2) 5 + 3 ": "8",
    "Step 2: 5 + 3 ": "8",
    "He has 5 apples and buys 3 + 4 ": "7",
    "10 apples - 1 apple ": "9",
    "3 cups of flour + 2 cups of sugar ": "5",
    "$5 (the pen) + $3 (the book) ": "8",
    "60 miles per hour × 3 hours ": "180",
    "60 mph * 3 hours ": "180",
    "$12/hour * 8 hours ": "96",
    "2 hours × 60 minutes/hour ": "120",
    "2 million + 3 million ": "5000000",
    "2 million + 500,000 ": "2500000",
    "$5k + $3,000 ": "8000",
    "$5M + $3M ": "8000000",
    "2 L + 3 L ": "5",
    "15/60 ": "1/4",
    r"\( 14 \times 6 \) ": "84",
    "2024 - 1990 ": "34",
    r"\[ 12 \times 13 ": "156",
    r"\( \frac{1}{2} + \dfrac{1}{3} ": "5/6",
    r"\[ \text{Mean} = \frac{10 + 20}{2} ": "15",
    r"$3 \cdot 2^{4} ": "48",
    r"so $3 + 4$ ": "7",
    r"\$1{,}200 \div 4 &": "300",
    r"\left( 1 + 2 \right) \times \sqrt{16} ": "12",
    r"\[ 5 \, \text{cm} + 3 \text{ cm} ": "8",
    r"\frac{3}{4} \times 100\% ": "3/4",
    "2 + 2 = 4\n- 3 + 4 ": "7",
}
LEFT_ALONE = [
    *("4 W^2 ", "6W / 6 ", "2*100L + 3*10L ", "$0.25G + $45 ", "Multiplying by 11/20 we get X ", "On 3/14 "),
    *("75 cents + 50 cents ", "$5 / 25 cents ", "8 hours/day × 2 weeks ", "5m + 3m ", "(1) + (2) ", "So 3/5 "),
    *("120 + 45 +\n30 + 15 ", "120 + 45\n  + 30 + 15 ", "100\n- 20 - 5 ", "In binary:\n101 + 11 ", "3 : 4 × 2 "),
    *("3 tickets at $12 + $5 ", "8% tax on $50 + $50 ", "2 and 3/4 ", "Revenue (2024 - 2023) ", "Score 80 - 89 "),
    *("5 ", "-5 ", "50% ", "Total ", "", "3 + ", "3 + 4 <", "3 + 4 !", "3 + 4 =", "3 +"),
    *("2x + 3 ", "x + 2 + 3 ", "x^2 + 3 ", "3a + 4 ", "5m + 3 ", "f(2 + 3) ", "y - 2 × 3 ", "2 x + 3 ", "x 2 + 3 "),
    *(
        "Cost - 5 + 3 ",
        "half of 10 + 2 ",
        "the square root of 9 + 7 ",
        r"\sin 30 + 1 ",
        "log 10 + 1 ",
        "3 bags of 4 + 1 ",
    ),
    *("2 m + 30 cm ", "3 m × 50 cm ", "$5 + €3 ", "$5 + 50 cents ", "3 apples + 4 pears ", "80 + 15% "),
    *(
        "60 mph × 30 minutes ",
        "1 hour 30 minutes + 15 minutes ",
        "2 + 3 million ",
        "2 dozen × 3 ",
        "3 squared + 1 ",
    ),
    *("2024-01-15 ", "12/25/2024 ", "2019-2020 ", "2019-20 ", "10:30 + 2 ", "15 March - 3 March ", "March 5 + 3 "),
    *("90-100 ", "555-123-4567 ", "1.2.3 + 1 ", "v1.2 + 1 ", "version 3.10 - 3.9 ", "24/7 ", "1/2 cup ", "07 + 1 "),
    *(
        "5 / 0 ",
        "5 / (2 - 2) ",
        "9^9^9 ",
        "√(1 - 2) ",
        "6 ÷ 2(1 + 2) ",
        "2 3/4 + 1 ",
        r"2\frac{3}{4} + 1 ",
        "1,5 + 2,5 ",
    ),
    *("7 // 2 ", "7 % 2 ", "a[1 + 2] ", "`2 + 3 ", 'print("2 + 3 ', "0x10 ", "In binary, 101 + 11 ", "assert 2 + 3 "),
    *(
        "1 000 + 5 ",
        "5! + 1 ",
        f"3{UNREADABLE} 4 + 5 ",
        f"{UNREADABLE}4 + 5 ",
        "1e3 + 1 ",
        "3 + 4) × 2 ",
        "|2 - 5| + 1 ",
    ),
]


@pytest.mark.parametrize(("text", "value"), READ.items())
def test_arithmetic_is_read_as_models_write_it(text, value):
    assert read_equation(text).value == Fraction(value)


@pytest.mark.parametrize("text", LEFT_ALONE)
def test_anything_else_is_left_alone(text):
    assert read_equation(text) is None


@pytest.mark.parametrize(
    ("text", "is_percentage"),
    [("20% + 5%", True), ("15 / 60 × 100%", True), ("30% / 2", True), ("20% of 50", False), ("30% / 10%", False)],
)
def test_it_knows_when_the_result_is_a_percentage(text, is_percentage):
    assert read_equation(text).is_percentage == is_percentage
