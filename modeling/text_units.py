"""Units of measure, so that 90 minutes are 1.5 hours, and 45 hours are not 45 minutes."""

import re
from fractions import Fraction
from typing import NamedTuple

_SIZES = {
    "time": {
        "ms millisecond": "1/1000",
        "sec second": "1",
        "min minute": "60",
        "h hr hour": "3600",
        "day": "86400",
        "week": "604800",
        "month": "2629800",
        "yr year": "31557600",
    },
    "length": {
        "mm millimetre millimeter": "1/1000",
        "cm centimetre centimeter": "1/100",
        "m metre meter": "1",
        "km kilometre kilometer": "1000",
        "inch inches": "0.0254",
        "ft foot feet": "0.3048",
        "yd yard": "0.9144",
        "mi mile": "1609.344",
    },
    "mass": {
        "mcg µg microgram": "1/1000000",
        "mg milligram": "1/1000",
        "g gram": "1",
        "kg kilogram kilo": "1000",
        "tonne ton": "1000000",
        "oz ounce": "28.349523125",
        "lb": "453.59237",
    },
    "volume": {"ml millilitre milliliter": "1/1000", "l litre liter": "1", "gal gallon": "3.785411784"},
    "data": {"kb kilobyte": "1", "mb megabyte": "1000", "gb gigabyte": "1000000", "tb terabyte": "1000000000"},
    "power": {"w watt": "1", "kw kilowatt": "1000", "mw megawatt": "1000000", "gw gigawatt": "1000000000"},
    "energy": {"wh": "1", "kwh": "1000", "mwh": "1000000", "gwh": "1000000000", "twh": "1000000000000"},
    "food energy": {"kcal calorie": "1", "kj kilojoule": "1000/4184"},
    "area": {"acre": "4046.8564224", "ha hectare": "10000"},
    "speed": {"km/h kph": "1", "mph": "1.609344"},
    # These do not convert by a factor.
    "Celsius": {"°c celsius": "1"},
    "Fahrenheit": {"°f fahrenheit": "1"},
}
_CURRENCIES = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "CNY": "¥", "RMB": "¥", "INR": "₹", "Rs": "₹"}
_CURRENCIES |= {"DOLLARS": "$", "EUROS": "€"}
_CURRENCY = re.compile(r"(?i)(?:[$€£¥₹]|\b(?:USD|EUR|GBP|JPY|CHF|INR|CAD|AUD|dollars|euros)\b)(?! ?(?!000)\d)")


class Measure(NamedTuple):
    name: str  # As it is written.
    dimension: str
    size: Fraction

    @property
    def quantity(self) -> str:
        return "temperature" if self.dimension in ("Celsius", "Fahrenheit") else self.dimension


_MEASURES = {
    name.casefold(): (dimension, Fraction(size))
    for dimension, sizes in _SIZES.items()
    for names, size in sizes.items()
    for name in names.split()
}
_NAMES = "|".join(sorted(_MEASURES, key=len, reverse=True))
_NAME = rf"(?P<square>square |sq\.? ?)?(?P<name>(?P<bare>{_NAMES})s?)(?P<power>\^?2|²)?"
_AFTER_NUMBER = re.compile(rf"(?i)(?:[ \u00a0-]| - )?(?:degrees? )?{_NAME}(?![\w&])")
RATE = "per time"
_RATE = re.compile(r"(?: (?:a|an|per|each) |/)(hour|day|week|month|year)\b(?! (?:earlier|ago|before|later|prior))")
# A heading may also end in its unit, as `capacity mw` does. The `year` of `Fiscal year` is none.
_BEFORE_A_UNIT = r"[(\[,]|\bin\b|(?<!per)(?<!by)(?<!of)(?<!\d) (?=\w\w)(?!(?:year|month|week|day|min|sec|mi|ft)\Z)"
_BEFORE_A_UNIT += r"|(?:duration|time) (?=min|sec)"  # Elsewhere, `min` may be a minimum.
_IN_HEADING = re.compile(rf"(?i)(?:{_BEFORE_A_UNIT}) ?{_NAME} ?(?:[)\]]|\Z)")


def measure_after(text: str, end: int) -> Measure | None:
    """The unit of the number that ends at `end`."""
    if found := _AFTER_NUMBER.match(text, end):
        return _measure(found)
    rate = _RATE.match(text, end)
    return Measure(rate[0].strip(), RATE, 1 / _MEASURES[rate[1]][1]) if rate else None


def measure_in(heading: str) -> Measure | None:
    """`(m)` is more often millions."""
    found = _IN_HEADING.search(heading)
    return _measure(found) if found and found["bare"].lower() != "m" else None


def _measure(found: re.Match[str]) -> Measure:
    dimension, size = _MEASURES[found["bare"].casefold()]
    if dimension == "length" and (found["square"] or found["power"]):
        return Measure(f"square {found['name']}", "area", size**2)
    return Measure(found["name"], dimension, size)


def currency_of(unit: str | None) -> str | None:
    """One name for `$`, `US$` and `USD`. A bare `$` may be any country's."""
    if unit is None or unit == "%":
        return None
    return "$" if unit[-1] == "$" or unit in ("CAD", "AUD", "NZD", "SGD", "HKD") else _CURRENCIES.get(unit, unit)


def currency_in(heading: str) -> str | None:
    """`$46` in a note is an amount, and says nothing of the table."""
    found = _CURRENCY.search(heading)
    return currency_of(found[0].upper()) if found else None


def are_convertible(one: Measure | None, other: Measure | None) -> bool:
    return one is not None and other is not None and one.dimension == other.dimension


def is_a_unit(word: str) -> bool:
    return word.lower().rstrip("2²") in _MEASURES or word.lower().removesuffix("s") in _MEASURES


def measure_named(word: str) -> Measure | None:
    found = re.fullmatch(_NAME, word, re.IGNORECASE)
    return _measure(found) if found else None
