"""What a text says about one of its numbers. The text to check and a source in prose are read alike."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from numeracy.checking import wording
from numeracy.checking.mentions import Mention
from numeracy.modeling.text_labels import Word
from numeracy.modeling.text_periods import Period
from numeracy.modeling.text_units import Measure

REACH = 400  # Characters on each side of a number that are looked at, which keeps time linear in a long sentence.
Phrase = list[Word]  # Words with nothing but spaces between them, like `cloud revenue`.


@dataclass
class Statement:
    mention: Mention  # Its positions, like all here, are within the sentence.
    offset: int  # Of the sentence in the text.
    sentence: int
    head_start: int
    head: str  # What belongs to the number before it, without any hedge.
    tail: str
    clause: str  # More of the text on both sides, where cues for an operation are looked for.
    subject: list[Phrase]  # From its head, or else from what it continues.
    complement: list[Phrase]  # From its tail.
    measure: Measure | None
    neighbours: Sequence[Mention]  # The nearest other numbers of its sentence.
    per: str = ""  # `day`, `week`, `month` or `year`, for an amount in each.
    has_own_subject: bool = True
    owner: frozenset[str] = frozenset()  # The capitalised words that are its clause's whole subject, as `Ann Lee`.
    words: dict[str, float] = field(default_factory=dict)  # Each with how closely it belongs to the number.
    place: tuple[int, int] = (0, 1)  # Its index in a bare list such as `5, 6 and 7`, and the list's length.
    is_a_count: bool = False  # As both numbers of `3-for-5` are.
    is_unclear: bool = False  # Its words do not say what it is of, as in `by 30-16`, so nothing contradicts it.

    kind: str = "level"  # Or `change`, `points` or `times`.
    other_kind: str = ""  # `Added 630 students` may be a level or a change.
    role: str = ""  # `from` or `to`, for the two ends of a change, or `versus`.
    direction: int = 0  # Up, down or unstated.
    is_comparison: bool = False  # Between two things, rather than two periods.
    comparing: str = ""  # The word that makes it one, such as `beat`.
    pivot: int | None = None  # What it is set against follows this position. By default, that is the number's.

    is_dated: bool = True  # A team's record is not, whatever period its sentence names.
    periods: tuple[Period, ...] = ()  # Any of these. For a change, its start and its end.
    is_period_stated: bool = False  # Rather than carried over from an earlier sentence.
    base: Period | None = None  # The start of a change, where only that is named.
    when: str = ""  # `prior`, `current` or `next`, for words such as `a year ago`. Or `last`, which may be either.

    @property
    def is_percentage(self) -> bool:
        return self.mention.number.unit == "%" or self.mention.form == "fraction"

    @property
    def has_own_noun(self) -> bool:
        """The subject of `and took 5` is only a verb."""
        return self.has_own_subject and not all(
            len(each) == 1 and wording.is_verb(each[0].text) for each in self.subject
        )

    @cached_property
    def is_loss(self) -> bool:
        return bool(wording.LOSS.search(self.head[-50:]) or wording.LOSS.search(self.tail[:16]))

    @property
    def factor(self) -> Fraction:
        """A basis point is a hundredth of a percentage point."""
        points = wording.POINTS.match(self.tail) if self.kind == "points" else None
        return Fraction(1, 100 if points and points["basis"] else 1)

    @property
    def own_direction(self) -> int:
        """Of a level that is reached or added, as in `fell to 5` and `cut 5 jobs`."""
        is_moved = self.kind == "level" and (self.role == "to" or self.other_kind == "change")
        return self.direction if is_moved and not self.is_comparison else 0

    def direction_of(self, name: str, measure: Measure | None) -> int:
        """Up, down or unstated, for the thing of that name. To beat an error rate is to be below it."""
        is_lower_better = bool(wording.LOWER_IS_BETTER.search(name))
        if merit := bool(wording.AHEAD.match(self.comparing)) - bool(wording.BEHIND.match(self.comparing)):
            return 0 if is_lower_better or (measure and measure.dimension == "time") else merit
        words, better = self.head + self.tail, bool(wording.HIGHER_IS_BETTER.search(name)) - is_lower_better
        return self.direction or better * (bool(wording.BETTER.search(words)) - bool(wording.WORSE.search(words)))


def texts_in(phrases: Iterable[Phrase]) -> Iterator[str]:
    return (word.text for phrase in phrases for word in phrase)
