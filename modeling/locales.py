"""Which characters mark decimals and thousands in each locale."""

from typing import NamedTuple

from .errors import NumeracyError, suggest


class Separators(NamedTuple):
    decimal: str
    thousands: str  # Any one of these characters.


# Thin spaces group digits in scientific writing in every language, and mean nothing else there.
_THIN_SPACES = "\u2009\u202f"

_CONVENTIONS = {
    Separators(".", "," + _THIN_SPACES): "en he hi ja ko th zh es-do es-gt es-hn es-mx es-pa es-pe es-pr es-us",
    Separators(",", ".\u00a0" + _THIN_SPACES): "ca da de el es hr id it nl pt ro sl sr tr vi",
    Separators(",", " \u00a0" + _THIN_SPACES): "bg cs et fi fr hu lt lv nb no pl ru sk sv uk pt-pt",
    Separators(".", "'’" + _THIN_SPACES): "de-ch de-li it-ch",
}
_LOCALES = {name: separators for separators, names in _CONVENTIONS.items() for name in names.split()}


def separators_for(locale: str) -> Separators:
    """The separators of a language (`de`) or of a language in a region (`de-CH`, `de_DE`)."""
    tag = str(locale).lower().replace("_", "-")
    separators = _LOCALES.get(tag) or _LOCALES.get(tag.partition("-")[0])
    if separators is None:
        raise NumeracyError(f"Unknown locale {locale!r}. {suggest(tag, sorted(_LOCALES))}")
    return separators
