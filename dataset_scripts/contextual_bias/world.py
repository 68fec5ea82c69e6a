"""The world-state framework: each fragment adds a sentence and updates the state that questions ask about."""

import random
from collections.abc import Iterator, Sequence
from decimal import Decimal
from math import ceil, floor

from numeracy.dataset_scripts.contextual_bias.entities import Entity
from numeracy.dataset_scripts.contextual_bias.quantities import Quantity
from numeracy.dataset_scripts.contextual_bias.wording import DIMENSION_WORDS, NAMES, UNITS, VERBS, Wording

_CHANGES = ("rise", "fall", "rise_percent", "fall_percent", "to_percent", "to_multiple")
_COMPARISONS = ("more", "less", "multiple", "share", "inverse_multiple", "inverse_share")

# The order of fragments in each passage. Every plot is a template in each of the four dimensions.
PLOTS = tuple(
    tuple(plot.split())
    for plot in (
        *("one to_percent", "one to_multiple", "one rise_percent", "one fall_percent"),
        *("one rise rise", "one rise fall", "one fall rise"),
        *("two", "two rise", "two fall"),
        *("pair second_stated", "pair second_stated fall", "pair inverse_share", "pair inverse_multiple"),
        *("owned more", "owned less", "owned multiple", "owned share", "owned inverse_multiple"),
        *("owned inverse_share", "owned rise more", "owned fall less"),
        *("batch_each", "batch_total"),
    )
)


class World:
    """One passage in the making, about a first thing and perhaps a second."""

    def __init__(
        self, entity: Entity, other: Entity, wording: Wording, decimal_places: Sequence[int], rng: random.Random
    ) -> None:
        self._entity, self._other = entity, other
        self._wording, self._decimal_places, self._rng = wording, decimal_places, rng
        self._sentences: list[str] = []
        self._history: list[Quantity] = []  # The first thing's size, at the start and after each change.
        self._second: Quantity | None = None
        self._change: Quantity | None = None  # How far the first thing has moved since the start.
        self._gap_is_stated = False
        self._batch_questions: list[tuple[str, Quantity]] = []
        name, other_name = rng.sample(NAMES, 2)
        verbs = {role: rng.choice(choices) for role, choices in VERBS.items()}
        self._words = (
            DIMENSION_WORDS[entity.dimension]
            | verbs
            | {
                "met": verbs["acquire" if entity.dimension == "price" else "observe"],
                "name": name,
                "other_name": other_name,
                "thing": entity.name,
                "things": entity.plural,
                "a_thing": entity.with_article,
                "a_other": other.with_article,
                "first": f"the {entity.name}",
                "second": f"the {other.name}",
                "now": "",
            }
        )

    def tell(self, plot: Sequence[str]) -> str:
        changes = any(fragment in _CHANGES for fragment in plot)
        self._words |= {"be": "was", "has": "had"} if changes else {"be": "is", "has": "has"}
        for fragment in plot:
            if fragment in _CHANGES:
                self._apply_change(fragment)
            elif fragment in _COMPARISONS:
                self._compare(fragment, has_owners=plot[0] == "owned")
            elif fragment.startswith("batch"):
                self._observe_batch(fragment)
            else:
                self._observe(fragment)
        return " ".join(self._sentences)

    @property
    def is_possible(self) -> bool:
        """Whether every size stayed above zero."""
        return all(size.value > 0 for size in [*self._history, self._second] if size)

    def questions(self) -> list[tuple[str, Quantity]]:
        """What the state can answer, leaving out whatever the passage already says."""
        asked = self._batch_questions or self._state_questions()
        return [(question, quantity) for question, quantity in asked if quantity.operations and quantity.answer != "0"]

    def _state_questions(self) -> Iterator[tuple[str, Quantity]]:
        first, second = self._history[-1], self._second
        yield self._phrase("ask_value", subject=self._words["first"]), first
        if len(self._history) > 2:
            yield self._phrase("ask_midway"), self._history[1]
        if self._change:
            yield self._phrase("ask_change"), self._change
        if second:
            yield self._phrase("ask_value", subject=self._words["second"]), second
            yield self._phrase("ask_total"), first + second
            if not self._gap_is_stated:
                yield self._phrase("ask_gap"), abs(first - second)
            if not first.operations and not second.operations:
                yield self._phrase("ask_average"), (first + second) / Quantity.stated(2)

    def _observe(self, fragment: str) -> None:
        size = self._size(self._entity)
        words = {"amount": self._with_unit(size)}
        if fragment == "second_stated":
            self._second = size
        else:
            self._history.append(size)
        if fragment == "two":
            self._second = self._size(self._other)
            words["second_amount"] = self._with_unit(self._second)
        if fragment == "pair":
            self._words |= {place: f"the {place} {self._entity.name}" for place in ("first", "second")}
        self._say(fragment, **words)

    def _observe_batch(self, fragment: str) -> None:
        size = self._size(self._entity)
        count, several = map(Quantity.stated, self._rng.sample(range(2, 10), 2))
        self._say(fragment, amount=self._with_unit(size), count=count.expression)
        ask_several = self._phrase("ask_several", count=several.expression)
        if fragment == "batch_each":
            self._batch_questions = [(self._phrase("ask_all"), size * count), (ask_several, size * several)]
        else:
            self._batch_questions = [(self._phrase("ask_each"), size / count), (ask_several, size * several / count)]

    def _apply_change(self, fragment: str) -> None:
        before, is_first = self._history[-1], len(self._history) == 1
        amount, count = self._size(self._entity), self._count()
        percent = self._share() if fragment == "to_percent" else Quantity.stated(self._rng.randint(2, 60))
        match fragment:
            case "rise" | "fall":
                after = before + amount if fragment == "rise" else before - amount
                if self._change is None:
                    self._change = amount
                elif (before.value > self._history[0].value) == (fragment == "rise"):
                    self._change += amount
                else:
                    self._change = abs(self._change - amount)
            case "rise_percent" | "fall_percent":
                self._change = before.percent(percent)
                after = before + self._change if fragment == "rise_percent" else before - self._change
            case "to_percent":
                after = before.percent(percent)
                self._change = abs(after - before)
            case _:
                after = before * count
                self._change = after - before
        self._history.append(after)
        self._say_with_operands(
            fragment, amount, percent, count, then=self._phrase("then" if is_first else "then_again")
        )
        self._words["now"] = " now"

    def _compare(self, fragment: str, *, has_owners: bool) -> None:
        if has_owners:
            self._say("second_owner")
            self._words["first"] = f"{self._words['name']}'s {self._entity.name}"
            self._words["second"] = f"{self._words['other_name']}'s {self._entity.name}"
        first = self._history[-1]
        amount, percent, count = self._size(self._entity), self._share(), self._count()
        self._second = {
            "more": lambda: first + amount,
            "less": lambda: first - amount,
            "multiple": lambda: first * count,
            "share": lambda: first.percent(percent),
            "inverse_multiple": lambda: first / count,
            "inverse_share": lambda: first.whole_if_percent(percent),
        }[fragment]()
        self._gap_is_stated = fragment in ("more", "less")
        self._say_with_operands(fragment, amount, percent, count)

    def _size(self, entity: Entity) -> Quantity:
        """A size within the entity's range. As in the paper, so is every amount of change."""
        places = self._rng.choice(self._decimal_places)
        while ceil(entity.low * 10**places) > floor(entity.high * 10**places):
            places += 1
        while True:
            units = self._rng.randint(ceil(entity.low * 10**places), floor(entity.high * 10**places))
            # A trailing zero would make a long decimal one of the lengths that training has.
            if places <= 2 or units % 10:
                return Quantity.stated(Decimal(f"{units}e-{places}"))

    def _share(self) -> Quantity:
        return Quantity.stated(100 + self._rng.choice((-1, 1)) * self._rng.randint(1, 50))

    def _count(self) -> Quantity:
        return Quantity.stated(self._rng.randint(2, 9))

    def _with_unit(self, size: Quantity) -> str:
        return f"{size.expression} {UNITS[self._entity.dimension][size.value != 1]}"

    def _say_with_operands(
        self, fragment: str, amount: Quantity, percent: Quantity, count: Quantity, **words: str
    ) -> None:
        self._say(fragment, amount=self._with_unit(amount), percent=percent.expression, count=count.expression, **words)

    def _say(self, fragment: str, **words: str) -> None:
        self._sentences.append(self._phrase(fragment, **words))

    def _phrase(self, key: str, **words: str) -> str:
        phrase = self._wording[key]
        return (phrase if isinstance(phrase, str) else phrase[self._entity.dimension]).format_map(self._words | words)
