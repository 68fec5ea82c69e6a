"""The entities and the range of sizes that each one takes.

The quartiles in entities.csv are model-labelled estimates, not measurements, in dollars, centimeters,
grams and kilometers per hour. A Distribution over Quantities file replaces them.
"""

import csv
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from importlib import resources

from numeracy.modeling.errors import NumeracyError

_IRREGULAR_PLURALS = {
    "deer": "deer",
    "fish": "fish",
    "knife": "knives",
    "mouse": "mice",
    "potato": "potatoes",
    "scarf": "scarves",
    "sheep": "sheep",
}
_SHUFFLE_ATTEMPTS = 10_000


@dataclass(frozen=True)
class Entity:
    name: str
    dimension: str
    low: Decimal
    high: Decimal

    @property
    def with_article(self) -> str:
        return f"an {self.name}" if self.name[0] in "aeiou" else f"a {self.name}"

    @property
    def plural(self) -> str:
        if self.name in _IRREGULAR_PLURALS:
            return _IRREGULAR_PLURALS[self.name]
        if self.name.endswith("y") and self.name[-2] not in "aeiou":
            return self.name[:-1] + "ies"
        return self.name + ("es" if self.name.endswith(("s", "ch", "sh", "x")) else "s")


def estimated_entities() -> list[Entity]:
    lines = resources.files(__package__).joinpath("entities.csv").read_text(encoding="utf-8").splitlines()
    return [
        Entity(name, dimension, Decimal(low), Decimal(high)) for name, dimension, low, high in csv.reader(lines[1:])
    ]


def deal_ranges_again(entities: Sequence[Entity], rng: random.Random) -> list[Entity]:
    """The same entities, each with the range of another in its dimension."""
    dealt: list[Entity] = []
    for dimension in dict.fromkeys(entity.dimension for entity in entities):
        group = [entity for entity in entities if entity.dimension == dimension]
        own = [(entity.low, entity.high) for entity in group]
        ranges = list(own)
        for _ in range(_SHUFFLE_ATTEMPTS):
            rng.shuffle(ranges)
            if all(new != old for new, old in zip(ranges, own, strict=True)):
                break
        else:
            raise NumeracyError(f"Too many {dimension} entities share one range to shuffle them. Check the DoQ file.")
        dealt += [replace(entity, low=low, high=high) for entity, (low, high) in zip(group, ranges, strict=True)]
    return dealt


def beyond_all_ranges(entities: Sequence[Entity], rng: random.Random) -> list[Entity]:
    """The same entities, each in one of the three powers of ten above the largest size in any range."""
    smallest = max(entity.high for entity in entities).adjusted() + 1
    lows = [Decimal(10 ** (smallest + rng.randrange(3))) for _ in entities]
    return [replace(entity, low=low, high=10 * low) for entity, low in zip(entities, lows, strict=True)]
